#pragma once

#include <link.h>

#include <array>
#include <climits>
#include <cstring>

namespace allocsim::raw_log {

using LibraryPath = std::array<char, PATH_MAX>;

/// The path of the first loaded library that has `part` in it; empty if there is none.
inline LibraryPath loaded_library(const char* part) {
    struct Search {
        const char* part;
        LibraryPath found;
    } search{part, {}};
    // The loader is locked meanwhile, so nothing may be opened from in here.
    dl_iterate_phdr(
        [](dl_phdr_info* library, std::size_t, void* data) {
            auto& [wanted, found] = *static_cast<Search*>(data);
            if (std::strstr(library->dlpi_name, wanted) == nullptr) {
                return 0;
            }
            std::strncpy(found.data(), library->dlpi_name, found.size() - 1);
            return 1;
        },
        &search);
    return search.found;
}

} // namespace allocsim::raw_log
