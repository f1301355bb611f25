#include "tests/naive_model/tlsf.hpp"

#include <fmt/format.h>

#include <bit>
#include <set>

namespace allocsim::test::model {
namespace {

Number class_step(Number length) { return length < 64 ? 1 : std::bit_floor(length) / 32; }
Number class_of(Number length) { return rounded_down(length, class_step(length)); }

struct FreeBlock {
    Span span;
    /// The entries of all its frees, kept under a taint too, since they say when it may clear.
    Points entries{};
    bool is_tainted = false;
};

/// One list of all free blocks stands for the lists of all classes: within a class the order is the same.
class Heap {
public:
    Heap(Span whole, const TlsfSettings& settings, const Progress& progress)
        : settings_(settings), progress_(progress), newest_first_{{whole}} {}

    std::optional<FreeBlock> take(Number length, Number queue) {
        std::vector<FreeBlock> set_aside;
        std::optional<FreeBlock> found = take_candidate(length);
        for (; found && !is_usable(*found, queue); found = take_candidate(length)) {
            if (settings_.has_clean_tail && found->span.end() > highest_granted_) {
                const Number cut = std::max(found->span.offset, highest_granted_);
                file({{found->span.segment, cut, found->span.end() - cut}});
                found->span.length = cut - found->span.offset;
            }
            if (found->span.length > 0) {
                set_aside.push_back(*found);
            }
        }
        if (found && found->span.length > length) {
            FreeBlock rest = *found;
            rest.span.offset += length;
            rest.span.length -= length;
            file(rest);
            found->span.length = length;
        }
        for (const FreeBlock& block : set_aside) {
            merge(block);
        }
        return found;
    }

    void note_granted(Span block) { highest_granted_ = std::max(highest_granted_, block.end()); }

    void merge(FreeBlock block) {
        clear_taint_if_due(block);
        FreeBlock joined = block;
        std::erase_if(newest_first_, [&](FreeBlock other) {
            if (other.span.end() != block.span.offset && other.span.offset != block.span.end()) {
                return false;
            }
            clear_taint_if_due(other);
            joined.span.offset = std::min(joined.span.offset, other.span.offset);
            joined.span.length += other.span.length;
            joined.entries.insert(joined.entries.end(), other.entries.begin(), other.entries.end());
            joined.is_tainted = joined.is_tainted || other.is_tainted;
            return true;
        });
        std::set<Number> timelines;
        for (const Point& point : joined.entries) {
            timelines.insert(point.timeline);
        }
        joined.is_tainted = joined.is_tainted || timelines.size() > settings_.frontier_capacity;
        file(joined);
    }

private:
    void file(const FreeBlock& block) { newest_first_.insert(newest_first_.begin(), block); }

    std::optional<FreeBlock> take_candidate(Number length) {
        const Number lowest_class = rounded_up(length, class_step(length));
        const auto rank = [&](const FreeBlock& block) {
            return class_of(block.span.length) >= lowest_class ? class_of(block.span.length) : kMaxUint64;
        };
        const auto best = std::ranges::min_element(newest_first_, {}, rank);
        if (best == newest_first_.end() || rank(*best) == kMaxUint64) {
            return std::nullopt;
        }
        FreeBlock candidate = *best;
        newest_first_.erase(best);
        clear_taint_if_due(candidate);
        return candidate;
    }

    [[nodiscard]] bool is_usable(const FreeBlock& block, Number queue) const {
        return !block.is_tainted && progress_.is_safe(block.entries, queue);
    }

    void clear_taint_if_due(FreeBlock& block) const {
        if (settings_.taint_clears && block.is_tainted && progress_.is_complete(block.entries)) {
            block = {block.span};
        }
    }

    TlsfSettings settings_;
    const Progress& progress_;
    std::vector<FreeBlock> newest_first_;
    Number highest_granted_ = 0;
};

class Tlsf final : public Allocator {
public:
    Tlsf(Host& host, const Progress& progress, const TlsfSettings& settings)
        : host_(host), progress_(progress), settings_(settings),
          segment_size_(settings.slab_size > 0 ? settings.slab_size : host.whole_pages()) {
        add_slab();
    }

    [[nodiscard]] StrategyTraits traits() const override { return {Understands::Frontiers, settings_.slab_size == 0}; }

    Answer allocate(Number size, Number align, Number queue) override {
        if (size == 0 || size > heap_size() || settings_.alignment % align != 0) {
            return kRejected;
        }
        const Answer over_budget{settings_.budget < host_.capacity() ? Status::OverLimit : Status::OutOfMemory};
        if (exceeds_budget(size)) {
            return over_budget;
        }
        release_pending();
        const std::optional<FreeBlock> found = search(rounded_up(size, settings_.alignment), queue);
        if (!found) {
            return kOutOfMemory;
        }
        Heap& slab = slabs_.at(found->span.segment);
        if (exceeds_budget(found->span.length)) {
            slab.merge(*found);
            return over_budget;
        }
        slab.note_granted(found->span);
        charged_ += found->span.length;
        preferred_ = found->span.segment;
        return {.span = found->span};
    }

    void free(Span block, const Points& after) override {
        charged_ -= block.length;
        pending_.push_back({block, after, after.size() > settings_.frontier_capacity});
        if (!settings_.defers_frees) {
            release_pending();
        }
    }

    void trim() override { release_pending(); }

private:
    static constexpr std::size_t kShortlistLength = 4;

    [[nodiscard]] Number heap_size() const { return rounded_down(segment_size_, settings_.alignment); }

    [[nodiscard]] bool exceeds_budget(Number more) const {
        return settings_.budget > 0 && charged_ + more > settings_.budget;
    }

    bool add_slab() {
        const auto segment = host_.reserve(segment_size_);
        if (segment) {
            slabs_.emplace_back(Span{*segment, 0, heap_size()}, settings_, progress_);
            preferred_ = *segment;
        }
        return segment.has_value();
    }

    std::optional<FreeBlock> search(Number length, Number queue) {
        std::optional<FreeBlock> found = slabs_.at(preferred_).take(length, queue);
        for (const Number slab : shortlist_) {
            if (!found && slab != preferred_) {
                found = slabs_.at(slab).take(length, queue);
            }
        }
        if (!found && settings_.slab_size > 0 && add_slab()) {
            found = slabs_.back().take(length, queue);
        }
        return found;
    }

    void release_pending() {
        for (; !pending_.empty(); pending_.pop_back()) {
            const FreeBlock& block = pending_.back();
            slabs_.at(block.span.segment).merge(block);
            if (block.entries.empty()) {
                preferred_ = block.span.segment;
            } else {
                add_to_shortlist(block.span.segment);
            }
        }
    }

    void add_to_shortlist(Number slab) {
        if (std::ranges::count(shortlist_, slab) > 0) {
            return;
        }
        if (shortlist_.size() < kShortlistLength) {
            shortlist_.push_back(slab);
        } else {
            shortlist_[overwrites_++ % kShortlistLength] = slab;
        }
    }

    Host& host_;
    const Progress& progress_;
    TlsfSettings settings_;
    Number segment_size_;
    std::vector<Heap> slabs_;
    std::vector<FreeBlock> pending_;
    Number charged_ = 0;
    Number preferred_ = 0;
    std::vector<Number> shortlist_;
    std::size_t overwrites_ = 0;
};

} // namespace

TlsfSettings any_tlsf_settings(Choices& choices, const Scenario& scenario) {
    TlsfSettings settings{.alignment = choices.among<Number>({16, 16, 32, 64}),
                          .frontier_capacity = choices.among<Number>({8, 1, 1, 2, 3}),
                          .defers_frees = !choices.one_in(2),
                          .taint_clears = !choices.one_in(4),
                          .has_clean_tail = !choices.one_in(4)};
    if (choices.one_in(3)) {
        settings.budget = scenario.capacity * choices.among<Number>({2, 1, 3, 4, 5}) / 4;
    }
    if (choices.one_in(3)) {
        const Number share = scenario.whole_pages() / choices.among<Number>({2, 4, 8, 12, 1});
        settings.slab_size = std::max(settings.alignment, rounded_down(share, settings.alignment));
    }
    return settings;
}

Contender tlsf(const TlsfSettings& settings) {
    return {fmt::format("tlsf:alignment={},frontier-capacity={},deferred-free={},taint={},tail={},budget={},"
                        "slab-size={}",
                        settings.alignment, settings.frontier_capacity, settings.defers_frees,
                        settings.taint_clears ? "clears" : "permanent", settings.has_clean_tail ? "clean" : "merged",
                        settings.budget, settings.slab_size),
            [=](Host& host, const Progress& progress) { return std::make_unique<Tlsf>(host, progress, settings); },
            settings.budget};
}

} // namespace allocsim::test::model
