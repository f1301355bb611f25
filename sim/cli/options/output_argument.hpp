#pragma once

#include "traces/io/output.hpp"

#include <cstdint>
#include <optional>

namespace allocsim {

/// The target of an option that names a file to write. `CommandFiles` checks it, opens it and commits it.
class OutputArgument {
public:
    /// It decides what the file may replace. `SameAsJson` is a report that may share standard output with `--json`.
    enum class Content : std::uint8_t { Report, SameAsJson, Trace, Plan };

    explicit OutputArgument(Content content = Content::Report) : content_(content) {}

    void set_path(std::string path) { path_ = std::move(path); }

    [[nodiscard]] bool is_wanted() const { return path_.has_value(); }
    /// Empty unless it is wanted.
    [[nodiscard]] std::string path() const { return path_.value_or(""); }
    [[nodiscard]] bool takes_standard_output() const { return is_standard_output(path()); }

    /// Of one that is wanted. Without this call no file appears, and an older one stays.
    Output& stream() {
        is_written_ = true;
        return *output_;
    }

    /// Does nothing unless it is wanted.
    void write(std::string_view bytes) {
        if (is_wanted()) {
            stream().write(bytes);
        }
    }

private:
    friend class CommandFiles;

    Content content_;
    std::optional<std::string> path_;
    std::unique_ptr<Output> output_;
    bool is_written_ = false;
};

} // namespace allocsim
