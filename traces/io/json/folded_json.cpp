#include "traces/io/json/folded_json.hpp"

#include "traces/base/text.hpp"

#include <algorithm>
#include <span>

namespace allocsim {

const JsonValue& FoldedJson::of(const JsonValue& root) {
    const std::span<const JsonValue> values(&root, root.extent);
    if (std::ranges::all_of(values, is_folded, &JsonValue::key)) {
        return root;
    }
    values_.assign(values.begin(), values.end());
    keys_.clear();
    std::vector<std::string_view> taken;
    for (const JsonValue& container : values) {
        taken.clear();
        for (const JsonValue& member : container) {
            taken.push_back(member.key);
        }
        std::ranges::sort(taken);
        for (const JsonValue& member : container) {
            if (!is_folded(member.key) && !std::ranges::binary_search(taken, keys_.emplace_back(folded(member.key)))) {
                values_[static_cast<std::size_t>(&member - &root)].key = keys_.back();
            }
        }
    }
    return values_.front();
}

} // namespace allocsim
