#pragma once

#include "sim/cli/options/output_argument.hpp"
#include "sim/cli/process/clean_exit.hpp"
#include "traces/base/errors.hpp"

#include <memory>
#include <optional>
#include <span>
#include <string>
#include <variant>
#include <vector>

namespace allocsim {

/// An option's text, if it was given.
using OptionText = std::optional<std::string>;

/// One argument or option. The parser, the help, the completion and the guard of files all come from this declaration.
struct Option {
    enum class Kind : std::uint8_t { Flag, Text, Input, Output, Folder, Strategy, Workload };

    /// `-s,--strategy`, or a bare name for a positional argument.
    std::string names;
    /// Empty for a flag. `FILE`, `FOLDER`, `SPEC` and `WORKLOAD` also tell the kind; a positional argument without one
    /// is a file. A file is an input unless its target is an `OutputArgument`.
    std::string value_name;
    std::string help;
    std::variant<bool*, std::string*, OptionText*, std::vector<std::string>*, OutputArgument*> target;
    /// Values to offer for completion.
    std::vector<std::string_view> choices{};

    [[nodiscard]] Kind kind() const;
    [[nodiscard]] bool is_positional() const { return !names.starts_with('-'); }
    [[nodiscard]] bool is_repeatable() const { return std::holds_alternative<std::vector<std::string>*>(target); }
};

struct Usage {
    std::string name;
    std::string summary;
    std::vector<Option> options;
    /// Shown at the end of the help.
    std::string examples;
    /// If set, it gets every word after the first `--`, verbatim.
    std::vector<std::string>* rest = nullptr;
};

class CommandFiles;

class Command {
public:
    virtual ~Command() = default;

    /// The options point into this object.
    virtual Usage usage() = 0;
    /// Throws InputError or MachineError.
    virtual ExitStatus run(CommandFiles& files) = 0;
};

Option json_option(bool& flag);
Option html_option(OutputArgument& page);

std::vector<Usage> usages_of(std::span<const std::unique_ptr<Command>> commands);

/// `parse(text)` if the option was given, with its name in front of any error.
template <class Parse>
auto parse_option(std::string_view name, const OptionText& text, Parse parse) {
    return at_place(name, [&] { return text ? std::optional{parse(*text)} : std::nullopt; });
}

} // namespace allocsim
