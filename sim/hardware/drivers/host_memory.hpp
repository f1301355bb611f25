#pragma once

#include "sim/hardware/heaps/driver.hpp"

#include <filesystem>
#include <vector>

namespace allocsim {

/// How much memory this process may take: the machine's, or less if a control group says so.
class HostMemory {
public:
    /// `root` has the `proc` and `sys` folders.
    explicit HostMemory(std::filesystem::path root = "/");

    /// Throws MachineError.
    [[nodiscard]] MemoryInfo read() const;

private:
    struct Group {
        std::filesystem::path folder;
        bool is_version_1 = false;
        Bytes limit;
    };

    std::filesystem::path root_;
    /// Those of ours and its ancestors that have a limit.
    std::vector<Group> groups_;
};

} // namespace allocsim
