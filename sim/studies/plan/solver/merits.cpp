#include "sim/studies/plan/solver/merits.hpp"

#include "traces/base/random.hpp"

#include <array>

namespace allocsim::planning {

std::vector<double> merits_of(const Part& part, Merit merit, std::uint64_t noise, std::uint64_t seed) {
    std::vector<double> merits;
    merits.reserve(part.items.size());
    for (const Item& item : part.items) {
        const auto size = static_cast<double>(item.size);
        const double length = item.span.length();
        const std::array<double, kMeritCount> plain{length, size * length, size, size * length * length};
        Random random(Random(seed + item.size).next() + item.span.length());
        merits.push_back(plain.at(raw(merit)) * static_cast<double>(100'000 + random.below(1000 * noise + 1)));
    }
    return merits;
}

} // namespace allocsim::planning
