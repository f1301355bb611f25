#include "sim/cli/outputs/command_files.hpp"

#include "sim/cli/outputs/replacement.hpp"
#include "sim/cli/process/console.hpp"
#include "traces/base/parameters.hpp"
#include "traces/formats/trace_files.hpp"

#include <fmt/format.h>
#include <unistd.h>

#include <algorithm>
#include <filesystem>

namespace allocsim {
namespace {

/// The values that were given.
std::vector<std::string> values_given(const Option& option) {
    if (const auto* const* text = std::get_if<std::string*>(&option.target)) {
        return {**text};
    }
    if (const auto* const* text = std::get_if<OptionText*>(&option.target)) {
        const OptionText& given = **text;
        return given ? std::vector{*given} : std::vector<std::string>{};
    }
    const auto* const* texts = std::get_if<std::vector<std::string>*>(&option.target);
    return texts != nullptr ? **texts : std::vector<std::string>{};
}

InputError shared_output(std::string_view first, std::string_view second, std::string_view what) {
    return InputError{fmt::format("{} and {} both need {}; give {} another file", first, second, what, second)};
}

/// What the shell sends to a file would be lost when that file is replaced.
void refuse_redirected(const std::string& option, const std::string& path) {
    if (std::error_code missing; names_descriptor(path) || !std::filesystem::is_regular_file(path, missing)) {
        return;
    }
    for (const int stream : {STDOUT_FILENO, STDERR_FILENO}) {
        if (FileIdentity::of_stream(stream) == FileIdentity::of_output(path)) {
            throw shared_output(stream == STDOUT_FILENO ? "standard output" : "standard error", option,
                                "the same file");
        }
    }
}

} // namespace

CommandFiles::CommandFiles(const Usage& usage) {
    const auto json = std::ranges::find(usage.options, "--json", &Option::names);
    wants_json_ = json != usage.options.end() && *std::get<bool*>(json->target);
    for (const Option& option : usage.options) {
        const std::string name(split_items(option.names).front());
        if (option.kind() == Option::Kind::Output) {
            claim(name, *std::get<OutputArgument*>(option.target));
        }
        for (const std::string& value : values_given(option)) {
            if (option.kind() == Option::Kind::Input) {
                add_input(name, value);
            } else if (option.kind() == Option::Kind::Strategy) {
                protect_strategy(value);
            }
        }
    }
    // Only now, since opening a pipe waits for its reader.
    for (const Use& use : outputs_) {
        open(use.option, *use.output);
    }
}

void CommandFiles::open(const std::string& option, OutputArgument& output) {
    at_place(option, [&] {
        refuse_to_replace_recording(output.path(), output.content_);
        output.output_ = open_output(output.path());
    });
}

void CommandFiles::protect_strategy(std::string_view spec) {
    for (const std::string_view item : spec_items(spec)) {
        if (const std::size_t equals = item.find('=');
            spec_name(spec) == "plugin" && equals != std::string_view::npos) {
            protect(std::string(trim(item.substr(equals + 1))));
        }
    }
}

void CommandFiles::add_output(const std::string& option, OutputArgument& output) {
    claim(option, output);
    open(option, output);
}

void CommandFiles::add_input(const std::string& option, const std::string& path) {
    keep_apart(add_use(option, path), {"-", "standard output", FileIdentity::of_stream(STDOUT_FILENO)});
}

const CommandFiles::Use& CommandFiles::add_use(const std::string& option, const std::string& path) {
    const Use& input = inputs_.emplace_back(Use{option, input_name(path), FileIdentity::of_input(path)});
    for (const Use& output : outputs_) {
        keep_apart(input, output);
    }
    return input;
}

void CommandFiles::claim(const std::string& option, OutputArgument& output) {
    if (!output.is_wanted()) {
        return;
    }
    const std::string path = output.path();
    if (path.empty()) {
        throw InputError(option + ": the name is empty; give a file");
    }
    const bool is_standard = output.takes_standard_output();
    if (is_standard && wants_json_ && output.content_ != OutputArgument::Content::SameAsJson) {
        throw shared_output("--json", option, "standard output");
    }
    const Use use{option, is_standard ? "standard output" : printable(path), FileIdentity::of_output(path), &output};
    for (const Use& other : outputs_) {
        if (is_standard && other.output->takes_standard_output()) {
            throw shared_output(other.option, option, "standard output");
        }
        if (use.identity && use.identity == other.identity) {
            throw shared_output(other.option, option, "the same file");
        }
    }
    for (const Use& input : inputs_) {
        keep_apart(input, use);
    }
    refuse_redirected(option, path);
    outputs_.push_back(use);
}

void CommandFiles::keep_apart(const Use& input, const Use& output) {
    if (input.identity && input.identity == output.identity && input.option != output.option) {
        throw InputError(fmt::format("{}: the output would replace the input{}; choose another name", output.name,
                                     input.name == output.name ? "" : " (" + input.name + ")"));
    }
}

void CommandFiles::commit() {
    for (const Use& use : outputs_) {
        if (use.output->is_written_) {
            use.output->output_->finish();
        }
    }
    for (const Use& use : outputs_) {
        if (std::exchange(use.output->is_written_, false)) {
            use.output->output_->commit();
        }
    }
}

void CommandFiles::report(std::string_view text) {
    commit();
    if (std::ranges::none_of(outputs_, [](const Use& use) { return use.output->takes_standard_output(); })) {
        print(text);
    }
}

} // namespace allocsim
