#include "traces/generators/script.hpp"
#include "traces/generators/workloads.hpp"

namespace allocsim {
namespace {

/// Queue 0 falls far behind: its frees all wait for one signal, while the other queues go on asking for memory.
void write_backlog(const Settings& settings, Script& script) {
    const std::uint64_t frees = settings.count("frees");
    const std::uint64_t other_queues = settings.count("queues");
    const std::uint64_t largest = raw(settings.size("size"));
    const auto random_size = [&] { return Bytes{script.random().log_uniform((largest + 15) / 16, largest)}; };
    std::uint64_t round = 0;
    do {
        script.mark("round", ++round);
        const FrontierEntry finished{script.builder().queue(0), QueueValue{round}};
        std::vector<Slot> busy;
        std::vector<Slot> kept;
        // A live block between each two keeps the busy ones from merging.
        for (std::uint64_t block = 0; block < frees; ++block) {
            busy.push_back(script.alloc(random_size(), "in flight"));
            kept.push_back(script.alloc(random_size(), "kept"));
        }
        for (std::uint64_t block = 0; block < frees; ++block) {
            script.pass(Nanos{1000});
            script.free(busy[block], std::array{finished});
            kept.push_back(script.alloc(random_size(), "meanwhile", 1 + block % other_queues));
        }
        script.builder().signal(finished.queue, finished.value);
        for (const Slot slot : kept) {
            script.free(slot);
        }
    } while (!script.is_done());
}

} // namespace

Workload backlog_workload() {
    return {"backlog",
            "Many frees that wait for one signal, while other queues go on allocating.",
            {count_parameter("frees", "1000", 100'000'000, "frees that wait for each signal"),
             count_parameter("queues", "1", 10'000, "queues that allocate meanwhile"),
             size_parameter("size", "64KiB", "the largest buffer")},
            write_backlog};
}

} // namespace allocsim
