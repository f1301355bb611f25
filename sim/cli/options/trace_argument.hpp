#pragma once

#include "sim/cli/options/command.hpp"
#include "traces/model/loaded_trace.hpp"

namespace allocsim {

/// The trace that a command reads, and the options that say how to read it.
class TraceArgument {
public:
    std::vector<Option> options(const std::string& name = "TRACE");

    /// Shows progress, and prints the warnings.
    [[nodiscard]] LoadedTrace load() const;
    [[nodiscard]] bool names_device() const { return device_.has_value(); }
    [[nodiscard]] const std::string& path() const { return path_; }
    /// Another trace, read in the same way.
    [[nodiscard]] TraceArgument for_path(std::string path) const;
    /// For messages and reports.
    [[nodiscard]] std::string name() const;

private:
    std::string path_;
    OptionText device_;
    bool inclusive_upper_ = false;
};

} // namespace allocsim
