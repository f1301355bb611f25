#pragma once

#include "traces/formats/snapshot/pickle/pickle.hpp"

namespace allocsim::snapshot {

struct FoundSnapshot {
    /// Its place, such as `rank1` for the second of a list. Empty if it is the whole pickle.
    std::string name;
    pickle::Value value;
};

/// The snapshots in a pickle, which may have gathered them in lists and dicts. Throws InputError.
std::vector<FoundSnapshot> find_snapshots(const pickle::Objects& objects, pickle::Value top);

} // namespace allocsim::snapshot
