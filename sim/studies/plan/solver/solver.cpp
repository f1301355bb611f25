#include "sim/studies/plan/solver/solver.hpp"

#include "sim/studies/plan/solver/part_solver.hpp"

#include <queue>

namespace allocsim::planning {
namespace {

/// Works on whichever part is the highest, since only that one decides the height of the whole.
class Solver {
public:
    Solver(std::span<const Buffer> buffers, const SolverOptions& options)
        : buffers_(buffers), options_(options),
          budget_(options.effort, options.time_limit, options.jobs, options.progress),
          partition_(partition(buffers, options.techniques.splitting)),
          room_(raw(options.capacity.value_or(Bytes{kMaxUint64})) / raw(partition_.grain)),
          bound_(partition_.settled_height) {
        for (const Part& part : partition_.parts) {
            solvers_.emplace_back(part, options.techniques);
            bound_ = std::max<Uint128>(bound_, part.base + part.bound);
        }
    }

    void run(Solution& solution) {
        std::priority_queue<std::pair<Uint128, std::size_t>> highest;
        for (std::size_t part = 0; part < solvers_.size(); ++part) {
            solvers_[part].start();
            if (options_.techniques.stacking && height_of(part) > goal() && !budget_.is_out_of_time()) {
                solvers_[part].stack(budget_);
            }
            highest.emplace(height_of(part), part);
        }
        while (!highest.empty() && highest.top().first > goal() && bound_ <= room_ && !budget_.is_used_up()) {
            const std::size_t part = highest.top().second;
            const bool has_tried = solvers_[part].improve(goal_of(part), !options_.capacity, budget_);
            bound_ = std::max(bound_, bound_of(part));
            if (!has_tried) {
                break;
            }
            highest.pop();
            highest.emplace(height_of(part), part);
        }
        conclude(solution, std::max<Uint128>(partition_.settled_height, highest.empty() ? 0 : highest.top().first));
    }

private:
    /// In grains, as is every height here.
    [[nodiscard]] Uint128 goal() const { return options_.capacity ? std::max<Uint128>(room_, bound_) : bound_; }
    [[nodiscard]] Grains goal_of(std::size_t part) const { return saturate(goal() - partition_.parts[part].base); }

    [[nodiscard]] Uint128 height_of(std::size_t part) const {
        const Standing& standing = solvers_[part].standing();
        return Uint128{partition_.parts[part].base} + standing.height + (standing.layout.empty() ? 1 : 0);
    }

    [[nodiscard]] Uint128 bound_of(std::size_t part) const {
        const Standing& standing = solvers_[part].standing();
        return Uint128{partition_.parts[part].base} + standing.bound + (standing.is_impossible ? 1 : 0);
    }

    void conclude(Solution& solution, Uint128 height) {
        const Uint128 grain = raw(partition_.grain);
        solution.bound = Bytes{saturate(saturate(bound_) * grain)};
        solution.effort_spent = budget_.spent();
        solution.answer = bound_ > room_ ? Answer::CannotFit : Answer::NotFound;
        if (height > kMaxUint64 / grain) {
            return;
        }
        solution.answer = height <= room_ ? Answer::Fits : solution.answer;
        solution.height = Bytes{saturate(height * grain)};
        for (std::size_t index = 0; index < solvers_.size(); ++index) {
            const Part& part = partition_.parts[index];
            for (std::size_t item = 0; item < part.items.size(); ++item) {
                partition_.offsets[part.items[item].buffer] = part.base + solvers_[index].standing().layout[item];
            }
        }
        for (std::size_t index = 0; index < buffers_.size(); ++index) {
            solution.offsets.push_back(
                buffers_[index].fixed.value_or(Offset{partition_.offsets[index] * raw(partition_.grain)}));
        }
    }

    std::span<const Buffer> buffers_;
    const SolverOptions& options_;
    Budget budget_;
    Partition partition_;
    Grains room_;
    Uint128 bound_;
    std::vector<PartSolver> solvers_;
};

} // namespace

Solution solve(std::span<const Buffer> buffers, const SolverOptions& options) {
    const Uint128 max_load = max_load_of(buffers);
    const Bytes shown_load{saturate(max_load)};
    Solution solution{
        .answer = Answer::CannotFit, .max_load = shown_load, .bound = shown_load, .clash = find_clash(buffers)};
    if (max_load <= kMaxUint64 && !solution.clash) {
        Solver(buffers, options).run(solution);
    }
    return solution;
}

} // namespace allocsim::planning
