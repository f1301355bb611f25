#pragma once

#include "traces/formats/snapshot/held_memory.hpp"
#include "traces/formats/snapshot/live_blocks.hpp"

namespace allocsim::snapshot {

/// A snapshot does not say why memory was released, which frees a flush waited for, or when a graph was captured. This
/// works that out while a history is undone, from the heap as it was just after each event.
class FlushStudy {
public:
    FlushStudy(DeviceState& device, HeldMemory& memory, const LiveBlocks& blocks)
        : device_(device), settings_(device.settings), memory_(memory), blocks_(blocks) {}

    /// Comes just before the event is undone, and completes it.
    void study(std::size_t index);

    /// The size class of the request that the present events lead up to, if there is one.
    [[nodiscard]] std::optional<bool> is_for_small_request() const { return coming_.is_small; }

    /// The pools whose requests were made while a graph was captured.
    [[nodiscard]] std::set<TextId> captured_pools() const;

private:
    struct ComingRequest {
        std::optional<bool> is_small{};
        Bytes size{};
        QueueId queue{};
        TextId pool{};
        bool grows = false;
        bool fails = false;
        /// The next step of the request is a flush, which begins by waiting for pending frees.
        bool flushes = false;
        bool has_waited = false;
    };

    void study_request(HistoryEvent& event);
    void study_completion(std::size_t index);
    [[nodiscard]] bool would_have_served(const HistoryEvent& completion) const;
    [[nodiscard]] std::span<HistoryEvent> run_ending_at(std::size_t last);
    void settle_releaser(std::span<HistoryEvent> run);
    [[nodiscard]] bool is_retry(std::span<const HistoryEvent> run) const;
    [[nodiscard]] bool is_of_pools_alone(std::span<const HistoryEvent> run) const;
    [[nodiscard]] Releaser named_releaser(const HistoryEvent& event) const;
    [[nodiscard]] bool frames_show_retry(std::span<const HistoryEvent> run) const;
    [[nodiscard]] bool is_selective(std::span<const HistoryEvent> run) const;
    [[nodiscard]] bool has_idle_default_memory() const;

    DeviceState& device_;
    const RecordedSettings& settings_;
    HeldMemory& memory_;
    const LiveBlocks& blocks_;
    ComingRequest coming_;
    /// The first event of the run of releases that was settled last.
    std::size_t run_start_ = kMaxUint64;
    /// The private pools with a request that shows a capture, and those with one that rules it out.
    std::set<TextId> captured_;
    std::set<TextId> flushing_;
};

} // namespace allocsim::snapshot
