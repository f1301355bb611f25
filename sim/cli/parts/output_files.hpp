#pragma once

#include "sim/cli/parts/command.hpp"
#include "traces/io/output.hpp"

#include <map>

namespace allocsim {

/// The files that a command writes beside its report. They are opened before the work, so that a bad name costs no
/// time.
class OutputFiles {
public:
    struct Request {
        /// Such as `--junit`.
        std::string option;
        OptionText path;
    };

    /// Throws InputError if one would replace an input or another, or if two things need standard output.
    OutputFiles(const std::vector<Request>& requests, const std::vector<std::string>& inputs, bool wants_json);

    /// For an input that shows only later. Throws InputError.
    void protect(const std::string& input) const;
    /// Writes the whole file of that option, if it was asked for.
    void write(const std::string& option, std::string_view bytes);
    /// Prints the report, unless one of the files is standard output.
    void report(std::string_view text) const;

private:
    struct File {
        std::string path;
        /// It stays true if the current folder changes.
        std::string absolute;
        std::unique_ptr<Output> output;
    };

    std::map<std::string, File> files_;
    bool has_standard_output_ = false;
};

} // namespace allocsim
