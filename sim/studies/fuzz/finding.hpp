#pragma once

#include "sim/render/text/table.hpp"
#include "sim/studies/fuzz/campaign.hpp"
#include "sim/studies/shared/shard.hpp"

namespace allocsim {

/// A counterexample, as the user gets it.
struct Finding {
    /// `source` is the trace that it was shrunk from, if any.
    Finding(const Target& target, const Counterexample& example, const Trace* source = nullptr);

    /// With `file` as the trace, quoted for a shell.
    [[nodiscard]] std::string replay_command(std::string_view file, bool of_reference = false) const;

    Failure failure;
    Trace trace;
    /// The options under which `replay` shows it; and the same for the reference, if there is one.
    std::vector<std::string> args;
    std::vector<std::string> against_args;
};

/// Quoted for a shell.
std::string replay_command_line(std::string_view file, std::span<const std::string> args);

std::string jsonl_text(const Trace& trace);
/// Its events as JSON Lines, without the header.
std::vector<std::string> event_lines(const Trace& trace);

/// One strategy's fuzzing.
struct FuzzResult {
    Campaign campaign;
    std::optional<Finding> finding;
    /// Where its trace was written; empty if it was not.
    std::string file{};
};

std::string fuzz_text(const FuzzResult& result, std::uint64_t seed, Paint paint);
std::string shrink_text(const Finding& finding, std::size_t events_before, std::string_view file, Paint paint);
std::string fuzz_json(std::span<const FuzzResult> results, std::uint64_t seed,
                      const std::optional<regress::ShardStamp>& stamp);
/// The whole object, around the list of each strategy's.
nlohmann::ordered_json fuzz_totals(nlohmann::ordered_json results, std::uint64_t seed);
std::string shrink_json(const Finding& finding, std::size_t events_before);
std::string fuzz_junit(std::span<const FuzzResult> results, std::uint64_t seed);

} // namespace allocsim
