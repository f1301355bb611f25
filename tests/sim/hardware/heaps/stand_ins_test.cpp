#include "tests/support/catch.hpp"
#include "tests/support/files.hpp"

#include <csignal>
namespace allocsim::test {
namespace {

std::string stand_in_client() {
    return std::filesystem::path(ALLOCSIM_PROGRAM).parent_path() / "stand_ins/cuda/stand_in_client";
}

bool lacks_stand_in_client() {
    if (std::filesystem::exists(stand_in_client())) {
        return false;
    }
    skip("the headers of cuda were not found");
    return true;
}

ProgramResult play_scene(const std::string& scene, const std::string& environment = "") {
    return run_script("LD_LIBRARY_PATH= " + environment + R"( "$1" "$2")", {stand_in_client(), scene});
}

} // namespace

TEST_CASE("the stand-in driver serves a correct client") {
    if (lacks_stand_in_client()) {
        return;
    }
    const auto [scene, environment, seen] = GENERATE(table<std::string, std::string, std::string>({
        {"map", "", "7 4 0 "},
        {"lazy", "", "0 1 600 0 2 "},
        {"pool", "", "reused other reused 64 0 "},
        {"pool", "STAND_IN_MEMORY=33554432", "reused reused reused 32 0 "},
        {"subscribe", "", "cuMemAlloc_v2 100 unset cuMemAlloc_v2 100 set "},
        {"leak", "STAND_IN_ALLOW_LEAKS=1", ""},
    }));
    const ProgramResult result = play_scene(scene, environment);
    CAPTURE(scene, result.err);
    CHECK(result.status == 0);
    CHECK(result.out == seen);
}

TEST_CASE("the stand-in driver refuses misuse") {
    if (lacks_stand_in_client()) {
        return;
    }
    const auto [scene, complaint] = GENERATE(table<std::string, std::string>({
        {"no-init", "cuMemAlloc_v2: called before cuInit"},
        {"other-thread", "cuMemAlloc_v2: this thread has no current context"},
        {"unaligned", "cuMemMap: the address is not a multiple of the granularity"},
        {"no-access", "cuMemsetD32Async: access to the mapping has not been set"},
        {"partial-unmap", "cuMemUnmap: the range is not made of whole mappings"},
        {"early-free", "cuMemFree_v2: queued work still names this memory"},
        {"leak", "cuDevicePrimaryCtxRelease_v2: leaked allocations and mappings: 1"},
        {"no-release", "exit: leaked pinned allocations: 1, streams: 2, events: 1, retained contexts: 1"},
    }));
    const ProgramResult result = play_scene(scene);
    CHECK(result.status == 99);
    CHECK(result.err == "stand-in: " + complaint + "\n");
}

TEST_CASE("the stand-in driver fails on request, and logs its calls") {
    if (lacks_stand_in_client()) {
        return;
    }
    CHECK(play_scene("map", "STAND_IN_MEMORY=2097152").out == "error 2");
    CHECK(play_scene("map", "STAND_IN_DEVICES=0").out == "error 100");
    CHECK(play_scene("map", "STAND_IN_LACKS=pools,virtual").out == "error 801");
    CHECK(play_scene("pool", "STAND_IN_FAIL=cuMemMap:1+:2,cuMemAllocAsync:3:700").out == "reused error 700");

    const Scratch scratch;
    const std::string log = scratch.path("log");
    CHECK(play_scene("map", "STAND_IN_RAISE=cuStreamCreate:2:15 STAND_IN_LOG=" + log).status == 128 + SIGTERM);
    CHECK(read_bytes(log) == "cuInit 0 0\ncuDevicePrimaryCtxRetain 0 1\ncuCtxSetCurrent 0 1\ncuStreamCreate 0 2\n");
}

} // namespace allocsim::test
