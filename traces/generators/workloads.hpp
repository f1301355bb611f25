#pragma once

#include "traces/base/parameters.hpp"
#include "traces/base/progress.hpp"
#include "traces/model/trace.hpp"

namespace allocsim {

class Script;

struct Workload {
    std::string_view name;
    std::string_view summary;
    std::vector<Parameter> parameters;
    void (*write)(const Settings&, Script&);
};

const std::vector<Workload>& workloads();

/// The workload `NAME[:key=value,...]`, until it has at least `events` events. Throws InputError.
Trace generate(std::string_view spec, std::uint64_t seed, std::size_t events, const Progress& progress = {});

// Each is defined in the workload's own file.
Workload churn_workload();
Workload training_workload();
Workload decode_workload();
Workload pipeline_workload();
Workload backlog_workload();

/// Declares a positive count. Its `max` keeps every size that a workload computes far from overflow.
Parameter count_parameter(std::string_view name, std::string_view default_value, std::uint64_t max,
                          std::string_view help);
Parameter size_parameter(std::string_view name, std::string_view default_value, std::string_view help);

} // namespace allocsim
