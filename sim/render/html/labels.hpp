#pragma once

#include "sim/analysis/explain/origins.hpp"
#include "sim/analysis/explain/program.hpp"
#include "sim/render/json/json_parts.hpp"

namespace allocsim {

/// What a page says of blocks, in tables that hold each text, stack and label once.
class BlockLabels {
public:
    BlockLabels(const Trace& trace, const Program& program) : trace_(trace), program_(program), origins_(trace) {}

    /// The number of the label of that block, whose alloc is at that position.
    std::uint32_t of(BlockId block, std::size_t event);
    [[nodiscard]] Json json() const;

private:
    /// Its site, via, tag, queue, category and stack. The last is a position in `stacks_`, the others in `texts_`.
    using Label = std::array<std::uint32_t, 6>;

    std::uint32_t number_text(const std::string& text);
    std::uint32_t number_stack(const Event& alloc);

    const Trace& trace_;
    const Program& program_;
    Origins origins_;
    std::map<std::string, std::uint32_t> texts_;
    std::map<Label, std::uint32_t> labels_;
    std::map<TextId, std::uint32_t> stack_numbers_;
    std::vector<std::vector<std::uint32_t>> stacks_;
    std::size_t frames_kept_ = 0;
};

} // namespace allocsim
