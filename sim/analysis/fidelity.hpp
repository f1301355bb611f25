#pragma once

#include "sim/engine/run.hpp"
#include "traces/model/trace.hpp"

namespace allocsim {

/// Where a replay first left its recording.
struct Difference {
    std::size_t event = 0;
    /// In words.
    std::string recorded;
    std::string replayed;
};

/// How closely a replay follows its recording.
struct Fidelity {
    /// The recording's successful ones, and how many got the same address.
    std::uint64_t allocs = 0;
    std::uint64_t allocs_matched = 0;
    /// The recording's, and how many the replay made too: for the same request, in order, with the same range.
    std::uint64_t driver_events = 0;
    std::uint64_t driver_events_matched = 0;
    std::optional<Difference> first_difference;
};

/// Holds an exact replay against the addresses and driver calls that its trace recorded.
class FidelityCheck final : public RunObserver {
public:
    enum class Until : bool { End, Difference };

    explicit FidelityCheck(const Trace& trace, Until until = Until::End) : trace_(trace), until_(until) {}

    Flow take(const RunChunk& chunk) override;
    [[nodiscard]] const Fidelity& result() const { return fidelity_; }

private:
    void note_call(const DeviceCall& call);
    void compare_calls(std::size_t event);
    void compare_alloc(std::size_t event, BlockId block, const Placement& placement);
    void differ(std::size_t event, std::string recorded, std::string replayed);

    const Trace& trace_;
    Until until_;
    Fidelity fidelity_;
    /// By segment.
    std::vector<Address> bases_;
    // Since the last request or trim.
    std::vector<RecordedCall> recorded_;
    std::vector<RecordedCall> replayed_;
    std::uint32_t allocs_ = 0;
};

} // namespace allocsim
