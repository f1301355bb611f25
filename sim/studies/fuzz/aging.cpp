#include "sim/studies/fuzz/aging.hpp"

#include "sim/studies/fuzz/recovery.hpp"

namespace allocsim {
namespace {

struct LifeKind {
    Life life;
    /// Its blocks take about so many hundredths of the device. With 0 they are as small as the strategy's own.
    std::uint64_t fullness;
};

// A count of events can wrap in any of them, one for each block only among few blocks, and an index only among many.
constexpr std::array kLifeKinds{LifeKind{{.blocks = 200, .churn = 300'000, .is_plain = true}, 80},
                                LifeKind{{.blocks = 24'000, .churn = 150'000, .is_plain = true}, 50},
                                LifeKind{{.blocks = 3'000, .churn = 300'000}, 0},
                                LifeKind{{.blocks = 2, .churn = 600'000, .is_plain = true}, 0},
                                LifeKind{{.blocks = 40'000, .churn = 150'000}, 100},
                                LifeKind{{.blocks = 70'000, .churn = 40'000, .is_plain = true, .has_holes = true}, 50},
                                LifeKind{{.blocks = 1'000, .waves = 40, .churn = 200'000, .is_plain = true}, 100},
                                LifeKind{{.blocks = 12'000, .waves = 4, .churn = 100'000}, 50}};

/// A linear strategy's run takes time in proportion to its events times its blocks.
constexpr std::uint64_t kMostBlocksIfLinear = 12'000;
constexpr std::uint64_t kMostWorkIfLinear = 60'000'000;
constexpr std::uint64_t kMostChurnIfSlowWithAge = 20'000;
/// Up to so many blocks, a heap lives on the device that its largest block fills.
constexpr std::uint64_t kMostBlocksIfTight = 3'000;

} // namespace

Trial decode_aged_trial(const TrialWords& words, std::uint64_t index, const Target& target, Pinned pinned,
                        const Gauge& gauge) {
    auto [life, fullness] = kLifeKinds.at(index % kLifeKinds.size());
    const Bytes capacity = life.blocks <= kMostBlocksIfTight ? gauge.tight.capacity : gauge.capacity;
    pinned = {capacity, pinned.page_size.value_or(1_B), pinned.parameters || index < kLifeKinds.size()};
    Trial trial = decode_trial({words.setup, {}}, target, pinned);

    const std::uint64_t granules = std::max<std::uint64_t>(raw(capacity) / raw(gauge.granule), 1);
    life.blocks = std::clamp<std::uint64_t>(granules / 2, 1, life.blocks);
    if (gauge.is_linear) {
        life.blocks = std::min(life.blocks, kMostBlocksIfLinear / (life.has_holes ? 2 : 1));
        life.churn = std::min(life.churn, kMostWorkIfLinear / life.blocks);
        life.waves = std::clamp<std::uint64_t>(kMostWorkIfLinear / life.blocks / life.blocks, 1, life.waves);
    }
    if (gauge.slows_with_age) {
        life.churn = std::min(life.churn, kMostChurnIfSlowWithAge);
    }
    life.granule = gauge.granule;
    // The mean request is about half of the largest.
    const std::uint64_t largest =
        saturate(Uint128{granules} * 2 * (fullness > 0 ? fullness : 100) / 100 / life.most_blocks());
    life.scale = Bytes{raw(life.granule) * std::clamp<std::uint64_t>(largest, 1, fullness > 0 ? granules : 32)};
    trial.draft = decode_life(words.setup.last<kMixWords>(), words.setup[0], life, capacity);
    empty_heap(trial.draft, gauge.tight.block);
    return trial;
}

} // namespace allocsim
