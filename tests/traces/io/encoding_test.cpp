#include "tests/support/catch.hpp"
#include "tests/support/files.hpp"
#include "tests/traces/support/saved_files.hpp"
#include "traces/io/output.hpp"

namespace allocsim::test {

TEST_CASE("each text format reads the same in every encoding and with any line ends") {
    const std::string clean = GENERATE(as<std::string>{}, kCleanEvents, kCleanProfile, kCleanLog, kCleanBuffers);
    for (const std::size_t width : {2U, 4U}) {
        for (const bool is_big_endian : {false, true}) {
            const std::string bytes = wide_bytes(clean, width, is_big_endian);
            check_reads_like(wide_bytes(std::array{0xfeff}, width, is_big_endian) + bytes, clean);
        }
    }
    check_reads_like(redirected(clean), clean);
    check_reads_like(edited(clean, {{"\n", "\r"}}), clean);
    check_reads_like("```\n" + clean + "```\n", clean);
    check_reads_like("# run 3, {final}\n\n" + clean, clean);
}

TEST_CASE("UTF-16 is read inside an archive and from standard input") {
    const Scratch scratch;
    const std::string path = scratch.path(GENERATE("t.gz", "t.zst", "t"));
    const std::unique_ptr<Output> output = open_output(path);
    output->write(redirected(kCleanEvents));
    output->commit();
    const ProgramResult result = run_script(R"(cat "$1" | allocsim convert - -)", {path});
    CHECK(result.out == run_program({"convert", scratch.write("clean", kCleanEvents), "-"}).out);
    CHECK(result.status == 0);
}

TEST_CASE("a UTF-16 character is whole wherever a buffer ends") {
    // One space more moves every pair across the ends of the buffers.
    const std::size_t spaces = GENERATE(0U, 1U);
    std::u16string wide = u"\ufeff" + std::u16string(spaces, u' ') + uR"({"op":"mark","name":")" + u"\u00e9\u4e2d";
    std::string name = "\u00e9\u4e2d";
    for (int count = 0; count < 50'000; ++count) {
        wide += u"\U0001F600";
        name += "\U0001F600";
    }
    const bool is_same = load_saved(wide_bytes(wide + u"\"}\n")).trace.texts.back() == name;
    CHECK(is_same);
}

TEST_CASE("UTF-16 that is cut off or damaged says so") {
    const std::string whole = redirected(kCleanEvents);
    CHECK_THAT(load_saved(whole.substr(0, whole.size() - 6)).warnings.at(0),
               has("line 4, the last of the recording, is cut off"));
    CHECK_THROWS_WITH(load_saved(whole.substr(0, whole.size() - 5)), has("line 4") && has("UTF-16"));
    for (const char16_t* lone_surrogate : {u"\xd800\"}", u"\xdc00\"}", u"\xd800"}) {
        CHECK_THROWS_WITH(load_saved(whole + wide_bytes(std::u16string(lone_surrogate))),
                          has("line 5") && has("UTF-16"));
    }
}

TEST_CASE("only a byte-order mark makes a file UTF-16") {
    const std::string clean = GENERATE(as<std::string>{}, kCleanEvents, kCleanLog, kCleanBuffers);
    for (const bool is_big_endian : {false, true}) {
        CHECK_THROWS_WITH(load_saved(wide_bytes(clean, 2, is_big_endian)), has("UTF-16 without a byte-order mark"));
    }
    CHECK_THROWS_WITH(load_saved(kCleanEvents + wide_bytes(std::string("{\"op\":\"trim\"}\r\n"))),
                      has("line 5") && has("UTF-16 without a byte-order mark"));
}

TEST_CASE("UTF-8 that is appended to UTF-16 is refused") {
    for (const char* appended : {"c,1,3,20\n", "c,1,3,2\n", "c,1,3,20\r\nd,1,3,20\r\n"}) {
        CHECK_THROWS_WITH(load_saved(redirected(kCleanBuffers) + appended), has("line 4") && has("another encoding"));
        const std::string big_endian = "\xfe\xff" + wide_bytes(std::string(kCleanBuffers), 2, true);
        CHECK_THROWS_WITH(load_saved(big_endian + appended), has("line 4") && has("another encoding"));
    }
}

} // namespace allocsim::test
