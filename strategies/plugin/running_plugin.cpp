#include "strategies/plugin/running_plugin.hpp"

#include "traces/base/text.hpp"

#include <array>
#include <csignal>
#include <utility>

namespace allocsim {
namespace {

thread_local const RunningPlugin* innermost_plugin = nullptr;

/// After endless recursion, a signal handler has no room on the thread's own stack.
void provide_signal_stack() {
    thread_local std::array<char, std::size_t{128} * 1024> memory;
    thread_local bool is_provided = false;
    stack_t stack{};
    // A sanitizer brings its own.
    if (!std::exchange(is_provided, true) && sigaltstack(nullptr, &stack) == 0 && (stack.ss_flags & SS_DISABLE) != 0) {
        stack.ss_sp = memory.data();
        stack.ss_size = memory.size();
        stack.ss_flags = 0;
        sigaltstack(&stack, nullptr);
    }
}

} // namespace

RunningPlugin::RunningPlugin(std::string_view path)
    : path_(printable(path)), outer_(std::exchange(innermost_plugin, this)) {
    provide_signal_stack();
}

RunningPlugin::~RunningPlugin() { innermost_plugin = outer_; }

std::string_view RunningPlugin::path() noexcept {
    return innermost_plugin != nullptr ? std::string_view(innermost_plugin->path_) : "";
}

} // namespace allocsim
