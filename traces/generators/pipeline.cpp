#include "traces/generators/script.hpp"
#include "traces/generators/workloads.hpp"

namespace allocsim {
namespace {

/// Batches pass through one stage on each queue; a queue reaches value n when it has finished batch n.
/// The host runs ahead of the device, so it frees blocks that are still busy.
class Pipeline {
public:
    Pipeline(const Settings& settings, Script& script)
        : script_(script), depth_(settings.count("depth")), largest_(settings.size("size")),
          signalled_(settings.count("queues")) {}

    void run() {
        std::uint64_t batch = 0;
        do {
            script_.mark("batch", ++batch);
            submit(batch);
            const std::uint64_t must_finish = batch - std::min(batch, depth_);
            signal_up_to(batch, must_finish);
        } while (!script_.is_done());
        signal_up_to(batch, batch);
    }

private:
    FrontierEntry finish_of(std::uint64_t stage, std::uint64_t batch) {
        return {script_.builder().queue(stage), QueueValue{batch}};
    }

    Bytes random_size(std::uint64_t spread) {
        return Bytes{script_.random().log_uniform((raw(largest_) + spread - 1) / spread, raw(largest_))};
    }

    void submit(std::uint64_t batch) {
        Slot input{};
        for (std::uint64_t stage = 0; stage < signalled_.size(); ++stage) {
            const FrontierEntry finished = finish_of(stage, batch);
            if (stage > 0) {
                script_.builder().wait(finished.queue, finish_of(stage - 1, batch));
            }
            const Slot output = script_.alloc(random_size(4), "stage output", stage);
            const Slot scratch = script_.alloc(random_size(256), "scratch", stage);
            script_.pass(Nanos{20'000});
            script_.free(scratch, std::array{finished});
            if (stage > 0) {
                script_.free(input, std::array{finish_of(stage - 1, batch), finished});
            }
            input = output;
        }
        script_.free(input, std::array{finish_of(signalled_.size() - 1, batch)});
    }

    /// Each queue gets to a random batch: at least `lowest`, and never past the stage that feeds it.
    void signal_up_to(std::uint64_t highest, std::uint64_t lowest) {
        for (std::uint64_t stage = 0; stage < signalled_.size(); ++stage) {
            highest = script_.random().between(std::max(lowest, signalled_[stage]), highest);
            if (highest > std::exchange(signalled_[stage], highest)) {
                script_.pass(Nanos{script_.random().between(50'000, 150'000)});
                script_.builder().signal(script_.builder().queue(stage), QueueValue{highest});
            }
        }
    }

    Script& script_;
    std::uint64_t depth_;
    Bytes largest_;
    std::vector<std::uint64_t> signalled_;
};

} // namespace

Workload pipeline_workload() {
    return {"pipeline",
            "Batches that pass from queue to queue, with waits, frontiers and late signals.",
            {count_parameter("queues", "3", 1'000'000, "stages, each on its own queue"),
             count_parameter("depth", "4", kMaxEvents, "batches that the host may run ahead"),
             size_parameter("size", "16MiB", "the largest buffer")},
            [](const Settings& settings, Script& script) { Pipeline(settings, script).run(); }};
}

} // namespace allocsim
