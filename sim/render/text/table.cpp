#include "sim/render/text/table.hpp"

#include "traces/base/units.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <array>

namespace allocsim {

std::string Paint::operator()(Tone tone, const std::string& text) const {
    constexpr std::array kAnsiCodes{0, 1, 2, 32, 31};
    return is_enabled && tone != Tone::Plain ? fmt::format("\x1b[{}m{}\x1b[0m", kAnsiCodes.at(raw(tone)), text) : text;
}

std::string Table::render(Paint paint) const {
    std::vector<std::size_t> widths(alignments_.size());
    for (const Row& row : rows_) {
        for (std::size_t column = 0; column < row.cells.size(); ++column) {
            widths.at(column) = std::max(widths.at(column), row.cells[column].size());
        }
    }
    std::string text;
    for (const Row& row : rows_) {
        std::string line(indent_, ' ');
        for (std::size_t column = 0; column < row.cells.size(); ++column) {
            const std::string& cell = row.cells[column];
            const std::string padding(widths[column] - cell.size(), ' ');
            line.append(alignments_[column] == '<' ? cell + padding : padding + cell).append("  ");
        }
        line.erase(line.find_last_not_of(' ') + 1);
        text.append(paint(row.tone, line)).append("\n");
    }
    return text;
}

std::string paragraph(std::string text) {
    constexpr std::size_t kWidth = 100;
    for (std::size_t start = 0; text.size() - start > kWidth;) {
        const std::size_t space = text.rfind(' ', start + kWidth);
        if (space == std::string::npos || space < start) {
            break;
        }
        text[space] = '\n';
        start = space + 1;
    }
    return text + '\n';
}

} // namespace allocsim
