// libFuzzer's entry points. One program holds every target, and `--target=NAME` picks one.

#include "tests/fuzzers/target.hpp"
#include "traces/base/errors.hpp"
#include "traces/base/parameters.hpp"

#include <array>
#include <cstdio>
#include <cstdlib>

namespace {

using namespace allocsim::fuzzers;

Target chosen_target;

Target target_named_in(std::span<char*> arguments) {
    // libFuzzer passes over options with two dashes.
    constexpr std::string_view kOption = "--target=";
    const std::array targets{jsonl_target(),   atb_target(),       snapshot_target(), kineto_target(),
                             rmm_target(),     intervals_target(), strategy_target(), xplane_target(),
                             xla_hlo_target(), bfc_dump_target()};
    std::string_view name;
    for (const std::string_view argument : arguments) {
        name = argument.starts_with(kOption) ? argument.substr(kOption.size()) : name;
    }
    return targets.at(allocsim::choose_named("--target", name, targets));
}

} // namespace

// NOLINTBEGIN(readability-identifier-naming, readability-non-const-parameter): libFuzzer sets these signatures.

extern "C" int LLVMFuzzerInitialize(int* count, char*** arguments) {
    try {
        chosen_target = target_named_in({*arguments, static_cast<std::size_t>(*count)});
    } catch (const allocsim::InputError& error) {
        std::fprintf(stderr, "%s\n", error.what());
        std::exit(2);
    }
    return 0;
}

extern "C" int LLVMFuzzerTestOneInput(const char* data, std::size_t size) {
    chosen_target.run({data, size});
    return 0;
}

extern "C" std::size_t LLVMFuzzerCustomMutator(char* data, std::size_t size, std::size_t longest, unsigned seed) {
    Dice dice(seed);
    std::string bytes(data, size);
    if (dice.one_in(2)) {
        mutate_bytes(bytes);
    } else {
        chosen_target.mutate(bytes, dice);
    }
    return bytes.copy(data, longest);
}

// NOLINTEND(readability-identifier-naming, readability-non-const-parameter)
