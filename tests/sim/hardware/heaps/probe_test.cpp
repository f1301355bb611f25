#include "sim/hardware/heaps/probe.hpp"
#include "tests/sim/hardware/heaps/backends.hpp"

namespace allocsim::test {

TEST_CASE("costs are fitted to timings, and are never negative") {
    const auto fitted = [](std::uint64_t small, std::uint64_t middle, std::uint64_t large) {
        const CallCost cost = fit_cost(
            std::array{Timing{2_MiB, Nanos{small}}, Timing{32_MiB, Nanos{middle}}, Timing{512_MiB, Nanos{large}}});
        return std::pair{raw(cost.base), raw(cost.per_mib)};
    };
    using Line = std::pair<std::uint64_t, std::uint64_t>;
    CHECK(fitted(100'600, 109'600, 253'600) == Line{100'000, 300});
    CHECK(fitted(5000, 5000, 5000) == Line{5000, 0});
    CHECK(fitted(6000, 5000, 4000) == Line{4733, 0});
    CHECK(fitted(100, 3200, 51'200) == Line{0, 67});
    CHECK(fit_cost(std::array{Timing{2_MiB, Nanos{700}}}).base == Nanos{700});
}

TEST_CASE("probe writes the file that the costs option reads") {
    const std::string backend = GENERATE("host", "cuda", "hip");
    if (lacks_stand_in(backend)) {
        return;
    }
    const Scratch scratch;
    const std::string path = scratch.path("costs.json");
    const BackendResult result = run_on(backend, {"probe", "-o", path}, "STAND_IN_MEMORY=100000000");
    INFO(result.err);
    REQUIRE(result.status == 0);
    CHECK_THAT(result.out, has("--costs " + path));
    const json file = json::parse(read_bytes(path));
    for (const std::string_view call : kCallKindNames) {
        CHECK(file.at(std::string(call)).size() == 2);
    }
    if (backend != "host") {
        CHECK(file["probe"]["granularity"] == raw(backend == "cuda" ? 2_MiB : 4_KiB));
        CHECK(file["probe"]["allocation_step"] == raw(2_MiB));
        // It takes no more than half of what is free.
        CHECK(file["probe"]["median_ns"]["reserve"].size() == 3);
        CHECK(result.gave_all_back());
    }
    const json report = json_of({"replay", two_queues(), "--capacity", "64MiB", "--costs", path});
    CHECK(report["driver"]["time_ns"] ==
          file["reserve"]["base_ns"].get<std::uint64_t>() + 64 * file["reserve"]["per_mib_ns"].get<std::uint64_t>());
}

TEST_CASE("check-gpu passes from an installation on a sound driver, and fails on a faulty one") {
    const std::string backend = GENERATE("cuda", "hip");
    const std::filesystem::path built = std::filesystem::path(ALLOCSIM_PROGRAM).parent_path();
    if (lacks_stand_in(backend)) {
        return;
    }
    const Scratch scratch;
    const ProgramResult result = run_script(R"(cd "$1" && cmake --install "$3" --prefix "$PWD" >&2 || exit
        mkdir scripts; cp -R "$2"/{check-gpu,gpu} scripts
        export LD_LIBRARY_PATH=$3/stand_ins/$4
        check() { scripts/check-gpu --quick --backend "$1"; echo "status $?"; }
        check "$4"
        STAND_IN_FAIL=cuMemsetD32Async:2:0,hipMemsetD32Async:2:0 check "$4"
        STAND_IN_DEVICES=0 check "$4")",
                                            {scratch.path(""), source_path("scripts"), built, backend});
    INFO(result.err);
    CHECK_THAT(result.out, has("all 7 allocations, and the peak of 11.0 MiB\n\n0 of 19 checks failed."));
    CHECK_THAT(result.out, has("gpu-check\nstatus 0\n"));
    // A fill that says it has worked and has not.
    CHECK_THAT(result.out, has("FAILED   heap       two_queues tlsf"));
    CHECK(result.out.ends_with("status 1\nstatus 3\n"));
}

} // namespace allocsim::test
