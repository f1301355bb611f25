// `allocsim record` among processes, signals and files.

#include "tests/sim/hardware/record/recordings.hpp"

#include "tests/support/catch.hpp"

#include <csignal>

namespace allocsim::test {

TEST_CASE("record leaves the command its words, streams, status and preloads") {
    const Recording recording = run_recording("hip", R"(
        echo typed | LD_PRELOAD=libm.so.6 ASAN_OPTIONS=$ASAN_OPTIONS:verify_asan_link_order=0 record -- \
            sh -c 'cat; printf "[%s]" "$@" "${LD_PRELOAD#*:}"; echo said >&2; exit 7' sh --help -o '' -- 'a b')");
    CHECK(recording.status == 7);
    CHECK(recording.out == "typed\n[--help][-o][][--][a b][libm.so.6]");
    CHECK(recording.err.starts_with("said\nallocsim: warning: the command allocated no GPU memory"));
    CHECK(std::ranges::count(recording.err, '\n') == 2);
    CHECK(recording.events == "mark");
}

TEST_CASE("a trace that cannot be saved does not hide the command's own failure") {
    const Recording recording = run_recording("hip", "allocsim record -o run.csv -- sh -c 'exit 7'");
    CHECK(recording.status == 7);
    CHECK_THAT(recording.err, has("warning: the trace has no alloc"));
}

TEST_CASE("record refuses what cannot work before it runs anything") {
    const auto [script, status, message] = GENERATE(table<const char*, int, const char*>({
        {"allocsim record -- echo ran", 2, "-o is required"},
        {"record", 2, "no command follows --"},
        {"record echo ran", 2, "unexpected argument"},
        {"record -- no-such-command", 2, "No such file or directory; check its name and PATH"},
        {"touch data; record -- ./data", 2, "Permission denied"},
        {"allocsim record -o - -- echo ran", 2, "standard output is the command's own"},
        {"allocsim record -o run.txt -- echo ran", 2, "the name does not tell the format"},
        {"allocsim record -o missing/run.jsonl -- echo ran", 3, "cannot write missing/run.jsonl"},
        {"TMPDIR=missing record -- echo ran", 3, "set TMPDIR"},
        {R"(cp "$0" alone; ./alone record -o run.jsonl -- echo ran)", 3, "the recorders (liballocsim_record_*.so)"},
    }));
    const Recording recording = run_recording("hip", script);
    CHECK(recording.status == status);
    CHECK_THAT(recording.err, has(message));
    CHECK(recording.out.empty());
    CHECK(recording.events.empty());
}

TEST_CASE("a crash leaves a readable trace") {
    const std::string vendor = GENERATE("cuda", "hip");
    if (!can_record(vendor)) {
        return;
    }
    const Recording crashed = run_recording(vendor, R"(record -- "$gpu" 'malloc a 1; malloc b 2; free a; raise 11')");
    CHECK(crashed.status == 128 + SIGSEGV);
    CHECK(crashed.events == "alloc 1 1 q0 plain; alloc 2 2 q0 plain; free 1");

    // Killed inside the call, which shows that a free is logged before the driver can hand its address on.
    const Recording killed =
        run_recording(vendor, R"(STAND_IN_RAISE=cuMemFree_v2:1:9,hipFree:1:9 record -- "$gpu" 'malloc a 1; free a')");
    CHECK(killed.status == 128 + SIGKILL);
    CHECK(killed.events == "alloc 1 1 q0 plain; free 1");
}

TEST_CASE("a signal to record goes to the command, and the trace is still written") {
    const std::string vendor = GENERATE("cuda", "hip");
    const int signal = GENERATE(SIGTERM, SIGINT);
    if (!can_record(vendor)) {
        return;
    }
    const Recording recording = run_recording(vendor, R"(mkfifo ready
        env --default-signal=INT "$0" record -o run.jsonl -- "$gpu" 'malloc a 1; print a; pause' >ready &
        read -r <ready; kill -)" + std::to_string(signal) +
                                                          " $!; wait $!");
    CHECK(recording.status == 128 + signal);
    CHECK(recording.events == "alloc 1 1 q0 plain");
}

TEST_CASE("Ctrl-C at a terminal ends the command, and the trace is still written") {
    if (!can_record("hip")) {
        return;
    }
    const Recording recording = run_recording("hip", R"(python3 - "$0" "$gpu" <<'END'
import os, pty, signal, sys
child, terminal = pty.fork()
if child == 0:
    signal.signal(signal.SIGINT, signal.SIG_DFL)
    os.execv(sys.argv[1], ["allocsim", "record", "-o", "run.jsonl", "--", sys.argv[2], "malloc a 1; print a; pause"])
os.read(terminal, 1)
os.write(terminal, b"\x03")
sys.exit(os.waitstatus_to_exitcode(os.waitpid(child, 0)[1]))
END)");
    CHECK(recording.status == 128 + SIGINT);
    CHECK(recording.events == "alloc 1 1 q0 plain");
}

TEST_CASE("the processes of a command share a GPU's trace") {
    const std::string vendor = GENERATE("cuda", "hip");
    if (!can_record(vendor)) {
        return;
    }
    // Both get the same address, and the first never frees it.
    const Recording script =
        run_recording(vendor, R"(record -- sh -c '"$0" "async a 1 0"; "$0" "async a 2 0"' "$gpu")");
    CHECK(script.events == "alloc 1 1 q1 pool; free 1; alloc 2 2 q2 pool");
    CHECK_THAT(script.err, has("2 processes used this GPU"));
    CHECK_THAT(script.trace.text(script.trace.detail(script.trace.events[0]).tag),
               has("pool, " + vendor + "_script (process "));

    CHECK(record_steps(vendor, "malloc a 1; fork 2; malloc b 2; malloc c 3; malloc d 4; free a").events ==
          "alloc 1 1 q0 plain; alloc 2 2 q0 plain; alloc 3 3 q0 plain; free 2; free 3; alloc 4 4 q0 plain; free 1");
}

TEST_CASE("a process that outlives the command is recorded so far, with a warning") {
    if (!can_record("hip")) {
        return;
    }
    const Recording recording = run_recording("hip", R"sh(mkfifo ready
        record -- sh -c '"$0" "malloc a 1; print a; pause" >ready & echo $! >pid; read line <ready' "$gpu"
        kill "$(cat pid)")sh");
    CHECK(recording.events == "alloc 1 1 q0 plain");
    CHECK_THAT(recording.err, has("it outlives the command"));
}

TEST_CASE("of several GPUs record writes one that failed, else the busiest, or those asked for") {
    const std::string vendor = GENERATE("cuda", "hip");
    if (!can_record(vendor)) {
        return;
    }
    const auto record_two = [&](const std::string& options, const std::string& more = "") {
        // The last two are asked for on device 0, from pools of device 1.
        return run_recording(vendor, "STAND_IN_DEVICES=2 record " + options + R"( -- "$gpu" 'malloc a 1; device 1;
            malloc b 2; device 0; pool p 1; default_pool d 1; from_pool c 3 p 0; from_pool e 4 d 0; trim p;)" +
                                         more + "' && ls run*");
    };
    const Recording busiest = record_two("");
    CHECK(busiest.trace.header.device == vendor + ":1");
    CHECK(busiest.events == "alloc 1 2 q0 plain; alloc 2 3 q1 pool; alloc 3 4 q1 pool; trim");
    CHECK_THAT(busiest.err, has("several GPUs (" + vendor + ":0, " + vendor + ":1), and only " + vendor + ":1 is"));
    CHECK(record_two("", "try malloc f 99999M").trace.header.device == vendor + ":0");

    const Recording named = record_two("--device 0");
    CHECK(named.events == "alloc 1 1 q0 plain");
    CHECK_THAT(named.err, !has("warning"));
    const Recording mistaken = record_two("--device 5");
    CHECK(mistaken.events == busiest.events);
    CHECK_THAT(mistaken.err, has("matches none"));
    CHECK(record_two("--device all").out == "run." + vendor + "0.jsonl\nrun." + vendor + "1.jsonl\n");

    // Each process calls its GPU 0.
    const Recording ranks = run_recording(vendor, R"(record --device 3 -- sh -c \
        'CUDA_VISIBLE_DEVICES=2 "$0" "malloc a 1"; CUDA_VISIBLE_DEVICES=3,2 "$0" "malloc a 2"' "$gpu")");
    CHECK(ranks.events == "alloc 1 2 q0 plain");
}

TEST_CASE("record writes the format that the name asks for, also when installed under a path with a space") {
    if (!can_record("hip")) {
        return;
    }
    const Recording recording = run_recording("hip", R"(mkdir -p 'my tools'/{bin,lib/allocsim}
        cp "$0" 'my tools/bin'; cp "$built"/liballocsim_record_*.so 'my tools/lib/allocsim'
        'my tools/bin/allocsim' record -o run.atb.zst -- "$gpu" 'malloc a 1' &&
            allocsim info run.atb.zst --json && allocsim convert run.atb.zst run.jsonl)");
    CHECK_THAT(recording.out, has("\"atb\""));
    CHECK(recording.events == "alloc 1 1 q0 plain");
}

TEST_CASE("a log that cannot grow leaves the program unharmed, and a warning") {
    if (!can_record("hip")) {
        return;
    }
    const auto limited = [](const std::string& kibibytes) {
        return run_recording("hip",
                             R"(record -- bash -c 'ulimit -f $1; "$0" "repeat 2000 2; malloc a 1; free a"' "$gpu" )" +
                                 kibibytes + " 2>&1 | cat");
    };
    const Recording cut = limited("400");
    CHECK(cut.status == 0);
    CHECK_THAT(cut.out, has("its log could not grow (File too large)"));
    CHECK(cut.trace.name_values.size() == 1'366); // 4,096 records, three for each round.

    const Recording none = limited("1");
    CHECK(none.status == 3);
    CHECK_THAT(none.out, has("is not recorded: cannot write in") && has("nothing was recorded"));
}

} // namespace allocsim::test
