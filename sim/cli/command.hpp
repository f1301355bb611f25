#pragma once

#include "traces/support/errors.hpp"

#include <memory>
#include <optional>
#include <string>
#include <variant>
#include <vector>

namespace allocsim {

enum class ExitStatus : std::uint8_t { Success = 0, Finding = 1, BadInput = 2, MachineFault = 3 };

/// An option's text, if it was given.
using OptionText = std::optional<std::string>;

/// One argument or option. Commands describe theirs with this, so that only one file includes the parser library.
struct Option {
    /// `-s,--strategy`, or a bare name for a required positional argument.
    std::string names;
    /// Empty for a flag or a positional argument.
    std::string value_name;
    std::string help;
    std::variant<bool*, std::string*, OptionText*, std::vector<std::string>*> target;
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

class Command {
public:
    virtual ~Command() = default;

    /// The options point into this object.
    virtual Usage usage() = 0;
    /// Throws InputError or MachineError.
    virtual ExitStatus run() = 0;
};

// Each is defined in the command's own file.
std::unique_ptr<Command> make_replay_command();
std::unique_ptr<Command> make_compare_command();
std::unique_ptr<Command> make_fit_command();
std::unique_ptr<Command> make_tune_command();
std::unique_ptr<Command> make_plan_command();
std::unique_ptr<Command> make_diff_command();
std::unique_ptr<Command> make_sweep_command();
std::unique_ptr<Command> make_check_command();
std::unique_ptr<Command> make_merge_command();
std::unique_ptr<Command> make_dashboard_command();
std::unique_ptr<Command> make_fuzz_command();
std::unique_ptr<Command> make_shrink_command();
std::unique_ptr<Command> make_probe_command();
std::unique_ptr<Command> make_info_command();
std::unique_ptr<Command> make_convert_command();
std::unique_ptr<Command> make_gen_command();
std::unique_ptr<Command> make_record_command();
std::unique_ptr<Command> make_strategies_command();

/// `parse(text)` if the option was given, with its name in front of any error.
template <class Parse>
auto parse_option(std::string_view name, const OptionText& text, Parse parse) {
    try {
        return text ? std::optional{parse(*text)} : std::nullopt;
    } catch (const InputError& error) {
        throw InputError(name, error);
    }
}

} // namespace allocsim
