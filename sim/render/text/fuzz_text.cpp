#include "sim/render/fuzz.hpp"
#include "sim/render/text/junit.hpp"
#include "sim/render/text/reproduction.hpp"
#include "sim/render/text/table.hpp"
#include "sim/studies/fuzz/finding.hpp"
#include "traces/base/quantities.hpp"

#include <fmt/format.h>

namespace allocsim {
namespace {

constexpr std::size_t kMostLinesShown = 20;
constexpr std::size_t kLongestLine = 160;

std::string_view meaning_of(FailureKind kind) {
    constexpr std::array<std::string_view, kFailureNames.size()> kMeanings{
        "a block shares bytes with a live one",
        "a block has bytes that another queue may still be using",
        "a block is not at a multiple of its alignment",
        "a block is shorter than its request",
        "a block lies outside the memory that the strategy holds",
        "a request fails though the device has enough for it",
        "the same trace is placed in two ways, as when a choice depends on host addresses",
        "an emptied heap has lost memory",
        "the two strategies place differently",
        "the plugin broke a rule of the interface",
        "the strategy did not return",
        "the strategy did not return",
        "a sanitizer reported a fault",
        "the time for a call grows in step with the heap",
        "the strategy grants nothing, so no check could fail"};
    return kMeanings.at(raw(kind));
}

std::string finding_text(const Finding& finding, std::string_view file, Paint paint) {
    const Failure& failure = finding.failure;
    std::string text = paragraph(
        fmt::format("{}: {}; {}.", failure.event ? fmt::format("At event {}", *failure.event) : "In this trace",
                    meaning_of(failure.kind), printable(failure.detail.data())));
    const std::vector<std::string> lines = event_lines(finding.trace);
    Table table("><", 2);
    for (std::size_t index = 0; index < lines.size() && lines.size() <= kMostLinesShown; ++index) {
        table.add({std::to_string(index),
                   printable(lines[index].substr(0, kLongestLine)) + (lines[index].size() > kLongestLine ? "..." : "")},
                  index == failure.event ? Tone::Bad : Tone::Plain);
    }
    const std::string_view repeat =
        failure.kind == FailureKind::Nondeterministic ? " several times, and compare the digests of --json," : "";
    const std::string_view shown = file.empty() ? "FILE" : file;
    std::vector<std::string> args = replay_args(finding, finding.target.strategy);
    if (const std::optional<StrategyChoice>& against = finding.target.against) {
        args.insert(args.end(), {"--against", against->as_written()});
    }
    if (finding.target.any_refusal) {
        args.emplace_back("--any-refusal");
    }
    text += fmt::format("{}{}{} with:\n  {}\n", table.render(paint),
                        file.empty() ? "Save it with -o FILE, and replay it" : "Replay it", repeat,
                        replay_command_line(shown, args));
    if (failure.kind == FailureKind::Slow) {
        text += "Add --latency to see which call it is. If it is linear by design, set ALLOCSIM_LINEAR in its flags.\n";
    }
    return text;
}

std::string exercise_text(const std::optional<Exercise>& exercise, bool is_guided) {
    if (!exercise || exercise->requests() == 0) {
        return "";
    }
    const auto share = [&](std::uint64_t count) {
        return fmt::format("{:.1f}%", 100 * static_cast<double>(count) / static_cast<double>(exercise->requests()));
    };
    return fmt::format("  requests: {} granted, {} out of memory, {} rejected\n  at most: {} in a run, {}{}\n",
                       share(exercise->granted), share(exercise->out_of_memory), share(exercise->rejected),
                       count_of(exercise->longest_run, "event"), count_of(exercise->most_live_blocks, "live block"),
                       is_guided ? "; guided by coverage" : "");
}

std::string target_name(const Target& target) {
    return printable(target.strategy.as_written() + (target.against ? " against " + target.against->as_written() : ""));
}

} // namespace

std::string fuzz_text(const FuzzResult& result, std::uint64_t seed, std::string_view file, Paint paint) {
    const Campaign& campaign = result.campaign;
    if (!campaign.failure || !result.finding) {
        return fmt::format(
            "{}: {} in {} of {}{}\n{}", target_name(campaign.target), paint(Tone::Good, "no failure"),
            count_of(campaign.runs - campaign.skipped, "run"), count_of(campaign.events, "event"),
            campaign.skipped > 0 ? fmt::format("; it could not start on {} more", format_count(campaign.skipped)) : "",
            exercise_text(campaign.exercise, campaign.is_guided));
    }
    const FuzzFailure& failure = *campaign.failure;
    if (result.finding->failure.kind >= FailureKind::Slow) {
        return fmt::format("{}: {}, after {}\n{}{}", target_name(campaign.target),
                           paint(Tone::Bad, std::string(result.finding->failure.name())),
                           count_of(campaign.runs - campaign.skipped, "run"),
                           exercise_text(campaign.exercise, campaign.is_guided),
                           finding_text(*result.finding, file, paint));
    }
    return fmt::format("{}: {} in run {} of seed {}, {}\n{}", target_name(campaign.target),
                       paint(Tone::Bad, std::string(result.finding->failure.name())), failure.run, seed,
                       failure.is_reproducible
                           ? fmt::format("shrunk from {} to {}", count_of(failure.events_before_shrinking, "event"),
                                         format_count(result.finding->trace.events.size()))
                           : "but not in a new process: the strategy keeps state from one heap to the next, or damages "
                             "the host's memory",
                       finding_text(*result.finding, file, paint));
}

std::string shrink_text(const Shrunk& shrunk, std::string_view file, Paint paint) {
    const auto& [finding, events_before] = shrunk;
    return fmt::format("{}: shrunk from {} to {}\n{}", paint(Tone::Bad, std::string(finding.failure.name())),
                       count_of(events_before, "event"), format_count(finding.trace.events.size()),
                       finding_text(finding, file, paint));
}

std::string fuzz_junit(const Fuzzing& fuzzing, std::string_view file) {
    std::vector<JunitCase> cases;
    for (const FuzzResult& result : fuzzing.results) {
        const std::string kind(result.finding ? result.finding->failure.name() : "");
        cases.push_back({"allocsim.fuzz", target_name(result.campaign.target), kind, kind,
                         fuzz_text(result, fuzzing.seed, result.finding ? std::exchange(file, {}) : "", {})});
    }
    return junit_xml("allocsim fuzz", cases);
}

std::string merged_fuzz_text(const StoredFuzzing& fuzzing, std::string_view file) {
    std::string text;
    for (const auto& [strategy, against, runs, skipped, events, exercise, is_guided, failure] : fuzzing.campaigns) {
        text += failure ? fmt::format("{}: {} in run {}, of shard {}: {}\n  {}\n", printable(strategy),
                                      printable(failure->kind), failure->run, failure->shard.text(),
                                      printable(failure->detail), replay_command_line("FILE", failure->args))
                        : fmt::format("{}: no failure in {} of {}\n{}", printable(strategy),
                                      count_of(runs - std::min(runs, skipped), "run"), count_of(events, "event"),
                                      exercise_text(exercise, is_guided));
    }
    if (fuzzing.failing_trace.empty()) {
        return text;
    }
    return text + (file.empty() ? "Save the first failure's FILE with --trace FILE.\n"
                                : fmt::format("The first failure's FILE is {}.\n", file));
}

} // namespace allocsim
