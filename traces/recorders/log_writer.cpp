#include "traces/recorders/log_writer.hpp"

#include <fcntl.h>
#include <pthread.h>
#include <sys/file.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <unistd.h>

#include <atomic>
#include <cerrno>
#include <climits>
#include <cstdio>
#include <cstdlib>
#include <cstring>

// Records are stored into a shared mapping of the file, so the kernel has them however the process ends. No descriptor
// stays open: the program might close it, and open a file of its own under the same number.
namespace allocsim::raw_log {
namespace {

constexpr std::size_t kWindowBytes = std::size_t{256} << 10U;
constexpr std::size_t kWindowRecords = kWindowBytes / sizeof(Record);

using Path = std::array<char, PATH_MAX>;

/// Has no destructor, since drivers are called while the process exits.
struct Log {
    Path path{};
    Header* header = nullptr;
    Record* window = nullptr;
    Record latest;
    bool has_stopped = false;
};

Log own_log;
Path log_folder{};
pthread_mutex_t log_mutex = PTHREAD_MUTEX_INITIALIZER;
pthread_once_t started = PTHREAD_ONCE_INIT;
std::atomic<std::uint64_t> record_count{0};
std::uint32_t thread_count = 0;
thread_local std::uint32_t thread_number = 0;

/// Holds the log, and hides from the program that it did.
class Exclusive {
public:
    Exclusive() {
        pthread_setcancelstate(PTHREAD_CANCEL_DISABLE, &cancel_state_);
        pthread_mutex_lock(&log_mutex);
    }
    Exclusive(const Exclusive&) = delete;
    Exclusive& operator=(const Exclusive&) = delete;
    ~Exclusive() {
        pthread_mutex_unlock(&log_mutex);
        pthread_setcancelstate(cancel_state_, nullptr);
        errno = error_;
    }

private:
    int error_ = errno;
    int cancel_state_ = 0;
};

template <std::size_t Size>
void copy_text(std::array<char, Size>& to, const char* text) {
    std::strncpy(to.data(), text != nullptr ? text : "", Size - 1);
}

/// The parent's mappings are not inherited, and its lock may be held by a thread that the child lacks.
void forget_parent() {
    pthread_mutex_init(&log_mutex, nullptr);
    own_log = {};
    record_count = 0;
}

void start() {
    copy_text(log_folder, std::getenv(kFolderVariable));
    pthread_atfork(nullptr, nullptr, forget_parent);
}

/// Before the program can change its environment. A constructor of another library may still come first.
[[gnu::constructor]] void start_early() { pthread_once(&started, start); }

/// Null on failure, with `errno` set. The disk space is taken first, or a full disk would kill the program at a store.
void* map_part(int file, std::size_t offset, std::size_t length) {
    rlimit limit{};
    const bool is_allowed = getrlimit(RLIMIT_FSIZE, &limit) != 0 || offset + length <= limit.rlim_cur;
    int error = is_allowed ? EINTR : EFBIG;
    while (error == EINTR) {
        error = posix_fallocate(file, static_cast<off_t>(offset), static_cast<off_t>(length));
    }
    if (error != 0) {
        errno = error;
        return nullptr;
    }
    void* part = mmap(nullptr, length, PROT_READ | PROT_WRITE, MAP_SHARED, file, static_cast<off_t>(offset));
    if (part == MAP_FAILED) {
        return nullptr;
    }
    madvise(part, length, MADV_DONTFORK);
    return part;
}

void describe_process(Header& header) {
    header.api = recorded_api();
    header.pid = static_cast<std::uint32_t>(getpid());
    copy_text(header.program, program_invocation_short_name);
    const bool is_hip = header.api == Api::Hip;
    const char* hip_devices = is_hip ? std::getenv("HIP_VISIBLE_DEVICES") : nullptr;
    copy_text(header.visible_devices[0], hip_devices != nullptr ? hip_devices : std::getenv("CUDA_VISIBLE_DEVICES"));
    copy_text(header.visible_devices[1], is_hip ? std::getenv("ROCR_VISIBLE_DEVICES") : nullptr);
    std::atomic_ref(header.magic).store(kMagic, std::memory_order_release);
}

void create_file() {
    std::snprintf(own_log.path.data(), own_log.path.size(), "%.4000s/log-XXXXXX", log_folder.data());
    const int file = mkostemp(own_log.path.data(), O_CLOEXEC);
    if (file >= 0) {
        // The mapping keeps this lock for as long as the process lives, which is how the command can tell.
        flock(file, LOCK_SH);
        own_log.header = static_cast<Header*>(map_part(file, 0, kHeaderBytes));
    }
    if (own_log.header != nullptr) {
        describe_process(*own_log.header);
    } else {
        own_log.has_stopped = true;
        dprintf(STDERR_FILENO, "allocsim: warning: process %d is not recorded: cannot write in %s: %s\n", getpid(),
                log_folder.data(), std::strerror(errno));
    }
    if (file >= 0) {
        close(file);
    }
}

bool is_open() {
    if (own_log.header == nullptr && !own_log.has_stopped) {
        create_file();
    }
    return !own_log.has_stopped;
}

bool move_window(std::uint64_t first_record) {
    if (own_log.window != nullptr) {
        munmap(own_log.window, kWindowBytes);
    }
    const int file = open(own_log.path.data(), O_RDWR | O_CLOEXEC);
    void* window = file < 0 ? nullptr : map_part(file, kHeaderBytes + first_record * sizeof(Record), kWindowBytes);
    own_log.window = static_cast<Record*>(window);
    if (window == nullptr) {
        own_log.has_stopped = true;
        Text& problem = own_log.header->problem;
        std::snprintf(problem.data(), problem.size(),
                      "its log could not grow (%s), so its later calls are missing; point TMPDIR at more room",
                      std::strerror(errno));
    }
    if (file >= 0) {
        close(file);
    }
    return window != nullptr;
}

/// A program that polls finished work would otherwise fill the disk.
bool repeats_latest(Record record, std::uint64_t count) {
    if (record.kind < Kind::StreamDone || own_log.latest.since + 1 != count) {
        return false;
    }
    record.since = own_log.latest.since;
    return record == own_log.latest;
}

} // namespace

bool is_wanted() {
    pthread_once(&started, start);
    return log_folder[0] != '\0';
}

std::uint64_t position() { return record_count; }

std::uint64_t append(Record record) {
    if (!is_wanted()) {
        return 0;
    }
    const Exclusive exclusive;
    if (thread_number == 0) {
        thread_number = ++thread_count;
    }
    record.thread = thread_number;
    const std::uint64_t count = record_count;
    if (!is_open() || repeats_latest(record, count) || (count % kWindowRecords == 0 && !move_window(count))) {
        return count;
    }
    own_log.latest = record;
    record.time = now();
    record.kind = Kind::None;
    Record& stored = own_log.window[count % kWindowRecords];
    stored = record;
    std::atomic_ref(stored.kind).store(own_log.latest.kind, std::memory_order_release);
    record_count = count + 1;
    return count;
}

void report_problem(const Text& sentence) {
    if (!is_wanted()) {
        return;
    }
    const Exclusive exclusive;
    if (is_open()) {
        own_log.header->problem = sentence;
    }
}

} // namespace allocsim::raw_log
