#pragma once

#include "strategies/include/allocsim/plugin.h"
#include "strategies/interface/strategy_info.hpp"
#include "strategies/structures/range_map.hpp"

#include <exception>

namespace allocsim {

/// What a plugin calls. It checks every argument, so that a wrong one is a finding and not a damaged device.
class PluginHost {
public:
    PluginHost(const StrategyContext& context, Bytes largest_capacity);
    PluginHost(const PluginHost&) = delete;
    PluginHost& operator=(const PluginHost&) = delete;
    ~PluginHost() = default;

    [[nodiscard]] const allocsim_host* table() const { return &table_; }
    /// Why the plugin will not start; empty if it has not said.
    [[nodiscard]] const std::string& refusal() const { return refusal_; }

    /// No exception may pass through the plugin, so the first is kept until it has returned. Call this then.
    void rethrow_fault() const {
        if (fault_) [[unlikely]] {
            std::rethrow_exception(fault_);
        }
    }

    /// Throws StrategyFault for a number that no queue has.
    [[nodiscard]] QueueId queue_numbered(std::uint32_t queue) const;

private:
    struct Mapped {};

    /// The C function that calls a method.
    template <auto Method, class Result, class... Arguments>
    static Result call(const allocsim_host* host, Arguments... arguments);

    std::uint64_t number(const char* parameter) const;
    const char* text(const char* parameter) const;
    bool reserve(std::uint64_t size, allocsim_segment* out) { return keep(device_.reserve(Bytes{size}), out); }
    bool reserve_addresses(std::uint64_t size, allocsim_segment* out) {
        return keep(device_.reserve_addresses(Bytes{size}), out);
    }
    bool map(std::uint32_t id, std::uint64_t offset, std::uint64_t size);
    void unmap(std::uint32_t id, std::uint64_t offset, std::uint64_t size);
    void release(std::uint32_t id);
    [[nodiscard]] bool is_reached(allocsim_point point) const;
    [[nodiscard]] bool is_safe(allocsim_point point, std::uint32_t queue) const;
    void wait(std::uint32_t queue, allocsim_point point);
    void refuse(const char* reason) { refusal_ = reason != nullptr ? reason : ""; }

    bool keep(const std::optional<Segment>& segment, allocsim_segment* out);
    [[nodiscard]] const Segment& held(std::uint32_t id, std::string_view deed) const;
    [[nodiscard]] Extent pages(std::uint32_t id, std::uint64_t offset, std::uint64_t size, std::string_view deed) const;
    [[nodiscard]] FrontierEntry entry_for(allocsim_point point) const {
        return {queue_numbered(point.queue), QueueValue{point.value}};
    }
    std::string_view declared(const char* parameter) const;

    const Settings& settings_;
    Device& device_;
    Queues& queues_;
    allocsim_host table_;
    /// By id.
    IntMap<Segment> segments_;
    RangeMap<Mapped> mapped_;
    std::exception_ptr fault_;
    std::string refusal_;
};

} // namespace allocsim
