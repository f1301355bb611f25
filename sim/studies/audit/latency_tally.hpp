#pragma once

#include "sim/studies/shared/audit.hpp"

namespace allocsim {

/// The times of one kind of call over several runs that make the same calls, in memory of a fixed size.
///
/// Whatever else the host does only adds time, so each figure is the least that a run gave. For the worst that goes
/// call by call: a run is nearly always interrupted somewhere, but seldom twice in the same call.
class LatencyTally {
public:
    void add(std::size_t event, Nanos time);
    void end_run();

    /// After at least one run.
    [[nodiscard]] CallLatency result() const;

private:
    struct Suspect {
        Nanos time;
        std::uint64_t call = 0;
        std::size_t event = 0;
    };

    void keep_if_slow(const Suspect& suspect);
    [[nodiscard]] Nanos per_mille(std::uint64_t share) const;

    /// Of this run.
    std::vector<std::uint64_t> histogram_;
    std::uint64_t calls_ = 0;
    std::size_t next_suspect_ = 0;

    bool is_first_run_ = true;
    /// The slowest calls of the first run: a heap during it, and then in their order.
    std::vector<Suspect> suspects_;
    CallLatency least_;
};

} // namespace allocsim
