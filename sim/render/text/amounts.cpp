#include "sim/render/text/amounts.hpp"

#include "traces/base/quantities.hpp"

#include <fmt/format.h>

namespace allocsim {

std::string format_amount(Unit unit, std::uint64_t amount) {
    if (unit == Unit::Count) {
        return format_count(amount);
    }
    return unit == Unit::Size ? format_size(Bytes{amount}) : format_duration(Nanos{amount});
}

std::string format_move(Unit unit, std::uint64_t before, std::uint64_t after) {
    if (unit == Unit::Count || format_amount(unit, before) != format_amount(unit, after)) {
        return fmt::format("from {} to {}", format_amount(unit, before), format_amount(unit, after));
    }
    return fmt::format("from {} to {} {}", format_count(before), format_count(after),
                       unit == Unit::Size ? "bytes" : "ns");
}

std::string format_step(Unit unit, std::uint64_t before, std::uint64_t after) {
    if (before == after) {
        return "no change";
    }
    const char sign = after > before ? '+' : '-';
    const std::uint64_t step = std::max(before, after) - std::min(before, after);
    std::string text = sign + format_amount(unit, step);
    if (before > 0 && unit != Unit::Count) {
        const double percent = 100 * static_cast<double>(step) / static_cast<double>(before);
        text += percent < 0.05 ? " (under 0.1%)" : fmt::format(" ({}{:.1f}%)", sign, percent);
    }
    return text;
}

} // namespace allocsim
