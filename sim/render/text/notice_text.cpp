#include "sim/render/notices.hpp"

#include <fmt/format.h>

namespace allocsim {
namespace {

/// Of the fact and the value.
constexpr auto kHintPatterns = std::to_array<std::pair<Hint, std::string_view>>({
    {Hint::None, "{0}"},
    {Hint::AboutCapacity, "--capacity: {0}"},
    {Hint::AboutMoment, "--at: {0}"},
    {Hint::AboutRetireLag, "{0}, so under --retire-lag only a stall ever completes a free"},
    {Hint::AboutRecordedGpu, "--gpu: {0}; give the size of the GPU that it was recorded on, in GiB"},
    {Hint::GiveCapacity, "{0}; give --capacity, which was at least {1}"},
    {Hint::RaiseCapacity, "{0}; try a larger --capacity"},
    {Hint::LowerCapacity, "{0}; give a smaller --capacity"},
    {Hint::GiveFailingConditions, "{0}; give the -s and --capacity under which it fails"},
    {Hint::TrustPlugin, "{0}; name it with -s if you trust it"},
    {Hint::NameStrategy, "{0}; for PyTorch's, add -s caching"},
    {Hint::FewerJobs, "{0}; try fewer --jobs"},
    {Hint::RaiseEffort, "{0}; raise --effort"},
    {Hint::AllowMerging, "{0}; leave out --drop-only, or raise --effort"},
    {Hint::MakeResults, "{0}; make them with allocsim sweep SUITE -o"},
    {Hint::MakeBaseline, "{0}; check the path, or add --update to make it from these results"},
    {Hint::MakeShards, "{0}; make shards with allocsim sweep --shard K/N -o FILE, or allocsim fuzz --shard K/N --json"},
    {Hint::RunShard, "{0}; run it with --shard {1}, and name its file too"},
    {Hint::GiveSameHeading, "{0}; give all the same --{1}"},
    {Hint::AddSweeps, "{0}; add some with allocsim sweep SUITE --label COMMIT --date DATE -o {1}"},
    {Hint::GiveDate, "{0}; give sweep a --date, with the time of day"},
});
static_assert(kHintPatterns.size() == raw(Hint::Count));

} // namespace

std::string notice_text(const Notice& notice) {
    const std::string_view pattern =
        std::ranges::find(kHintPatterns, notice.hint, &std::pair<Hint, std::string_view>::first)->second;
    return fmt::format(fmt::runtime(pattern), notice.fact, notice.value);
}

std::string error_text(const std::exception& error) {
    const auto* notice = dynamic_cast<const Notice*>(&error);
    return notice != nullptr ? notice_text(*notice) : error.what();
}

std::vector<std::string> warnings_of(const PreparedTrace& prepared) {
    std::vector<std::string> warnings = prepared.loaded.warnings;
    std::ranges::transform(prepared.notices, std::back_inserter(warnings), notice_text);
    return warnings;
}

} // namespace allocsim
