#include "sim/engine/engine.hpp"

#include "sim/engine/adoption.hpp"
#include "sim/engine/frontier_watch.hpp"
#include "sim/engine/logged_device.hpp"
#include "sim/engine/queue_work.hpp"
#include "sim/engine/stall_planner.hpp"
#include "traces/base/containers/prefetch.hpp"

namespace allocsim {
namespace {

/// Small enough that a chunk is still in cache when the observers read it.
constexpr std::size_t kChunkEvents = 1024;
/// How many frees lie between the steps of prefetching for one.
constexpr std::size_t kLookAhead = 2;

class Engine final : Queues, DeviceCallSink {
public:
    Engine(const Trace& trace, const StrategyChoice& choice, Device& device, const EngineOptions& options,
           PlaybackDevice* playback, QueueWork* work)
        : trace_(trace), options_(options), playback_(playback), work_(work), details_(trace.details),
          timelines_(trace.queue_labels.size()), held_frees_(timelines_), stalls_(trace, timelines_),
          device_(device, options.costs, *this), handles_(trace.slot_count + 1),
          placements_(std::min(kChunkEvents, trace.events.size())),
          strategy_(options.interposer != nullptr ? options.interposer->create(choice, device_, *this, now_)
                                                  : choice.create(device_, *this)),
          traits_(strategy_->traits()), is_exact_(playback != nullptr && playback->is_exact()),
          waits_in_flush_(traits_.waits_in_flush && trace.header.start), choice_(choice) {
        for (const auto& [pool, traits] : pool_traits_of(trace)) {
            strategy_->describe_pool(pool, traits);
        }
        for (AllocDetail& detail : details_.values()) {
            detail.pool = plain_pool(trace, detail.pool);
        }
        if (playback_ != nullptr && traits_.backs_off) {
            playback_->refuse_larger_segments();
        }
        if (work_ != nullptr) {
            work_->begin(timelines_);
        }
    }

    void run(std::span<RunObserver* const> observers) {
        const std::vector<Placement> adopted = playback_ != nullptr ? adopt() : std::vector<Placement>{};
        for (RunObserver* observer : observers) {
            observer->start({device_.usable(), device_.page_size(), traits_, adopted.size(), &choice_, is_exact_});
        }
        bool is_stopped = false;
        const auto hand_over = [&](const RunChunk& chunk) {
            for (RunObserver* observer : observers) {
                is_stopped = observer->take(chunk) == Flow::Stop || is_stopped;
            }
            notes_.clear();
        };
        // A start state may have memory and no block, and the trace no event.
        if (playback_ != nullptr || trace_.events.empty()) {
            hand_over({0, adopted.size(), adopted, notes_});
        }
        for (std::size_t first = adopted.size(); first < trace_.events.size() && !is_stopped; first += kChunkEvents) {
            const std::size_t end = std::min(first + kChunkEvents, trace_.events.size());
            hand_over(work_ != nullptr ? play<true>(first, end) : play<false>(first, end));
        }
    }

private:
    struct HeldFree {
        Handle handle;
        const Event* event = nullptr;
    };

    std::vector<Placement> adopt() {
        std::vector<Placement> adopted = adopt_start_state(trace_, *playback_, *strategy_, notes_);
        ranges_.resize(handles_.size());
        for (std::size_t index = 0; index < adopted.size(); ++index) {
            keep(trace_.events[index].slot(), adopted[index]);
        }
        return adopted;
    }

    void keep(Slot slot, const Placement& placement) {
        handles_[raw(slot)] = placement.handle;
        if (!ranges_.empty()) [[unlikely]] {
            ranges_[raw(slot)] = Extent::at(placement.handle.segment, placement.offset, placement.length).range;
        }
    }

    template <bool HasWork>
    RunChunk play(std::size_t first, std::size_t end) {
        Placement* placement = placements_.data();
        const Slot* freed = list_frees(first, end);
        for (std::size_t index = first; index < end; ++index) {
            const Event& event = trace_.events[index];
            trace_.events.prefetch_after(index, kChunkEvents);
            if (event.op == Op::Alloc) {
                allocate<HasWork>(index, event, *placement++);
                continue;
            }
            now_ = after(index);
            if (event.op == Op::Free) [[likely]] {
                if constexpr (HasWork) {
                    work_->freed(event);
                }
                look_ahead(freed++);
                free(event);
            } else {
                play_other(event);
            }
        }
        return {first, end, {placements_.data(), placement}, notes_};
    }

    const Slot* list_frees(std::size_t first, std::size_t end) {
        freed_slots_.resize(end - first + 3 * kLookAhead);
        Slot* next = freed_slots_.data();
        for (std::size_t index = first; index < end; ++index) {
            *next = trace_.events[index].slot();
            next += static_cast<std::size_t>(trace_.events[index].op == Op::Free);
        }
        std::fill_n(next, 3 * kLookAhead, Slot{static_cast<std::uint32_t>(trace_.slot_count)});
        return freed_slots_.data();
    }

    /// Cache misses are most of what a free costs.
    void look_ahead(const Slot* freed) const {
        prefetch_object(handles_[raw(freed[3 * kLookAhead])]);
        strategy_->expect_frees(handles_[raw(freed[kLookAhead])], handles_[raw(freed[2 * kLookAhead])]);
    }

    template <bool HasWork>
    void allocate(std::size_t index, const Event& event, Placement& placement) {
        now_ = before(index);
        const AllocDetail& detail = details_[event.detail];
        const Request request{event.size(), detail.align, event.queue, detail.pool};
        // In place: a copy would read the result in wider pieces than it was written in, which stalls the CPU.
        new (&placement) Placement(strategy_->allocate(request));
        if (placement.status != Status::Ok || event.failed() || !late_signals_.empty()) [[unlikely]] {
            finish_unusual_request(index, request, placement);
        } else if constexpr (HasWork) {
            work_->requested(index, placement);
        }
        keep(event.slot(), placement);
    }

    void finish_unusual_request(std::size_t index, const Request& request, Placement& placement) {
        const bool is_refused = placement.status != Status::Ok;
        if (is_refused && is_exact_ && !trace_.events[index].failed() && playback_->relent()) {
            placement = strategy_->allocate(request);
        }
        while (placement.status == Status::OutOfMemory && !waits_in_flush_ && stall()) {
            placement = strategy_->allocate(request);
        }
        take_late_signals();

        if (work_ != nullptr) {
            work_->requested(index, placement);
        }
        if (placement.status != Status::Ok) {
            placement = Placement::refused(placement.status);
        } else if (trace_.events[index].failed()) {
            now_ = after(index);
            strategy_->free(placement.handle, request.queue, {});
        }
    }

    /// Waits for the next signal that frees busy bytes, if there is one.
    bool stall() {
        const std::optional<Stall> next = options_.stalls ? stalls_.next(trace_.time(event_at(now_))) : std::nullopt;
        if (next) {
            notes_.push_back({now_, *next});
            signal(next->reached);
        }
        return next.has_value();
    }

    void take_late_signals() {
        for (const FrontierEntry reached : std::exchange(late_signals_, {})) {
            signal(reached);
        }
    }

    void finish_pending() override {
        take_late_signals();
        // An exact replay waits only for what the recording did.
        while (waits_in_flush_ && !is_exact_ && !held_frees_.empty() && stall()) {
        }
    }

    void free(const Event& event) {
        const Handle handle = handles_[raw(event.slot())];
        if (handle.segment == SegmentId::None) [[unlikely]] {
            return;
        }
        const Frontier frontier = trace_.frontier(event);
        if (frontier.empty() || !hold_back(handle, event, frontier)) {
            strategy_->free(handle, event.queue, frontier);
        }
    }

    bool hold_back(Handle handle, const Event& event, Frontier frontier) {
        if (options_.stalls) {
            stalls_.note_free({handle.segment, ranges_.empty() ? Range{} : ranges_[raw(event.slot())]}, frontier);
        }
        if (options_.reuse == Reuse::Immediate || traits_.understands == Understands::Frontiers) {
            return false;
        }
        std::optional<QueueId> in_order;
        if (traits_.understands == Understands::StreamOrder) {
            in_order = strategy_->receiving_queue(handle, event.queue);
        }
        return held_frees_.hold({handle, &event}, frontier, in_order);
    }

    void play_other(const Event& event) {
        if (event.op == Op::Signal && event.is_in_flush() && waits_in_flush_) {
            late_signals_.emplace_back(event.queue, event.value());
        } else if (event.op == Op::Signal) {
            signal({event.queue, event.value()});
        } else if (event.op == Op::Wait) {
            wait(event.queue, event.awaited());
        } else if (event.op == Op::Trim && plain_pool(trace_, event.pool()) == TextId::None) {
            strategy_->trim();
        } else if (event.op == Op::Trim) {
            strategy_->trim_pool(event.pool());
        } else if (event.op == Op::Disown) {
            strategy_->disown(event.pool());
        }
    }

    void signal(FrontierEntry reached) {
        if (timelines_.signal(reached.queue, reached.value)) {
            if (work_ != nullptr) {
                work_->signalled(reached);
            }
            if (watcher_ != nullptr) {
                watcher_->signalled(reached);
            }
            held_frees_.advance(reached.queue, [this](HeldFree held) {
                strategy_->free(held.handle, held.event->queue, trace_.frontier(*held.event));
            });
        }
    }

    void wait(QueueId queue, FrontierEntry awaited) {
        timelines_.wait(queue, awaited);
        if (work_ != nullptr) {
            work_->waits(queue, awaited);
        }
        if (watcher_ != nullptr) {
            watcher_->waits(queue, awaited);
        }
    }

    [[nodiscard]] const Timelines& timelines() const override { return timelines_; }
    [[nodiscard]] std::span<const std::uint64_t> labels() const override { return trace_.queue_labels; }

    void report_to(QueueWatcher& watcher) override { watcher_ = &watcher; }

    void impose_wait(QueueId queue, FrontierEntry awaited) override {
        wait(queue, awaited);
        notes_.push_back({now_, ImposedWait{queue, awaited}});
    }

    void prepare_call() override {
        if (playback_ != nullptr) {
            playback_->move_to(event_at(now_));
        }
    }

    void note_call(const DeviceCall& call) override {
        if (call.kind == CallKind::Release || call.kind == CallKind::ReleaseAddresses) {
            stalls_.note_release(call.segment.id);
        } else if (call.kind == CallKind::Unmap) {
            stalls_.note_unmap(Extent::at(call.segment.id, call.offset, call.size));
        } else if (call.kind == CallKind::ReserveAddresses) {
            ranges_.resize(handles_.size());
        }
        notes_.push_back({now_, call});
    }

    const Trace& trace_;
    const EngineOptions& options_;
    /// The device, in a run that starts as the recording did.
    PlaybackDevice* playback_;
    /// The queues, on a real device.
    QueueWork* work_;
    QueueWatcher* watcher_ = nullptr;
    Column<AllocDetail> details_;
    Timelines timelines_;
    FrontierWatch<HeldFree> held_frees_;
    StallPlanner stalls_;
    LoggedDevice device_;
    /// By slot, plus an empty one to look ahead to after the last free. A request that failed has no segment.
    std::vector<Handle> handles_;
    /// By slot. Only an unmap can end part of a segment's frees, so this is empty until a segment is mappable.
    std::vector<Range> ranges_;
    std::vector<Placement> placements_;
    /// Of the present chunk.
    std::vector<Slot> freed_slots_;
    std::vector<Note> notes_;
    /// They reach the strategy when it waits for pending frees, or else after its next request.
    std::vector<FrontierEntry> late_signals_;
    Moment now_ = before(0);
    // After all that it may call while it is being made.
    std::unique_ptr<Strategy> strategy_;
    StrategyTraits traits_;
    bool is_exact_;
    bool waits_in_flush_;
    const StrategyChoice& choice_;
};

} // namespace

void run_engine(const Trace& trace, const StrategyChoice& strategy, Device& device, const EngineOptions& options,
                std::span<RunObserver* const> observers, QueueWork* work) {
    Engine(trace, strategy, device, options, nullptr, work).run(observers);
}

void run_as_recorded(const Trace& trace, const StrategyChoice& strategy, PlaybackDevice& device,
                     const EngineOptions& options, std::span<RunObserver* const> observers) {
    Engine(trace, strategy, device, options, &device, nullptr).run(observers);
}

} // namespace allocsim
