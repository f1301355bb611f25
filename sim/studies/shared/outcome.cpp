#include "sim/studies/shared/outcome.hpp"

#include <fmt/format.h>

namespace allocsim {

std::string outcome_of(const Placement& placement) {
    if (placement.status != Status::Ok) {
        return placement.status == Status::Rejected ? "rejected" : "out of memory";
    }
    return fmt::format("{} bytes at {} of segment {}", raw(placement.length), raw(placement.offset),
                       raw(placement.handle.segment));
}

bool is_same_outcome(const Placement& a, const Placement& b, bool any_refusal) {
    return (any_refusal || (a.status == Status::Rejected) == (b.status == Status::Rejected)) &&
           a.handle.segment == b.handle.segment && a.offset == b.offset && a.length == b.length;
}

} // namespace allocsim
