#pragma once

#include "sim/render/text/table.hpp"
#include "traces/base/progress.hpp"
#include "traces/io/leftover.hpp"

#include <chrono>
#include <mutex>
#include <string_view>

namespace allocsim {

/// To standard output. Throws MachineError.
void print(std::string_view text);
void print_warning(std::string_view message) noexcept;
void print_error(std::string_view message) noexcept;
/// An error, from a signal handler. It is dropped rather than wait for a reader.
void print_last_words(std::initializer_list<std::string_view> parts) noexcept;

/// Colour, if standard output is a terminal and `NO_COLOR` is not set.
Paint output_paint();

/// A bar on standard error, if that is a terminal. It appears once the work has proved long, and leaves no trace.
class ProgressBar {
public:
    explicit ProgressBar(std::string label);
    ProgressBar(const ProgressBar&) = delete;
    ProgressBar& operator=(const ProgressBar&) = delete;
    ~ProgressBar();

    /// Safe to call from several threads, while the bar lasts. Empty if there is no terminal.
    Progress callback();

private:
    void clear() const noexcept;
    void update(std::uint64_t done, std::uint64_t total);

    std::string label_;
    std::mutex mutex_;
    std::chrono::steady_clock::time_point next_draw_;
    std::atomic<bool> is_drawn_ = false;
    Leftover leftover_{[this] { clear(); }};
};

} // namespace allocsim
