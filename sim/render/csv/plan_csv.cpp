#include "sim/render/plan.hpp"

#include "traces/formats/intervals/intervals.hpp"

namespace allocsim {

void write_plan(const Trace& trace, const Plan& plan, Output& output) {
    if (plan.offsets.empty()) {
        output.write("id,lower,upper,size,offset\n");
    } else {
        write_intervals(trace, output, {}, plan.offsets);
    }
}

} // namespace allocsim
