#include "sim/cli/process/console.hpp"

#include "sim/render/notices.hpp"
#include "traces/base/quantities.hpp"
#include "traces/io/leftover.hpp"
#include "traces/io/output.hpp"

#include <fmt/format.h>
#include <poll.h>
#include <unistd.h>

#include <array>
#include <atomic>
#include <chrono>
#include <cstdio>
#include <cstdlib>
#include <mutex>

namespace allocsim {
namespace {

using namespace std::chrono_literals;

constexpr auto kFirstDraw = 250ms;
constexpr auto kRedraw = 100ms;
constexpr int kPatienceMilliseconds = 200;
constexpr std::size_t kBarWidth = 30;
constexpr std::string_view kClearLine = "\r\x1b[K";

std::string_view environment(const char* name) {
    const char* value = std::getenv(name);
    return value != nullptr ? value : "";
}

bool is_terminal(int descriptor) { return isatty(descriptor) == 1 && environment("TERM") != "dumb"; }

/// A failure to write here has nowhere to be reported.
void to_standard_error(std::initializer_list<std::string_view> parts) noexcept {
    for (const std::string_view part : parts) {
        static_cast<void>(std::fwrite(part.data(), 1, part.size(), stderr));
    }
}

/// The same, but safe in a signal handler.
void to_standard_error_at_once(std::string_view text) noexcept {
    pollfd stream{.fd = STDERR_FILENO, .events = POLLOUT, .revents = 0};
    if (poll(&stream, 1, kPatienceMilliseconds) > 0) {
        [[maybe_unused]] const auto written = write(STDERR_FILENO, text.data(), text.size());
    }
}

/// A bar on standard error. It appears once the work has proved long, and leaves no trace.
class ProgressBar {
public:
    explicit ProgressBar(std::string_view label) : label_(label) {}
    ProgressBar(const ProgressBar&) = delete;
    ProgressBar& operator=(const ProgressBar&) = delete;
    ~ProgressBar() { clear(); }

    /// Safe to call from several threads.
    void update(std::uint64_t done, std::uint64_t total) {
        const std::scoped_lock lock(mutex_);
        const auto now = std::chrono::steady_clock::now();
        if (now < next_draw_ || Leftover::is_ending()) {
            return;
        }
        next_draw_ = now + kRedraw;
        is_drawn_ = true;
        // Only a pipe has no total, and it counts bytes.
        std::string state = format_size(Bytes{done});
        if (total > 0) {
            const std::uint64_t percent = std::min(done, total) * 100 / total;
            state = fmt::format("[{:.<{}}] {}%", std::string(percent * kBarWidth / 100, '#'), kBarWidth, percent);
        }
        to_standard_error({fmt::format("{}{} {}", kClearLine, label_, state)});
    }

private:
    void clear() const noexcept {
        if (is_drawn_) {
            to_standard_error_at_once(kClearLine);
        }
    }

    std::string label_;
    std::mutex mutex_;
    std::chrono::steady_clock::time_point next_draw_ = std::chrono::steady_clock::now() + kFirstDraw;
    std::atomic<bool> is_drawn_ = false;
    Leftover leftover_{[this] { clear(); }};
};

Progress show_progress(std::string_view stage) {
    if (!is_terminal(STDERR_FILENO)) {
        return {};
    }
    return [bar = std::make_shared<ProgressBar>(stage)](std::uint64_t done, std::uint64_t total) {
        bar->update(done, total);
    };
}

} // namespace

void print(std::string_view text) {
    const std::unique_ptr<Output> output = open_output("-");
    output->write(text);
    output->commit();
}

void print_warning(std::string_view message) noexcept { to_standard_error({"allocsim: warning: ", message, "\n"}); }

void print_error(std::string_view message) noexcept { to_standard_error({"allocsim: ", message, "\n"}); }

void print_last_words(std::initializer_list<std::string_view> parts) noexcept {
    std::array<char, 1024> line{};
    // A terminal has echoed the ^C.
    const std::string_view start = isatty(STDERR_FILENO) == 1 ? "\rallocsim: " : "allocsim: ";
    std::size_t length = start.copy(line.data(), line.size());
    for (const std::string_view part : parts) {
        length += part.copy(line.data() + length, line.size() - 1 - length);
    }
    line[length] = '\n';
    to_standard_error_at_once({line.data(), length + 1});
}

Paint output_paint() { return {is_terminal(STDOUT_FILENO) && environment("NO_COLOR").empty()}; }

Listener console_listener() {
    return {[](const Notice& notice) { print_warning(notice_text(notice)); }, show_progress};
}

} // namespace allocsim
