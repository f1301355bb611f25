# shellcheck shell=bash
# Installs what is missing and builds. Sourced by the scripts; it prints only to standard error.

root=$(cd "$(dirname "${BASH_SOURCE[0]}")/../.." && pwd)
readonly root

# Each need is "Debian package:evidence". The evidence is a command, a path, a header if it has a dot, or import=MODULE.
# shellcheck disable=SC2034  # The scripts that source this file choose among the lists.
{
    program_needs=(g++:c++ cmake:cmake ninja-build:ninja libcli11-dev:CLI/CLI.hpp libfmt-dev:fmt/format.h
        nlohmann-json3-dev:nlohmann/json.hpp libsimdjson-dev:simdjson.h libzstd-dev:zstd.h zlib1g-dev:zlib.h
        libdeflate-dev:libdeflate.h librapidcheck-dev:rapidcheck.h libutfcpp-dev:utf8.h
        libhowardhinnant-date-dev:date/date.h libarchive-dev:archive.h libbz2-dev:bzlib.h liblzma-dev:lzma.h
        libprotobuf-dev:google/protobuf/io/coded_stream.h)
    test_needs=("${program_needs[@]}" "catch2:catch2/catch.hpp catch2/catch_all.hpp"
        libbenchmark-dev:benchmark/benchmark.h python3:python3)
    # Without these some tests are skipped.
    test_wants=(libamdhip64-dev:hip/hip_runtime_api.h python3-distributed:import=distributed dpkg-dev:dpkg-shlibdeps
        file:file shellcheck:shellcheck)
    # llvm-19 puts names on a sanitizer's stacks.
    sanitizer_needs=(clang-19:clang++-19 libclang-rt-19-dev:/usr/lib/llvm-19/lib/clang/19/lib/linux
        llvm-19:llvm-symbolizer-19)
    lint_needs=("${test_needs[@]}" "${test_wants[@]}" git:git clang-format-19:clang-format-19
        clang-tidy-19:clang-tidy-19 flake8:flake8 mypy:mypy)
}

say() { printf 'allocsim: %s\n' "$*" >&2; }

cores() { nproc 2>/dev/null || getconf _NPROCESSORS_ONLN; }

# The active conda environment, if the compiler is its own. Then the libraries must be its own too.
conda_prefix() {
    [[ -z ${CONDA_PREFIX:-} || $(command -v "${CXX:-c++}") != "$CONDA_PREFIX"/* ]] || printf '%s\n' "$CONDA_PREFIX"
}

has_header() {
    local prefixes prefix
    if [[ -n $(conda_prefix) ]]; then
        [[ -e $CONDA_PREFIX/include/$1 ]] && return
        return 1
    fi
    IFS=: read -ra prefixes <<<"${CMAKE_PREFIX_PATH:-}:/usr:/usr/local:/opt/homebrew"
    for prefix in "${prefixes[@]}"; do
        [[ -n $prefix && -e $prefix/include/$1 ]] && return
    done
    # Some systems keep headers where only the compiler knows.
    "${CXX:-c++}" -std=c++20 -x c++ -M - <<<"#include <$1>" &>/dev/null
}

# Only Debian's own Python sees Debian's modules, and another may come first on the PATH.
has_module() { PATH=/usr/bin:$PATH python3 -c "import $1" &>/dev/null; }

is_present() {
    local evidence
    for evidence in ${1#*:}; do
        case $evidence in
        c++) command -v "${CXX:-c++}" >/dev/null && return ;;
        import=*) has_module "${evidence#*=}" && return ;;
        /*) [[ -e $evidence ]] && return ;;
        *.*) has_header "$evidence" && return ;;
        *) command -v "$evidence" >/dev/null && return ;;
        esac
    done
    return 1
}

cannot_install() {
    say "$1"
    say "or take the compiler and the libraries from conda-forge, which needs no root (see docs/guide/install.md):"
    say "    micromamba create -f $root/environment.yml && micromamba activate allocsim"
    exit 3
}

# Exits 3 if something stays missing.
install_missing() {
    local need missing=() as_root=()
    for need in "$@"; do
        is_present "$need" || missing+=("${need%%:*}")
    done
    ((${#missing[@]} > 0)) || return 0

    if [[ -n $(conda_prefix) ]]; then
        say "the conda environment $CONDA_PREFIX has a compiler but lacks these, by their Debian names: ${missing[*]}"
        say "leave it, or activate one that was made from $root/environment.yml"
        exit 3
    fi
    command -v apt-get >/dev/null ||
        cannot_install "these are missing, by their Debian names: ${missing[*]}; install them with your package manager"
    if (($(id -u) != 0)); then
        command -v sudo >/dev/null ||
            cannot_install "packages are missing and there is no sudo; as root, run: apt-get install ${missing[*]}"
        as_root=(sudo)
    fi
    say "installing with ${as_root[*]:+sudo }apt-get: ${missing[*]}"
    local apt=("${as_root[@]}" env DEBIAN_FRONTEND=noninteractive apt-get -qq -o DPkg::Lock::Timeout=120)
    # One unreachable source fails the update, though the others may have all that is needed.
    "${apt[@]}" update >&2 </dev/null || say "apt-get update failed; trying the package lists at hand"
    "${apt[@]}" install -y --no-install-recommends "${missing[@]}" >/dev/null </dev/null ||
        cannot_install "apt-get failed; as root, run: apt-get install ${missing[*]}"
    # So that each build looks again for what it did not find.
    touch -c "$root"/build/*/CMakeCache.txt
}

# The same, but it goes on without them where apt cannot serve.
install_if_possible() {
    if [[ -z $(conda_prefix) ]] && command -v apt-get >/dev/null; then
        (install_missing "$@") || say "going on without them"
    fi
}

# install_from_conda NAME ARGUMENT...: for what Debian 12 lacks. It goes into build/tools/NAME, if micromamba is there.
install_from_conda() {
    local name=$1 prefix=$root/build/tools/$1
    shift
    if [[ -f $prefix/installed && $(<"$prefix/installed") == "$*" && $prefix/installed -nt $root/environment.yml ]] ||
        ! command -v micromamba >/dev/null; then
        return
    fi
    say "installing with micromamba: build/tools/$name"
    rm -rf "$prefix"
    if ! micromamba create -q -y -p "$prefix" -c conda-forge "$@" >&2 </dev/null; then
        say "could not install: $*"
        exit 3
    fi
    printf '%s\n' "$*" >"$prefix/installed"
}

# The CUDA stand-ins need the headers of CUDA 13, and Debian 12 has those of 11.
provide_cuda_headers() {
    ! grep -qs '^#define CUDA_VERSION 13' "${CUDA_HOME:-/usr/local/cuda}/include/cuda.h" || return 0
    [[ $(uname -sm) == "Linux x86_64" ]] || return 0
    install_from_conda cuda cuda-cudart-dev_linux-64=13 cuda-crt-dev_linux-64=13 cuda-cupti-dev=13
    [[ ! -d $root/build/tools/cuda ]] || export CUDA_HOME=$root/build/tools/cuda/targets/x86_64-linux
}

# The Python that tests and packages the Python package, once provide_python has made it.
readonly python=$root/build/tools/python/bin/python

provide_python() {
    local both=(transformers pytest pandas scikit-build-core) prefix=${python%/bin/python}
    install_from_conda python python=3.12 pytorch-cpu=2.13 python-build pip "${both[@]}"
    [[ ! -f $prefix/installed ]] || return 0
    say "installing with pip: build/tools/python"
    if ! { python3 -m venv --clear "$prefix" &&
        "$python" -m pip install -q "torch==2.13.*" --index-url https://download.pytorch.org/whl/cpu &&
        "$python" -m pip install -q build "${both[@]}"; } >&2 </dev/null; then
        say "could not install PyTorch; that needs micromamba, or Python's venv and pip"
        exit 3
    fi
    echo pip >"$prefix/installed"
}

# cached BUILD_FOLDER VARIABLE
cached() { sed -n "s/^$2:[A-Z]*=//p" "$1/CMakeCache.txt"; }

# is_configured PRESET [VARIABLE=VALUE...]
is_configured() {
    local folder=$root/build/$1 setting
    shift
    [[ -f $folder/build.ninja && $folder/build.ninja -nt $root/CMakePresets.json ]] || return 1
    for setting in "CMAKE_HOME_DIRECTORY=$root" "ALLOCSIM_CONDA_PREFIX=$(conda_prefix)" "$@"; do
        [[ $(cached "$folder" "${setting%%=*}") == "${setting#*=}" ]] || return 1
    done
}

# configure PRESET [VARIABLE=VALUE...]
configure() {
    is_configured "$@" && return
    local preset=$1 log
    shift
    # A build folder that was copied or moved with the checkout still points at the old place, and one of another
    # environment at its compiler.
    is_configured "$preset" || rm -f "$root/build/$preset/CMakeCache.txt"
    if ! log=$(cmake -S "$root" --preset "$preset" "${@/#/-D}" 2>&1 </dev/null); then
        rm -f "$root/build/$preset/build.ninja"
        printf '%s\n' "$log" >&2
        say "CMake could not configure the build"
        exit 3
    fi
}

# Passes on a build's output. On a terminal its steps share one line; elsewhere only the first is announced.
show_build() {
    local line steps=0
    while IFS= read -r line; do
        case $line in
        "ninja: Entering directory"* | "ninja: no work to do." | *"Re-checking globbed directories"*) ;;
        \[[0-9]*\]*)
            ((steps++ > 0)) || say "building $1"
            [[ ! -t 1 ]] || printf '\033[K%.79s\r' "$line"
            ;;
        *) printf '%s\n' "$line" ;;
        esac
    done
    [[ ! -t 1 || $steps == 0 ]] || printf '\033[K'
}

# build PRESET [TARGET]. Silent if all is up to date.
build() {
    if ! NINJA_STATUS='[%f/%t] ' ninja -C "$root/build/$1" -j "$(cores)" "${2:-all}" </dev/null |
        show_build "build/$1" >&2; then
        say "the build failed"
        exit 3
    fi
}

# The release build, with or without the tests as it was last configured.
prepare_program() {
    install_missing "${program_needs[@]}"
    is_configured release || configure release ALLOCSIM_TESTS=OFF
    build release allocsim
}

# Runs a function in a subshell, one at a time: both ends of a pipeline may want to build.
exclusively() {
    mkdir -p "$root/build"
    (
        if command -v flock >/dev/null; then flock 9; fi
        "$@"
    ) 9>"$root/build/.lock"
}
