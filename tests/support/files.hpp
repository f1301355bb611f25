#pragma once

#include <filesystem>
#include <string>
#include <vector>

namespace allocsim::test {

/// A path inside the checkout.
std::string source_path(std::string_view relative);
inline std::string two_queues() { return source_path("traces/samples/two_queues.jsonl"); }

/// The `-s` for one of the plugins that the build makes.
std::string plugin_spec(const std::string& name);

std::string read_bytes(const std::string& path);
/// With any compression undone.
std::string read_content(const std::string& path);

/// A folder that goes with the object.
class Scratch {
public:
    Scratch();
    Scratch(const Scratch&) = delete;
    Scratch& operator=(const Scratch&) = delete;
    ~Scratch();

    [[nodiscard]] std::string path(std::string_view name) const { return folder_ / name; }
    /// Writes exactly these bytes, and returns the path.
    [[nodiscard]] std::string write(std::string_view name, std::string_view bytes) const;
    [[nodiscard]] std::size_t file_count() const;

private:
    std::filesystem::path folder_;
};

struct ProgramResult {
    /// The exit status, or 128 and the signal.
    int status = 0;
    std::string out;
    std::string err;
};

/// Whether the program starts under `ulimit -v`, and is held to it. ASan reserves terabytes of addresses.
#if defined(__linux__) && !defined(ALLOCSIM_SANITIZE)
inline constexpr bool kCanCapMemory = true;
#else
inline constexpr bool kCanCapMemory = false;
#endif

/// Runs a Bash script, in which `allocsim` is the program and `$1`, `$2`, ... are `arguments`.
ProgramResult run_script(const std::string& script, const std::vector<std::string>& arguments = {});
ProgramResult run_program(const std::vector<std::string>& arguments);

} // namespace allocsim::test
