#pragma once

#include "sim/engine/run.hpp"
#include "traces/io/output.hpp"
#include "traces/model/trace.hpp"

namespace allocsim {

/// Writes `id,status,segment,offset,length`, a row for each alloc, as the run goes.
class PlacementsCsv final : public RunObserver {
public:
    PlacementsCsv(const Trace& trace, Output& output) : trace_(trace), output_(output) {}

    void start(const RunStart& start) override;
    Flow take(const RunChunk& chunk) override;

private:
    const Trace& trace_;
    Output& output_;
    std::uint32_t allocs_ = 0;
    std::size_t adopted_ = 0;
};

} // namespace allocsim
