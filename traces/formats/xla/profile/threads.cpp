#include "traces/formats/xla/profile/threads.hpp"

#include "traces/base/limits.hpp"
#include "traces/base/quantities.hpp"
#include "traces/base/text.hpp"
#include "traces/model/devices.hpp"

namespace allocsim::xla {
namespace {

enum class LineField : std::uint32_t { Start = 3, Event };
enum class EventField : std::uint32_t { Key = 1, Offset, Duration, Stat };

/// The schema's times are signed, and none is meant to be negative.
Nanos time_from(std::uint64_t stamp, std::uint64_t units_in_nanosecond) {
    return Nanos{stamp >> 63U == 0 ? stamp / units_in_nanosecond : 0};
}

std::uint32_t next_position(std::size_t count) {
    if (count >= kMaxEvents) {
        throw InputError("the profile has more than " + count_of(kMaxEvents, "event") + ", the limit");
    }
    return static_cast<std::uint32_t>(count);
}

} // namespace

void ThreadReader::name_event(std::uint64_t key, std::string_view name) {
    constexpr std::string_view kCall = "PjitFunction(";
    if (name == "MemoryAllocation" || name == "MemoryDeallocation") {
        kinds_[key] = {name == "MemoryAllocation" ? EventKind::Role::Alloc : EventKind::Role::Free};
    } else if (name.starts_with(kCall) && name.ends_with(')')) {
        const std::string_view function = name.substr(kCall.size(), name.size() - kCall.size() - 1);
        kinds_[key] = {EventKind::Role::Call, tag_for(function.substr(0, kLongestLabel))};
    } else if (name == "EagerExecute" || name == "ExecutorState::Process" || name == "SessionRun") {
        profile_.shows_tensorflow = true;
    }
}

void ThreadReader::read_line(ProtoStream line) {
    if (const std::optional<std::uint64_t> key = names_.key_of(Stat::Step)) {
        step_key_ = proto_varint_field(1, *key);
    }
    const std::function is_dull = [this](std::uint64_t key, std::string_view event) {
        return kinds_.find(key) == nullptr && !may_be_step(event);
    };
    Nanos start;
    while (const std::optional<ProtoField> field = line.next()) {
        if (field->is_delimited(raw(LineField::Event))) {
            read_event(line.content());
            line.pass_over(raw(LineField::Event), is_dull);
        } else if (field->number == raw(LineField::Start)) {
            start = time_from(field->value, 1);
        }
    }
    finish_line(start);
}

bool ThreadReader::may_be_step(std::string_view event) const {
    // A key of 0 is not written, so it cannot be searched for.
    return !step_key_.empty() && (step_key_.back() == '\0' || (event.find(step_key_.back()) != std::string_view::npos &&
                                                               event.find(step_key_) != std::string_view::npos));
}

void ThreadReader::read_event(std::string_view message) {
    ProtoMessage fields(message);
    const EventKind* kind = kinds_.find(fields.find(raw(EventField::Key)).value);
    if (kind == nullptr && !may_be_step(message)) {
        return;
    }
    Nanos time;
    Nanos duration;
    Stats stats(names_);
    while (const std::optional<ProtoField> field = fields.next()) {
        if (field->number == raw(EventField::Stat)) {
            stats.add(field->bytes);
        } else if (field->number == raw(EventField::Offset) || field->number == raw(EventField::Duration)) {
            (field->number == raw(EventField::Offset) ? time : duration) = time_from(field->value, 1000);
        }
    }
    if (kind != nullptr && kind->role != EventKind::Role::Call) {
        add_allocator_event(time, stats, kind->role == EventKind::Role::Alloc);
    } else if (const std::optional<std::uint64_t> step = stats.integer(Stat::Step)) {
        steps_.push_back({time, *step});
    } else if (kind != nullptr) {
        calls_.push_back({time, time + duration, kind->tag});
    }
}

void ThreadReader::add_allocator_event(Nanos time, const Stats& stats, bool is_alloc) {
    const auto size_of = [&](Stat stat) { return Bytes{stats.integer(stat).value_or(0)}; };
    const std::string_view name = stats.text(Stat::Allocator);
    const Bytes granted = size_of(Stat::Granted);
    if (name.empty() || granted == 0_B || !stats.integer(Stat::Address) || !stats.integer(Stat::Available)) {
        ++profile_.foreign_events;
        return;
    }
    const Bytes live = size_of(Stat::Live);
    const Bytes limit = live + size_of(Stat::Reserved) + size_of(Stat::Available);
    if (std::max({granted, live, limit, size_of(Stat::Address), size_of(Stat::Peak)}) > kLargestFigure) {
        throw InputError("an allocator event has a negative or impossible size or address; the file is damaged");
    }
    AllocatorEvents& allocator = allocator_named(name);
    allocator.limit = std::max({allocator.limit, limit, live, granted});
    allocator.first_peak = std::min(allocator.first_peak, size_of(Stat::Peak));
    const double fragmentation = stats.real(Stat::Fragmentation);
    next_position(allocator.events.size());
    allocator.events.push_back({.time = time,
                                .block = {Address{} + size_of(Stat::Address), granted},
                                .requested = std::clamp(size_of(Stat::Requested), 1_B, granted),
                                .live_after = live,
                                .fragmentation = fragmentation >= 0 && fragmentation <= 1
                                                     ? static_cast<float>(fragmentation)
                                                     : std::numeric_limits<float>::quiet_NaN(),
                                .tag = is_alloc ? tag_for(stats.text(Stat::Operation), stats.text(Stat::Shape)) : 0,
                                .is_alloc = is_alloc});
}

AllocatorEvents& ThreadReader::allocator_named(std::string_view name) {
    auto found = profile_.allocators.find(name);
    if (found == profile_.allocators.end()) {
        if (profile_.allocators.size() == kMostDevices) {
            throw InputError("the profile has more than " + count_of(kMostDevices, "allocator") + ", the limit");
        }
        found = profile_.allocators.try_emplace(std::string(name)).first;
    }
    AllocatorEvents& allocator = found->second;
    if (std::ranges::none_of(firsts_, [&](const auto& first) { return first.first == &allocator; })) {
        firsts_.emplace_back(&allocator, allocator.events.size());
    }
    return allocator;
}

std::uint32_t ThreadReader::tag_for(std::string_view operation, std::string_view shape) {
    if (operation.empty() && shape.empty()) {
        return 0;
    }
    std::string tag(operation);
    tag.append(operation.empty() || shape.empty() ? "" : " ").append(shape);
    const auto [entry, is_new] = tags_.try_emplace(std::move(tag), next_position(profile_.tags.size()));
    if (is_new) {
        profile_.tags.push_back(printable(entry->first));
    }
    return entry->second;
}

void ThreadReader::finish_line(Nanos start) {
    for (const ProfiledStep& step : std::exchange(steps_, {})) {
        profile_.steps.push_back({start + step.time, step.number});
    }
    // A call's event may be nested in another's. The one that began last is the innermost.
    std::ranges::stable_sort(calls_, {}, &Call::start);
    const std::uint32_t first_call = next_position(profile_.calls.size());
    std::ranges::transform(calls_, std::back_inserter(profile_.calls), &Call::tag);
    for (const auto& [allocator, first] : std::exchange(firsts_, {})) {
        for (AllocatorEvent& event : allocator->events.values().subspan(first)) {
            const auto later = std::ranges::upper_bound(calls_, event.time, {}, &Call::start);
            if (later != calls_.begin() && event.time <= (later - 1)->end) {
                event.call = first_call + static_cast<std::uint32_t>(later - 1 - calls_.begin());
            }
            event.time += start;
        }
    }
    calls_.clear();
}

} // namespace allocsim::xla
