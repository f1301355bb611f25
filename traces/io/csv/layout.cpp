#include "traces/io/csv/layout.hpp"

#include "traces/base/errors.hpp"
#include "traces/base/quantities.hpp"
#include "traces/base/text.hpp"
#include "traces/io/text/near_names.hpp"

#include <fmt/format.h>

#include <algorithm>

namespace allocsim {
namespace {

constexpr std::string_view kSeparators = ",;\t|";
constexpr std::ptrdiff_t kTellingColumns = 3;

/// The name of the column that `field` spells, or nothing.
std::string_view name_in(const CsvColumn& column, std::string_view field) {
    const auto* name = std::ranges::find_if(
        column.names, [&](std::string_view known) { return known.size() == field.size() && known == to_lower(field); });
    return name != column.names.end() ? *name : std::string_view{};
}

/// Whether the field may be a misspelling of an optional column.
bool is_near(const CsvColumn& column, std::string_view field) {
    return !column.is_required && std::ranges::any_of(column.names, [&](std::string_view known) {
        return !known.empty() && is_spelled_like(to_lower(field), known);
    });
}

/// As `Alignment (bytes)` does. What follows may as well give it another meaning.
bool starts_with_name_of(const CsvColumn& column, std::string_view field) {
    return !name_in(column, field.substr(0, field.find_first_of(" _-(["))).empty();
}

} // namespace

std::optional<CsvLayout> CsvLayout::of_header(std::string_view line, std::span<const CsvColumn> columns) {
    CsvRow row;
    const auto is_required_and_named = [&](const CsvColumn& column) {
        return column.is_required && std::ranges::any_of(row.fields(), [&](std::string_view field) {
                   return !name_in(column, field).empty();
               });
    };
    for (const char separator : kSeparators) {
        if (std::ranges::count(line, separator) + 1 >= kTellingColumns && row.split(line, separator) &&
            std::ranges::count_if(columns, is_required_and_named) >= kTellingColumns) {
            return CsvLayout(row.fields(), separator, columns);
        }
    }
    const auto is_known = [&](std::string_view field) {
        return std::ranges::any_of(columns, [&](const CsvColumn& column) {
            return !name_in(column, field).empty() || is_near(column, field);
        });
    };
    line = trim(line);
    if (is_known(line.substr(0, line.find(' '))) && row.split(line, ' ') &&
        std::ranges::all_of(row.fields(), is_known) &&
        std::ranges::count_if(columns, is_required_and_named) ==
            std::ranges::count(columns, true, &CsvColumn::is_required)) {
        return CsvLayout(row.fields(), ' ', columns);
    }
    return std::nullopt;
}

CsvLayout::CsvLayout(Fields header, char separator, std::span<const CsvColumn> columns)
    : separator_(separator), named_width_(header.size()), full_width_(header.size()) {
    while (header[named_width_ - 1].empty()) {
        --named_width_;
    }
    for (const CsvColumn& column : columns) {
        Place& place = places_.emplace_back();
        for (std::size_t field = 0; field < header.size(); ++field) {
            const std::string_view name = name_in(column, header[field]);
            if (name.empty()) {
                continue;
            }
            if (!place.name.empty()) {
                throw InputError(fmt::format("the header has both {} and {}, which are the same column; keep one",
                                             in_quotes(header[place.field]), in_quotes(header[field])));
            }
            place = {name, field};
            needs_last_value_ = needs_last_value_ || (column.is_required && field + 1 == named_width_);
        }
        if (column.is_required && place.name.empty()) {
            const bool has_odd_space = std::ranges::any_of(
                header, [](std::string_view field) { return field.find("\u00a0") != std::string_view::npos; });
            throw InputError(fmt::format("the header has no column '{}'; {}", column.names[0],
                                         has_odd_space ? "remove its no-break spaces" : "add it"));
        }
        if (place.name.empty()) {
            find_misspelt(header, column, place);
        }
    }
}

void CsvLayout::find_misspelt(Fields header, const CsvColumn& column, Place& place) {
    const auto misspelt = std::ranges::find_if(header, [&](std::string_view field) { return is_near(column, field); });
    const auto longer =
        std::ranges::find_if(header, [&](std::string_view field) { return starts_with_name_of(column, field); });
    if (misspelt != header.end()) {
        place = {column.names[0], static_cast<std::size_t>(misspelt - header.begin())};
        warnings_.push_back(taken_name_warning("column", *misspelt, place.name));
    } else if (longer != header.end()) {
        warnings_.push_back(ignored_name_warning("column", *longer, column.names[0]));
    }
}

bool CsvLayout::split(std::string_view line, CsvRow& row) const {
    const bool is_closed = row.split(line, separator_);
    if (needs_last_value_) {
        row.drop_empty_fields_after(full_width_);
    }
    return is_closed;
}

void CsvLayout::check_width(Fields row) const {
    if (row.size() < named_width_ || row.size() > full_width_ ||
        !std::ranges::all_of(row.subspan(named_width_), &std::string_view::empty)) {
        throw InputError(fmt::format("this row has {}, but the header has {}; give each column one value, with no "
                                     "separator inside it",
                                     count_of(row.size(), "field"), count_of(named_width_, "column")));
    }
}

} // namespace allocsim
