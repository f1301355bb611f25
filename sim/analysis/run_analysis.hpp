#pragma once

#include "sim/analysis/verifier.hpp"

namespace allocsim {

enum class Verify : bool { No, Yes };

/// Walks a run beside its trace, keeps the ledger, and measures. It trusts nothing that a strategy says of itself.
class RunAnalysis final : public RunObserver {
public:
    RunAnalysis(const Trace& trace, Verify verify) : trace_(trace), verify_(verify) {}

    void start(const RunStart& start) override;
    Flow take(const RunChunk& chunk) override;

    [[nodiscard]] StrategyTraits traits() const { return start_.traits; }
    /// Of the events taken so far.
    [[nodiscard]] Metrics metrics() const;
    /// Empty for an unverified run.
    [[nodiscard]] std::optional<Verdict> verdict() const;

private:
    void on_alloc(std::size_t event, const Placement& placement);
    void on_refusal(std::size_t event, BlockId block, Status status);
    void on_free(Slot slot, Frontier after);
    void on_note(const Note& note);
    void on_call(std::size_t event, const DeviceCall& call);
    void consider_peak(std::size_t event);
    void add_to_digest(const Placement& placement);

    const Trace& trace_;
    Verify verify_;
    RunStart start_;
    std::unique_ptr<Ledger> ledger_;
    std::unique_ptr<Verifier> verifier_;
    Metrics metrics_;
    Bytes requested_at_peak_;
    std::uint32_t allocs_ = 0;
};

} // namespace allocsim
