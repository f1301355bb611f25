#pragma once

#include "traces/io/output.hpp"

namespace allocsim {

/// Collects what is written, in memory.
class StringOutput final : public Output {
public:
    void write(std::string_view bytes) override { text += bytes; }
    void commit() override {}

    std::string text;
};

} // namespace allocsim
