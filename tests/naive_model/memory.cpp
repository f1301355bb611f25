#include "tests/naive_model/memory.hpp"

namespace allocsim::test::model {

void Memory::acquire(Span span, Number page_size) {
    for (Cell& byte : cells({span.segment, span.offset, rounded_up(span.length, page_size)})) {
        byte.is_held = true;
    }
    for (Cell& byte : cells(span)) {
        byte.is_in_bounds = true;
    }
}

void Memory::release(Number segment) { unmap({segment, 0, segments_[segment].size()}); }

void Memory::unmap(Span span) {
    for (Cell& byte : cells(span)) {
        byte.is_held = false;
        byte.is_in_bounds = false;
        byte.last_freed.reset();
    }
}

void Memory::grant(const Answered& block) {
    live_[block.request.block] = block;
    for (Cell& byte : cells(block.answer.span)) {
        byte.was_granted = true;
        ++byte.live_blocks;
    }
}

void Memory::free(const Freed& freed) {
    frontiers_[freed.block] = freed.after;
    for (Cell& byte : cells(live_.at(freed.block).answer.span)) {
        byte.last_freed = freed.block;
        --byte.live_blocks;
    }
    live_.erase(freed.block);
}

Bytes Memory::requested() const {
    Number sum = 0;
    for (const auto& [id, block] : live_) {
        sum += block.request.size;
    }
    return Bytes{sum};
}

Bytes Memory::allocated() const {
    Number sum = 0;
    for (const auto& [id, block] : live_) {
        sum += block.answer.span.length;
    }
    return Bytes{sum};
}

Bytes Memory::count(Scope scope) const {
    Number sum = 0;
    for (const auto& [segment, bytes] : segments_) {
        for (const Cell& byte : bytes) {
            sum += byte.*scope ? 1 : 0;
        }
    }
    return Bytes{sum};
}

Breakdown Memory::break_down(Scope scope, const Progress& progress) const {
    Breakdown result;
    result.requested = requested();
    result.total = count(scope);
    std::set<Number> segments_with_live_blocks;
    for (const auto& [id, block] : live_) {
        result.rounding += saturating_sub(Bytes{block.answer.span.length}, Bytes{block.request.size});
        segments_with_live_blocks.insert(block.answer.span.segment);
    }
    std::set<Number> busy_blocks;
    for (const auto& [id, frontier] : frontiers_) {
        if (!progress.is_complete(frontier)) {
            busy_blocks.insert(id);
        }
    }
    for (const auto& [segment, bytes] : segments_) {
        bool is_in_use = segments_with_live_blocks.contains(segment);
        Number free_bytes = 0;
        Number free_run = 0;
        Number longest_run = 0;
        for (const Cell& byte : bytes) {
            const bool is_busy = byte.last_freed && busy_blocks.contains(*byte.last_freed);
            is_in_use = is_in_use || is_busy;
            if (!(byte.*scope) || byte.live_blocks > 0) {
                free_run = 0;
            } else if (is_busy) {
                free_run = 0;
                result.pending += 1_B;
            } else {
                ++free_bytes;
                longest_run = std::max(longest_run, ++free_run);
            }
        }
        (is_in_use ? result.stranded : result.idle) += Bytes{free_bytes};
        result.largest_free = std::max(result.largest_free, Bytes{longest_run});
    }
    return result;
}

bool Memory::is_in_bounds(Span span) const {
    if (span.length == 0) {
        // An empty block has no byte to judge, but it has to point at memory, or just past it.
        return cell(span.segment, span.offset).is_in_bounds ||
               (span.offset > 0 && cell(span.segment, span.offset - 1).is_in_bounds);
    }
    for (Number offset = span.offset; offset < span.end(); ++offset) {
        if (!cell(span.segment, offset).is_in_bounds) {
            return false;
        }
    }
    return true;
}

std::set<Number> Memory::live_blocks_in(Span span) const {
    std::set<Number> blocks;
    for (const auto& [id, block] : live_) {
        const Span& other = block.answer.span;
        if (other.segment == span.segment && std::max(other.offset, span.offset) < std::min(other.end(), span.end())) {
            blocks.insert(id);
        }
    }
    return blocks;
}

std::set<Number> Memory::unsafe_blocks_in(Span span, Number queue, const Progress& progress) const {
    std::set<Number> blocks;
    for (Number offset = span.offset; offset < span.end(); ++offset) {
        if (const std::optional<Number> freed = cell(span.segment, offset).last_freed) {
            blocks.insert(*freed);
        }
    }
    std::erase_if(blocks, [&](Number block) { return progress.is_safe(frontiers_.at(block), queue); });
    return blocks;
}

std::span<Memory::Cell> Memory::cells(Span span) {
    std::vector<Cell>& bytes = segments_[span.segment];
    bytes.resize(std::max<std::size_t>(bytes.size(), span.end()));
    return std::span(bytes).subspan(span.offset, span.length);
}

Memory::Cell Memory::cell(Number segment, Number offset) const {
    const auto found = segments_.find(segment);
    return found != segments_.end() && offset < found->second.size() ? found->second[offset] : Cell{};
}

} // namespace allocsim::test::model
