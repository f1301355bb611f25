#pragma once

#include "traces/base/units.hpp"
#include "traces/io/csv/cell.hpp"

#include <string>

namespace allocsim {

/// Reads an RMM log's times.
class RmmClock {
public:
    /// Since midnight, or since 1970. Throws InputError if the cell is not a time.
    Nanos read(const CsvCell& time);

    /// Whether a time had fewer than the six decimals that RMM writes.
    [[nodiscard]] bool has_lost_digits() const { return has_lost_digits_; }

private:
    /// The latest row's whole seconds, which most rows repeat; parsing them costs more than all the rest of a row.
    std::string second_text_;
    std::optional<std::uint64_t> second_;
    bool has_lost_digits_ = false;
};

} // namespace allocsim
