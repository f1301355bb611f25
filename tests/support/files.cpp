#include "tests/support/files.hpp"

#include "traces/io/input.hpp"

#include <fcntl.h>
#include <spawn.h>
#include <sys/wait.h>
#include <unistd.h>

#include <csignal>
#include <fstream>
#include <sstream>

#ifdef __APPLE__
extern "C" char** environ;
#endif

namespace allocsim::test {

namespace fs = std::filesystem;

std::string source_path(std::string_view relative) { return fs::path(ALLOCSIM_SOURCE_DIR) / relative; }

std::string plugin_spec(const std::string& name) {
    return "plugin:path=" + fs::path(ALLOCSIM_PROGRAM).replace_filename("lib" + name + ".so").string();
}

std::string read_bytes(const std::string& path) {
    const std::ifstream file(path, std::ios::binary);
    if (!file) {
        throw std::runtime_error("cannot open " + path);
    }
    std::ostringstream bytes;
    bytes << file.rdbuf();
    return bytes.str();
}

std::string read_content(const std::string& path) { return std::string(Input(open_source(path, {})).whole()); }

Scratch::Scratch() {
    std::string pattern = fs::temp_directory_path() / "allocsim-test-XXXXXX";
    if (mkdtemp(pattern.data()) == nullptr) {
        throw std::runtime_error("cannot make " + pattern);
    }
    folder_ = pattern;
}

Scratch::~Scratch() {
    std::error_code ignored;
    fs::remove_all(folder_, ignored);
}

std::string Scratch::write(std::string_view name, std::string_view bytes) const {
    std::ofstream(path(name), std::ios::binary) << bytes;
    return path(name);
}

std::size_t Scratch::file_count() const {
    return static_cast<std::size_t>(std::distance(fs::directory_iterator(folder_), {}));
}

ProgramResult run_script(const std::string& script, const std::vector<std::string>& arguments) {
    std::vector<std::string> words{"bash", "-c", R"(allocsim() { "$0" "$@"; }; set -o pipefail; )" + script,
                                   ALLOCSIM_PROGRAM};
    words.insert(words.end(), arguments.begin(), arguments.end());
    std::vector<char*> pointers;
    pointers.reserve(words.size() + 1);
    for (std::string& word : words) {
        pointers.push_back(word.data());
    }
    pointers.push_back(nullptr);

    const Scratch scratch;
    const std::string out = scratch.path("out");
    const std::string err = scratch.path("err");
    posix_spawn_file_actions_t files;
    posix_spawn_file_actions_init(&files);
    posix_spawn_file_actions_addopen(&files, STDIN_FILENO, "/dev/null", O_RDONLY, 0);
    posix_spawn_file_actions_addopen(&files, STDOUT_FILENO, out.c_str(), O_WRONLY | O_CREAT, 0600);
    posix_spawn_file_actions_addopen(&files, STDERR_FILENO, err.c_str(), O_WRONLY | O_CREAT, 0600);
    // Whoever runs the tests may ignore some, as nohup does.
    sigset_t all_signals;
    sigfillset(&all_signals);
    posix_spawnattr_t attributes;
    posix_spawnattr_init(&attributes);
    posix_spawnattr_setsigdefault(&attributes, &all_signals);
    posix_spawnattr_setflags(&attributes, POSIX_SPAWN_SETSIGDEF);
    pid_t child = 0;
    int status = 0;
    const bool has_run = posix_spawnp(&child, "bash", &files, &attributes, pointers.data(), environ) == 0 &&
                         waitpid(child, &status, 0) == child;
    posix_spawnattr_destroy(&attributes);
    posix_spawn_file_actions_destroy(&files);
    if (!has_run) {
        throw std::runtime_error("cannot run bash");
    }
    return {WIFEXITED(status) ? WEXITSTATUS(status) : 128 + WTERMSIG(status), read_bytes(out), read_bytes(err)};
}

ProgramResult run_program(const std::vector<std::string>& arguments) {
    return run_script("allocsim \"$@\"", arguments);
}

} // namespace allocsim::test
