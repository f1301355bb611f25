#pragma once

#include "sim/render/paint.hpp"

#include <string>
#include <vector>

namespace allocsim {

/// Columns of text, each as wide as its widest cell.
class Table {
public:
    /// One character for each column: `<` aligns it left, `>` right.
    explicit Table(std::string alignments, std::size_t indent = 0)
        : alignments_(std::move(alignments)), indent_(indent) {}

    /// A row may have fewer cells than there are columns.
    void add(std::vector<std::string> cells, Tone tone = Tone::Plain) { rows_.push_back({std::move(cells), tone}); }
    /// The remark runs on across the remaining columns, and widens none.
    void add_remark(std::vector<std::string> cells, std::string remark, Tone tone = Tone::Plain) {
        rows_.push_back({std::move(cells), tone, std::move(remark)});
    }

    [[nodiscard]] std::string render(Paint paint) const;

private:
    struct Row {
        std::vector<std::string> cells;
        Tone tone;
        std::string remark{};
    };

    std::string alignments_;
    std::size_t indent_;
    std::vector<Row> rows_;
};

inline constexpr std::size_t kParagraphWidth = 100;

/// Breaks prose into lines that fit a narrow terminal, and ends it with a newline.
std::string paragraph(std::string text, std::size_t width = kParagraphWidth);

} // namespace allocsim
