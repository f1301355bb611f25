#include "tests/support/catch.hpp"
#include "tests/support/files.hpp"

namespace allocsim::test {
namespace {

std::filesystem::path package_build_folder() { return std::filesystem::path(ALLOCSIM_PROGRAM).parent_path(); }

constexpr bool kIsForShipping =
#if defined(NDEBUG) && !defined(ALLOCSIM_SANITIZE)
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

/// Where scripts/package builds.
std::string portable_build() { return source_path("build/portable"); }

/// Writes the archive, and unpacks it as `top` in `scratch`.
void unpack_archive(const Scratch& scratch) {
    require_success(R"(cd "$1"; "$2" --from "$3" -o archive.tar.gz
        mkdir 'a folder'; tar -C 'a folder' -xf archive.tar.gz; ln -s 'a folder'/allocsim-*-linux-* top)",
                    {scratch.path(""), source_path("scripts/package"), portable_build()});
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
    if (!kIsForShipping) {
        skip("this build is not one to ship");
        return;
    }
    if (run_script(R"(command -v dpkg-shlibdeps && command -v file && grep -x 'ALLOCSIM_CONDA_PREFIX:PATH=' "$1")",
                   {package_build_folder() / "CMakeCache.txt"})
            .status != 0) {
        skip("a Debian package needs dpkg-dev, file, and a build with Debian's libraries");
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

// The archive takes a build of its own, so these run only when asked for: scripts/package; allocsim_tests '[archive]'

TEST_CASE("the archive is a whole installation, and the same each time", "[.archive]") {
    const Scratch scratch;
    unpack_archive(scratch);
    check_installation(scratch.path("top"));
    require_success(R"(cd "$1"; "$2" --from "$3" -o second.tar.gz; cmp archive.tar.gz second.tar.gz
        test -s top/README.md -a -s top/docs/guide/install.md
        for name in simdjson libstdcxx rapidcheck; do test -s top/share/doc/allocsim/licences/$name-*/[LR]*; done)",
                    {scratch.path(""), source_path("scripts/package"), portable_build()});
    require_success(R"("$1" "$2")", {source_path("scripts/check-digests"), scratch.path("top/bin/allocsim")});
}

TEST_CASE("the archive runs on glibc 2.28 and nothing else", "[.archive]") {
    const Scratch scratch;
    unpack_archive(scratch);
    const std::string old_loader = R"(old=$(echo "$1"/build/tools/portable/*/sysroot/lib64); shift
        cd / && env -i LD_BIND_NOW=1 "$old/ld-2.28.so" --inhibit-cache --library-path "$old" "$@")";
    const std::string program = scratch.path("top/bin/allocsim");

    for (const char* file : {"bin/allocsim", "lib/allocsim/liballocsim_record_hip.so"}) {
        const ProgramResult loaded = run_script(old_loader, {source_path(""), "--list", scratch.path("top/") + file});
        CHECK(loaded.status == 0);
        CHECK_THAT(loaded.out, has("/sysroot/lib64/libc.so.6"));
        // Any other would be this machine's.
        CHECK(run_script(R"(grep -vE '/sysroot/lib64/|/lib/allocsim/|vdso' <<<"${1%?}")", {loaded.out}).out.empty());
    }

    const std::string samples = scratch.path("top/share/allocsim/samples/");
    const std::vector<std::vector<std::string>> commands{
        {"compare", samples + "gpt_train_varlen.jsonl.zst"},
        {"compare", samples + "gpt_small.kineto.json.gz", "-s", "tlsf", "-s", "caching"},
        {"replay", samples + "two_queues.jsonl", "-s", "plugin:path=" + portable_build() + "/libexample_plugin.so"},
        {"info", scratch.write("broken.jsonl", "{\"op\":\n")},
    };
    for (std::vector<std::string> words : commands) {
        const ProgramResult expected = run_program(words);
        CHECK(expected.status == (words[0] == "info" ? 2 : 0));
        words.insert(words.begin(), {source_path(""), program});
        const ProgramResult actual = run_script(old_loader, words);
        CHECK(actual.status == expected.status);
        CHECK(actual.out == expected.out);
        CHECK(actual.err == expected.err);
    }
}

TEST_CASE("the archive keeps to its own libraries, and loads this machine's plugins and drivers", "[.archive]") {
    const Scratch scratch;
    unpack_archive(scratch);
    require_success(R"(cd "$1"; ln -s top/bin/allocsim link; mkdir other; echo >other/libstdc++.so.6
        env -i LD_LIBRARY_PATH=other ./link replay "$3" -s "$4"
        for backend in cuda hip; do
            LD_LIBRARY_PATH=$2/stand_ins/$backend top/scripts/check-gpu --quick --backend $backend -o $backend
        done)",
                    {scratch.path(""), package_build_folder(), two_queues(), plugin_spec("example_plugin")});
}

TEST_CASE("packaging refuses a file that needs more than glibc 2.28", "[.archive]") {
    const Scratch scratch;
    const ProgramResult result = run_script(R"(cp "$0" "$2" && "$1" "$2")",
                                            {source_path("scripts/packaging/check-portable"), scratch.path(".")});
    CHECK(result.status == 3);
    CHECK_THAT(result.err, has("allocsim needs GLIBC_2.34") && has("needs libstdc++.so.6"));
}

} // namespace allocsim::test
