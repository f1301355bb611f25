// How the recorders find the vendors' libraries, and what they bring into a process.

#include "tests/sim/hardware/record/recordings.hpp"

#include "tests/support/catch.hpp"
#include "traces/recorders/hip/hip_calls.hpp"

#include <fmt/format.h>

namespace allocsim::test {

TEST_CASE("every call of HIP 5.2 that the recorder makes is in the real runtime") {
#define ALLOCSIM_NAME(name, ...) #name,
    const std::vector<std::string> names{ALLOCSIM_FORWARDED_HIP_CALLS(ALLOCSIM_NAME)
                                             ALLOCSIM_USED_HIP_CALLS(ALLOCSIM_NAME)};
#undef ALLOCSIM_NAME
    const ProgramResult result = run_script(R"(python3 - "$@" <<'END'
import ctypes, sys
try:
    runtime = ctypes.CDLL("libamdhip64.so.5")
except OSError:
    sys.exit(77)
print([name for name in sys.argv[1:] + ["hipAbsent"] if not hasattr(runtime, name)])
END)",
                                            names);
    if (result.status == 77) {
        skip("libamdhip64.so.5 is not installed");
        return;
    }
    CHECK(result.out == "['hipAbsent']\n");
}

TEST_CASE("the recorders need only the C library, and export only their hooks") {
    const std::string vendor = GENERATE("cuda", "hip");
    if (!can_record(vendor)) {
        return;
    }
    const Recording listing = run_recording(vendor, "library=$built/liballocsim_record_" + vendor + R"(.so
        readelf -d "$library" | grep -oP 'NEEDED.*\[\K[^]]*' | grep -v '^ld-'
        nm -D --defined-only --format=just-symbols "$library" | sed 's/^hip[A-Z].*/hooks/' | uniq)");
    CHECK(listing.out == (vendor == "hip" ? "libc.so.6\nhooks\n" : "libc.so.6\nInitializeInjection\n"));
}

TEST_CASE("the HIP recorder finds a runtime that a module brought in, and does without one") {
    if (!can_record("hip")) {
        return;
    }
    const Recording recording = run_recording("hip", R"sh(record -- python3 -c '
import ctypes, sys
print(ctypes.CDLL(None).hipDeviceSynchronize())
ctypes.CDLL(sys.argv[1], ctypes.RTLD_LOCAL).run_gpu_script(b"malloc a 1; sync_device; free a")
' "$built/recorded/libhip_script_module.so")sh");
    CHECK(recording.out == "100\n");
    CHECK(recording.events == "alloc 1 1 q0 plain; signal q1:1; free 1");
}

TEST_CASE("the CUDA recorder looks for CUPTI where toolkits and pip put it") {
    if (!can_record("cuda")) {
        return;
    }
    const auto [folder, setting] = GENERATE(table<const char*, const char*>({
        {"mine", "ALLOCSIM_CUPTI=$PWD/mine/libcupti.so.13"},
        {"kit/extras/CUPTI/lib64", "CUDA_HOME=$PWD/kit"},
        {"site/nvidia/cuda_cupti/lib", "LD_PRELOAD=$PWD/site/nvidia/cuda_runtime/lib/libcudart.so.12"},
    }));
    // Any library will do for libcudart. The loader's log tells which CUPTI was taken.
    const Recording recording = run_recording("cuda", fmt::format(R"(mkdir -p driver {0} site/nvidia/cuda_runtime/lib
        cp "$built"/stand_ins/cuda/libcuda.so.1 driver; cp "$built"/stand_ins/cuda/libcupti.so.13 {0}
        cp "$built"/liballocsim_record_hip.so site/nvidia/cuda_runtime/lib/libcudart.so.12
        record -- env LD_LIBRARY_PATH=$PWD/driver LD_DEBUG=files {1} "$gpu" 'malloc a 1' 2>&1 |
            grep -oP 'calling init: \K.*libcupti.*' | tail -1 | xargs realpath --relative-to=.)",
                                                                  folder, setting));
    CHECK(recording.out == std::string(folder) + "/libcupti.so.13\n");
    CHECK(recording.events == "alloc 1 1 q0 plain");
}

TEST_CASE("the CUDA recorder finds a CUPTI of a later version") {
    if (!can_record("cuda")) {
        return;
    }
    const Recording recording = run_recording("cuda", R"(mkdir later
        cp "$built"/stand_ins/cuda/libcuda.so.1 later; cp "$built"/stand_ins/cuda/libcupti.so.13 later/libcupti.so.20
        record -- env LD_LIBRARY_PATH=$PWD/later LD_DEBUG=files "$gpu" 'malloc a 1' 2>&1 | grep 'calling init')");
    CHECK_THAT(recording.out, has("later/libcupti.so.20"));
    CHECK(recording.events == "alloc 1 1 q0 plain");
}

TEST_CASE("without CUPTI the program runs, and record says why there is no trace") {
    if (!can_record("cuda")) {
        return;
    }
    const Recording missing = run_recording("cuda", R"(ALLOCSIM_CUPTI=gone.so record -- "$gpu" 'malloc a 1; print 5')");
    CHECK(missing.status == 3);
    CHECK(missing.out == "5\n");
    CHECK_THAT(missing.err, has("ALLOCSIM_CUPTI names gone.so, which does not load as CUPTI\n"));
    CHECK(std::ranges::count(missing.err, '\n') == 1);
    CHECK(missing.events.empty());

    const Recording taken = run_recording("cuda", R"(record -- python3 -c '
import ctypes, sys
callback = ctypes.CFUNCTYPE(None)(lambda: None)
ctypes.CDLL("libcupti.so.13").cuptiSubscribe(ctypes.byref(ctypes.c_void_p()), callback, None)
sys.exit(ctypes.CDLL("libcuda.so.1").cuInit(0) + 4)')");
    CHECK(taken.status == 4);
    CHECK_THAT(taken.err, has("CUPTI serves one tool at a time"));
}

} // namespace allocsim::test
