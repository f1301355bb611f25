#pragma once

#include "sim/studies/replay/replay.hpp"
#include "sim/studies/shared/job_files.hpp"

namespace allocsim {

struct RanksRequest {
    /// Files or folders.
    std::vector<TraceSource> sources;
    /// Its source is not used. Its moments, picture, latency and observers are for the worst rank alone.
    ReplayRequest each;
    /// If set, what it returns is kept for each rank, since no report is. It is called on several threads.
    std::function<std::string(const std::string& name, const PreparedTrace&, const Report&)> describe{};
};

/// What is kept of one device of one file.
struct Rank {
    /// Ready to print.
    std::string name;
    /// The top of its spread. Both include what was live before the recording began.
    Bytes footprint;
    /// The most that it asks for at once.
    Bytes requested;
    bool serves = true;
    bool has_finding = false;
    /// The recorded program did, whatever this replay shows.
    bool ran_out = false;
    std::uint64_t violations = 0;
    bool leaks = false;
    /// The event at which the reference first differs.
    std::optional<std::size_t> mismatch{};
    /// The one that matters.
    std::optional<Oom> failure{};
    bool grows = false;
    /// When it asks for most.
    std::optional<CategoryBytes> categories{};
    std::map<std::string, Bytes> sites{};
    std::string description{};

    [[nodiscard]] bool is_bad() const { return has_finding || ran_out; }
};

/// How much more one rank holds than another, of a site or a category.
struct RankGap {
    std::string name;
    Bytes worst;
    Bytes median;
};

struct Ranks {
    /// Failures first, and then by falling footprint. There is at least one.
    std::vector<Rank> ranks;
    std::vector<UnreadableRank> unreadable;
    /// The position of the middle one of those without a finding, or else of all. It is the worst's only if that is
    /// alone.
    std::size_t median = 0;
    /// Where the worst differs from it, by falling size of the difference.
    std::vector<RankGap> category_gaps;
    std::vector<RankGap> site_gaps;
    Replay worst;

    [[nodiscard]] bool has_finding() const { return ranks.front().has_finding; }
};

/// Replays every GPU of a job, holding only as many traces at once as there are threads. Throws InputError if none can
/// be read.
Ranks study(const RanksRequest& request, const Listener& listener = {});

} // namespace allocsim
