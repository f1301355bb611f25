#include "traces/model/trace.hpp"

namespace allocsim {

std::string Trace::name_text(BlockId block) const {
    const BlockName id = name(block);
    if (id.kind == BlockName::Kind::Text) {
        return texts[id.value];
    }
    std::string number = id.kind == BlockName::Kind::Negative ? "-" : "";
    return number.append(std::to_string(id.value));
}

std::size_t Trace::number_in_file(std::size_t event) const {
    const auto added = static_cast<std::size_t>(std::ranges::upper_bound(added_events, event) - added_events.begin());
    return event - std::min(event, added + start_blocks);
}

std::size_t Trace::event_numbered(std::size_t number) const {
    std::size_t event = std::min(number, events.size()) + start_blocks;
    for (const std::size_t added : added_events) {
        event += added <= event ? 1 : 0;
    }
    return std::min(event, events.size());
}

} // namespace allocsim
