#include "sim/studies/plan/solver/budget.hpp"

#include "sim/engine/parallel.hpp"

#include <atomic>

namespace allocsim::planning {

Budget::Budget(Work effort, std::optional<Nanos> time_limit, std::size_t jobs, Progress progress)
    : effort_(effort), time_limit_(time_limit), jobs_(jobs), progress_(std::move(progress)) {}

void Budget::spend(Work work) {
    spent_ += work;
    show_use();
}

std::size_t Budget::race(std::size_t count, std::size_t most_jobs, const Attempt& attempt) const {
    std::atomic<std::size_t> counted = count;
    parallel_for(count, std::min(jobs_, most_jobs), [&](std::size_t number) {
        const ShouldStop should_stop = [&] {
            show_use();
            return number >= counted || is_out_of_time();
        };
        if (number < counted && attempt(number, should_stop)) {
            for (std::size_t seen = counted; number < seen && !counted.compare_exchange_weak(seen, number + 1);) {
            }
        }
    });
    return counted;
}

void Budget::show_use() const {
    if (progress_) {
        const std::uint64_t total = time_limit_ ? raw(*time_limit_) : effort_;
        progress_(std::min(time_limit_ ? raw(time_since(start_)) : spent_, total), total);
    }
}

} // namespace allocsim::planning
