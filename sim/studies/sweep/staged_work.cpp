#include "sim/studies/sweep/staged_work.hpp"

#include "sim/engine/parallel.hpp"

#include <condition_variable>
#include <deque>
#include <mutex>
#include <numeric>
#include <vector>

namespace allocsim {
namespace {

class Stager {
public:
    Stager(std::span<const std::size_t> task_counts, const StagedWork& work)
        : work_(work), unfinished_(task_counts.begin(), task_counts.end()) {}

    void serve() {
        try {
            while (step()) {
            }
        } catch (...) {
            const std::scoped_lock lock(mutex_);
            has_failed_ = true;
            changed_.notify_all();
            throw;
        }
    }

private:
    /// Returns false when there is no more for this thread.
    bool step() {
        std::unique_lock lock(mutex_);
        const auto has_unopened = [&] { return next_group_ < unfinished_.size(); };
        changed_.wait(lock, [&] { return has_failed_ || !ready_.empty() || has_unopened() || opening_ == 0; });
        if (has_failed_ || (ready_.empty() && !has_unopened())) {
            return false;
        }
        if (ready_.empty()) {
            open_next(lock);
        } else {
            run_next(lock);
        }
        return true;
    }

    void open_next(std::unique_lock<std::mutex>& lock) {
        const std::size_t group = next_group_++;
        ++opening_;
        lock.unlock();
        work_.open(group);
        lock.lock();
        --opening_;
        for (std::size_t task = 0; task < unfinished_[group]; ++task) {
            ready_.emplace_back(group, task);
        }
        changed_.notify_all();
    }

    void run_next(std::unique_lock<std::mutex>& lock) {
        const auto [group, task] = ready_.front();
        ready_.pop_front();
        lock.unlock();
        work_.run(group, task);
        lock.lock();
        if (--unfinished_[group] == 0) {
            lock.unlock();
            work_.close(group);
        }
    }

    const StagedWork& work_;
    std::mutex mutex_;
    std::condition_variable changed_;
    std::vector<std::size_t> unfinished_;
    std::deque<std::pair<std::size_t, std::size_t>> ready_;
    std::size_t next_group_ = 0;
    std::size_t opening_ = 0;
    bool has_failed_ = false;
};

} // namespace

void run_staged(std::span<const std::size_t> task_counts, std::size_t jobs, const StagedWork& work) {
    Stager stager(task_counts, work);
    const std::size_t threads = std::min(jobs, std::reduce(task_counts.begin(), task_counts.end()));
    parallel_for(threads, threads, [&](std::size_t) { stager.serve(); });
}

} // namespace allocsim
