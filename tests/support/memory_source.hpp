#pragma once

#include "traces/io/input.hpp"

namespace allocsim::test {

/// The bytes must outlive the source.
class MemorySource final : public Source {
public:
    explicit MemorySource(std::string_view bytes) : rest_(bytes) {}

    std::size_t read(std::span<char> buffer) override {
        const std::size_t count = rest_.copy(buffer.data(), buffer.size());
        rest_.remove_prefix(count);
        return count;
    }

private:
    std::string_view rest_;
};

inline Input input_from(std::string_view bytes) { return Input(std::make_unique<MemorySource>(bytes)); }

} // namespace allocsim::test
