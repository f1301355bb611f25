#pragma once

#include "traces/base/units.hpp"
#include "traces/io/csv/cell.hpp"

#include <string>

namespace allocsim {

/// Turns an RMM log's times of day, which have no date, into the time since its first row.
class RmmClock {
public:
    /// Never falls. Throws InputError if the cell is not a time.
    Nanos read(const CsvCell& time);

    /// Whether a time had fewer than the six decimals that RMM writes.
    [[nodiscard]] bool has_lost_digits() const { return has_lost_digits_; }

private:
    Nanos stamp_of(const CsvCell& time);

    /// The latest row's whole seconds, which most rows repeat; parsing them costs more than all the rest of a row.
    std::string second_text_;
    std::optional<std::uint64_t> second_;
    std::optional<Nanos> first_;
    Nanos latest_;
    /// When the day of `latest_` began.
    Nanos midnight_;
    bool has_lost_digits_ = false;
};

} // namespace allocsim
