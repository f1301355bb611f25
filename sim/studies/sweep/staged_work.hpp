#pragma once

#include <cstddef>
#include <functional>
#include <span>

namespace allocsim {

/// Groups of tasks, where a group's tasks share something large that must first be opened.
struct StagedWork {
    std::function<void(std::size_t group)> open;
    std::function<void(std::size_t group, std::size_t task)> run;
    /// After the group's last task.
    std::function<void(std::size_t group)> close;
};

/// Does it all on at most `jobs` threads; each group has one task or more. A group is opened only by a thread that has
/// no task to run, so at most `jobs` are open at once. An exception ends the work, and is passed on.
void run_staged(std::span<const std::size_t> task_counts, std::size_t jobs, const StagedWork& work);

} // namespace allocsim
