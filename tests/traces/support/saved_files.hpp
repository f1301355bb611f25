#pragma once

#include "traces/formats/trace_files.hpp"

namespace allocsim::test {

inline constexpr const char* kCleanEvents = R"({"format":"allocsim","version":1,"capacity":4096}
{"op":"alloc","id":"7","size":1024,"queue":3,"addr":255,"t":5}
{"op":"alloc","id":7,"size":8,"failed":true,"stack":[{"Name":"f"}]}
{"op":"free","id":"7","after":[[3,2]]}
)";
inline constexpr const char* kCleanProfile = R"({"traceEvents": [
{"name": "[memory]", "ts": 1.5, "args": {"Bytes": 512, "Addr": 64, "Device Type": 1, "Device Id": 0}},
{"name": "[memory]", "ts": 2.5, "args": {"Bytes": -512, "Addr": 64, "Device Type": 1, "Device Id": 0}}
]}
)";
inline constexpr const char* kCleanLog =
    "Thread,Time,Action,Pointer,Size,Stream\n1,01:00:00.000000,allocate,0xa,9,0x0\n";
inline constexpr const char* kCleanBuffers = "id,lower,upper,size\na,0,2,10\nb,1,3,20\n";

/// Loads a file that has these bytes.
LoadedTrace load_saved(std::string_view bytes, const ReadOptions& options = {});
/// The bytes of the file that the trace is saved as under this name.
std::string saved_as(const Trace& trace, std::string_view name);

using Edits = std::vector<std::pair<std::string, std::string>>;

/// With every occurrence of each first text, of which there must be one, replaced by the second.
std::string edited(std::string text, const Edits& edits);

void check_reads_like(const std::string& saved, const std::string& clean);

template <class Units>
std::string wide_bytes(const Units& units, std::size_t width = 2, bool is_big_endian = false) {
    std::string bytes;
    for (const auto unit : units) {
        for (std::size_t byte = 0; byte < width; ++byte) {
            bytes +=
                static_cast<char>(static_cast<std::uint32_t>(unit) >> (8 * (is_big_endian ? width - 1 - byte : byte)));
        }
    }
    return bytes;
}

/// As PowerShell's `>` saves ASCII text.
std::string redirected(const std::string& text);

} // namespace allocsim::test
