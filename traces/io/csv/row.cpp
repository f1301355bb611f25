#include "traces/io/csv/row.hpp"

#include "traces/base/text.hpp"
#include "traces/io/text/text_limits.hpp"

#include <algorithm>

namespace allocsim {

bool CsvRow::split(std::string_view line, char separator) {
    fields_.clear();
    unquoted_.clear();
    unquoted_.reserve(line.size()); // So that it never moves under the fields.
    line = separator == ' ' ? trim(line) : line;
    bool is_closed = true;
    for (bool more = true; more;) {
        line.remove_prefix(std::min(line.find_first_not_of(' '), line.size()));
        const std::size_t start = unquoted_.size();
        const bool is_quoted = line.starts_with('"');
        if (is_quoted) {
            is_closed = take_quoted(line);
        }
        std::string_view field = line.substr(0, line.find(separator));
        more = field.size() < line.size();
        line.remove_prefix(field.size() + (more ? 1 : 0));
        if (is_quoted) {
            field = std::string_view(unquoted_.append(field)).substr(start);
        }
        if (fields_.size() == kLineLimits.values) [[unlikely]] {
            refuse_value_count(kLineLimits);
        }
        fields_.push_back(trim(field));
    }
    return is_closed;
}

void CsvRow::drop_empty_fields_after(std::size_t count) {
    while (fields_.size() > count && fields_.back().empty()) {
        fields_.pop_back();
    }
}

bool CsvRow::is_blank() const { return std::ranges::all_of(fields_, &std::string_view::empty); }

bool CsvRow::take_quoted(std::string_view& rest) {
    while (true) {
        const std::size_t quote = rest.find('"', 1);
        unquoted_.append(rest.substr(1, quote - 1));
        if (quote == std::string_view::npos) {
            rest = {};
            return false;
        }
        rest.remove_prefix(quote + 1);
        if (!rest.starts_with('"')) {
            return true;
        }
        unquoted_ += '"';
    }
}

} // namespace allocsim
