#pragma once

#include "tests/stand_ins/core/rules.hpp"

#include <optional>
#include <string>
#include <vector>

namespace stand_in {

/// Entries of the form `symbol:nth:value` or `symbol:nth+:value`, separated by commas.
class Triggers {
public:
    explicit Triggers(const char* variable);

    [[nodiscard]] std::optional<int> value_for(std::string_view symbol, std::uint64_t nth) const;

private:
    struct Trigger {
        std::string symbol;
        std::uint64_t nth;
        bool repeats;
        int value;
    };
    std::vector<Trigger> triggers_;
};

/// The `STAND_IN_` variables of the environment.
struct Settings {
    Settings();

    Size memory;
    int devices;
    int hip_version;
    bool allows_leaks;
    bool has_pools = true;
    bool has_virtual_memory = true;
    std::string log;
    Triggers failures{"STAND_IN_FAIL"};
    Triggers signals{"STAND_IN_RAISE"};
};

} // namespace stand_in
