#pragma once

#include <cstdint>
#include <string>
#include <unordered_map>

namespace allocsim {

/// Hands out each id once. One that is wanted again becomes `id#2`, `id#3`, ...
class UniqueIds {
public:
    std::string claim(const std::string& wanted) {
        std::uint64_t& uses = uses_[wanted];
        if (++uses == 1) {
            return wanted;
        }
        for (;; ++uses) {
            std::string numbered = wanted + '#' + std::to_string(uses);
            if (uses_.try_emplace(numbered, 1).second) {
                return numbered;
            }
        }
    }

private:
    std::unordered_map<std::string, std::uint64_t> uses_;
};

} // namespace allocsim
