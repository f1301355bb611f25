#pragma once

#include "traces/io/csv/cell.hpp"
#include "traces/io/csv/row.hpp"

#include <array>
#include <optional>
#include <span>
#include <string>
#include <vector>

namespace allocsim {

/// A column that a format knows.
struct CsvColumn {
    /// In lower case, the usual one first.
    std::array<std::string_view, 3> names;
    bool is_required = false;
};

/// What a header says: the separator, and where the known columns are.
class CsvLayout {
public:
    using Fields = std::span<const std::string_view>;

    /// Empty unless the line names three of the required columns, in any order and letter case. Any title has
    /// spaces, so they separate only a line of nothing but names.
    /// Throws InputError if it does, but lacks another or repeats one.
    static std::optional<CsvLayout> of_header(std::string_view line, std::span<const CsvColumn> columns);

    /// The number of fields up to the last that has a name.
    [[nodiscard]] std::size_t width() const { return named_width_; }
    /// The number of fields in the header.
    [[nodiscard]] std::size_t full_width() const { return full_width_; }

    /// Splits a line into `row`, without the empty fields that surely lie beyond the table. Returns as `CsvRow::split`.
    bool split(std::string_view line, CsvRow& row) const;

    /// Throws InputError unless the row has the header's fields, since its values may have shifted.
    void check_width(Fields row) const;

    /// Of the header's unknown names that are near an optional column's.
    [[nodiscard]] const std::vector<std::string>& warnings() const { return warnings_; }

    /// `column` counts in the format's table.
    [[nodiscard]] bool has(std::size_t column) const { return !places_[column].name.empty(); }
    [[nodiscard]] bool starts_with(std::size_t column) const { return places_[column].field == 0; }
    [[nodiscard]] CsvCell cell(Fields row, std::size_t column) const {
        const Place& place = places_[column];
        return {place.name, place.field < row.size() ? row[place.field] : std::string_view{}};
    }

private:
    struct Place {
        std::string_view name;
        std::size_t field = std::string_view::npos;
    };

    CsvLayout(Fields header, char separator, std::span<const CsvColumn> columns);
    void find_misspelt(Fields header, const CsvColumn& column, Place& place);

    std::vector<Place> places_;
    std::vector<std::string> warnings_;
    char separator_;
    std::size_t named_width_;
    std::size_t full_width_;
    /// Otherwise an empty field past the end may be the last column's, pushed there by a separator inside a value.
    bool needs_last_value_ = false;
};

} // namespace allocsim
