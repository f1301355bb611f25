#include "sim/render/html/labels.hpp"

namespace allocsim {
namespace {

constexpr std::size_t kFramesOfStack = 64;
/// Beyond this many frames in all, further stacks are cut to their innermost few.
constexpr std::size_t kFramesOfPage = 500'000;
constexpr std::size_t kFramesOfLateStack = 2;

template <class Key>
std::uint32_t number_in(std::map<Key, std::uint32_t>& table, const Key& key) {
    return table.try_emplace(key, static_cast<std::uint32_t>(table.size())).first->second;
}

template <class Key>
std::vector<Key> by_number(const std::map<Key, std::uint32_t>& table) {
    std::vector<Key> keys(table.size());
    for (const auto& [key, number] : table) {
        keys[number] = key;
    }
    return keys;
}

} // namespace

std::uint32_t BlockLabels::number_text(const std::string& text) { return number_in(texts_, text); }

std::uint32_t BlockLabels::number_stack(const Event& alloc) {
    const std::uint32_t number = number_in(stack_numbers_, trace_.detail(alloc).stack);
    if (number == stacks_.size()) {
        std::vector<std::string> frames = origins_.frames_of(trace_.detail(alloc).stack);
        if (const std::size_t most = frames_kept_ < kFramesOfPage ? kFramesOfStack : kFramesOfLateStack;
            frames.size() > most) {
            frames.resize(most);
            frames.emplace_back("...");
        }
        frames_kept_ += frames.size();
        std::vector<std::uint32_t>& stack = stacks_.emplace_back();
        for (const std::string& frame : frames) {
            stack.push_back(number_text(frame.substr(0, 2 * kLongestName)));
        }
    }
    return number;
}

std::uint32_t BlockLabels::of(BlockId block, std::size_t event) {
    const Event& alloc = trace_.events[event];
    const Origin origin = origins_.of(event);
    return number_in(labels_,
                     Label{number_text(origin.site), number_text(origin.via), number_text(origins_.tag_of(alloc)),
                           number_text(std::to_string(trace_.queue_labels[raw(alloc.queue)])),
                           number_text(std::string(category_name(program_.category_of(block)))), number_stack(alloc)});
}

Json BlockLabels::json() const {
    Json savings = Json::array();
    for (const auto& [site, saves] : program_.savings) {
        if (const auto text = texts_.find(site); text != texts_.end() && saves > 0_B) {
            savings.push_back({text->second, raw(saves)});
        }
    }
    return {{"savings", savings}, {"texts", by_number(texts_)}, {"stacks", stacks_}, {"labels", by_number(labels_)}};
}

} // namespace allocsim
