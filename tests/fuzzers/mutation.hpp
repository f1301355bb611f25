#pragma once

#include <random>
#include <string>
#include <string_view>

namespace allocsim::fuzzers {

class Dice {
public:
    explicit Dice(unsigned seed) : engine_(seed) {}

    std::size_t below(std::size_t limit) { return engine_() % limit; }
    bool one_in(std::size_t count) { return below(count) == 0; }

private:
    std::minstd_rand engine_;
};

/// One of libFuzzer's own mutations, which know the dictionary and the values that the parser compared.
void mutate_bytes(std::string& bytes);

/// Drops, repeats, swaps or blends whole records, which begin at each `separator`. The syntax mostly survives that,
/// so the input reaches the code that relates records to each other.
void mutate_records(std::string& bytes, std::string_view separator, Dice& dice);

void mutate_lines(std::string& bytes, Dice& dice);

/// Drops, repeats or changes one field of a protobuf at any depth, and keeps the lengths around it right.
void mutate_proto(std::string& bytes, Dice& dice);

} // namespace allocsim::fuzzers
