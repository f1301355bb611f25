#include "tests/naive_model/chaos.hpp"

#include "tests/naive_model/product_adapter.hpp"

#include <fmt/format.h>

#include <random>

namespace allocsim::test::model {
namespace {

struct ChaosSettings {
    Number seed = 0;
    StrategyTraits traits;
    bool is_careful = false;
};

class Chaos final : public Allocator {
public:
    Chaos(Host& host, const ChaosSettings& settings)
        : host_(host), settings_(settings), random_(settings.seed), chunk_(rounded_up(32, host.page_size())) {
        if (settings.traits.is_fixed_range) {
            reserve(host.whole_pages());
        }
        meddle();
    }

    [[nodiscard]] StrategyTraits traits() const override { return settings_.traits; }

    Answer allocate(Number size, Number align, Number /*queue*/) override {
        meddle();
        if (one_in(16)) {
            return {one_in(2) ? Status::Rejected : Status::OverLimit};
        }
        if (segments_.empty()) {
            return kOutOfMemory;
        }
        for (int attempt = 0; attempt < 6; ++attempt) {
            const Span block = anywhere(size, align);
            if (slips() || (is_usable(block) && !touches_live_block(block))) {
                live_.push_back(block);
                return {.span = block};
            }
        }
        return kOutOfMemory;
    }

    void free(Span block, const Points& /*after*/) override {
        live_.erase(std::ranges::find(live_, block));
        meddle();
    }

    void trim() override { meddle(); }

private:
    struct Reservation {
        Number size = 0;
        bool is_held = true;
        /// One for each chunk; empty for a plain segment.
        std::vector<bool> is_mapped{};
    };

    Number below(Number bound) { return random_() % bound; }
    bool one_in(Number odds) { return below(odds) == 0; }
    bool slips() { return !settings_.is_careful && one_in(6); }

    /// Mostly a recent one, so that few have been released.
    Number any_segment() { return segments_.size() - 1 - below(std::min<Number>(segments_.size(), 4)); }

    Span anywhere(Number size, Number align) {
        const Number segment = any_segment();
        const Number length = slips() ? below(size + 1) : size + (one_in(2) ? below(20) : 0);
        const Number room = segments_[segment].size - std::min(segments_[segment].size, length);
        const Number offset = below(room + (slips() ? 40 : 1));
        return {segment, slips() ? offset : rounded_down(offset, one_in(2) ? align : 8 * align), length};
    }

    [[nodiscard]] bool is_usable(Span block) const {
        const Reservation& segment = segments_[block.segment];
        bool usable = segment.is_held && block.end() <= segment.size;
        for (Number offset = block.offset; usable && !segment.is_mapped.empty() && offset < block.end(); ++offset) {
            usable = segment.is_mapped[offset / chunk_];
        }
        return usable;
    }

    [[nodiscard]] bool touches_live_block(Span span) const {
        return std::ranges::any_of(live_, [&](const Span& block) {
            return block.segment == span.segment && block.offset < span.end() && span.offset < block.end();
        });
    }

    void meddle() {
        while (one_in(2)) {
            const Number action = below(12);
            if (action == 0) {
                const Number queue = below(kQueues);
                host_.impose_wait(queue, Point{below(kQueues), below(12)});
            } else if (!settings_.traits.is_fixed_range) {
                call_device(action);
            }
        }
    }

    void call_device(Number action) {
        if (action < 3 || segments_.empty()) {
            reserve(1 + below(host_.capacity() / 2));
        } else if (action == 3) {
            const Number chunks = 1 + below(12);
            host_.reserve_addresses(chunks * chunk_);
            segments_.push_back({.size = chunks * chunk_, .is_mapped = std::vector<bool>(chunks)});
        } else if (action < 6) {
            release(any_segment());
        } else {
            change_mapping(any_segment(), action < 10);
        }
    }

    void reserve(Number size) {
        if (host_.reserve(size)) {
            segments_.push_back({.size = size});
        }
    }

    void release(Number number) {
        Reservation& segment = segments_[number];
        if (!segment.is_held || (touches_live_block({number, 0, segment.size}) && !slips())) {
            return;
        }
        for (Number chunk = 0; chunk < segment.is_mapped.size(); ++chunk) {
            if (segment.is_mapped[chunk]) {
                host_.unmap({number, chunk * chunk_, chunk_});
            }
        }
        host_.release(number);
        segment.is_held = false;
    }

    void change_mapping(Number number, bool maps) {
        std::vector<bool>& is_mapped = segments_[number].is_mapped;
        if (!segments_[number].is_held || is_mapped.empty()) {
            return;
        }
        const Number first = below(is_mapped.size());
        Number end = first;
        while (end < is_mapped.size() && is_mapped[end] != maps && !one_in(8)) {
            ++end;
        }
        const Span pages{number, first * chunk_, (end - first) * chunk_};
        if (end == first || (maps ? !host_.map(pages) : touches_live_block(pages) && !slips())) {
            return;
        }
        if (!maps) {
            host_.unmap(pages);
        }
        for (Number chunk = first; chunk < end; ++chunk) {
            is_mapped[chunk] = maps;
        }
    }

    Host& host_;
    ChaosSettings settings_;
    std::mt19937_64 random_;
    /// The unit of mapping, a whole number of pages.
    Number chunk_;
    std::vector<Reservation> segments_;
    std::vector<Span> live_;
};

std::unique_ptr<Strategy> create_for_product(const StrategyContext& context) {
    const ChaosSettings settings{
        context.settings.count("seed"),
        {static_cast<Understands>(context.settings.count("understands")), context.settings.flag("fixed-range")},
        context.settings.flag("careful")};
    return std::make_unique<ProductAdapter>(context,
                                            [&](Host& host) { return std::make_unique<Chaos>(host, settings); });
}

} // namespace

Contender any_chaos(Choices& choices) {
    const ChaosSettings settings{
        choices.below(1'000'000),
        {choices.among({Understands::Nothing, Understands::StreamOrder, Understands::Frontiers}), choices.one_in(4)},
        !choices.one_in(2)};
    return {fmt::format("chaos:seed={},understands={},fixed-range={},careful={}", settings.seed,
                        raw(settings.traits.understands), settings.traits.is_fixed_range, settings.is_careful),
            [=](Host& host, const Progress& /*progress*/) { return std::make_unique<Chaos>(host, settings); }};
}

const StrategyInfo& chaos_info() {
    using enum Parameter::Kind;
    static const StrategyInfo info{.name = "chaos",
                                   .summary = "Acts at random.",
                                   .parameters = {{"seed", Count, "0", "of its choices"},
                                                  {"understands", Count, "0", "an Understands, by number"},
                                                  {"fixed-range", Flag, "false", "takes the whole device at once"},
                                                  {"careful", Flag, "false", "keeps live bytes apart and in bounds"}},
                                   .create = create_for_product};
    return info;
}

} // namespace allocsim::test::model
