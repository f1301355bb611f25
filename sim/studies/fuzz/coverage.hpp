#pragma once

#include <array>
#include <cstdint>
#include <span>
#include <vector>

namespace allocsim {

// A plugin that is built with -fsanitize-coverage tells where its code goes and what it compares.

/// A place in the code that a run was the first to reach.
struct Discovery {
    std::uint32_t place = 0;
    /// Of a comparison: its operands. Else both are 0.
    std::uint64_t wanted = 0;
    std::uint64_t seen = 0;
};

/// Those of one run. Any more are left for later runs to make.
struct Discoveries {
    std::array<Discovery, 24> items{};
    std::size_t count = 0;
};

/// The places that have been reached.
class Coverage {
public:
    /// Returns whether it is new.
    bool add(const Discovery& discovery);

    /// While it lasts, what is new goes to `found`. The coverage is as before afterwards, so that a run's discoveries
    /// do not depend on which others the same process made.
    class Watch {
    public:
        Watch(Coverage& coverage, Discoveries& found);
        Watch(const Watch&) = delete;
        Watch& operator=(const Watch&) = delete;
        ~Watch();

        void note(std::uintptr_t address, std::uint64_t wanted, std::uint64_t seen);

    private:
        Coverage& coverage_;
        Discoveries& found_;
    };

private:
    static constexpr std::size_t kPlaces = std::size_t{1} << 20U;

    std::vector<bool> is_reached_ = std::vector<bool>(kPlaces);
};

// For the functions that the instrumented code calls.
void note_place(const void* address);
void note_comparison(const void* address, std::uint64_t wanted, std::uint64_t seen);
/// Each counts the visits to a place, and lasts as long as the process.
void note_counters(std::span<std::uint8_t> counters);

} // namespace allocsim
