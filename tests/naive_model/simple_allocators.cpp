#include "tests/naive_model/simple_allocators.hpp"

#include <fmt/format.h>

#include <bit>

namespace allocsim::test::model {
namespace {

class Bump final : public Allocator {
public:
    explicit Bump(Host& host) : host_(host) {}

    [[nodiscard]] StrategyTraits traits() const override { return {}; }

    Answer allocate(Number size, Number align, Number /*queue*/) override {
        if (size == 0 || kGranule % align != 0) {
            return kRejected;
        }
        const Number length = rounded_up(size, kGranule);
        Span block;
        if (arena_ && cursor_ + length <= arena_->length) {
            block = {arena_->segment, cursor_, length};
            cursor_ += length;
        } else if (const auto segment = host_.reserve(length)) {
            block = {*segment, 0, length};
            overflow_.push_back(block);
        } else {
            return kOutOfMemory;
        }
        ++live_;
        return {.span = block};
    }

    void free(Span /*block*/, const Points& /*after*/) override {
        if (--live_ == 0) {
            cursor_ = 0;
            if (!overflow_.empty()) {
                regrow();
            }
        }
    }

private:
    static constexpr Number kGranule = 64;

    void regrow() {
        Number demand = 0;
        if (arena_) {
            demand = arena_->length;
            host_.release(arena_->segment);
        }
        for (const Span& extra : overflow_) {
            demand += extra.length;
        }
        const auto segment = host_.reserve(demand);
        arena_ = segment ? std::optional(Span{*segment, 0, demand}) : std::nullopt;
        for (const Span& extra : std::exchange(overflow_, {})) {
            host_.release(extra.segment);
        }
    }

    Host& host_;
    std::optional<Span> arena_;
    Number cursor_ = 0;
    std::vector<Span> overflow_;
    Number live_ = 0;
};

/// Grants exact sizes from one range, of which it knows only which bytes are taken.
class ByteMap : public Allocator {
public:
    explicit ByteMap(Host& host) : taken_(host.whole_pages(), kFree) { host.reserve(taken_.size()); }

    [[nodiscard]] StrategyTraits traits() const override { return {.is_fixed_range = true}; }
    void free(Span block, const Points& /*after*/) override { fill(block, kFree); }

protected:
    /// By rising offset.
    [[nodiscard]] std::vector<Span> gaps() const {
        std::vector<Span> found;
        for (std::size_t start = taken_.find(kFree); start != std::string::npos;) {
            const std::size_t end = std::min(taken_.find(kTaken, start), taken_.size());
            found.push_back({0, start, end - start});
            start = taken_.find(kFree, end);
        }
        return found;
    }

    [[nodiscard]] bool is_at_the_end(Span gap) const { return gap.end() == taken_.size(); }

    /// Takes the lowest aligned bytes of the gap, if they fit.
    std::optional<Span> take_from(Span gap, Number size, Number align) {
        const Span block{0, rounded_up(gap.offset, align), size};
        if (block.end() > gap.end()) {
            return std::nullopt;
        }
        fill(block, kTaken);
        return block;
    }

private:
    static constexpr char kFree = '.';
    static constexpr char kTaken = '#';

    void fill(Span block, char state) { taken_.replace(block.offset, block.length, block.length, state); }

    std::string taken_;
};

class Lds final : public ByteMap {
public:
    using ByteMap::ByteMap;

    Answer allocate(Number size, Number align, Number /*queue*/) override {
        if (size == 0 || size % align != 0) {
            return kRejected;
        }
        for (const Span& gap : gaps()) {
            // The gap at the end is the space above the top, the only place where it pads.
            if (gap.offset % align == 0 || is_at_the_end(gap)) {
                if (const auto block = take_from(gap, size, align)) {
                    return {.span = *block};
                }
            }
        }
        return kOutOfMemory;
    }
};

class BestFit final : public ByteMap {
public:
    using ByteMap::ByteMap;

    Answer allocate(Number size, Number align, Number /*queue*/) override {
        if (size == 0) {
            return kRejected;
        }
        std::vector<Span> smallest_first = gaps();
        std::ranges::sort(smallest_first, {}, [](const Span& gap) { return std::pair(gap.length, gap.offset); });
        for (const Span& gap : smallest_first) {
            if (const auto block = take_from(gap, size, align)) {
                return {.span = *block};
            }
        }
        return kOutOfMemory;
    }
};

class SizeCache final : public Allocator {
public:
    SizeCache(Host& host, Number alignment) : host_(host), alignment_(alignment) {}

    [[nodiscard]] StrategyTraits traits() const override { return {}; }

    Answer allocate(Number size, Number align, Number /*queue*/) override {
        if (alignment_ % align != 0) {
            return kRejected;
        }
        if (const auto oldest = std::ranges::find(idle_, size, &Span::length); oldest != idle_.end()) {
            const Span block = *oldest;
            idle_.erase(oldest);
            return {.span = block};
        }
        const auto segment = host_.reserve(alignment_ + size);
        return segment ? Answer{.span = {*segment, alignment_, size}} : kOutOfMemory;
    }

    void free(Span block, const Points& /*after*/) override { idle_.push_back(block); }

private:
    Host& host_;
    Number alignment_;
    std::vector<Span> idle_;
};

class Pow2Bins final : public Allocator {
public:
    Pow2Bins(Host& host, Number min_block) : min_block_(min_block) {
        const Number size = host.whole_pages();
        host.reserve(size);
        for (Number offset = 0; size - offset >= min_block; offset = newest_first_.front().end()) {
            push({0, offset, std::bit_floor(size - offset)});
        }
    }

    [[nodiscard]] StrategyTraits traits() const override { return {.is_fixed_range = true}; }

    Answer allocate(Number size, Number align, Number /*queue*/) override {
        const Number length = std::bit_ceil(std::max(size, min_block_));
        if (size == 0 || length % align != 0) {
            return kRejected;
        }
        const auto best = std::ranges::min_element(
            newest_first_, {}, [&](const Span& block) { return block.length >= length ? block.length : kMaxUint64; });
        if (best == newest_first_.end() || best->length < length) {
            return kOutOfMemory;
        }
        Span block = *best;
        newest_first_.erase(best);
        while (block.length > length) {
            block.length /= 2;
            push({0, block.end(), block.length});
        }
        return {.span = block};
    }

    void free(Span block, const Points& /*after*/) override { push(block); }

private:
    void push(Span block) { newest_first_.insert(newest_first_.begin(), block); }

    Number min_block_;
    std::vector<Span> newest_first_;
};

class Direct final : public Allocator {
public:
    explicit Direct(Host& host) : host_(host) {}

    [[nodiscard]] StrategyTraits traits() const override { return {}; }

    Answer allocate(Number size, Number /*align*/, Number /*queue*/) override {
        if (size == 0) {
            return kRejected;
        }
        const auto segment = host_.reserve(size);
        return segment ? Answer{.span = {*segment, 0, size}} : kOutOfMemory;
    }

    void free(Span block, const Points& /*after*/) override { host_.release(block.segment); }

private:
    Host& host_;
};

template <class Concrete, class... Parameters>
Contender contender(std::string spec, Parameters... parameters) {
    return {std::move(spec),
            [=](Host& host, const Progress& /*progress*/) { return std::make_unique<Concrete>(host, parameters...); }};
}

} // namespace

Contender bump() { return contender<Bump>("bump"); }
Contender lds() { return contender<Lds>("lds"); }
Contender best_fit() { return contender<BestFit>("best-fit"); }
Contender direct() { return contender<Direct>("direct"); }

Contender size_cache(Number alignment) {
    return contender<SizeCache>(fmt::format("size-cache:alignment={}", alignment), alignment);
}

Contender pow2_bins(Number min_block) {
    return contender<Pow2Bins>(fmt::format("pow2-bins:min-block={}", min_block), min_block);
}

} // namespace allocsim::test::model
