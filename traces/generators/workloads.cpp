#include "traces/generators/workloads.hpp"

#include "traces/generators/script.hpp"

namespace allocsim {

const std::vector<Workload>& workloads() {
    static const std::vector<Workload> all{churn_workload(), training_workload(), decode_workload(),
                                           pipeline_workload(), backlog_workload()};
    return all;
}

Trace generate(std::string_view spec, std::uint64_t seed, std::size_t events, const Progress& progress) {
    const Workload& workload = workloads()[choose_named("workload", spec_name(spec), workloads())];
    const Settings settings(spec, workload.parameters);
    Script script(seed, events, progress);
    script.builder().header().metadata = {{"workload", json_string(settings.spelled_out())},
                                          {"seed", std::to_string(seed)}};
    workload.write(settings, script);
    return std::move(script.builder()).finish();
}

Parameter count_parameter(std::string_view name, std::string_view default_value, std::uint64_t max,
                          std::string_view help) {
    return {.name = name,
            .kind = Parameter::Kind::Count,
            .default_value = default_value,
            .help = help,
            .min = 1,
            .max = max};
}

Parameter size_parameter(std::string_view name, std::string_view default_value, std::string_view help) {
    return {.name = name, .default_value = default_value, .help = help, .min = 1, .max = raw(1024_GiB)};
}

} // namespace allocsim
