#include "sim/analysis/history/sampler.hpp"

namespace allocsim {
namespace {

/// What must be thinned anyway gets a fraction of the room: a screen has far fewer pixels.
constexpr std::size_t kSamplesPerStride = 16;

bool has_same_parts(Sample a, const Sample& b) {
    a.tick = b.tick;
    return a == b;
}

} // namespace

Sampler::Sampler(Tick end, std::size_t most_samples) {
    if (raw(end) > most_samples) {
        const std::size_t strides = std::max<std::size_t>(most_samples / kSamplesPerStride, 1);
        timeline_.stride = (raw(end) + strides - 1) / strides;
    }
}

void Sampler::offer(const Sample& sample) {
    if (raw(sample.tick) >= stride_end_) {
        end_stride();
        stride_end_ = (raw(sample.tick) / timeline_.stride + 1) * timeline_.stride;
    }
    last_ = {sample, last_.turn + 1};
    // As in the report, the first event wins a tie, and within it the later instant.
    const auto compete = [&](Kept& kept, auto key) {
        if (kept.turn == 0 || key(sample) > key(kept.sample) ||
            (key(sample) == key(kept.sample) && sample.tick == kept.sample.tick)) {
            kept = last_;
        }
    };
    compete(highest_, [](const Sample& of) { return two_part_key(raw(of.footprint), raw(of.requested)); });
    compete(fullest_, [](const Sample& of) { return of.requested; });
}

void Sampler::end_stride() {
    std::array kept{std::exchange(highest_, {}), std::exchange(fullest_, {}), std::exchange(last_, {})};
    std::ranges::sort(kept, {}, &Kept::turn);
    std::vector<Sample>& samples = timeline_.samples;
    std::size_t previous = 0;
    for (const auto& [sample, turn] : kept) {
        const bool says_nothing = timeline_.stride == 1 && !samples.empty() && has_same_parts(samples.back(), sample);
        if (std::exchange(previous, turn) != turn && !says_nothing) {
            samples.push_back(sample);
        }
    }
}

void Sampler::add_incident(IncidentKind kind, Tick tick, std::uint64_t amount) {
    std::vector<Incident>& incidents = timeline_.incidents.at(raw(kind));
    if (incidents.empty() || raw(incidents.back().tick) / timeline_.stride != raw(tick) / timeline_.stride) {
        incidents.push_back({tick});
    }
    ++incidents.back().count;
    incidents.back().amount = saturate(Uint128{incidents.back().amount} + amount);
}

Timeline Sampler::finish() {
    end_stride();
    return std::move(timeline_);
}

} // namespace allocsim
