#pragma once

#include "sim/studies/shared/experiment.hpp"
#include "sim/studies/shared/job_files.hpp"

namespace allocsim {

/// The GPUs of a job that decide an answer, ready for predictions. The first is the first file's. A small job has all
/// of its GPUs here.
struct Experiments : std::deque<Experiment> {
    std::vector<UnreadableRank> unreadable;
    /// Of the whole job, without what could not be read.
    std::size_t files = 0;
    std::vector<std::string> devices;

    /// The one that asks for most.
    [[nodiscard]] const Experiment& neediest() const;
};

/// A question whose answer must hold for every GPU of a job.
struct JobQuestion {
    /// Answers it for the deciding GPUs, and keeps the answer.
    std::function<void()> solve;
    /// Whether that answer is true of another GPU too. It is called on several threads.
    std::function<bool(Experiment&)> holds;
    /// The most threads to use.
    std::size_t jobs = 1;
};

/// Solves it for a few GPUs, and checks the answer on the others, a file at a time. The neediest of those for which it
/// fails join the few, for another round. So time and memory go mostly by the few. Throws InputError.
void solve_for_job(Experiments& deciding, std::span<const TraceSource> sources, const RunConditions& conditions,
                   const Listener& listener, const JobQuestion& question);

} // namespace allocsim
