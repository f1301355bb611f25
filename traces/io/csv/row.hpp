#pragma once

#include <span>
#include <string>
#include <string_view>
#include <vector>

namespace allocsim {

/// The fields of one row, without their quotes and outer spaces. One object serves row after row.
class CsvRow {
public:
    CsvRow() = default;
    CsvRow(const CsvRow&) = delete;
    CsvRow& operator=(const CsvRow&) = delete;

    /// The fields last as long as `line`. Returns false if it ends inside quotes. Throws InputError if they
    /// are too many. A run of spaces is one separator.
    bool split(std::string_view line, char separator);
    /// Only those at the end.
    void drop_empty_fields_after(std::size_t count);

    [[nodiscard]] std::span<const std::string_view> fields() const { return fields_; }
    /// Whether there is nothing but separators and spaces.
    [[nodiscard]] bool is_blank() const;

private:
    bool take_quoted(std::string_view& rest);

    std::vector<std::string_view> fields_;
    /// What the quoted fields point into.
    std::string unquoted_;
};

} // namespace allocsim
