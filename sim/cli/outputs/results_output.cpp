#include "sim/cli/outputs/results_output.hpp"

#include "sim/cli/process/console.hpp"
#include "sim/render/text/results_text.hpp"

namespace allocsim {

void deliver_results(const regress::Results& results, OutputArgument& output, OutputArgument& csv, CommandFiles& files,
                     bool wants_json) {
    for (const std::string& warning : regress::results_warnings(results)) {
        print_warning(warning);
    }
    const std::string json = regress::results_json(results);
    output.write(json);
    csv.write(regress::results_csv(results));
    files.report(wants_json ? json : regress::results_text(results, output_paint()));
}

} // namespace allocsim
