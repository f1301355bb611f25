#include "sim/studies/check/check.hpp"

#include <filesystem>
#include <fmt/format.h>

namespace allocsim {
namespace {

/// Even to be replaced, a file that is there must be results, so that no other is lost by mistake.
Results load_baseline(const CheckRequest& request) {
    std::error_code unknown;
    if (request.baseline == "-" || std::filesystem::exists(request.baseline, unknown) || unknown) {
        return load_results(request.baseline);
    }
    if (!request.accepts) {
        throw Hinted<InputError>(input_name(request.baseline) + ": there is no such baseline", Hint::MakeBaseline);
    }
    return {};
}

} // namespace

Check study(const CheckRequest& request) {
    auto current = std::make_unique<const Results>(load_results(request.results));
    if (current->rows.empty()) {
        throw InputError(input_name(request.results) + ": it has no row, so there is nothing to check; sweep again");
    }
    if (const auto broken = std::ranges::find(current->rows, false, &ResultRow::has_run);
        request.accepts && broken != current->rows.end()) {
        throw InputError(fmt::format(
            "{} never ran, so it cannot be accepted: {}. Mend it or take it out of the suite, and sweep again",
            broken->key.name(), printable(broken->error)));
    }
    auto baseline = std::make_unique<const Results>(load_baseline(request));
    Tolerances tolerances = request.tolerances;
    tolerances.insert(current->tolerances.begin(), current->tolerances.end());
    std::vector<Judgement> rows = judge_all(*baseline, *current, tolerances);
    return {std::move(baseline), std::move(current), std::move(rows), request.accepts};
}

} // namespace allocsim
