#include "strategies/plugin/sanitizer_runtimes.hpp"

#include "traces/base/errors.hpp"

#include <array>
#include <dlfcn.h>
#include <filesystem>
#include <fmt/format.h>
#include <fstream>
#include <sstream>
#include <sys/utsname.h>

namespace allocsim {
namespace {

struct SanitizerRuntime {
    std::string_view name;
    /// How the symbols that a library takes from it begin, and one that it always has.
    std::string_view prefix;
    const char* symbol;
    std::string_view gcc_library;
    std::string_view clang_library;
    bool must_come_first;
};

constexpr std::array kSanitizerRuntimes{
    SanitizerRuntime{"AddressSanitizer", "__asan_init", "__asan_init", "libasan.so", "libclang_rt.asan", true},
    SanitizerRuntime{"ThreadSanitizer", "__tsan_init", "__tsan_init", "libtsan.so", "libclang_rt.tsan", true},
    SanitizerRuntime{"UndefinedBehaviorSanitizer", "__ubsan_handle_", "__ubsan_handle_add_overflow", "libubsan.so",
                     "libclang_rt.ubsan_standalone", false}};

} // namespace

void require_sanitizer_runtimes(const std::string& path) {
    std::ostringstream file;
    if (std::error_code error; std::filesystem::is_regular_file(path, error)) {
        file << std::ifstream(path, std::ios::binary).rdbuf();
    }
    const std::string bytes = std::move(file).str();
    const auto names = [&](std::string_view word) {
        return bytes.find(std::string(1, '\0').append(word)) != std::string::npos;
    };
    for (const SanitizerRuntime& runtime : kSanitizerRuntimes) {
        const bool is_gcc = names(runtime.gcc_library);
        if (!names(runtime.prefix) || dlsym(RTLD_DEFAULT, runtime.symbol) != nullptr ||
            (!runtime.must_come_first && (is_gcc || names(runtime.clang_library)))) {
            continue;
        }
        utsname system{};
        uname(&system);
        throw InputError(fmt::format(
            "it is built with {}, whose runtime must be loaded first; put this before the command: LD_PRELOAD=$({})",
            runtime.name,
            is_gcc ? fmt::format("gcc -print-file-name={}", runtime.gcc_library)
                   : fmt::format("clang -print-file-name={}-{}.so", runtime.clang_library, &system.machine[0])));
    }
}

} // namespace allocsim
