#include "sim/studies/merge/merge_sweeps.hpp"

#include "sim/studies/sweep/sweep.hpp"
#include "traces/base/text.hpp"

#include <fmt/format.h>

namespace allocsim {
namespace {

void refuse_other_heading(const std::string& files, const Results& first, const Results& other) {
    const std::string lead = files + ": they are shards of different runs, ";
    if (first.label != other.label || first.date != other.date) {
        const bool is_label = first.label != other.label;
        const char* heading = is_label ? "label" : "date";
        throw Hinted<InputError>(fmt::format("{}with the {}s {} and {}", lead, heading,
                                             in_quotes(is_label ? first.label : first.date),
                                             in_quotes(is_label ? other.label : other.date)),
                                 Hint::GiveSameHeading, heading);
    }
    if (first.tolerances != other.tolerances) {
        throw InputError(lead + "whose tolerances differ; make all from one suite");
    }
}

/// A trace whose rows lie in two shards was read twice, perhaps on two machines.
void refuse_two_versions(std::span<const ResultRow> rows) {
    const ResultRow* previous = nullptr;
    for (const ResultRow& row : rows) {
        if (!row.has_run()) {
            continue;
        }
        if (previous != nullptr && previous->key.trace == row.key.trace &&
            (previous->events != row.events ||
             previous->value(metric::kLowerBound) != row.value(metric::kLowerBound))) {
            throw InputError(printable(row.key.trace) +
                             " was not the same in all shards; record once, and give every shard those files");
        }
        previous = &row;
    }
}

} // namespace

Results merge_sweeps(const std::deque<JsonFile>& files) {
    std::vector<Results> parts;
    std::vector<StampedFile> stamps;
    for (const JsonFile& file : files) {
        const Results& part = parts.emplace_back(read_results(file));
        if (!part.shard) {
            throw InputError(file.name() + ": this is a whole sweep, and no shard; leave it out");
        }
        stamps.push_back({file.name(), *part.shard});
        refuse_other_heading(files[0].name() + " and " + file.name(), parts[0], part);
    }
    Results merged{parts[0].label, parts[0].date, parts[0].tolerances};
    for (const std::size_t position : order_shards(stamps, "suite, traces and release of allocsim")) {
        std::ranges::move(parts[position].rows, std::back_inserter(merged.rows));
    }
    if (sweep_fingerprint(merged.rows) != stamps[0].stamp.work) {
        throw InputError("the shards do not hold the rows of their suite, so one was edited; sweep again");
    }
    refuse_two_versions(merged.rows);
    return merged;
}

} // namespace allocsim
