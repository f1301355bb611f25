#include "sim/render/notices.hpp"

#include <fmt/format.h>

namespace allocsim {
namespace {

/// Of the fact and the value.
std::string_view pattern_for(Hint hint) {
    switch (hint) {
    case Hint::None:
        break;
    case Hint::AboutCapacity:
        return "--capacity: {0}";
    case Hint::AboutMoment:
        return "--at: {0}";
    case Hint::AboutRetireLag:
        return "{0}, so under --retire-lag only a stall ever completes a free";
    case Hint::GiveCapacity:
        return "{0}; give --capacity, which was at least {1}";
    case Hint::RaiseCapacity:
        return "{0}; try a larger --capacity";
    case Hint::LowerCapacity:
        return "{0}; give a smaller --capacity";
    case Hint::GiveFailingConditions:
        return "{0}; give the -s and --capacity under which it fails";
    case Hint::TrustPlugin:
        return "{0}; name it with -s if you trust it";
    case Hint::NameStrategy:
        return "{0}; for PyTorch's, add -s caching";
    case Hint::FewerJobs:
        return "{0}; try fewer --jobs";
    case Hint::RaiseEffort:
        return "{0}; raise --effort";
    case Hint::AllowMerging:
        return "{0}; leave out --drop-only, or raise --effort";
    case Hint::MakeResults:
        return "{0}; make them with allocsim sweep SUITE -o";
    case Hint::MakeBaseline:
        return "{0}; check the path, or add --update to make it from these results";
    case Hint::MakeShards:
        return "{0}; make shards with allocsim sweep --shard K/N -o FILE, or allocsim fuzz --shard K/N --json";
    case Hint::RunShard:
        return "{0}; run it with --shard {1}, and name its file too";
    case Hint::GiveSameHeading:
        return "{0}; give all the same --{1}";
    case Hint::AddSweeps:
        return "{0}; add some with allocsim sweep SUITE --label COMMIT --date DATE -o {1}";
    case Hint::GiveDate:
        return "{0}; give sweep a --date";
    }
    return "{0}";
}

} // namespace

std::string notice_text(const Notice& notice) {
    return fmt::format(fmt::runtime(pattern_for(notice.hint)), notice.fact, notice.value);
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
