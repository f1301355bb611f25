#pragma once

#include "sim/cli/options/command.hpp"
#include "sim/cli/outputs/file_identity.hpp"

namespace allocsim {

/// All that a command reads and writes, found from its options. No output may be an input, another output or some
/// other recording. The outputs are opened before the work, so that a bad name costs no time, and appear together after
/// it.
class CommandFiles {
public:
    /// Of a parsed command. Throws InputError or MachineError, as all methods do.
    explicit CommandFiles(const Usage& usage);

    /// For an input that no option names, such as a trace of a suite.
    void protect(const std::string& path) { add_input("", path); }
    /// For what may be an input of another program, which may as well write to it, as to `/dev/stdout`.
    void keep_outputs_off(const std::string& path) { add_use("", path); }
    /// For a plugin's library, and any file among its settings.
    void protect_strategy(std::string_view spec);
    /// For an output whose name is the default, or is that of the input `option`, which it alone may then replace.
    void add_output(const std::string& option, OutputArgument& output);

    /// Puts the files that have been written in place, once all of them are complete.
    void commit();
    /// Commits, and prints the report unless an output has taken standard output.
    void report(std::string_view text);

private:
    struct Use {
        std::string option;
        /// For messages.
        std::string name;
        std::optional<FileIdentity> identity;
        OutputArgument* output = nullptr;
    };

    void add_input(const std::string& option, const std::string& path);
    const Use& add_use(const std::string& option, const std::string& path);
    void claim(const std::string& option, OutputArgument& output);
    static void open(const std::string& option, OutputArgument& output);
    static void keep_apart(const Use& input, const Use& output);

    bool wants_json_ = false;
    std::vector<Use> inputs_;
    std::vector<Use> outputs_;
};

} // namespace allocsim
