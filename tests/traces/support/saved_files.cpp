#include "tests/traces/support/saved_files.hpp"
#include "tests/support/catch.hpp"
#include "tests/support/files.hpp"

namespace allocsim::test {

LoadedTrace load_saved(std::string_view bytes, const ReadOptions& options) {
    return load_trace(Scratch().write("saved", bytes), options);
}

std::string saved_as(const Trace& trace, std::string_view name) {
    const Scratch scratch;
    save_trace(trace, scratch.path(name));
    return read_bytes(scratch.path(name));
}

std::string edited(std::string text, const Edits& edits) {
    for (const auto& [from, to] : edits) {
        REQUIRE_THAT(text, has(from));
        for (std::size_t at = text.find(from); at != std::string::npos; at = text.find(from, at + to.size())) {
            text.replace(at, from.size(), to);
        }
    }
    return text;
}

void check_reads_like(const std::string& saved, const std::string& clean) {
    INFO(saved.substr(0, 500));
    const LoadedTrace loaded = load_saved(saved);
    const LoadedTrace expected = load_saved(clean);
    CHECK(loaded.trace == expected.trace);
    CHECK(loaded.warnings == expected.warnings);
}

std::string redirected(const std::string& text) { return "\xff\xfe" + wide_bytes(edited(text, {{"\n", "\r\n"}})); }

} // namespace allocsim::test
