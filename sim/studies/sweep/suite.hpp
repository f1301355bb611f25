#pragma once

#include "sim/studies/results/tolerance.hpp"
#include "strategies/models/registry.hpp"

namespace allocsim {

class JsonFile;

struct SuiteTrace {
    /// What its rows are known by.
    std::string name;
    std::string path;
    bool inclusive_upper = false;
};

/// In place of a strategy: each trace runs as `replay` would run it.
inline constexpr std::string_view kAsRecorded = "recorded";

struct SuiteStrategy {
    /// As written.
    std::string name;
    /// Empty for `kAsRecorded`.
    std::optional<StrategyChoice> choice;
};

/// What to sweep. Each list has something, and nothing twice.
struct Suite {
    std::vector<SuiteTrace> traces;
    std::vector<SuiteStrategy> strategies;
    /// Empty stands for the trace's own.
    std::vector<std::optional<Bytes>> capacities;
    Tolerances tolerances;
};

/// Expands its globs and loads its plugins, from the current folder. No glob matches `own_path`, the suite's.
/// Throws InputError, naming the file.
Suite read_suite(const JsonFile& file, const std::string& own_path);

} // namespace allocsim
