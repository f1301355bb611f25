#pragma once

#include <string>
#include <string_view>

namespace allocsim {

/// While it lasts, a crash of this thread is put down to the plugin.
class RunningPlugin {
public:
    explicit RunningPlugin(std::string_view path);
    RunningPlugin(const RunningPlugin&) = delete;
    RunningPlugin& operator=(const RunningPlugin&) = delete;
    ~RunningPlugin();

    /// Of this thread's plugin, fit to print; empty if there is none. Safe in a signal handler.
    [[nodiscard]] static std::string_view path() noexcept;

private:
    std::string path_;
    const RunningPlugin* outer_;
};

} // namespace allocsim
