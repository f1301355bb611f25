#include "tests/support/catch.hpp"
#include "tests/support/files.hpp"

namespace allocsim::test {
namespace {

/// Runs the check on a small sound tree, to which `line` is added in `file`.
ProgramResult check_layers_with(const std::string& file, const std::string& line) {
    const Scratch scratch;
    return run_script(R"(cd "$1" && mkdir -p traces strategies sim/studies/fit "${2%/*}" &&
        echo '#include "sim/studies/shared/report.hpp"' > sim/studies/fit/fit.cpp && echo "$3" >> "$2" && "$4" .)",
                      {scratch.path(""), file, line, source_path("scripts/check-includes")});
}

TEST_CASE("the source keeps to its layers") {
    const ProgramResult result = run_script(R"("$1")", {source_path("scripts/check-includes")});
    INFO(result.err);
    CHECK(result.status == 0);
}

TEST_CASE("the check of the layers names each kind of breach") {
    CHECK(check_layers_with("sim/cli/a.cpp", R"(#include "sim/render/fit.hpp")").status == 0);
    CHECK(check_layers_with("sim/studies/fit/a.cpp", "--left; // a what-if").status == 0);
    for (const auto& [file, line, rule] : std::to_array<std::array<const char*, 3>>({
             {"traces/model/a.hpp", R"(#include "traces/io/input.hpp")", "only those below it"},
             {"strategies/models/a.cpp", R"(#include "traces/formats/registry.hpp")", "only those below it"},
             {"sim/engine/a.cpp", R"(#include "sim/analysis/ledger.hpp")", "only those below it"},
             {"sim/studies/fit/a.cpp", R"(#include "sim/render/fit.hpp")", "only those below it"},
             {"sim/analysis/a.cpp", "#include <sim/cli/a.hpp>", "from the root"},
             {"sim/analysis/a.cpp", R"(#include "sim/analysis/../cli/a.hpp")", "from the root"},
             {"sim/stray/a.cpp", R"(#include "traces/base/units.hpp")", "is in no layer"},
             {"traces/formats/rmm/a.cpp", R"(#include "traces/formats/atb/atb.hpp")", "no other format's folder"},
             {"sim/cli/a.cpp", R"(#include "strategies/models/caching/advice.hpp")", "through its StrategyInfo"},
             {"sim/cli/a.cpp", "caching::parameters();", "through its StrategyInfo"},
             {"sim/studies/shared/a.cpp", R"(#include "sim/studies/fit/fit.hpp")", "include one another"},
             {"sim/studies/fit/a.cpp", R"(warn({"give --capacity"});)", "names no flag"},
             {"sim/studies/fit/a.cpp", R"(warn({"-s chooses it"});)", "names no flag"},
             {"sim/studies/fit/a.cpp", "std::cerr << 1;", "prints nothing"},
             {"sim/render/text/a.cpp", "replay(trace, strategy, {});", "runs nothing"},
         })) {
        const ProgramResult result = check_layers_with(file, line);
        CHECK(result.status == 1);
        CHECK_THAT(result.err, has(rule));
    }
}

} // namespace
} // namespace allocsim::test
