#include "tests/support/snapshots.hpp"

#include "tests/support/files.hpp"
#include "traces/formats/trace_files.hpp"

#include <nlohmann/json.hpp>

#include <bit>
#include <sstream>

namespace allocsim::test {
namespace {

using nlohmann::json;

std::string little_endian(std::uint64_t number, std::size_t length) {
    return {reinterpret_cast<const char*>(&number), length};
}

std::string opcodes_for(const json& value) {
    if (value.is_structured()) {
        std::string items = value.is_object() ? "}(" : "](";
        for (const auto& item : value.items()) {
            items += (value.is_object() ? opcodes_for(item.key()) : "") + opcodes_for(item.value());
        }
        return items + (value.is_object() ? 'u' : 'e');
    }
    if (value.is_string()) {
        return 'X' + little_endian(value.get<std::string>().size(), 4) + value.get<std::string>();
    }
    if (value.is_number_float()) {
        return 'G' + little_endian(__builtin_bswap64(std::bit_cast<std::uint64_t>(value.get<double>())), 8);
    }
    if (value.is_number()) {
        return "\x8a\x09" + little_endian(value.get<std::uint64_t>(), 8) +
               (value.is_number_unsigned() || value >= 0 ? '\0' : '\xff');
    }
    if (value.is_boolean()) {
        return value.get<bool>() ? "\x88" : "\x89";
    }
    return "N";
}

std::uint64_t bytes_in(double mebibytes) { return static_cast<std::uint64_t>(mebibytes * kMiB); }

} // namespace

std::string pickled(const json& value) { return "\x80\x02" + opcodes_for(value) + '.'; }

json segment_at(std::uint64_t address, const std::vector<std::int64_t>& blocks) {
    json segment{{"device", 0}, {"address", address * kMiB}, {"stream", 0}, {"blocks", json::array()}};
    std::uint64_t total = 0;
    for (const std::int64_t block : blocks) {
        const std::uint64_t size = static_cast<std::uint64_t>(std::abs(block)) * kMiB;
        segment["blocks"].push_back({{"address", address * kMiB + total},
                                     {"size", size},
                                     {"requested_size", size},
                                     {"state", block < 0 ? "inactive" : "active_allocated"}});
        total += size;
    }
    segment["total_size"] = total;
    segment["segment_type"] = total == 2 * kMiB ? "small" : "large";
    return segment;
}

json history_of(std::string_view shorthand) {
    json history = json::array();
    std::istringstream events{std::string(shorthand)};
    for (std::string text; std::getline(events, text, ';');) {
        std::istringstream words(text);
        std::string action;
        std::string frame;
        double address = 0;
        double size = 0;
        words >> action >> address >> size >> frame;
        json event{
            {action == "oom" ? "device_free" : "addr", bytes_in(address)}, {"size", bytes_in(size)}, {"stream", 0}};
        if (!frame.empty()) {
            event["frames"] = {{{"filename", "train.py"}, {"line", 7}, {"name", frame}}};
        }
        for (const std::string& name :
             action == "free" ? std::vector<std::string>{"free_requested", "free_completed"} : std::vector{action}) {
            event["action"] = name;
            event["time_us"] = 1000 + 10 * history.size();
            history.push_back(event);
        }
    }
    return history;
}

json snapshot_of(const std::vector<json>& segments, std::string_view history) {
    return {{"segments", segments}, {"device_traces", json::array({history_of(history)})}};
}

LoadedTrace load_snapshot(const json& snapshot, const std::string& device) {
    return load_trace(Scratch().write("snapshot", pickled(snapshot)), {.device = device});
}

} // namespace allocsim::test
