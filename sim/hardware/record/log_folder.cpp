#include "sim/hardware/record/log_folder.hpp"

#include "traces/base/errors.hpp"
#include "traces/base/text.hpp"
#include "traces/io/file_handle.hpp"

#include <fmt/format.h>
#include <sys/file.h>
#include <sys/mman.h>

#include <algorithm>
#include <cstdlib>

namespace allocsim {
namespace {

namespace fs = std::filesystem;

std::string header_text(const raw_log::Text& text) { return {text.begin(), std::ranges::find(text, '\0')}; }

bool is_locked(const fs::path& path) {
    const FileHandle file(std::fopen(path.c_str(), "rbe"));
    return file && flock(fileno(file.get()), LOCK_EX | LOCK_NB) != 0 && errno == EWOULDBLOCK;
}

/// A log may be larger than memory. Changes to this copy stay private.
std::shared_ptr<void> map_log(const fs::path& path, std::size_t size) {
    const FileHandle file(std::fopen(path.c_str(), "rbe"));
    void* bytes = file ? mmap(nullptr, size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_NORESERVE, fileno(file.get()), 0)
                       : MAP_FAILED;
    if (bytes == MAP_FAILED) {
        throw MachineError(fmt::format("cannot read the log {}: {}", printable(path.string()), last_error()));
    }
    return {bytes, [size](void* mapping) { munmap(mapping, size); }};
}

ProcessLog read_log(const fs::path& path) {
    const std::size_t size = fs::file_size(path);
    ProcessLog log{.name = "a process", .problem = "its log was never begun, or is damaged"};
    if (size < raw_log::kHeaderBytes) {
        return log;
    }
    log.storage = map_log(path, size);
    const auto& header = *static_cast<const raw_log::Header*>(log.storage.get());
    if (header.magic != raw_log::kMagic) {
        return log;
    }
    log.api = header.api;
    log.name = fmt::format("{} (process {})", printable(header_text(header.program)), header.pid);
    log.problem = printable(header_text(header.problem));
    for (const raw_log::Text& list : header.visible_devices) {
        log.visible_devices.push_back(header_text(list));
    }

    const std::span room(static_cast<raw_log::Record*>(log.storage.get()), size / sizeof(raw_log::Record));
    const std::span records = room.subspan(raw_log::kHeaderBytes / sizeof(raw_log::Record));
    // The log lies in the program's memory, where a stray store can reach it.
    const auto is_damaged = [](const raw_log::Record& record) {
        return record.kind >= raw_log::Kind::Count || record.origin >= raw_log::Origin::Count;
    };
    const auto end = std::ranges::find_if(records, [&](const raw_log::Record& record) {
        return record.kind == raw_log::Kind::None || is_damaged(record);
    });
    if (end != records.end() && is_damaged(*end)) {
        log.problem = "its log is damaged, so its later calls are missing";
    }
    log.records = {records.begin(), end};
    resolve_records(log.records);
    return log;
}

} // namespace

LogFolder::LogFolder() {
    const char* chosen = std::getenv("TMPDIR");
    const fs::path parent = fs::absolute(chosen != nullptr && *chosen != '\0' ? chosen : "/tmp");
    std::string pattern = parent / "allocsim-record-XXXXXX";
    if (mkdtemp(pattern.data()) == nullptr) {
        throw MachineError(fmt::format("cannot make a folder in {}: {}; set TMPDIR to one that can be written",
                                       printable(parent.string()), last_error()));
    }
    path_ = pattern;
}

LogFolder::~LogFolder() {
    std::error_code ignored;
    fs::remove_all(path_, ignored);
}

void LogFolder::watch() {
    std::error_code ignored;
    for (const fs::directory_entry& entry : fs::directory_iterator(path_, ignored)) {
        if (!entry.path().filename().string().starts_with("log-")) {
            continue;
        }
        Sighting& log = logs_[entry.path()];
        // A recorder takes its lock before the file has a size.
        if (!log.has_ended && entry.file_size(ignored) > 0) {
            const Nanos time{raw_log::now()};
            log.has_ended = !is_locked(entry.path());
            log.last_seen = log.has_ended ? log.last_seen : time;
        }
    }
}

std::vector<ProcessLog> LogFolder::read() {
    watch();
    if (!fs::exists(path_)) {
        throw MachineError("the logs in " + printable(path_.string()) +
                           " were removed while the command ran; set TMPDIR to a folder that it leaves alone");
    }
    std::vector<ProcessLog> logs;
    for (const auto& [path, sighting] : logs_) {
        ProcessLog& log = logs.emplace_back(read_log(path));
        log.last_seen = sighting.last_seen;
        log.is_running = !sighting.has_ended && !log.records.empty();
    }
    std::ranges::stable_sort(logs, {},
                             [](const ProcessLog& log) { return log.records.empty() ? 0 : log.records[0].time; });
    return logs;
}

} // namespace allocsim
