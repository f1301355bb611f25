#include "traces/base/errors.hpp"
#include "traces/generators/script.hpp"
#include "traces/generators/workloads.hpp"

namespace allocsim {
namespace {

void write_churn(const Settings& settings, Script& script) {
    const std::uint64_t target = settings.count("live");
    const Bytes smallest = settings.size("min-size");
    const Bytes largest = settings.size("max-size");
    if (smallest > largest) {
        throw InputError("churn parameter min-size exceeds max-size; swap them or change one");
    }
    Random& random = script.random();
    std::vector<Slot> live;
    for (bool is_filling = true; !script.is_done();) {
        script.pass(Nanos{1000});
        is_filling = is_filling && live.size() < target;
        // An even chance at the target, and a pull back towards it on either side.
        if (is_filling || random.below(2 * target) >= live.size()) {
            live.push_back(script.alloc(Bytes{random.log_uniform(raw(smallest), raw(largest))}));
        } else {
            std::swap(live[random.below(live.size())], live.back());
            script.free(live.back());
            live.pop_back();
        }
    }
}

} // namespace

Workload churn_workload() {
    return {"churn",
            "Log-uniform sizes and random frees, around a steady number of live blocks.",
            {count_parameter("live", "10000", kMaxEvents, "blocks live in the steady state"),
             size_parameter("min-size", "256", "the smallest request"),
             size_parameter("max-size", "16MiB", "the largest request")},
            write_churn};
}

} // namespace allocsim
