#pragma once

#include "sim/analysis/verifier.hpp"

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
    RunAnalysis(const Trace& trace, Verify verify, std::span<const std::size_t> moments = {})
        : trace_(trace), verify_(verify), moments_(moments) {}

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
    [[nodiscard]] const std::optional<FirstOom>& first_oom() const { return metrics_.first_oom; }

    [[nodiscard]] HeapPicture peak_picture() const { return ledger_->remembered_footprint(); }
    [[nodiscard]] const std::optional<TimedPicture>& first_oom_picture() const { return first_oom_picture_; }
    [[nodiscard]] const std::vector<TimedPicture>& asked_pictures() const { return asked_pictures_; }

private:
    /// Takes the chunk's events up to `end`, and the notes that they made, and leaves the rest in it.
    void take_until(RunChunk& chunk, std::size_t end);
    void on_alloc(std::size_t event, const Placement& placement);
    void on_refusal(std::size_t event, BlockId block, Status status);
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
    std::optional<TimedPicture> first_oom_picture_;
    RunStart start_;
    std::unique_ptr<Ledger> ledger_;
    std::unique_ptr<Verifier> verifier_;
    Metrics metrics_;
    Bytes requested_at_peak_;
    std::uint32_t allocs_ = 0;
};

} // namespace allocsim
