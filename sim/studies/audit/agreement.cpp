#include "sim/studies/audit/agreement.hpp"

#include "sim/studies/audit/answers.hpp"
#include "sim/studies/shared/outcome.hpp"

namespace allocsim {
namespace {

class MismatchFinder final : public RunObserver {
public:
    MismatchFinder(const Trace& trace, std::span<const Placement> ours, Agreement& agreement)
        : trace_(trace), ours_(ours), agreement_(agreement) {}

    Flow take(const RunChunk& chunk) override {
        auto theirs = chunk.placements.begin();
        for (std::size_t index = chunk.first_event; index < chunk.end_event; ++index) {
            const Event& event = trace_.events[index];
            if (event.op != Op::Alloc) {
                continue;
            }
            const std::uint64_t block = agreement_.requests_alike;
            if (!is_same_outcome(ours_[block], *theirs, agreement_.any_refusal)) {
                agreement_.mismatch = {trace_.number_in_file(index), static_cast<BlockId>(block), event.size(),
                                       ours_[block], *theirs};
                return Flow::Stop;
            }
            ++theirs;
            ++agreement_.requests_alike;
        }
        return Flow::Continue;
    }

private:
    const Trace& trace_;
    std::span<const Placement> ours_;
    Agreement& agreement_;
};

} // namespace

Agreement find_agreement(const Trace& trace, const StrategyChoice& strategy, const StrategyChoice& reference,
                         const ReplayOptions& options, bool any_refusal) {
    const std::vector<Placement> ours = answers_in(trace, strategy, options);
    Agreement agreement{reference, any_refusal};
    MismatchFinder finder(trace, ours, agreement);
    run_on_model(trace, reference, options, std::array<RunObserver*, 1>{&finder});
    return agreement;
}

} // namespace allocsim
