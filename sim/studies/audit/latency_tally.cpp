#include "sim/studies/audit/latency_tally.hpp"

#include <algorithm>
#include <bit>

namespace allocsim {
namespace {

/// More than a run of many seconds has interruptions.
constexpr std::size_t kMostSuspects = 8192;
/// A bucket holds times that agree in this many leading bits, and so to within 1%.
constexpr unsigned kBucketBits = 8;
constexpr std::size_t kBucketsPerOctave = std::size_t{1} << (kBucketBits - 1);

std::size_t time_bucket(Nanos time) {
    const auto shift = static_cast<std::size_t>(std::bit_width(raw(time) >> kBucketBits));
    return shift * kBucketsPerOctave + (raw(time) >> shift);
}

Nanos least_time_in(std::size_t bucket) {
    const std::size_t shift = std::max<std::size_t>(bucket / kBucketsPerOctave, 1) - 1;
    return Nanos{(bucket - shift * kBucketsPerOctave) << shift};
}

} // namespace

void LatencyTally::add(std::size_t event, Nanos time) {
    const std::size_t bucket = time_bucket(time);
    histogram_.resize(std::max(histogram_.size(), bucket + 1));
    ++histogram_[bucket];
    if (is_first_run_) {
        keep_if_slow({time, calls_, event});
    } else if (next_suspect_ < suspects_.size() && suspects_[next_suspect_].call == calls_) {
        // A strategy that is not deterministic may be at another event by now.
        if (Suspect& suspect = suspects_[next_suspect_++]; suspect.event == event) {
            suspect.time = std::min(suspect.time, time);
        }
    }
    ++calls_;
}

void LatencyTally::keep_if_slow(const Suspect& suspect) {
    if (suspects_.size() == kMostSuspects) {
        if (suspect.time <= suspects_.front().time) {
            return;
        }
        std::ranges::pop_heap(suspects_, std::greater{}, &Suspect::time);
        suspects_.pop_back();
    }
    suspects_.push_back(suspect);
    std::ranges::push_heap(suspects_, std::greater{}, &Suspect::time);
}

Nanos LatencyTally::per_mille(std::uint64_t share) const {
    std::uint64_t seen = 0;
    for (std::size_t bucket = 0; bucket < histogram_.size(); ++bucket) {
        seen += histogram_[bucket];
        if (seen * 1000 >= calls_ * share) {
            return least_time_in(bucket);
        }
    }
    return {};
}

void LatencyTally::end_run() {
    const CallLatency run{calls_, per_mille(500), per_mille(990), per_mille(999)};
    if (std::exchange(is_first_run_, false)) {
        least_ = run;
        std::ranges::sort(suspects_, {}, &Suspect::call);
    }
    for (const auto figure : {&CallLatency::median, &CallLatency::p99, &CallLatency::p999}) {
        least_.*figure = std::min(least_.*figure, run.*figure);
    }
    histogram_.clear();
    calls_ = 0;
    next_suspect_ = 0;
}

CallLatency LatencyTally::result() const {
    CallLatency result = least_;
    if (const auto worst = std::ranges::max_element(suspects_, {}, &Suspect::time); worst != suspects_.end()) {
        result.worst = worst->time;
        result.worst_event = worst->event;
    }
    // Among few calls, one that was interrupted is a percentile.
    for (Nanos* figure : {&result.median, &result.p99, &result.p999}) {
        *figure = std::min(*figure, result.worst);
    }
    return result;
}

} // namespace allocsim
