#include "sim/hardware/record/process_log.hpp"

#include "traces/base/containers/int_map.hpp"
#include "traces/base/text.hpp"

namespace allocsim {
namespace {

/// The entry that a number selects from a comma-separated list; if there is none, the device as it was.
std::string visible_entry(std::string_view list, const std::string& device) {
    const std::optional<std::uint64_t> number = parse_digits(device);
    const std::vector<std::string_view> entries = split_at(list, ',');
    return number && *number < entries.size() ? to_lower(printable(trim(entries[*number]))) : device;
}

/// Finds the device of what a call only names a pool or a stream for.
class DeviceFinder {
public:
    void note_pool(const raw_log::Record& record) { pools_[record.object] = record.device; }
    void note_stream(const raw_log::Record& record) { streams_[record.stream] = record.device; }

    void place(raw_log::Record& record) const {
        const bool uses_pool = record.kind == raw_log::Kind::Trim || record.origin == raw_log::Origin::Pool;
        const std::uint16_t* known = uses_pool ? pools_.find(record.object) : nullptr;
        known = known != nullptr && *known != raw_log::kUnknownDevice ? known : streams_.find(record.stream);
        if (known != nullptr && *known != raw_log::kUnknownDevice && *known != record.device) {
            record.device = *known;
            if (record.kind == raw_log::Kind::Failure) {
                record.address = raw_log::kUnknownBytes; // Those were another device's free bytes.
            }
        }
        if (record.device == raw_log::kUnknownDevice) {
            record.device = 0;
        }
    }

private:
    IntMap<std::uint16_t> pools_;
    IntMap<std::uint16_t> streams_;
};

} // namespace

std::string ProcessLog::device_name(std::uint16_t device) const {
    if (device == raw_log::kHostMemory || device == raw_log::kUnknownDevice) {
        return {};
    }
    std::string number = std::to_string(device);
    for (const std::string& list : visible_devices) {
        number = visible_entry(list, number);
    }
    return (api == raw_log::Api::Cuda ? "cuda:" : "hip:") + number;
}

void resolve_records(std::span<raw_log::Record> records) {
    using raw_log::Kind;
    DeviceFinder devices;
    IntMap<raw_log::Record*> unmapped;
    for (raw_log::Record& record : records) {
        switch (record.kind) {
        case Kind::Refused:
            if (record.since < records.size()) {
                records[record.since].kind = Kind::None;
            }
            break;
        case Kind::Pool:
            devices.note_pool(record);
            break;
        case Kind::NewStream:
            devices.note_stream(record);
            break;
        case Kind::Alloc:
            if (record.origin == raw_log::Origin::Virtual) {
                unmapped[record.object] = &record;
            }
            [[fallthrough]];
        case Kind::Failure:
        case Kind::Trim:
            devices.place(record);
            break;
        case Kind::Release:
            unmapped.take(record.object);
            break;
        case Kind::Map:
            if (const std::optional<raw_log::Record*> alloc = unmapped.take(record.object)) {
                (*alloc)->address = record.address;
            }
            break;
        default:
            break;
        }
    }
}

} // namespace allocsim
