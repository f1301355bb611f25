#include "strategies/plugin/host.hpp"

#include <fmt/format.h>

namespace allocsim {

template <auto Method, class Result, class... Arguments>
Result PluginHost::call(const allocsim_host* host, Arguments... arguments) {
    PluginHost& self = *static_cast<PluginHost*>(host->internal);
    try {
        return (self.*Method)(arguments...);
    } catch (...) {
        self.fault_ = self.fault_ ? self.fault_ : std::current_exception();
    }
    if constexpr (std::is_same_v<Result, const char*>) {
        return "";
    } else {
        return Result();
    }
}

PluginHost::PluginHost(const StrategyContext& context, Bytes largest_capacity)
    : settings_(context.settings), device_(context.device), queues_(context.queues),
      table_{.internal = this,
             .capacity = raw(round_down(std::min(device_.capacity(), largest_capacity), device_.page_size())),
             .page_size = raw(device_.page_size()),
             .queue_count = static_cast<std::uint32_t>(queues_.timelines().size()),
             .number = call<&PluginHost::number>,
             .text = call<&PluginHost::text>,
             .reserve = call<&PluginHost::reserve>,
             .reserve_addresses = call<&PluginHost::reserve_addresses>,
             .map = call<&PluginHost::map>,
             .unmap = call<&PluginHost::unmap>,
             .release = call<&PluginHost::release>,
             .is_reached = call<&PluginHost::is_reached>,
             .is_safe = call<&PluginHost::is_safe>,
             .wait = call<&PluginHost::wait>,
             .refuse = call<&PluginHost::refuse>} {}

std::string_view PluginHost::declared(const char* parameter) const {
    const std::string_view name = parameter != nullptr ? parameter : "";
    if (!settings_.has(name)) {
        throw StrategyFault(fmt::format("it read the parameter {}, which it does not declare", in_quotes(name)));
    }
    return name;
}

std::uint64_t PluginHost::number(const char* parameter) const { return settings_.count(declared(parameter)); }

const char* PluginHost::text(const char* parameter) const { return settings_.text(declared(parameter)).c_str(); }

bool PluginHost::keep(const std::optional<Segment>& segment, allocsim_segment* out) {
    if (out == nullptr) {
        throw StrategyFault("it reserved a segment into NULL");
    }
    if (segment) {
        segments_[raw(segment->id)] = *segment;
        *out = {raw(segment->id), raw(segment->address), raw(segment->size)};
    }
    return segment.has_value();
}

const Segment& PluginHost::held(std::uint32_t id, std::string_view deed) const {
    const Segment* segment = segments_.find(id);
    if (segment == nullptr) {
        throw StrategyFault(fmt::format("it {} segment {}, which it does not hold", deed, id));
    }
    return *segment;
}

Extent PluginHost::pages(std::uint32_t id, std::uint64_t offset, std::uint64_t size, std::string_view deed) const {
    const Segment& segment = held(id, deed);
    if (!segment.is_mappable || size == 0 || Uint128{offset} + size > raw(segment.size)) {
        throw StrategyFault(fmt::format("it {} {} bytes at {} of segment {}, which is no range of reserved addresses",
                                        deed, size, offset, id));
    }
    return Extent::at(segment.id, Offset{offset}, Bytes{size});
}

bool PluginHost::map(std::uint32_t id, std::uint64_t offset, std::uint64_t size) {
    const Extent extent = pages(id, offset, size, "mapped");
    mapped_.visit(extent, [&](const auto& /*entry*/) -> bool {
        throw StrategyFault(
            fmt::format("it mapped {} bytes at {} of segment {}, of which some are mapped", size, offset, id));
    });
    const bool succeeded = device_.map(held(id, "mapped"), Offset{offset}, Bytes{size});
    if (succeeded) {
        mapped_.insert(extent, {});
    }
    return succeeded;
}

void PluginHost::unmap(std::uint32_t id, std::uint64_t offset, std::uint64_t size) {
    Bytes found;
    mapped_.carve(pages(id, offset, size, "unmapped"), [&](const auto& piece) {
        found += piece.extent.range.length();
        return true;
    });
    if (found != Bytes{size}) {
        throw StrategyFault(
            fmt::format("it unmapped {} bytes at {} of segment {}, of which some are not mapped", size, offset, id));
    }
    device_.unmap(held(id, "unmapped"), Offset{offset}, Bytes{size});
}

void PluginHost::release(std::uint32_t id) {
    const Segment segment = held(id, "released");
    mapped_.carve(Extent::at(segment.id, Offset{}, segment.size), [&](const auto& piece) {
        device_.unmap(segment, piece.extent.range.start, piece.extent.range.length());
        return true;
    });
    segments_.take(id);
    device_.release(segment);
}

QueueId PluginHost::queue_numbered(std::uint32_t queue) const {
    if (queue >= table_.queue_count) {
        throw StrategyFault(fmt::format("it named queue {}, which the trace does not have", queue));
    }
    return QueueId{queue};
}

bool PluginHost::is_reached(allocsim_point point) const { return queues_.timelines().is_signalled(entry_for(point)); }

bool PluginHost::is_safe(allocsim_point point, std::uint32_t queue) const {
    const FrontierEntry entry = entry_for(point);
    return queues_.timelines().is_safe({&entry, 1}, queue_numbered(queue));
}

void PluginHost::wait(std::uint32_t queue, allocsim_point point) {
    queues_.impose_wait(queue_numbered(queue), entry_for(point));
}

} // namespace allocsim
