#include "sim/analysis/oom_cause.hpp"

#include "sim/engine/adoption.hpp"
#include "strategies/models/registry.hpp"

namespace allocsim {
namespace {

std::optional<Bytes> known_ceiling(const Oom& oom, const OomScene& scene) {
    const StrategyChoice& strategy = *scene.start.strategy;
    if (!scene.start.is_exact) {
        return strategy.ceiling(oom.capacity);
    }
    // A share is of the whole device, which is at least what the allocator could get of it.
    const std::optional<Bytes> share = strategy.ceiling(scene.device_size.value_or(oom.capacity));
    const Bytes ceiling = std::max(share.value_or(oom.capacity), scene.peak_reserved);
    const bool has_refused = ceiling < std::min(oom.capacity, saturating_add(oom.held.total, oom.growth));
    return has_refused ? std::optional{ceiling} : std::nullopt;
}

bool was_refused_with_room(const Oom& oom, const OomScene& scene) {
    if (oom.ceiling) {
        return false;
    }
    return scene.start.is_exact ? oom.room() >= saturating_add(oom.growth, kDriversReserve)
                                : scene.status == Status::OverLimit && oom.room() >= oom.size;
}

/// The share with the most free bytes among those that have one range for the request.
template <class Predicate>
std::optional<OwnerShare> share_with_room(const Oom& oom, const OomScene& scene, Predicate holds) {
    const auto found = std::ranges::find_if(scene.shares, [&](const OwnerShare& share) {
        return holds(share.owner.value_or(Owner{})) && share.held.largest_free >= oom.size;
    });
    return found != scene.shares.end() ? std::optional{*found} : std::nullopt;
}

/// What a flush would have given back, if only a capture kept it from serving the request.
std::optional<OwnerShare> unflushed_in_capture(const Oom& oom, const OomScene& scene) {
    OwnerShare idle{};
    for (const OwnerShare& share : scene.shares) {
        idle.flushable += share.owner.value_or(Owner{}).pool == TextId::None ? share.flushable : 0_B;
    }
    const bool would_serve = idle.flushable > 0_B && saturating_add(oom.room(), idle.flushable) >= oom.growth;
    return would_serve && pool_traits_of(scene.trace)[oom.owner.pool].is_captured ? std::optional{idle} : std::nullopt;
}

OomCause cause_by_owners(Oom& oom, const OomScene& scene) {
    if (scene.has_waited && share_with_room(oom, scene, [&](Owner owner) { return owner == oom.owner; })) {
        return OomCause::Pending;
    }
    oom.rival = share_with_room(oom, scene, [&](Owner owner) { return owner.pool != oom.owner.pool; });
    if (oom.rival) {
        return OomCause::OtherPool;
    }
    oom.rival = share_with_room(oom, scene, [&](Owner owner) { return owner != oom.owner; });
    return oom.rival ? OomCause::OtherQueue : OomCause::Fragmentation;
}

OomCause first_cause_of(Oom& oom, const OomScene& scene) {
    if (was_refused_with_room(oom, scene)) {
        return OomCause::Refused;
    }
    oom.rival = unflushed_in_capture(oom, scene);
    if (oom.rival) {
        return OomCause::Capture;
    }
    Bytes needed = oom.size;
    for (const auto& [part, cause] :
         {std::pair{oom.held.requested, OomCause::Capacity}, std::pair{oom.held.rounding, OomCause::Rounding},
          std::pair{oom.held.pending, OomCause::Pending}}) {
        needed = saturating_add(needed, part);
        if (needed > oom.limit()) {
            return cause;
        }
    }
    return cause_by_owners(oom, scene);
}

} // namespace

void find_cause(Oom& oom, const OomScene& scene) {
    const TraceHeader& header = scene.trace.header;
    // What others hold can move between two failures.
    const std::optional<Bytes> recorded =
        scene.is_first_recorded && header.facts.first_capacity ? header.facts.first_capacity : header.capacity;
    const bool is_as_recorded = scene.start.is_exact && scene.start.capacity == header.capacity;
    oom.capacity = is_as_recorded ? recorded.value_or(0_B) : scene.start.capacity;
    if (scene.device_size && recorded) {
        oom.outside = saturating_sub(*scene.device_size, saturating_add(*recorded, header.baseline));
    }
    oom.growth = scene.start.strategy->growth_for(oom.size);
    oom.ceiling = known_ceiling(oom, scene);
    for (const OwnerShare& share : scene.shares) {
        oom.free_in_private_pools += share.owner.value_or(Owner{}).pool != TextId::None ? share.free() : 0_B;
    }
    oom.cause = first_cause_of(oom, scene);
}

} // namespace allocsim
