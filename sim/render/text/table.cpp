#include "sim/render/text/table.hpp"

#include "traces/base/units.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <array>

namespace allocsim {
namespace {

/// The columns that a terminal needs for it, never more than its bytes. fmt tells them only by how much it pads.
std::size_t shown_width(std::string_view text) {
    const std::size_t padding = fmt::formatted_size("{:{}}", text, text.size()) - text.size();
    return text.size() - padding;
}

} // namespace

std::string Paint::operator()(Tone tone, const std::string& text) const {
    constexpr std::array kAnsiCodes{0, 1, 2, 32, 31};
    return is_enabled && tone != Tone::Plain ? fmt::format("\x1b[{}m{}\x1b[0m", kAnsiCodes.at(raw(tone)), text) : text;
}

std::string Table::render(Paint paint) const {
    std::vector<std::size_t> widths(alignments_.size());
    for (const Row& row : rows_) {
        for (std::size_t column = 0; column < row.cells.size(); ++column) {
            widths.at(column) = std::max(widths.at(column), shown_width(row.cells[column]));
        }
    }
    std::string text;
    for (const Row& row : rows_) {
        std::string line(indent_, ' ');
        for (std::size_t column = 0; column < row.cells.size(); ++column) {
            const std::string& cell = row.cells[column];
            const std::string padding(widths[column] - shown_width(cell), ' ');
            line.append(alignments_[column] == '<' ? cell + padding : padding + cell).append("  ");
        }
        line += row.remark;
        line.erase(line.find_last_not_of(' ') + 1);
        text.append(paint(row.tone, line)).append("\n");
    }
    return text;
}

std::string paragraph(std::string text, std::size_t width) {
    for (std::size_t start = 0; text.size() - start > width;) {
        const std::size_t last = text.rfind(' ', start + width);
        // A word that is longer than a line gets one of its own.
        const std::size_t space = last != std::string::npos && last >= start ? last : text.find(' ', start);
        if (space == std::string::npos) {
            break;
        }
        text[space] = '\n';
        start = space + 1;
    }
    return text + '\n';
}

} // namespace allocsim
