#include "strategies/models/caching/options.hpp"
#include "strategies/models/registry.hpp"
#include "tests/fuzzers/soundness.hpp"
#include "tests/fuzzers/target.hpp"
#include "traces/io/json/json_document.hpp"

namespace allocsim::fuzzers {
namespace {

std::optional<StrategyChoice> unless_refused(const std::function<StrategyChoice()>& parse) {
    try {
        return parse();
    } catch (const InputError& error) {
        expect(is_valid_utf8(error.what()), "a message is UTF-8");
        return std::nullopt;
    }
}

void check_choice(const std::optional<StrategyChoice>& choice) {
    if (choice) {
        const std::string spec = choice->spelled_out();
        expect(StrategyChoice(spec).spelled_out() == spec, "a spelled-out spec parses to itself");
        expect(std::ranges::all_of(choice->warnings(80_GiB), is_valid_utf8), "a warning is UTF-8");
    }
}

/// The text as `-s` takes it for a built-in strategy, and as `--alloc-conf` does.
void run_strategy(std::string_view text) {
    check_choice(unless_refused([&] { return StrategyChoice(text); }));
    check_choice(unless_refused([&] { return StrategyChoice("caching").with(caching::conf_items(text)); }));
}

/// Now and then starts from a strategy's defaults, so that no seed has to list its parameters.
void mutate_spec(std::string& text, Dice& dice) {
    if (dice.one_in(50)) {
        text = StrategyChoice(built_in_strategies()[dice.below(built_in_strategies().size())].name).spelled_out();
    } else {
        mutate_records(text, ",", dice);
    }
}

} // namespace

Target strategy_target() { return {"strategy", run_strategy, mutate_spec}; }

} // namespace allocsim::fuzzers
