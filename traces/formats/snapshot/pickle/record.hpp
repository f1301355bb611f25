#pragma once

#include "traces/formats/snapshot/pickle/pickle.hpp"

#include <array>

namespace allocsim::pickle {

/// Picks the values of some keys out of many alike dicts.
template <std::size_t Count>
class RecordReader {
public:
    using Values = std::array<Value, Count>;

    RecordReader(const Objects& objects, std::string_view what, const std::array<std::string_view, Count>& keys)
        : objects_(objects), what_(what), keys_(keys) {}

    /// In the order of the keys; `Value::Absent` for one that the dict lacks. Throws InputError.
    Values read(Value dict) {
        Values values{};
        std::size_t position = 0;
        objects_.for_each_pair(dict, what_, [&](Value key, Value value) {
            // Without a limit, one huge dict that is shared by every event would take for ever.
            if (position == known_.size()) [[unlikely]] {
                throw InputError(std::string(what_) + " has hundreds of keys, which no snapshot's has");
            }
            Known& known = known_[position++];
            if (known.key != key) [[unlikely]] {
                known = {key, index_of(key)};
            }
            if (known.index < Count) {
                values[known.index] = value;
            }
        });
        return values;
    }

private:
    struct Known {
        Value key = Value::Absent;
        std::size_t index = Count;
    };

    [[nodiscard]] std::size_t index_of(Value key) const {
        if (kind_of(key) != Kind::Text) {
            return Count;
        }
        return static_cast<std::size_t>(std::ranges::find(keys_, objects_.as_text(key, "")) - keys_.begin());
    }

    const Objects& objects_;
    std::string_view what_;
    std::array<std::string_view, Count> keys_;
    /// The key that the last dict had at each position.
    std::array<Known, 256> known_{};
};

} // namespace allocsim::pickle
