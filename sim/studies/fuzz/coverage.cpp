#include "sim/studies/fuzz/coverage.hpp"

#include <algorithm>
#include <utility>

namespace allocsim {
namespace {

/// A plugin's own threads are not watched.
thread_local Coverage::Watch* current_watch = nullptr;

std::vector<std::span<std::uint8_t>>& counter_tables() {
    static std::vector<std::span<std::uint8_t>> tables;
    return tables;
}

} // namespace

bool Coverage::add(const Discovery& discovery) {
    const bool is_new = !is_reached_[discovery.place];
    is_reached_[discovery.place] = true;
    return is_new;
}

Coverage::Watch::Watch(Coverage& coverage, Discoveries& found) : coverage_(coverage), found_(found) {
    for (const std::span<std::uint8_t> counters : counter_tables()) {
        std::ranges::fill(counters, 0);
    }
    current_watch = this;
}

Coverage::Watch::~Watch() {
    for (const std::span<std::uint8_t> counters : counter_tables()) {
        for (const std::uint8_t& counter : counters) {
            if (counter > 0) {
                note_place(&counter);
            }
        }
    }
    current_watch = nullptr;
    for (const Discovery& discovery : std::span(found_.items).first(found_.count)) {
        coverage_.is_reached_[discovery.place] = false;
    }
}

void Coverage::Watch::note(std::uintptr_t address, std::uint64_t wanted, std::uint64_t seen) {
    // Not a hash: this way, which places collide does not depend on where the library was loaded.
    const Discovery discovery{static_cast<std::uint32_t>(address % kPlaces), wanted, seen};
    if (found_.count < found_.items.size() && coverage_.add(discovery)) {
        found_.items.at(found_.count++) = discovery;
    }
}

void note_place(const void* address) { note_comparison(address, 0, 0); }

void note_comparison(const void* address, std::uint64_t wanted, std::uint64_t seen) {
    if (current_watch != nullptr) {
        // The call is longer than a byte, so the address before its end is free to stand for unequal operands.
        current_watch->note(reinterpret_cast<std::uintptr_t>(address) - (wanted != seen ? 1 : 0), wanted, seen);
    }
}

void note_counters(std::span<std::uint8_t> counters) { counter_tables().push_back(counters); }

} // namespace allocsim
