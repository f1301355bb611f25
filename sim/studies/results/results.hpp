#pragma once

#include "sim/studies/results/tolerance.hpp"
#include "sim/studies/shared/shard.hpp"
#include "traces/base/units.hpp"
#include <bitset>

namespace allocsim {

class JsonFile;

inline constexpr std::string_view kResultsFormat = "allocsim-results";
inline constexpr std::uint64_t kResultsVersion = 1;

// What `sweep` writes. Users keep these files for years: add keys that a reader may lack, and never rename one.

/// What a row is known by, from one sweep to the next.
struct RowKey {
    /// Relative to the suite.
    std::string trace;
    /// As the suite has it.
    std::string strategy;
    /// The whole device; empty for the trace's own.
    std::optional<Bytes> capacity{};

    /// For people, and safe for a terminal: `tlsf at 24GiB`. No two rows of a trace have the same.
    [[nodiscard]] std::string conditions() const;
    /// `a.jsonl, tlsf at 24GiB`.
    [[nodiscard]] std::string name() const;
    auto operator<=>(const RowKey&) const = default;
};

/// The first request out of memory, with its cause; or the first violation, with its kind.
struct FirstFinding {
    std::uint64_t event = 0;
    std::string what;

    bool operator==(const FirstFinding&) const = default;
};

/// By Metric.
using Figures = std::array<std::uint64_t, kMetrics.size()>;

struct ResultRow {
    RowKey key;
    /// The strategy with every parameter.
    std::string spelled_out{};
    /// Why it could not run. If it is set, all below is 0 or empty.
    std::string error{};

    std::uint64_t events = 0;
    Figures figures{};
    /// By Metric: those that are newer than the stored row. They are 0, and cannot be judged.
    std::bitset<kMetrics.size()> lacks{};
    std::uint64_t rejected_empty = 0;
    std::optional<FirstFinding> first_oom{};
    std::optional<FirstFinding> first_violation{};
    bool may_be_too_low = false;
    std::vector<std::string> warnings{};
    std::string digest{};
    std::optional<Spread> spread{};
    /// Those of the spread's usual run, if the row is of another. Results from before there were spreads are held
    /// against them.
    std::optional<Figures> usual_run{};
    /// What was measured. Results of release 0.1 do not say, and steps cannot always be told.
    std::string device{};
    std::optional<std::uint64_t> requests{};
    std::uint64_t steps = 0;
    bool is_cut_off = false;
    /// As in the trace's header.
    std::optional<bool> inclusive_upper{};
    /// The row itself is of the recording's neediest GPU.
    std::vector<ResultRow> other_gpus{};

    [[nodiscard]] bool has_run() const { return error.empty(); }
    /// As it is judged and shown: `Rejected` leaves out the requests for zero bytes, which are no finding.
    [[nodiscard]] std::uint64_t value(Metric metric) const {
        return figures.at(raw(metric)) - (metric == metric::kRejected ? rejected_empty : 0);
    }
    [[nodiscard]] std::uint64_t failed_requests() const {
        return saturate(Uint128{value(metric::kOom)} + value(metric::kRejected));
    }
    [[nodiscard]] double efficiency() const;
    /// Itself, and its `other_gpus`.
    [[nodiscard]] std::vector<const ResultRow*> gpus() const;
    bool operator==(const ResultRow&) const = default;
};

struct Results {
    /// Both come from the user alone, and are empty otherwise. The label is usually a commit; the date is ISO 8601.
    std::string label{};
    std::string date{};
    /// The suite's.
    Tolerances tolerances{};
    /// If these are only a part of the rows.
    std::optional<ShardStamp> shard{};
    /// In the suite's order. No two have the same key.
    std::vector<ResultRow> rows{};

    bool operator==(const Results&) const = default;
};

/// Whether the file claims to be results, of any version.
bool holds_results(const JsonFile& file);
/// Takes a shard too. Throws InputError, naming the file.
Results read_results(const JsonFile& file);
/// The results of a whole sweep. Throws InputError, naming the file, also for a shard or a newer version.
Results load_results(const std::string& path);

} // namespace allocsim
