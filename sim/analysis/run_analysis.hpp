#pragma once

#include "sim/analysis/verifier.hpp"
#include "traces/model/fatal_failure.hpp"
#include <map>

namespace allocsim {

enum class Verify : bool { No, Yes };

struct TimedPicture {
    /// The position of the event.
    std::size_t event = 0;
    HeapPicture picture;
};

/// Walks a run beside its trace, keeps the ledger, and measures. It trusts nothing that a strategy says of itself.
class RunAnalysis final : public RunObserver {
public:
    /// It also pictures the footprint after each event of `moments`, which rise and must outlive it.
    RunAnalysis(const Trace& trace, Verify verify, std::span<const std::size_t> moments = {},
                std::optional<Bytes> device_size = std::nullopt)
        : trace_(trace), verify_(verify), moments_(moments), device_size_(device_size), survived_(trace) {}

    void start(const RunStart& start) override;
    Flow take(const RunChunk& chunk) override;

    [[nodiscard]] const RunStart& run_start() const { return start_; }
    /// Of the events taken so far.
    [[nodiscard]] Metrics metrics() const;
    /// Empty for an unverified run.
    [[nodiscard]] std::optional<Verdict> verdict() const;

    /// Null while there is none.
    [[nodiscard]] const Violation* first_violation() const {
        return verifier_ && verifier_->verdict().count > 0 ? verifier_->verdict().listed.data() : nullptr;
    }
    [[nodiscard]] const std::optional<Oom>& first_oom() const { return metrics_.first_oom; }

    [[nodiscard]] HeapPicture peak_picture() const { return ledger_->remembered_footprint(); }
    /// Of the failures that the metrics describe, by their requests.
    [[nodiscard]] const std::map<BlockId, TimedPicture>& oom_pictures() const { return oom_pictures_; }
    /// By falling free bytes. Empty unless the strategy's segments have owners.
    [[nodiscard]] std::vector<OwnerShare> share_out(const HeapPicture& picture) const;
    [[nodiscard]] const std::vector<TimedPicture>& asked_pictures() const { return asked_pictures_; }

private:
    /// Takes the chunk's events up to `end`, and the notes that they made, and leaves the rest in it.
    void take_until(RunChunk& chunk, std::size_t end);
    void on_alloc(std::size_t event, const Placement& placement);
    void on_refusal(std::size_t event, BlockId block, Status status);
    void on_oom(std::size_t event, BlockId block, Status status);
    void on_free(Slot slot, Frontier after);
    void on_note(const Note& note);
    void on_call(std::size_t event, const DeviceCall& call);
    void consider_peak(std::size_t event);
    void add_to_digest(const Placement& placement);

    const Trace& trace_;
    Verify verify_;
    /// Those that are still to come.
    std::span<const std::size_t> moments_;
    std::vector<TimedPicture> asked_pictures_;
    std::optional<Bytes> device_size_;
    SurvivedFailures survived_;
    SegmentOwners owners_;
    std::map<BlockId, TimedPicture> oom_pictures_;
    /// The latest request that waited for pending frees.
    std::optional<BlockId> waiter_;
    RunStart start_;
    std::unique_ptr<Ledger> ledger_;
    std::unique_ptr<Verifier> verifier_;
    Metrics metrics_;
    Bytes requested_at_peak_;
    std::uint32_t allocs_ = 0;
};

} // namespace allocsim
