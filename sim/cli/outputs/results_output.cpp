#include "sim/cli/outputs/results_output.hpp"

#include "sim/cli/process/console.hpp"
#include "sim/render/sweep.hpp"

namespace allocsim {

void deliver_results(const Results& results, OutputArgument& output, OutputArgument& csv, CommandFiles& files,
                     bool wants_json) {
    for (const std::string& warning : results_warnings(results)) {
        print_warning(warning);
    }
    const std::string json = results_json(results);
    output.write(json);
    csv.write(results_csv(results));
    files.report(wants_json ? json : results_text(results, output_paint()));
}

} // namespace allocsim
