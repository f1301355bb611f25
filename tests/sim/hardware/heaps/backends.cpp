#include "tests/sim/hardware/heaps/backends.hpp"

#include "sim/hardware/backend.hpp"

#include <dlfcn.h>

namespace allocsim::test {
namespace {

std::filesystem::path stand_in_library(const std::string& backend) {
    return std::filesystem::path(ALLOCSIM_PROGRAM).parent_path() / "stand_ins" /
           (backend.starts_with("cuda") ? "cuda/libcuda.so.1" : "hip/libamdhip64.so.5");
}

} // namespace

bool lacks_stand_in(const std::string& backend) {
    if (backend == "host" || std::filesystem::exists(stand_in_library(backend))) {
        return false;
    }
    skip("the headers of " + backend + " were not found");
    return true;
}

std::unique_ptr<Driver> open_for_test(const std::string& backend) {
    // Once loaded, it answers to its name.
    REQUIRE((backend == "host" || dlopen(stand_in_library(backend).c_str(), RTLD_NOW) != nullptr));
    return open_driver(parse_backend(backend));
}

std::size_t BackendResult::count_of(const std::string& symbol) const {
    const std::string lines = '\n' + calls;
    std::size_t count = 0;
    for (std::size_t at = 0; (at = lines.find('\n' + symbol + ' ', at)) != std::string::npos; ++at) {
        ++count;
    }
    return count;
}

BackendResult run_on(const std::string& backend, Words arguments, const std::string& environment) {
    const Scratch scratch;
    const std::string log = scratch.write("calls", "");
    arguments.insert(arguments.begin(), {stand_in_library(backend).parent_path(), log});
    arguments.insert(arguments.end(), {"--backend", backend});
    const ProgramResult result = run_script(R"(exec env --default-signal LD_LIBRARY_PATH="$1" STAND_IN_LOG="$2" )" +
                                                environment + R"( "$0" "${@:3}")",
                                            arguments);
    return {result, read_bytes(log)};
}

} // namespace allocsim::test
