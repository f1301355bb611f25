#pragma once

#include <map>
#include <span>
#include <string>
#include <string_view>

namespace allocsim {

/// Cuts the absolute paths in texts to what identifies each file, so that they do not tell whose machine it was.
///
/// A library's file keeps its path from the folder that shows it to be one, such as `site-packages`. Any other keeps
/// its name, and as many folders as tell it from the others of that name. No home folder is kept.
class ShortPaths {
public:
    /// Of all the texts that will be cut.
    explicit ShortPaths(std::span<const std::string_view> texts);

    [[nodiscard]] std::string in(std::string_view text) const;

private:
    std::map<std::string, std::string, std::less<>> shortened_;
};

} // namespace allocsim
