// From raw logs to traces, for what a stand-in driver cannot be made to do on cue.

#include "tests/sim/hardware/record/recordings.hpp"

#include "sim/hardware/record/log_folder.hpp"
#include "sim/hardware/record/recorded_trace.hpp"
#include "tests/support/catch.hpp"
#include "traces/model/timelines.hpp"

#include <fstream>
#include <random>
#include <set>

namespace allocsim::test {
namespace {

using raw_log::Kind;
using raw_log::Record;

constexpr std::uint64_t kS = 0x100;
constexpr std::uint64_t kT = 0x200;

/// Writes a log of device 0 by hand.
struct HandLog {
    std::vector<Record> records;
    std::uint64_t time = 0;

    /// `overlap` is how many of the records before it were logged while the call ran.
    HandLog& add(Kind kind, std::uint64_t stream = 0, std::uint64_t object = 0, std::uint64_t overlap = 0) {
        records.push_back(
            {kind, raw_log::Origin::Pool, 0, 1, ++time, 1, records.size() - overlap, stream, object, 8, object});
        return *this;
    }

    ProcessLog process() {
        resolve_records(records);
        return {.records = records};
    }

    LoadedTrace trace() {
        const ProcessLog log = process();
        return recorded_trace({&log, 1}, "cuda:0");
    }
};

/// Says, by sets and nothing clever, which frees a random program's streams and host have come after.
class RandomProgram {
public:
    using Frees = std::set<std::uint64_t>;

    explicit RandomProgram(unsigned seed) : random_(seed) {
        for (std::uint64_t stream = 1; stream < kStreams; ++stream) {
            log.add(Kind::NewStream, handle(stream), is_blocking(stream) ? 0 : raw_log::kNonBlockingFlag);
        }
        for (int step = 0; step < 60; ++step) {
            take_step(random_() % kStreams, random_() % 3 + 1);
        }
    }

    HandLog log;
    /// For each alloc, the frees whose bytes it could safely have had.
    std::vector<Frees> safe_frees;

private:
    static constexpr std::uint64_t kStreams = 5;

    static std::uint64_t handle(std::uint64_t stream) { return stream == 0 ? raw_log::kLegacyStream : stream << 8U; }
    static bool is_blocking(std::uint64_t stream) { return stream == 1 || stream == 2; }
    static void add_all(Frees& to, const Frees& from) { to.insert(from.begin(), from.end()); }

    Frees& enqueue(std::uint64_t stream) {
        for (std::uint64_t other = 0; other < kStreams; ++other) {
            if ((stream == 0 && is_blocking(other)) || (other == 0 && is_blocking(stream))) {
                add_all(streams_[stream], streams_[other]);
            }
        }
        return streams_[stream];
    }

    void take_step(std::uint64_t stream, std::uint64_t event) {
        const std::uint64_t choice = random_() % 16;
        if (choice < 5) {
            const std::uint64_t block = safe_frees.size() + 1;
            log.add(Kind::Alloc, handle(stream), block).add(Kind::FreeAsync, handle(stream), block);
            add_all(safe_frees.emplace_back(host_), enqueue(stream));
            streams_[stream].insert(block);
        } else if (choice < 9) {
            log.add(Kind::RecordEvent, handle(stream), event);
            events_[event] = enqueue(stream);
        } else if (choice < 14) {
            log.add(Kind::WaitEvent, handle(stream), event);
            if (events_.contains(event)) {
                add_all(enqueue(stream), events_[event]);
            }
        } else if (choice < 15) {
            log.add(Kind::EventDone, 0, event);
            add_all(host_, events_.contains(event) ? events_[event] : Frees{});
        } else {
            log.add(Kind::StreamDone, handle(stream));
            add_all(host_, stream == 0 ? enqueue(stream) : streams_[stream]);
        }
    }

    std::mt19937 random_;
    std::map<std::uint64_t, Frees> streams_;
    std::map<std::uint64_t, Frees> events_;
    Frees host_;
};

/// The same as `RandomProgram::safe_frees`, by the engine's rule.
std::vector<RandomProgram::Frees> safe_frees_in(const Trace& trace) {
    Timelines timelines(trace.queue_labels.size());
    std::vector<Frontier> frontiers;
    std::vector<RandomProgram::Frees> safe_frees;
    for (const Event& event : trace.events) {
        if (event.op == Op::Signal) {
            timelines.signal(event.queue, event.value());
        } else if (event.op == Op::Wait) {
            timelines.wait(event.queue, event.awaited());
        } else if (event.op == Op::Free) {
            frontiers.push_back(trace.frontier(event));
        } else {
            safe_frees.emplace_back();
            for (std::size_t index = 0; index < frontiers.size(); ++index) {
                if (timelines.is_safe(frontiers[index], event.queue)) {
                    safe_frees.back().insert(index + 1);
                }
            }
        }
    }
    return safe_frees;
}

} // namespace

TEST_CASE("in a recording, freed bytes are safe exactly when they were in the program") {
    for (unsigned seed = 0; seed < 200; ++seed) {
        INFO("seed " << seed);
        RandomProgram program(seed);
        REQUIRE(safe_frees_in(program.log.trace().trace) == program.safe_frees);
    }
}

TEST_CASE("a synchronisation does not cover what another thread frees meanwhile") {
    const Kind kind = GENERATE(Kind::StreamDone, Kind::ContextDone, Kind::EventDone);
    HandLog log;
    log.add(Kind::Alloc, kS, 1).add(Kind::Alloc, kS, 2).add(Kind::FreeAsync, kS, 1).add(Kind::RecordEvent, kS, 9);
    log.add(Kind::FreeAsync, kS, 2).add(Kind::RecordEvent, kS, 9).add(kind, kS, 9, 2);
    CHECK(outline(log.trace().trace) ==
          "alloc 1 8 q1 pool; alloc 2 8 q1 pool; free 1 after q1:1; free 2 after q1:2; signal q1:1");
}

TEST_CASE("a stream or event at an old handle is a new one") {
    HandLog log;
    log.add(Kind::NewStream, kS, 1).add(Kind::Alloc, kS, 1).add(Kind::FreeAsync, kS, 1).add(Kind::RecordEvent, kS, 9);
    log.add(Kind::ForgetEvent, 0, 9).add(Kind::EventDone, 0, 9);
    log.add(Kind::NewStream, kS, 1).add(Kind::Alloc, kS, 1).add(Kind::StreamDone, kS).add(Kind::ContextDone);
    CHECK(outline(log.trace().trace) ==
          "alloc 1 8 q1 pool; free 1 after q1:1; alloc 2 8 q2 pool; signal q2:1; signal q1:1");
}

TEST_CASE("an imported handle of the same value is not the one that was released") {
    HandLog log;
    log.add(Kind::Alloc, 0, 7).records[0].origin = raw_log::Origin::Virtual;
    log.add(Kind::Map, 0, 7).add(Kind::Release, 0, 7).add(Kind::Release, 0, 7);
    CHECK(outline(log.trace().trace) == "alloc 1 8 q0 virtual");
}

TEST_CASE("calls that a recorder missed are mended and counted") {
    const LoadedTrace loaded = HandLog().add(Kind::Free, 0, 5).add(Kind::Alloc, kT, 1).add(Kind::Alloc, kT, 1).trace();
    CHECK(outline(loaded.trace) == "alloc 1 8 q1 pool; free 1; alloc 2 8 q1 pool");
    REQUIRE(loaded.warnings.size() == 2);
    CHECK_THAT(loaded.warnings[0], has("dropped 1 free"));
    CHECK_THAT(loaded.warnings[1], has("added 1 free"));
}

TEST_CASE("a process's blocks live for as long as it was seen alive") {
    HandLog server;
    server.add(Kind::Alloc, kS, 1);
    HandLog client{.records = {}, .time = 10};
    client.add(Kind::Alloc, kS, 1).add(Kind::FreeAsync, kS, 1);
    std::vector<ProcessLog> logs{server.process(), client.process()};
    logs[0].last_seen = Nanos{11};
    CHECK(outline(recorded_trace(logs, "cuda:0").trace) ==
          "alloc 1 8 q1 pool; free 1; alloc 2 8 q2 pool; free 2 after q2:1");
    logs[0].last_seen = Nanos{20};
    CHECK(outline(recorded_trace(logs, "cuda:0").trace) == "alloc 1 8 q1 pool; alloc 2 8 q2 pool; free 2 after q2:1");
}

TEST_CASE("a log that the program overwrote is read as far as it is sound") {
    LogFolder folder;
    HandLog log;
    log.add(Kind::Alloc, kS, 1).add(static_cast<Kind>(200)).add(Kind::Alloc, kS, 2);
    raw_log::Header header{};
    header.magic = raw_log::kMagic;
    std::ofstream file(folder.path() / "log-1", std::ios::binary);
    file.write(reinterpret_cast<const char*>(&header), sizeof header).seekp(raw_log::kHeaderBytes);
    file.write(reinterpret_cast<const char*>(log.records.data()), 3 * sizeof(Record)).flush();
    const std::vector<ProcessLog> logs = folder.read();
    CHECK(outline(recorded_trace(logs, "cuda:0").trace) == "alloc 1 8 q1 pool");
    CHECK_THAT(logs.at(0).problem, has("damaged"));
}

} // namespace allocsim::test
