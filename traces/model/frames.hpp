#pragma once

#include <cstdint>
#include <string>
#include <unordered_map>
#include <vector>

namespace allocsim {

/// The stack frames of a recording, each once. A stack names them by position.
struct FrameTable {
    struct Frame {
        /// Positions in `texts`.
        std::uint32_t file = 0;
        std::uint32_t function = 0;
        /// 0 if it is unknown.
        std::uint32_t line = 0;

        bool operator==(const Frame&) const = default;
    };

    /// A number beyond any real file's lines is unknown.
    static std::uint32_t line_number(std::uint64_t line) {
        return line >> 32U == 0 ? static_cast<std::uint32_t>(line) : 0;
    }

    std::vector<Frame> frames;
    std::vector<std::string> texts;

    bool operator==(const FrameTable&) const = default;
};

/// Adds texts to a table, each once.
class FrameTexts {
public:
    explicit FrameTexts(FrameTable& table) : table_(table) {}

    std::uint32_t add(std::string text) {
        const auto [entry, is_new] = positions_.try_emplace(text, static_cast<std::uint32_t>(table_.texts.size()));
        if (is_new) {
            table_.texts.push_back(std::move(text));
        }
        return entry->second;
    }

private:
    FrameTable& table_;
    std::unordered_map<std::string, std::uint32_t> positions_;
};

} // namespace allocsim
