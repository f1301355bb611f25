#pragma once

#include "sim/cli/options/command.hpp"
#include "sim/studies/shared/prepared_trace.hpp"
#include "traces/formats/registry.hpp"

namespace allocsim {

/// The trace that a command reads, and the options that say how to read it.
class TraceArgument {
public:
    std::vector<Option> options(const std::string& name = "TRACE") {
        return {{name, "",
                 "A file, or - for standard input. allocsim reads " +
                     list_formats([](const Format& format) { return format.title; }, "and"),
                 &path_},
                {"--device", "DEVICE",
                 "Device of a multi-device recording: 1, cuda:1, cpu (default: every GPU, or where one is shown, one "
                 "that failed, else the fullest)",
                 &device_},
                {"--inclusive-upper", "", "In interval CSV, a buffer is still live at the time in its upper column",
                 &inclusive_upper_}};
    }

    /// For a command that takes all the ranks of a job. It follows the first of `options`.
    Option more_option() {
        return {"MORE", "", "Further files or folders, such as the other ranks of a job", &more_paths_};
    }
    /// With those of that option.
    [[nodiscard]] std::vector<TraceSource> sources() const {
        std::vector<TraceSource> all{source()};
        for (const std::string& path : more_paths_) {
            all.push_back(source_at(path));
        }
        return all;
    }

    [[nodiscard]] bool names_device() const { return device_.has_value(); }
    [[nodiscard]] TraceSource source() const { return source_at(path_); }
    /// Another trace, read in the same way.
    [[nodiscard]] TraceSource source_at(std::string path) const {
        return {std::move(path), {.device = device_.value_or(""), .inclusive_upper = inclusive_upper_}};
    }

private:
    std::string path_;
    std::vector<std::string> more_paths_;
    OptionText device_;
    bool inclusive_upper_ = false;
};

} // namespace allocsim
