#include "sim/cli/options/command_line.hpp"

#include "sim/cli/options/help.hpp"
#include "sim/cli/process/console.hpp"
#include "traces/base/text.hpp"

#include <CLI/CLI.hpp>

namespace allocsim {
namespace {

struct OptionAdder {
    CLI::App& app;
    const Option& option;

    void operator()(bool* flag) const { app.add_flag(option.names, *flag); }
    void operator()(std::string* text) const { app.add_option(option.names, *text)->required(); }

    void operator()(OptionText* text) const {
        app.add_option_function<std::string>(option.names, [text](const std::string& value) { *text = value; })
            ->type_name(option.value_name);
    }

    void operator()(OutputArgument* output) const {
        app.add_option_function<std::string>(option.names,
                                             [output](const std::string& path) { output->set_path(path); })
            ->type_name(option.value_name)
            ->required(option.is_positional());
    }

    void operator()(std::vector<std::string>* texts) const {
        app.add_option(option.names, *texts)->type_name(option.value_name)->allow_extra_args(option.is_positional());
    }
};

/// The error for arguments that `app` did not know, with the nearest name that it does.
InputError unexpected(const CLI::App& app, const std::vector<std::string>& extras) {
    const auto option =
        std::ranges::find_if(extras, [](const std::string& word) { return word.size() > 1 && word[0] == '-'; });
    if (option != extras.end()) {
        std::vector<std::string> names;
        for (const CLI::Option* known : app.get_options()) {
            for (const std::string& name : known->get_lnames()) {
                names.push_back("--" + name);
            }
        }
        return InputError{unknown_name("option", option->substr(0, option->find('=')),
                                       std::vector<std::string_view>(names.begin(), names.end()))};
    }
    std::vector<std::string_view> valid;
    for (const CLI::App* known : app.get_subcommands({})) {
        valid.emplace_back(known->get_name());
    }
    if (valid.empty()) {
        return InputError{"unexpected argument " + in_quotes(extras[0]) + "; see allocsim " + app.get_name() +
                          " --help"};
    }
    return InputError{unknown_name("command", extras[0], valid)};
}

void refuse_extras(const CLI::App& app) {
    std::vector<std::string> extras = app.remaining();
    std::erase(extras, "--");
    if (!extras.empty()) {
        throw unexpected(app, extras);
    }
}

/// Puts the words after the first `--` into `rest`, and returns those before it.
std::span<char*> take_rest(std::span<char*> arguments, std::vector<std::string>& rest) {
    const auto dashes = std::ranges::find(arguments, std::string_view("--"));
    if (dashes != arguments.end()) {
        rest.assign(dashes + 1, arguments.end());
    }
    return {arguments.begin(), dashes};
}

} // namespace

Command* parse_command_line(std::span<char*> arguments, std::span<const std::unique_ptr<Command>> commands) {
    CLI::App app("", "allocsim");
    app.allow_extras()->require_subcommand(0, 1);
    app.set_version_flag("--version", "allocsim " ALLOCSIM_VERSION);
    const std::vector<Usage> usages = usages_of(commands);
    std::vector<const CLI::App*> parsers;
    for (const Usage& usage : usages) {
        CLI::App& parser = *app.add_subcommand(usage.name);
        for (const Option& option : usage.options) {
            std::visit(OptionAdder{parser, option}, option.target);
        }
        parsers.push_back(&parser);
        if (usage.rest != nullptr && arguments.size() > 1 && usage.name == arguments[1]) {
            arguments = take_rest(arguments, *usage.rest);
        }
    }

    std::string problem;
    try {
        app.parse(static_cast<int>(arguments.size()), arguments.data());
    } catch (const CLI::CallForVersion&) {
        print(app.version() + '\n');
        return nullptr;
    } catch (const CLI::Success&) {
        const auto named =
            std::ranges::find_if(usages, [&](const Usage& usage) { return app.got_subcommand(usage.name); });
        print(named != usages.end() ? command_help(*named) : program_help(usages));
        return nullptr;
    } catch (const CLI::ParseError& error) {
        problem = printable(error.what());
    }
    if (app.get_subcommands().empty() && app.remaining().size() > 1) {
        // The options of a mistyped command are not the mistake.
        throw unexpected(app, {app.remaining()[0]});
    }
    refuse_extras(app);
    for (std::size_t index = 0; index < parsers.size(); ++index) {
        if (parsers[index]->parsed()) {
            refuse_extras(*parsers[index]);
            if (!problem.empty()) {
                throw InputError(problem + "; see allocsim " + parsers[index]->get_name() + " --help");
            }
            return commands[index].get();
        }
    }
    throw InputError((problem.empty() ? "no command was given" : problem) + "\n\n" +
                     std::string(trim(program_help(usages))));
}

} // namespace allocsim
