#include "sim/cli/options/strategy_arguments.hpp"

#include "strategies/plugin/loader.hpp"

#include <fmt/format.h>

namespace allocsim {
namespace {

StrategyChoice with_alloc_conf(const std::string& conf, const std::optional<StrategyChoice>& named = std::nullopt) {
    const StrategyChoice base = named.value_or(StrategyChoice("caching"));
    try {
        if (base.info().name != "caching") {
            throw InputError(fmt::format("it sets options of caching, not of {}; leave out -s", base.info().name));
        }
        return base.with(base.advice()->items_in(conf));
    } catch (const InputError& error) {
        throw InputError("--alloc-conf", error);
    }
}

} // namespace

std::optional<StrategyChoice> named_strategy(const OptionText& spec, const OptionText& alloc_conf) {
    const std::optional<StrategyChoice> named = spec ? std::optional{choose_strategy(*spec)} : std::nullopt;
    return alloc_conf ? with_alloc_conf(*alloc_conf, named) : named;
}

std::vector<StrategyChoice> named_strategies(const std::vector<std::string>& specs,
                                             const std::vector<std::string>& alloc_confs) {
    std::vector<StrategyChoice> strategies = choose_strategies(specs);
    for (const std::string& conf : alloc_confs) {
        strategies.push_back(with_alloc_conf(conf));
    }
    return strategies;
}

} // namespace allocsim
