#include "sim/cli/parts/console.hpp"

#include "traces/io/output.hpp"
#include "traces/support/quantities.hpp"

#include <fmt/format.h>
#include <unistd.h>

#include <cstdio>
#include <cstdlib>

namespace allocsim {
namespace {

using namespace std::chrono_literals;

constexpr auto kFirstDraw = 250ms;
constexpr auto kRedraw = 100ms;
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

} // namespace

void print(std::string_view text) {
    const std::unique_ptr<Output> output = open_output("-");
    output->write(text);
    output->commit();
}

void print_warning(std::string_view message) noexcept { to_standard_error({"allocsim: warning: ", message, "\n"}); }

void print_error(std::string_view message) noexcept { to_standard_error({"allocsim: ", message, "\n"}); }

Paint output_paint() { return {is_terminal(STDOUT_FILENO) && environment("NO_COLOR").empty()}; }

ProgressBar::ProgressBar(std::string label)
    : label_(std::move(label)), next_draw_(std::chrono::steady_clock::now() + kFirstDraw) {}

ProgressBar::~ProgressBar() {
    if (is_drawn_) {
        to_standard_error({kClearLine});
    }
}

Progress ProgressBar::callback() {
    if (!is_terminal(STDERR_FILENO)) {
        return {};
    }
    return [this](std::uint64_t done, std::uint64_t total) { update(done, total); };
}

void ProgressBar::update(std::uint64_t done, std::uint64_t total) {
    const std::scoped_lock lock(mutex_);
    const auto now = std::chrono::steady_clock::now();
    if (now < next_draw_) {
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

} // namespace allocsim
