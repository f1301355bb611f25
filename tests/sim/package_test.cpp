#include "tests/support/catch.hpp"
#include "tests/support/files.hpp"

#include <iostream>

namespace allocsim::test {
namespace {

std::filesystem::path package_build_folder() { return std::filesystem::path(ALLOCSIM_PROGRAM).parent_path(); }

bool cannot_package() {
    if (std::filesystem::exists(package_build_folder() / "portable/bin/allocsim") &&
        std::filesystem::exists("/usr/share/doc/libstdc++-12-dev/copyright") &&
        run_script("grep -q '^12' /etc/debian_version").status == 0) {
        return false;
    }
    std::cout << "skipped, because packaging needs Debian 12 and a build without sanitizers\n";
    return true;
}

} // namespace

TEST_CASE("the archive holds a program that needs only the C library") {
    if (cannot_package()) {
        return;
    }
    const Scratch scratch;
    const ProgramResult packed = run_script(R"(set -e; cd "$1"
        "$2" --from "$3" -o first.tar.gz; "$2" --from "$3" -o second.tar.gz; cmp first.tar.gz second.tar.gz
        mkdir 'a folder'; tar -C 'a folder' -xf first.tar.gz; ln -s 'a folder'/allocsim-*-linux-* top
        ln -s top/bin/allocsim link; test -s top/README.md -a -s top/share/doc/allocsim/licences/libsimdjson.txt
        for recorder in "$3"/liballocsim_record_*.so; do
            [[ ! -e $recorder ]] || test -s "top/lib/allocsim/${recorder##*/}"
        done)",
                                            {scratch.path(""), source_path("scripts/package"), package_build_folder()});
    INFO(packed.err);
    REQUIRE(packed.status == 0);

    const std::string samples = scratch.path("top/share/allocsim/samples/");
    const std::vector<std::vector<std::string>> commands{
        {"replay", samples + "gpt_train_varlen.jsonl.zst"},
        {"compare", samples + "gpt_small.kineto.json.gz", "-s", "tlsf", "-s", "caching"},
        {"replay", samples + "two_queues.jsonl", "-s", plugin_spec("example_plugin")},
        {"info", scratch.write("broken.jsonl", "{\"op\":\n")},
    };
    for (std::vector<std::string> words : commands) {
        const ProgramResult expected = run_program(words);
        CHECK(expected.status == (words[0] == "info" ? 2 : 0));
        words.insert(words.begin(), scratch.path("link"));
        const ProgramResult actual = run_script(R"(cd / && env -i "$@")", words);
        CHECK(actual.status == expected.status);
        CHECK(actual.out == expected.out);
        CHECK(actual.err == expected.err);
    }

    const std::string program = scratch.path("top/bin/allocsim");
    const std::string loaded = run_script(R"(env -i LD_TRACE_LOADED_OBJECTS=1 "$1")", {program}).out;
    CHECK_THAT(loaded, has("/lib/allocsim/libsimdjson") && !has("libstdc++") && !has("libgcc_s"));
    // What the program exports would displace the C++ runtime of a driver that it loads.
    const std::string exported = run_script(R"(nm --dynamic --defined-only "$1")", {program}).out;
    CHECK_THAT(exported, has(" PUnwind_Resume") && !has(" _Z") && !has(" __cxa") && !has(" __gxx"));
}

TEST_CASE("packaging refuses a file that needs more than glibc 2.34") {
    if (cannot_package()) {
        return;
    }
    const Scratch scratch;
    const ProgramResult result = run_script(R"sh(cp "$(c++ -print-file-name=libstdc++.so.6)" "$2" && "$1" "$2")sh",
                                            {source_path("scripts/packaging/check-portable"), scratch.path(".")});
    CHECK(result.status == 3);
    CHECK_THAT(result.err, has("libstdc++.so.6 needs GLIBC_2.36") && has("needs libgcc_s.so.1"));
}

} // namespace allocsim::test
