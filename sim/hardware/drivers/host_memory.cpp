#include "sim/hardware/drivers/host_memory.hpp"

#include "traces/base/errors.hpp"

#include <algorithm>
#include <fstream>

namespace allocsim {
namespace {

/// Empty if the file is absent, or says `max`.
std::optional<Bytes> number_in(const std::filesystem::path& path) {
    std::uint64_t number = 0;
    return std::ifstream(path) >> number ? std::optional{Bytes{number}} : std::nullopt;
}

/// From a file with a key and a number on each line.
std::optional<std::uint64_t> entry_in(const std::filesystem::path& path, std::string_view wanted) {
    std::ifstream file(path);
    std::string key;
    for (std::uint64_t number = 0; file >> key >> number; file.ignore(std::numeric_limits<int>::max(), '\n')) {
        if (key == wanted) {
            return number;
        }
    }
    return std::nullopt;
}

} // namespace

HostMemory::HostMemory(std::filesystem::path root) : root_(std::move(root)) {
    std::ifstream memberships(root_ / "proc/self/cgroup");
    for (std::string line; std::getline(memberships, line);) {
        const bool is_version_1 = line.find(":memory:/") != std::string::npos;
        if (!is_version_1 && !line.starts_with("0::/")) {
            continue;
        }
        const std::filesystem::path top = root_ / (is_version_1 ? "sys/fs/cgroup/memory" : "sys/fs/cgroup");
        // In a container only the top may be there, which is then the container's own.
        for (std::filesystem::path group = line.substr(line.find('/') + 1);; group = group.parent_path()) {
            if (const auto limit = number_in(top / group / (is_version_1 ? "memory.limit_in_bytes" : "memory.max"))) {
                groups_.push_back({top / group, is_version_1, *limit});
            }
            if (!group.has_relative_path()) {
                break;
            }
        }
    }
}

MemoryInfo HostMemory::read() const {
    const std::optional<std::uint64_t> available = entry_in(root_ / "proc/meminfo", "MemAvailable:");
    const std::optional<std::uint64_t> total = entry_in(root_ / "proc/meminfo", "MemTotal:");
    if (!available || !total) {
        throw MachineError("host: /proc/meminfo does not say how much memory is available");
    }
    MemoryInfo info{Bytes{*available * raw(1_KiB)}, Bytes{*total * raw(1_KiB)}};
    for (const auto& [folder, is_version_1, limit] : groups_) {
        if (limit < Bytes{*total * raw(1_KiB)}) {
            const Bytes used =
                number_in(folder / (is_version_1 ? "memory.usage_in_bytes" : "memory.current")).value_or(0_B);
            const Bytes cached{
                entry_in(folder / "memory.stat", is_version_1 ? "total_inactive_file" : "inactive_file").value_or(0)};
            info = {std::min(info.free, saturating_sub(limit, saturating_sub(used, cached))),
                    std::min(info.total, limit)};
        }
    }
    return info;
}

} // namespace allocsim
