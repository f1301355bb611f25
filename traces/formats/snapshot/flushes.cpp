#include "traces/formats/snapshot/flushes.hpp"

#include <algorithm>

namespace allocsim::snapshot {
namespace {

bool is_private(const HistoryEvent& event) { return event.pool != TextId::None; }

} // namespace

void FlushStudy::study(std::size_t index) {
    HistoryEvent& event = device_.history[index];
    if (event.action == Action::Alloc || event.action == Action::Oom) {
        study_request(event);
    } else if (event.action == Action::FreeRequested) {
        coming_ = {};
    } else if (event.action == Action::FreeCompleted) {
        study_completion(index);
    } else if (event.is_growth()) {
        coming_.grows = true;
        coming_.flushes = false;
    } else if (event.is_release() && index < run_start_) {
        settle_releaser(run_ending_at(index));
    }
}

std::set<TextId> FlushStudy::captured_pools() const {
    std::set<TextId> pools;
    std::ranges::set_difference(captured_, flushing_, std::inserter(pools, pools.end()));
    return pools;
}

void FlushStudy::study_request(HistoryEvent& event) {
    const bool fails = event.action == Action::Oom;
    // A failure follows a flush, except in a capture.
    const bool is_unflushed = fails && has_idle_default_memory();
    // Without `pool_id`, a request is of its segment's pool, or of the default one if that is gone by the end. A
    // failure in a capture is of the pool that its stream has.
    if (!event.names_pool && !fails) {
        const Memory* memory = memory_.holding({event.range.address, 1_B});
        event.pool = memory != nullptr ? memory->pool : TextId::None;
    } else if (!event.names_pool && is_unflushed) {
        const Memory* memory =
            memory_.find([&](const Memory& piece) { return piece.queue == event.queue && piece.pool != TextId::None; });
        event.pool = memory != nullptr ? memory->pool : TextId::None;
    }
    if (is_private(event) && (is_unflushed || device_.is_graph_pool(event.pool))) {
        captured_.insert(event.pool);
    }
    const Bytes size = settings_.rounded(event.range.size);
    coming_ = {size <= torch::kLargestSmall, size, event.queue, event.pool, fails, fails, fails};
}

/// A free that completes long after it was asked for, just before a flush, is taken to be the flush's. One that
/// completes at once is too, if it would have served the request: PyTorch does not search its cache again.
void FlushStudy::study_completion(std::size_t index) {
    HistoryEvent& event = device_.history[index];
    if (!coming_.grows || !device_.has(Action::FreeRequested)) {
        return;
    }
    const HistoryEvent* previous = index > 0 ? &device_.history[index - 1] : nullptr;
    const bool is_late = previous == nullptr || previous->action != Action::FreeRequested ||
                         previous->range.address != event.range.address;
    event.is_in_flush = (is_late && coming_.flushes) || ((is_late || coming_.flushes) && would_have_served(event));
    coming_.has_waited = coming_.has_waited || event.is_in_flush;
}

bool FlushStudy::would_have_served(const HistoryEvent& completion) const {
    const Memory* memory = memory_.holding(completion.range);
    const bool is_small = settings_.rounded(completion.range.size) <= torch::kLargestSmall;
    if (memory == nullptr || memory->queue != coming_.queue || memory->pool != coming_.pool ||
        is_small != coming_.is_small) {
        return false;
    }
    const Bytes hole = blocks_.hole_around(completion.range.address, *memory).size;
    const bool is_oversized =
        hole >= settings_.max_split_size &&
        (coming_.size < settings_.max_split_size || saturating_sub(hole, coming_.size) >= settings_.large_segment_size);
    return hole >= coming_.size && !is_oversized;
}

/// A flush takes the default pool first, so a private release before one of that pool is of another run.
std::span<HistoryEvent> FlushStudy::run_ending_at(std::size_t last) {
    const std::span<HistoryEvent> history = device_.history.values().first(last + 1);
    const auto joins = [&](const HistoryEvent& earlier, const HistoryEvent& later) {
        return earlier.is_release() && named_releaser(earlier) == named_releaser(later) &&
               (!is_private(earlier) || is_private(later));
    };
    for (run_start_ = last; run_start_ > 0 && joins(history[run_start_ - 1], history[run_start_]);) {
        --run_start_;
    }
    return history.subspan(run_start_);
}

/// A what-if must repeat the program's flushes, but not the allocator's retries on a full GPU.
void FlushStudy::settle_releaser(std::span<HistoryEvent> run) {
    Releaser releaser = is_retry(run) ? Releaser::Allocator : Releaser::Program;
    if (is_of_pools_alone(run) &&
        (releaser == Releaser::Program || (run[0].pool != coming_.pool && has_idle_default_memory()))) {
        releaser = Releaser::Pool;
    }
    for (HistoryEvent& event : run) {
        event.releaser = releaser;
        // A retry may release oversized blocks of its own pool.
        event.is_of_ownerless_pool =
            is_private(event) && (releaser != Releaser::Allocator || event.pool != coming_.pool);
    }
    run.back().ends_run = true;
    if (releaser != Releaser::Allocator) {
        coming_ = {};
        return;
    }
    const bool is_flush = !is_selective(run);
    coming_.flushes = is_flush && !coming_.has_waited;
    if (is_flush && run[0].pool != coming_.pool) {
        flushing_.insert(coming_.pool);
    }
}

/// It is a retry if growth or a failure follows, no frame names `empty_cache`, and there is one more sign: the frames
/// name the allocator's `malloc`, the request fails or has other steps around this one, or the run is one that
/// `empty_cache` cannot have made.
bool FlushStudy::is_retry(std::span<const HistoryEvent> run) const {
    std::size_t start = run_start_;
    while (start > 0 && device_.history[start - 1].action == Action::FreeCompleted) {
        --start;
    }
    const HistoryEvent* previous = start > 0 ? &device_.history[start - 1] : nullptr;
    const bool is_amid_request =
        coming_.has_waited ||
        (previous != nullptr && (previous->is_growth() || (previous->is_release() && start < run_start_)));
    return coming_.grows && named_releaser(run[0]) != Releaser::Program &&
           (frames_show_retry(run) || coming_.fails || is_amid_request || is_selective(run));
}

/// Whether it left the default pool alone. Where that had nothing to release, a `MemPool`'s destructor is likelier than
/// `empty_cache`, and the cautious guess.
bool FlushStudy::is_of_pools_alone(std::span<const HistoryEvent> run) const {
    const bool is_of_mem_pool = run[0].pool == run.back().pool && !device_.is_graph_pool(run[0].pool);
    return is_private(run[0]) && (is_of_mem_pool || has_idle_default_memory());
}

Releaser FlushStudy::named_releaser(const HistoryEvent& event) const {
    return device_.frees_have_own_frames ? event.releaser : Releaser::Unknown;
}

/// Where frees lack frames of their own, those of `empty_cache` name the allocator too, and the rest must agree.
bool FlushStudy::frames_show_retry(std::span<const HistoryEvent> run) const {
    return std::ranges::all_of(run, [this](const HistoryEvent& event) {
        const bool could_have_served = event.queue == coming_.queue && event.range.size >= coming_.size;
        return event.releaser == Releaser::Allocator &&
               (device_.frees_have_own_frames || !(could_have_served || settings_.releases_selectively()));
    });
}

/// Whether a flush cannot have made the run: it goes in another order, or leaves an idle segment.
bool FlushStudy::is_selective(std::span<const HistoryEvent> run) const {
    const auto flush_order = [this](const HistoryEvent& event) {
        return std::tuple{event.range.size == torch::kSmallSegment, device_.builder.label_of(event.queue),
                          event.range.size};
    };
    const auto is_idle = [this](const Memory& piece) {
        return !piece.is_expandable && piece.pool == TextId::None && blocks_.is_releasable(piece);
    };
    return settings_.releases_selectively() && run[0].action == Action::SegmentFree &&
           (!std::ranges::is_sorted(run.begin(), std::ranges::find_if(run, is_private), {}, flush_order) ||
            memory_.find(is_idle) != nullptr);
}

bool FlushStudy::has_idle_default_memory() const {
    return memory_.find([this](const Memory& piece) {
        return piece.pool == TextId::None && blocks_.is_releasable(piece);
    }) != nullptr;
}

} // namespace allocsim::snapshot
