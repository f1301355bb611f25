#include "sim/studies/fuzz/run_source.hpp"

#include "sim/studies/fuzz/aging.hpp"
#include "sim/studies/fuzz/mutation.hpp"
#include "sim/studies/fuzz/recovery.hpp"
#include "sim/studies/fuzz/word_source.hpp"

namespace allocsim {
namespace {

/// So that long-lived heaps take about half of the time, and a fault that a short trace shows is found first.
constexpr std::uint64_t kRunsForEachAged = 2048;
constexpr std::uint64_t kFirstAgedRun = 1023;
constexpr std::uint64_t kRunsForEachWholeRecording = 1024;
/// Of a recording that is changed. Each is also run as it is.
constexpr std::size_t kLongestExcerpt = 200'000;

} // namespace

bool RunSource::ages_before(std::uint64_t run) { return run > kFirstAgedRun; }

RunSource::Kind RunSource::kind_of(std::uint64_t run) const {
    if (!recordings_.empty() && (run < recordings_.size() || run % kRunsForEachWholeRecording == 0)) {
        return Kind::WholeRecording;
    }
    if (run % kRunsForEachAged == kFirstAgedRun) {
        return Kind::Aged;
    }
    // The runs that are left are still of every length.
    if (is_guided() && run / 6 % 2 == 1) {
        return Kind::Guided;
    }
    return recordings_.empty() ? Kind::Random : Kind::Excerpt;
}

Trial RunSource::trial_for(std::uint64_t run) const {
    Trial trial;
    with_words(seed_, run, [&](const TrialWords& words) {
        const Kind kind = kind_of(run);
        if (kind == Kind::Aged && gauge) {
            trial = decode_aged_trial(words, run / kRunsForEachAged, target_, pinned_, *gauge);
        } else if (kind == Kind::WholeRecording || kind == Kind::Excerpt) {
            trial = from_recording(run, words);
        } else {
            trial = kind == Kind::Guided ? from_corpus(words) : decode_trial(words, target_, pinned_);
        }
    });
    return trial;
}

Trial RunSource::from_recording(std::uint64_t run, const TrialWords& words) const {
    Random random(words.setup[0]);
    const bool is_unchanged = run < recordings_.size();
    const Trial& recording = recordings_[is_unchanged ? run : random.below(recordings_.size())];
    Draft draft = is_unchanged
                      ? recording.draft
                      : excerpt(recording.draft,
                                is_short(run) ? kEventsInAWord * (1 + words.events.size()) : kLongestExcerpt, random);
    Bytes capacity = recording.device.capacity;
    if (!is_unchanged) {
        // From a little too small to roomy, since a heap that fills is put to more.
        const Uint128 fitted = Uint128{raw(peak_of(draft))} * random.log_uniform(12, 256) / 16;
        capacity = random.below(4) == 0 ? capacity : std::clamp(Bytes{saturate(fitted)}, 1_B, std::max(capacity, 1_B));
        mutate(draft, random);
    }
    capacity = pinned_.capacity.value_or(std::min(capacity, target_.largest_capacity()));
    Trial trial = decode_trial({words.setup, {}}, target_,
                               {capacity, pinned_.page_size.value_or(1_B), pinned_.parameters || is_unchanged});
    trial.draft = std::move(draft);
    empty_heap(trial.draft, capacity);
    return trial;
}

Trial RunSource::from_corpus(const TrialWords& words) const {
    Random random(words.setup[0]);
    // Half are among the latest, which lie deepest in the code.
    const std::uint64_t age =
        random.below(2) == 0 ? random.below(leads_.size()) : random.log_uniform(1, leads_.size()) - 1;
    const auto& [discovery, position] = leads_[leads_.size() - 1 - age];
    Trial trial = corpus_[position];
    const bool aims = discovery.wanted != discovery.seen;
    if (!aims || random.below(4) == 0) {
        mutate(trial.draft, random);
    }
    if (aims) {
        const Bytes size = aim_at(discovery, trial.draft, random);
        if (!pinned_.capacity && raw(size) < kMaxUint64 / 8 && random.below(2) == 0) {
            trial.device.capacity =
                std::min(std::max(trial.device.capacity, Bytes{4 * raw(size)}), target_.largest_capacity());
        }
    }
    return trial;
}

void RunSource::learn(std::uint64_t first_run, std::span<const Discoveries> found) {
    // Kept apart until the end, since a new lead changes what `trial_for` gives.
    std::vector<Lead> leads;
    for (std::size_t index = 0; index < found.size(); ++index) {
        const std::size_t before = leads.size();
        for (const Discovery& discovery : std::span(found[index].items).first(found[index].count)) {
            if (coverage.add(discovery)) {
                leads.push_back({discovery, corpus_.size()});
            }
        }
        if (leads.size() > before) {
            corpus_.push_back(trial_for(first_run + index));
        }
    }
    leads_.insert(leads_.end(), leads.begin(), leads.end());
}

} // namespace allocsim
