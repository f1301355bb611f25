#include "sim/cli/options/help.hpp"

#include "sim/render/text/table.hpp"
#include "traces/base/parameters.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

namespace allocsim {
namespace {

constexpr std::size_t kCommandColumn = 14;
constexpr std::size_t kOptionColumn = 26;

constexpr std::string_view kProgramHead =
    R"(Replays GPU memory traces against allocators: where did the memory go, why did it run out,
and which allocator would have done better?

Usage: allocsim COMMAND [ARGUMENT...]
       allocsim COMMAND --help
       allocsim --version

Commands:
)";

constexpr std::string_view kProgramFoot = R"(
Examples:
  allocsim replay snapshot.pickle --html memory.html
  allocsim replay profile.json.gz -s tlsf:slab-size=64MiB --capacity 24GiB
  allocsim gen training | allocsim compare -

Exit status: 0 all is well, 1 a finding, 2 bad usage or input, 3 the machine lacks something.
)";

/// A term, and its text wrapped in a column beside it.
std::string help_entry(std::string_view term, std::string_view text, std::size_t column) {
    std::string lead = fmt::format("  {}", term);
    std::string entry = lead.size() + 1 >= column ? std::exchange(lead, "") + '\n' : "";
    const std::string wrapped = paragraph(std::string(text), kParagraphWidth - column);
    for (const std::string_view line : split_at(wrapped, '\n')) {
        entry += fmt::format("{:<{}}{}\n", std::exchange(lead, ""), column, line);
    }
    return entry;
}

} // namespace

std::string program_help(std::span<const Usage> usages) {
    std::string help(kProgramHead);
    for (const Usage& usage : usages) {
        help += help_entry(usage.name, usage.summary, kCommandColumn);
    }
    return help.append(kProgramFoot);
}

std::string command_help(const Usage& usage) {
    std::string synopsis;
    std::string arguments;
    std::string options;
    for (const Option& option : usage.options) {
        if (option.is_positional()) {
            synopsis += option.is_repeatable() ? " [" + option.names + "...]" : ' ' + option.names;
            arguments += help_entry(option.names, option.help, kOptionColumn);
        } else {
            const std::string term =
                fmt::format("{} {}", fmt::join(split_items(option.names), ", "), option.value_name);
            options += help_entry(trim(term), option.help, kOptionColumn);
        }
    }
    options += help_entry("-h, --help", "Print this help", kOptionColumn);
    const bool takes_spec = std::ranges::count(usage.options, Option::Kind::Strategy, &Option::kind) > 0;
    return fmt::format(
        "{}\n\nUsage: allocsim {} [OPTIONS]{}{}\n\n{}Options:\n{}\n{}{}\n", usage.summary, usage.name, synopsis,
        usage.rest != nullptr ? " -- COMMAND [ARGS...]" : "",
        arguments.empty() ? "" : "Arguments:\n" + arguments + '\n', options,
        takes_spec ? "SPEC is NAME[:key=value,...], as allocsim strategies lists them, or plugin:path=LIBRARY.\n\n"
                   : "",
        usage.examples);
}

} // namespace allocsim
