#include "tests/support/catch.hpp"
#include "tests/support/files.hpp"

namespace allocsim::test {
namespace {

std::filesystem::path package_build_folder() { return std::filesystem::path(ALLOCSIM_PROGRAM).parent_path(); }

constexpr bool kIsForShipping =
#if defined(NDEBUG) && !defined(__SANITIZE_ADDRESS__)
    true;
#else
    false;
#endif

void require_success(const std::string& script, const std::vector<std::string>& arguments) {
    const ProgramResult result = run_script("set -e; " + script, arguments);
    INFO(result.out << result.err);
    REQUIRE(result.status == 0);
}

/// What every way of installing must give, in `prefix`.
void check_installation(const std::string& prefix) {
    const ProgramResult expected =
        run_script(R"(cd "$1" && allocsim compare samples/gpt_train_varlen.jsonl.zst)", {source_path("traces")});
    const ProgramResult actual = run_script(
        R"(cd "$1/share/allocsim" && env -i "$1/bin/allocsim" compare samples/gpt_train_varlen.jsonl.zst)", {prefix});
    CHECK(actual.status == 0);
    CHECK_THAT(actual.out, has("Best: best-fit"));
    CHECK(actual.out == expected.out);

    require_success(R"sh(cd "$1"; test "$(bin/allocsim --version)" = "$(allocsim --version)"
        test -s include/allocsim/plugin.h -a -s share/doc/allocsim/example.c
        source share/bash-completion/completions/allocsim; complete -p allocsim
        for recorder in "$2"/liballocsim_record_*.so; do
            [[ ! -e $recorder ]] || test -s "lib/allocsim/${recorder##*/}"
        done)sh",
                    {prefix, package_build_folder()});

    // Any other build names its sources, for the debugger.
    if (kIsForShipping) {
        const ProgramResult mentions = run_script(R"(grep -rlF -e "$2" -e "$3" "$1/"; find "$1/" -type l)",
                                                  {prefix, source_path(""), package_build_folder()});
        INFO(mentions.out << mentions.err);
        CHECK(mentions.out.empty());
        CHECK(mentions.err.empty());
    }
}

bool cannot_package() {
    if (std::filesystem::exists(package_build_folder() / "portable/bin/allocsim") &&
        std::filesystem::exists("/usr/share/doc/libstdc++-12-dev/copyright") &&
        run_script("grep -q '^12' /etc/debian_version").status == 0) {
        return false;
    }
    skip("packaging needs Debian 12 and a build without sanitizers");
    return true;
}

} // namespace

TEST_CASE("an installation can be moved and needs neither the sources nor the build") {
    const Scratch scratch;
    require_success(R"(cd "$1"; cmake --install "$2" --prefix "$PWD/first"; mv first 'a folder'
        test -s 'a folder/share/doc/allocsim/README.md' -a -s 'a folder/share/doc/allocsim/docs/guide/install.md')",
                    {scratch.path(""), package_build_folder()});
    check_installation(scratch.path("a folder"));
}

TEST_CASE("the Debian package holds an installation and names the libraries that it needs") {
    if (!kIsForShipping ||
        run_script(R"(command -v dpkg-shlibdeps && command -v file && grep -x 'ALLOCSIM_CONDA_PREFIX:PATH=' "$1")",
                   {package_build_folder() / "CMakeCache.txt"})
                .status != 0) {
        skip("a Debian package needs dpkg-dev, file, and a release build with Debian's libraries");
        return;
    }
    const Scratch scratch;
    require_success(R"(cd "$1"; cpack --config "$2/CPackConfig.cmake"; dpkg-deb --extract allocsim_*.deb root)",
                    {scratch.path(""), package_build_folder()});
    check_installation(scratch.path("root/usr"));

    const std::string control = run_script(R"(dpkg-deb --field "$1"/allocsim_*.deb)", {scratch.path("")}).out;
    CHECK_THAT(control, has("Package: allocsim\n") && has("libc6 (>= ") && has("libsimdjson") && has("libzstd1"));
    CHECK_THAT(control, has("Description: Simulator") && !has("cuda") && !has("amdhip"));
}

TEST_CASE("the archive holds a program that needs only the C library") {
    if (cannot_package()) {
        return;
    }
    const Scratch scratch;
    require_success(R"(cd "$1"
        "$2" --from "$3" -o first.tar.gz; "$2" --from "$3" -o second.tar.gz; cmp first.tar.gz second.tar.gz
        mkdir 'a folder'; tar -C 'a folder' -xf first.tar.gz; ln -s 'a folder'/allocsim-*-linux-* top
        ln -s top/bin/allocsim link; test -s top/README.md -a -s top/docs/guide/install.md
        test -s top/share/doc/allocsim/licences/libsimdjson.txt)",
                    {scratch.path(""), source_path("scripts/package"), package_build_folder()});
    check_installation(scratch.path("top"));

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
