#pragma once

#include "tests/support/traces.hpp"

namespace allocsim::test {

/// A strategy whose behaviour the test writes out, right or wrong.
struct Puppet {
    StrategyTraits traits{};
    /// Gets the number of requests made before this one.
    std::function<Placement(const StrategyContext&, std::uint32_t)> allocate{};
    std::function<void(const StrategyContext&, Handle)> free{};
    std::function<void(const StrategyContext&)> trim{};
};

Outcome run(std::string_view shorthand, const Puppet& puppet, const ReplayOptions& options = {});

/// Answers the requests with these offsets and lengths, in a segment of 1000 bytes. Each token is its request's number.
Puppet placing(std::vector<std::pair<std::uint64_t, std::uint64_t>> answers,
               Understands understands = Understands::Frontiers);

} // namespace allocsim::test
