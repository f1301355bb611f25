#include "tests/support/catch.hpp"
#include "tests/support/files.hpp"
#include "tests/traces/support/saved_files.hpp"
#include "traces/formats/trace_files.hpp"
#include "traces/model/summary.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>
#include <nlohmann/json.hpp>

namespace allocsim::test {
namespace {

constexpr const char* kCuda0 = R"("Device Type": 1, "Device Id": 0)";

std::string memory(std::string_view ts, std::int64_t bytes, std::int64_t address, std::string_view more = kCuda0) {
    return fmt::format(R"({{"ph": "i", "args": {{"Bytes": {}, "Addr": {},{}{}}}, "ts": {}, "name": "[memory]"}})",
                       bytes, address, '\n', more, ts);
}

std::string profile_of(const std::vector<std::string>& events) {
    return fmt::format(R"({{"a": {{"traceEvents": 1}}, "b": "allocsim", "traceEvents": [{}], "z": 2}})",
                       fmt::join(events, ",\n"));
}

LoadedTrace load(const std::vector<std::string>& events, std::string_view device = {}) {
    return load_trace(Scratch().write("profile", profile_of(events)), {.device = std::string(device)});
}

/// `+size`, `-size` or a mark's name, each with its time.
std::string outline(const Trace& trace) {
    std::vector<std::string> words;
    std::vector<Bytes> sizes(trace.slot_count);
    for (std::size_t index = 0; index < trace.events.size(); ++index) {
        const Event& event = trace.events[index];
        if (event.op == Op::Alloc) {
            sizes[raw(event.slot())] = event.size();
        }
        const std::string what = event.op == Op::Mark ? trace.text(event.name())
                                                      : fmt::format("{}{}", event.op == Op::Alloc ? '+' : '-',
                                                                    raw(sizes[raw(event.slot())]));
        words.push_back(fmt::format("{}@{}", what, raw(trace.time(index))));
    }
    return fmt::format("{}", fmt::join(words, " "));
}

void check_figures(const std::string& path, const nlohmann::json& expected) {
    const LoadedTrace loaded = load_trace(path);
    const auto summary = summarize(loaded.trace);
    CHECK(loaded.trace.header.device == expected["device"].get<std::string>());
    CHECK(summary.count(Op::Alloc) == expected["allocs"]);
    CHECK(summary.live_blocks_at_end == expected["live_at_end"]);
    CHECK(raw(summary.peak_requested) == expected["peak_requested"]);
    CHECK(raw(loaded.trace.header.baseline) == expected.value("allocated_before_first_event", 0ULL));
}

} // namespace

TEST_CASE("profile events are sorted stably by their exact decimal time") {
    const LoadedTrace loaded = load({memory("1790857026000000.01", -1, 5), memory("1790857026000000.01", 2, 5),
                                     memory("1790857026000000.001", 1, 5), memory("1.790857026000001E+15", -2, 5)});
    CHECK(loaded.format == "kineto");
    CHECK(outline(loaded.trace) == "+1@0 -1@9 +2@9 -2@999");
    CHECK(loaded.warnings.empty());
}

TEST_CASE("the default device is one that failed or else the busiest GPU") {
    const char* cpu = R"("Device Type": 0, "Device Id": -1)";
    const char* cuda1 = R"("Device Type": 1, "Device Id": 1)";
    std::vector events{memory("1", 1, 1, cpu), memory("1", 1, 2, cpu), memory("1", 1, 3, cpu)};
    CHECK(load(events).trace.header.device == "cpu");
    events.insert(events.end(), {memory("1", 2, 1), memory("1", 3, 1, cuda1), memory("2", -3, 1, cuda1)});
    CHECK(outline(load(events).trace) == "+3@0 -3@1000");
    CHECK(outline(load(events, "0").trace) == "+2@0");
    CHECK(load(events, "CUDA:0").trace.header.device == "cuda:0");
    CHECK(load(events, "cpu").trace.events.size() == 3);
    CHECK_THROWS_WITH(load(events, "cuda:7"), has("unknown device 'cuda:7'") && has("cpu, cuda:0, cuda:1"));

    events.push_back(fmt::format(R"({{"name": "[OutOfMemory]", "ts": 3, "args": {{"Bytes": 99, {}}}}})", kCuda0));
    const Trace failing = load(events).trace;
    CHECK(outline(failing) == "+2@0 +99@2000");
    CHECK(failing.events[1].failed());
}

TEST_CASE("a profile that starts mid-run has a baseline and counts what it had to mend") {
    const std::string total = fmt::format(R"({}, "Total Allocated": 1000)", kCuda0);
    CHECK(load({memory("2", 5, 2), memory("1", 100, 1, total)}).trace.header.baseline == 900_B);
    const LoadedTrace loaded = load({memory("1", -100, 1, total), memory("2", 7, -8), memory("3", 9, -8)});
    CHECK(loaded.trace.header.baseline == 1100_B);
    CHECK(outline(loaded.trace) == "+7@1000 -7@2000 +9@2000");
    CHECK_THAT(loaded.warnings.at(0), has("dropped 1 free ") && has("1 alloc at a live address"));
}

TEST_CASE("a profile without addresses is paired by size with a warning") {
    std::vector<std::string> events;
    for (const int bytes : {8, 8, 4, -8, -2}) {
        events.push_back(fmt::format(R"({{"name": "[memory]", "ts": 1, "args": {{"Bytes": {}, {}}}}})", bytes, kCuda0));
    }
    const LoadedTrace loaded = load(events);
    CHECK(outline(loaded.trace) == "+8@0 +8@0 +4@0 -8@0");
    CHECK(loaded.trace.events[3].slot() == loaded.trace.events[1].slot());
    CHECK_THAT(loaded.warnings.at(0), has("lifetimes are guesses"));
}

TEST_CASE("profiler steps become marks without their GPU twins") {
    CHECK(
        outline(load({memory("5", 1, 1), R"({"ph": "X", "cat": "user_annotation", "name": "ProfilerStep#3", "ts": 4})",
                      R"({"ph": "X", "cat": "gpu_user_annotation", "name": "ProfilerStep#3", "ts": 6})",
                      R"({"ph": "X", "name": "other", "args": {"name": "[memory]"}, "ts": 6})"})
                    .trace) == "ProfilerStep#3@0 +1@1000");
}

TEST_CASE("invalid JSON in the names of other events loses no memory event") {
    const char* name = GENERATE(R"(C:\users\x.py)", R"(C:\dir\)", "bad \xff\x01 bytes\n", R"(say "hi)", R"(d["key"] {)",
                                R"x(f("a", "b"))x", R"x(g({"a": "b"}, 2))x", R"(["x", "y"])", R"(x"}, y)");
    const std::string broken = fmt::format(R"({{"ph": "X", "name": "{}", "pid": 1, "args": {{"n": [1]}}}})", name);
    CHECK(outline(load({broken, memory("1", 4, 1), broken, broken, memory("2", -4, 1), broken}).trace) ==
          "+4@0 -4@1000");
}

TEST_CASE("a profile is found and read across any number of buffers") {
    const std::string ballast = fmt::format(R"("{}")", std::string(600'000, 'x'));
    std::vector<std::string> events{fmt::format(R"({{"name": {}}})", ballast)};
    for (int block = 0; block < 6000; ++block) {
        events.push_back(memory("1", 1, block));
    }
    std::string text = "{\"first\": 1,\n\"before\": " + ballast + "," + profile_of(events).substr(1);
    const Scratch scratch;
    CHECK(load_trace(scratch.write("lines", text)).trace.events.size() == 6000);
    std::erase(text, '\n');
    CHECK(load_trace(scratch.write("one line", text)).trace.events.size() == 6000);
}

TEST_CASE("a bad profile is refused with the place and the remedy") {
    CHECK_THROWS_WITH(load({R"({"ph": "X", "name": "aten::add"})"}), has("profile_memory=True"));
    CHECK_THROWS_WITH(load({memory("1", 1, 1), R"({"name": "[memory]", "ts": 1, "args": {}})"}),
                      has("line 3 ") && has(R"("Bytes" is missing)"));
    CHECK_THROWS_WITH(load({memory("-1", 1, 1)}), has("is not a time"));
    const std::string whole = profile_of({memory("1", 1, 1), memory("2", 1, 2)});
    for (std::size_t length = whole.find('['); length < whole.size(); ++length) {
        CHECK_THROWS_WITH(load_trace(Scratch().write("cut", whole.substr(0, length))), has("truncated"));
    }
}

TEST_CASE("public profiles give their recorded figures") {
    const std::string folder = source_path("../shared/public/");
    if (!std::filesystem::exists(folder + "manifest.json")) {
        skip("the public recordings are not beside the checkout");
        return;
    }
    int profiles = 0;
    for (const auto& entry : nlohmann::json::parse(read_bytes(folder + "manifest.json"))) {
        if (entry["format"] != "kineto") {
            continue;
        }
        ++profiles;
        INFO(entry["file"]);
        check_figures(folder + entry["file"].get<std::string>(), entry);
    }
    CHECK(profiles > 0);
}

TEST_CASE("a profile may have quoted numbers, keys in other case and a title") {
    check_reads_like(edited(kCleanProfile, {{": 512", R"(: "512")"}, {"-512", R"("-512")"}, {"1.5", R"("1.5")"}}),
                     kCleanProfile);
    check_reads_like(edited(kCleanProfile, {{"traceEvents", "TraceEvents"}, {"Addr", "addr"}, {"name", "Name"}}),
                     kCleanProfile);
    check_reads_like(std::string("Profile of run 3\n") + kCleanProfile, kCleanProfile);
}

} // namespace allocsim::test
