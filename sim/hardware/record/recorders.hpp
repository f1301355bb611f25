#pragma once

#include <filesystem>
#include <string>
#include <vector>

namespace allocsim {

/// The recorders' libraries. A path is empty if that one is missing.
struct Recorders {
    std::filesystem::path cuda;
    std::filesystem::path hip;
};

/// Looks beside this program, and in ../lib/allocsim. Throws MachineError if there is neither.
Recorders find_recorders();

/// Our own environment as `NAME=value`, with what makes a program load the recorders and log into `folder`.
/// Adds to `warnings` if that displaces another tool.
std::vector<std::string> recording_environment(const Recorders& recorders, const std::filesystem::path& folder,
                                               std::vector<std::string>& warnings);

} // namespace allocsim
