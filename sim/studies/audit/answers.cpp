#include "sim/studies/audit/answers.hpp"

namespace allocsim {
namespace {

class AnswerLog final : public RunObserver {
public:
    Flow take(const RunChunk& chunk) override {
        answers.insert(answers.end(), chunk.placements.begin(), chunk.placements.end());
        return Flow::Continue;
    }

    std::vector<Placement> answers;
};

} // namespace

std::vector<Placement> answers_in(const Trace& trace, const StrategyChoice& strategy, const ReplayOptions& options) {
    AnswerLog log;
    log.answers.reserve(trace.name_values.size());
    run_on_model(trace, strategy, options, std::array<RunObserver*, 1>{&log});
    return std::move(log.answers);
}

} // namespace allocsim
