#include "traces/formats/snapshot/device_state.hpp"

#include "traces/base/text.hpp"
#include "traces/formats/snapshot/padding.hpp"
#include "traces/formats/snapshot/stacks.hpp"
#include "traces/model/devices.hpp"

#include <fmt/format.h>

namespace allocsim::snapshot {
namespace {

using pickle::Kind;
using pickle::RecordReader;
using pickle::Value;

/// Calls `read(item)`, with `place(position)` in front of any error.
template <class Place, class Read>
void read_items(const pickle::Objects& objects, Value list, std::string_view what, Place place, Read read) {
    std::size_t position = 0;
    objects.for_each(list, what, [&](Value item) {
        at_position([&] { return place(position); }, [&] { read(item); });
        ++position;
    });
}

auto numbered(std::string_view noun) {
    return [noun](std::size_t position) { return fmt::format("{} {}", noun, position); };
}

/// The members of a snapshot's top dict.
struct Parts {
    Value segments;
    Value histories;
    Value settings;
    Value annotations;
    Value host_segments;
    Value host_history;
};

/// What is known of a device before it is chosen.
struct DeviceOutline {
    Value history = Value::Absent;
    /// 0 if it has only the markers that taking a snapshot leaves.
    std::size_t events = 0;
    Bytes reserved;
};

Parts parts_of(const pickle::Objects& objects, Value top) {
    RecordReader<6> reader(
        objects, "the top dict",
        {"segments", "device_traces", "allocator_settings", "external_annotations", "host_segments", "host_traces"});
    const auto [segments, histories, settings, annotations, host_segments, host_history] =
        kind_of(top) == Kind::Dict ? reader.read(top) : RecordReader<6>::Values{top};
    if (kind_of(segments) != Kind::List) {
        throw InputError(std::string(kNotASnapshot));
    }
    return {segments, histories, settings, annotations, host_segments, host_history};
}

/// Tells a history's actions. A name that the pickle shares is looked at once.
class ActionReader {
public:
    explicit ActionReader(const pickle::Objects& objects) : objects_(objects) {}

    Action action_of(Value name) {
        const auto [action, is_new] = actions_.emplace(raw(name));
        if (is_new) {
            const std::string_view text = objects_.as_text(name, "'action'");
            *action = static_cast<Action>(std::ranges::find(kActionNames, text) - kActionNames.begin());
        }
        return *action;
    }

    /// Whether the history has an action for which that holds.
    bool has(Value history, bool (*holds)(Action)) {
        RecordReader<1> reader(objects_, "it", {"action"});
        bool is_found = false;
        read_items(objects_, history, "a device's history", event_place,
                   [&](Value event) { is_found = is_found || holds(action_of(reader.read(event)[0])); });
        return is_found;
    }

private:
    const pickle::Objects& objects_;
    IntMap<Action> actions_;
};

/// By the device's number.
std::map<std::uint64_t, DeviceOutline> outline_devices(const pickle::Objects& objects, const Parts& parts) {
    std::map<std::uint64_t, DeviceOutline> found;
    RecordReader<2> reader(objects, "it", {"device", "total_size"});
    read_items(objects, parts.segments, "'segments'", numbered("segment"), [&](Value segment) {
        const auto [device, size] = kind_of(segment) == Kind::Dict ? reader.read(segment) : RecordReader<2>::Values{};
        if (size == Value::Absent && found.empty()) {
            throw InputError("it has no 'total_size', so this pickle is not a PyTorch memory snapshot; write one "
                             "with torch.cuda.memory._dump_snapshot");
        }
        Bytes& reserved = found[is_given(device) ? objects.as_unsigned(device, "'device'") : 0].reserved;
        reserved = saturating_add(reserved, Bytes{objects.as_unsigned(size, "'total_size'")});
    });
    if (!is_given(parts.histories)) {
        return found;
    }
    std::uint64_t device = 0;
    std::size_t count = 0;
    objects.for_each(parts.histories, "'device_traces'", [&](Value history) {
        std::size_t events = 0;
        objects.for_each(history, "a device's history", [&](Value /*event*/) { ++events; });
        if (events > 0 && ++count > kMostDevices) {
            throw InputError(fmt::format("more than {} devices have a history, the limit", kMostDevices));
        }
        if (ActionReader(objects).has(history, [](Action action) { return action != Action::Other; })) {
            found[device].history = history;
            found[device].events = events;
        }
        ++device;
    });
    return found;
}

bool has_host_memory(const pickle::Objects& objects, const Parts& parts) {
    return (is_given(parts.host_segments) && is_given(objects.first(parts.host_segments, "'host_segments'"))) ||
           (is_given(parts.host_history) &&
            ActionReader(objects).has(parts.host_history, [](Action action) { return action == Action::Alloc; }));
}

class DeviceReader {
public:
    DeviceReader(const pickle::Objects& objects, DeviceState& device)
        : objects_(objects), device_(device), builder_(device.builder), stacks_(objects, builder_) {}

    void read(const Parts& parts, std::uint64_t number, Value history) {
        read_items(objects_, parts.segments, "'segments'", numbered("segment"),
                   [&](Value segment) { read_segment(segment, number); });
        if (is_given(history)) {
            read_items(objects_, history, "a device's history", event_place, [&](Value event) { read_event(event); });
        }
        if (is_given(parts.annotations)) {
            read_items(objects_, parts.annotations, "'external_annotations'", numbered("annotation"),
                       [&](Value annotation) { read_annotation(annotation, number); });
        }
        device_.may_have_mem_pools = is_given(parts.annotations);
        at_place("'allocator_settings'", [&] { device_.settings = read_settings(objects_, parts.settings); });
        if (!is_given(parts.settings) && shows_padding(device_)) {
            device_.settings.platform = Platform::Ascend;
            device_.settings.rounding.padding = torch::kAscendPadding;
        }
    }

    void read_host(const Parts& parts) {
        device_.is_host = true;
        if (is_given(parts.host_segments)) {
            read_items(objects_, parts.host_segments, "'host_segments'", numbered("host segment"),
                       [&](Value segment) { read_segment(segment, 0); });
        }
        if (is_given(parts.host_history)) {
            read_items(objects_, parts.host_history, "'host_traces'", numbered("host event"),
                       [&](Value event) { read_event(event); });
        }
    }

private:
    void read_segment(Value dict, std::uint64_t chosen) {
        const auto [device, address, size, stream, type, pool, expandable, blocks] = segment_reader_.read(dict);
        if (!device_.is_host && number_or_zero(device, "'device'") != chosen) {
            return;
        }
        const AddressRange range = range_of(address, "'address'", size, "'total_size'");
        const auto above = segment_ends_.upper_bound(range.address);
        if (above != segment_ends_.end() && above->second < range.end()) {
            throw InputError(
                fmt::format("the snapshot contradicts itself: this segment, at {:#x}, overlaps the one at {:#x}",
                            raw(range.address), raw(above->second)));
        }
        segment_ends_.emplace(range.end(), range.address);
        const bool is_small =
            is_given(type) ? objects_.as_text(type, "'segment_type'") == "small" : range.size == torch::kSmallSegment;
        device_.memory.push_back(
            {range, queue_of(stream), pool_of(pool), is_small, objects_.as_boolean(expandable, "'is_expandable'")});

        Address next = range.address;
        read_items(objects_, blocks, "'blocks'", numbered("block"),
                   [&](Value block) { next = read_block(block, {next, range.end() - next}); });
        if (next != range.end()) {
            throw InputError(fmt::format("the snapshot contradicts itself: its blocks have {} bytes, not its {}",
                                         raw(next - range.address), raw(range.size)));
        }
    }

    /// Blocks tile their segment, so this one starts `rest`. Returns its end.
    Address read_block(Value dict, AddressRange rest) {
        const auto [address, size, requested, state, frames, history, category] = block_reader_.read(dict);
        const AddressRange range{rest.address, Bytes{objects_.as_unsigned(size, "'size'")}};
        if (range.size == 0_B || range.size > rest.size ||
            (is_given(address) && Address{objects_.as_handle(address, "'address'")} != rest.address)) {
            throw InputError("the snapshot contradicts itself: the block is empty, does not follow the one before "
                             "it, or ends outside its segment");
        }
        if (objects_.as_text(state, "'state'") == "inactive") {
            return range.end();
        }
        // The earliest files say who asked, and for how much, in a list whose first entry is the newest.
        const Value entry = is_given(history) ? objects_.first(history, "'history'") : Value::Absent;
        const auto newest = is_given(entry) ? history_reader_.read(entry) : RecordReader<2>::Values{};
        const Value asked = is_given(requested) ? requested : newest[0];
        const Bytes requested_size =
            is_given(asked) ? Bytes{objects_.as_unsigned(asked, "'requested_size'")} : range.size;
        if (requested_size > range.size) {
            throw InputError("the snapshot contradicts itself: the block is shorter than its 'requested_size'");
        }
        device_.blocks.push_back(
            {range,
             requested_size,
             {.stack = stacks_.stack_of(is_given(frames) ? frames : newest[1]), .category = category_of(category)}});
        return range.end();
    }

    void read_event(Value dict) {
        const auto [action, address, size, stream, frames, time, pool, metadata, device_free, category] =
            event_reader_.read(dict);
        HistoryEvent event{.action = actions_.action_of(action)};
        device_.has_action.at(raw(event.action)) = true;
        if (event.action == Action::Oom) {
            event.range.size = Bytes{objects_.as_unsigned(size, "'size'")};
            device_.last_device_free = Bytes{number_or_zero(device_free, "'device_free'")};
            device_.first_device_free = device_.first_device_free.value_or(device_.last_device_free);
        } else if (event.action != Action::Other) {
            event.range = range_of(address, "'addr'", size, "'size'");
        } else {
            device_.history.push_back(event);
            return;
        }
        event.time = time_of(time);
        event.queue = queue_of(stream);
        event.names_pool = is_given(pool);
        event.pool = pool_of(pool);
        if (event.action == Action::Alloc || event.action == Action::Oom) {
            event.label = static_cast<std::uint32_t>(device_.labels.size());
            device_.labels.push_back({stacks_.stack_of(frames),
                                      kind_of(metadata) == Kind::Text ? text_of(metadata, false) : TextId::None,
                                      category_of(category)});
        } else if (event.is_release()) {
            event.releaser = stacks_.releaser_in(frames);
        } else if (event.action == Action::FreeRequested && !has_seen_free_ && is_given(frames) &&
                   is_given(objects_.first(frames, "'frames'"))) {
            has_seen_free_ = true;
            device_.frees_have_own_frames = stacks_.releaser_in(frames) != Releaser::Allocator;
        }
        device_.history.push_back(event);
    }

    void read_annotation(Value dict, std::uint64_t chosen) {
        const auto [name, stage, device, time] = annotation_reader_.read(dict);
        if (!is_given(name) || (is_given(device) && objects_.as_handle(device, "'device'") != chosen)) {
            return;
        }
        const bool is_end = is_given(stage) && objects_.as_text(stage, "'stage'") == "END";
        device_.annotations.push_back({time_of(time), text_of(name, is_end)});
    }

    TextId text_of(Value name, bool is_end) {
        const auto [id, is_new] = texts_.emplace(2 * raw(name) + (is_end ? 1 : 0));
        if (is_new) {
            const std::string text = valid_text(objects_.as_text(name, "'name'"));
            *id = text.empty() ? TextId::None : builder_.text(is_end ? std::string(kEndMarkPrefix) + text : text);
        }
        return *id;
    }

    [[nodiscard]] Category category_of(Value name) const {
        return kind_of(name) == Kind::Text ? category_named(objects_.as_text(name, "'category'").substr(0, 32))
                                           : Category::None;
    }

    TextId pool_of(Value pair) {
        if (!is_given(pair)) {
            return TextId::None;
        }
        const auto [id, is_new] = pools_.emplace(objects_.identity(pair, "a pool id"));
        if (is_new) {
            std::string json;
            objects_.for_each(pair, "a pool id", [&](Value part) {
                json += fmt::format("{}{}", json.empty() ? '[' : ',', objects_.as_handle(part, "a part of a pool id"));
            });
            *id = json.empty() || json == "[0,0" ? TextId::None : builder_.text(json + ']');
        }
        return *id;
    }

    [[nodiscard]] AddressRange range_of(Value address, std::string_view address_key, Value size,
                                        std::string_view size_key) const {
        const AddressRange range{Address{objects_.as_handle(address, address_key)},
                                 Bytes{objects_.as_unsigned(size, size_key)}};
        if (range.size == 0_B || range.end() < range.address) [[unlikely]] {
            throw InputError(fmt::format("{} is 0, or reaches past the last address", size_key));
        }
        return range;
    }

    [[nodiscard]] std::uint64_t number_or_zero(Value value, std::string_view what) const {
        return is_given(value) ? objects_.as_unsigned(value, what) : 0;
    }

    [[nodiscard]] Nanos time_of(Value micros) const {
        return Nanos{objects_.is_negative(micros) ? 0 : saturate(Uint128{number_or_zero(micros, "'time_us'")} * 1000)};
    }

    QueueId queue_of(Value stream) {
        return builder_.queue(is_given(stream) ? objects_.as_handle(stream, "'stream'") : 0);
    }

    const pickle::Objects& objects_;
    DeviceState& device_;
    TraceBuilder& builder_;
    ActionReader actions_{objects_};
    StackReader stacks_;
    RecordReader<8> segment_reader_{
        objects_,
        "it",
        {"device", "address", "total_size", "stream", "segment_type", "segment_pool_id", "is_expandable", "blocks"}};
    RecordReader<7> block_reader_{
        objects_, "it", {"address", "size", "requested_size", "state", "frames", "history", "category"}};
    RecordReader<2> history_reader_{objects_, "an entry of 'history'", {"real_size", "frames"}};
    RecordReader<10> event_reader_{objects_,
                                   "it",
                                   {"action", "addr", "size", "stream", "frames", "time_us", "pool_id", "user_metadata",
                                    "device_free", "category"}};
    RecordReader<4> annotation_reader_{objects_, "it", {"name", "stage", "device", "time_us"}};
    /// Each segment's start, by its end.
    std::map<Address, Address> segment_ends_;
    // By the pickle's own numbers, so that a shared object is looked at once.
    IntMap<TextId> texts_;
    IntMap<TextId> pools_;
    bool has_seen_free_ = false;
};

} // namespace

std::string event_place(std::size_t index) { return fmt::format("event {} of the history", index); }

ChosenDevices read_devices(const pickle::Objects& objects, Value top, const ReadOptions& options) {
    const Parts parts = parts_of(objects, top);
    const std::map<std::uint64_t, DeviceOutline> found = outline_devices(objects, parts);
    const bool has_host = has_host_memory(objects, parts);
    if (found.empty() && !has_host) {
        return {};
    }
    const bool has_history = std::ranges::any_of(found, [](const auto& entry) { return entry.second.events > 0; });
    const bool is_xpu = at_place("'allocator_settings'", [&] {
                            return read_settings(objects, parts.settings);
                        }).platform == Platform::Xpu;
    // Only a device's blocks show that it is an Ascend one, so until one is read they go by the name that is asked for.
    std::string_view kind = is_xpu ? "xpu" : "cuda";
    kind = !is_given(parts.settings) && folded(options.device).starts_with("npu") ? "npu" : kind;
    std::vector<RecordedDevice> devices;
    for (const auto& [number, outline] : found) {
        const bool has_failure =
            found.size() > 1 && outline.events > 0 &&
            ActionReader(objects).has(outline.history, [](Action action) { return action == Action::Oom; });
        devices.push_back(
            {fmt::format("{}:{}", kind, number), has_history ? outline.events : raw(outline.reserved), has_failure});
    }
    if (has_host) {
        devices.push_back({std::string(kPinnedDevice)});
    }
    ChosenDevices chosen;
    std::vector<std::uint64_t> numbers;
    for (const std::size_t index : choose_devices(devices, options.device, options.every_device)) {
        DeviceState& device = chosen.states.emplace_back();
        if (index == found.size()) {
            DeviceReader(objects, device).read_host(parts);
            device.builder.header().device = kPinnedDevice;
            continue;
        }
        const auto& [number, outline] = *std::next(found.begin(), static_cast<std::ptrdiff_t>(index));
        DeviceReader(objects, device).read(parts, number, outline.history);
        kind = device.settings.platform == Platform::Ascend ? "npu" : kind;
        numbers.push_back(number);
    }
    for (std::size_t index = 0; index < numbers.size(); ++index) {
        chosen.states[index].builder.header().device = fmt::format("{}:{}", kind, numbers[index]);
    }
    for (const auto& [number, outline] : found) {
        chosen.all_names.push_back(fmt::format("{}:{}", kind, number));
    }
    if (has_host) {
        chosen.all_names.emplace_back(kPinnedDevice);
    }
    return chosen;
}

} // namespace allocsim::snapshot
