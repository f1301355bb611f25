#include "sim/render/csv/placements_csv.hpp"

#include "sim/render/escape.hpp"

#include <fmt/format.h>

namespace allocsim {

void PlacementsCsv::start(const RunStart& start) {
    adopted_ = start.adopted_blocks;
    output_.write("id,status,segment,offset,length\n");
}

Flow PlacementsCsv::take(const RunChunk& chunk) {
    std::string rows;
    for (const Placement& placement : chunk.placements) {
        const BlockId block{allocs_++};
        if (raw(block) < adopted_) {
            continue;
        }
        const bool is_text = trace_.name(block).kind == BlockName::Kind::Text;
        rows += is_text ? csv_text(trace_.name_text(block)) : trace_.name_text(block);
        if (placement.status == Status::Ok) {
            rows += fmt::format(",ok,{},{},{}\n", raw(placement.handle.segment), raw(placement.offset),
                                raw(placement.length));
        } else {
            rows += placement.status == Status::Rejected ? ",rejected,,,\n" : ",oom,,,\n";
        }
    }
    output_.write(rows);
    return Flow::Continue;
}

} // namespace allocsim
