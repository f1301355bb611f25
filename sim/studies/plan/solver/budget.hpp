#pragma once

#include "sim/studies/plan/solver/part.hpp"
#include "traces/base/progress.hpp"

namespace allocsim::planning {

/// How much may still be done, and by how many threads.
class Budget {
public:
    /// An attempt returns whether it has made those after it pointless.
    using Attempt = std::function<bool(std::size_t number, const ShouldStop& should_stop)>;

    Budget(Work effort, std::optional<Nanos> time_limit, std::size_t jobs, Progress progress);

    [[nodiscard]] Work spent() const { return spent_; }
    [[nodiscard]] Work left() const { return effort_ - std::min(spent_, effort_); }
    [[nodiscard]] bool is_out_of_time() const { return time_limit_ && time_since(start_) >= *time_limit_; }
    [[nodiscard]] bool is_used_up() const { return left() == 0 || is_out_of_time(); }
    void spend(Work work);

    /// Runs attempts on at most `most_jobs` threads, and returns how many of them count: all up to the first that
    /// succeeds. Those are just the ones that a single thread would have made.
    [[nodiscard]] std::size_t race(std::size_t count, std::size_t most_jobs, const Attempt& attempt) const;

private:
    void show_use() const;

    Work effort_;
    std::optional<Nanos> time_limit_;
    std::size_t jobs_;
    Progress progress_;
    std::chrono::steady_clock::time_point start_ = std::chrono::steady_clock::now();
    Work spent_ = 0;
};

} // namespace allocsim::planning
