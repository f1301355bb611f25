#include "sim/cli/command_line.hpp"

#include "sim/cli/console.hpp"
#include "traces/support/text.hpp"

#include <CLI/CLI.hpp>

namespace allocsim {
namespace {

constexpr const char* kDescription = "Replays GPU memory traces against allocators: where did the memory go, why did "
                                     "it run out,\nand which allocator would have done better?\n";
constexpr const char* kFooter = R"(Examples:
  allocsim compare traces/samples/gpt_train_varlen.jsonl.zst
  allocsim replay profile.json.gz -s tlsf:slab-size=64MiB --capacity 24GiB
  allocsim gen pipeline | allocsim replay - -s lds --reuse immediate

allocsim COMMAND --help describes a command.
Exit status: 0 all is well, 1 a finding, 2 bad usage or input, 3 the machine lacks something.)";

struct OptionAdder {
    CLI::App& app;
    const Option& option;

    void operator()(bool* flag) const { app.add_flag(option.names, *flag, option.help); }
    void operator()(std::string* text) const {
        app.add_option(option.names, *text, option.help)->type_name("")->required();
    }

    void operator()(OptionText* text) const {
        app.add_option_function<std::string>(
               option.names, [text](const std::string& value) { *text = value; }, option.help)
            ->type_name(option.value_name);
    }

    void operator()(std::vector<std::string>* texts) const {
        const bool is_positional = !option.names.starts_with('-');
        app.add_option(option.names, *texts, option.help)
            ->type_name(option.value_name)
            ->allow_extra_args(is_positional);
    }
};

/// The error for arguments that `app` did not know, with the nearest name that it does.
InputError unexpected(const CLI::App& app, const std::vector<std::string>& extras) {
    const auto option =
        std::ranges::find_if(extras, [](const std::string& word) { return word.size() > 1 && word[0] == '-'; });
    std::vector<std::string> names;
    if (option != extras.end()) {
        for (const CLI::Option* known : app.get_options()) {
            for (const std::string& name : known->get_lnames()) {
                names.push_back("--" + name);
            }
        }
    } else {
        for (const CLI::App* known : app.get_subcommands({})) {
            names.push_back(known->get_name());
        }
    }
    const std::vector<std::string_view> valid(names.begin(), names.end());
    if (option != extras.end()) {
        return InputError{unknown_name("option", option->substr(0, option->find('=')), valid)};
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
    CLI::App app(kDescription, "allocsim");
    app.allow_extras()->require_subcommand(0, 1)->footer(kFooter);
    app.set_version_flag("--version", "allocsim " ALLOCSIM_VERSION, "Print the version and exit");
    app.get_formatter()->label("SUBCOMMAND", "COMMAND");
    std::vector<const CLI::App*> parsers;
    for (const std::unique_ptr<Command>& command : commands) {
        const Usage usage = command->usage();
        CLI::App& parser = *app.add_subcommand(usage.name, usage.summary)->group("Commands")->footer(usage.examples);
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
    } catch (const CLI::Success& request) {
        std::ostringstream text;
        app.exit(request, text, text);
        print(text.str());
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
    throw InputError((problem.empty() ? "no command was given" : problem) + "\n\n" + app.help());
}

} // namespace allocsim
