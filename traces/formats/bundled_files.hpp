#pragma once

#include "traces/formats/shared/ranks.hpp"

namespace allocsim {

/// Makes one recording of the files in a zip or a tar.
class BundledFiles {
public:
    /// With all its devices, or with no trace if it is some other file.
    void add(const std::string& path, Recording recording);

    /// Each is a rank, called by its file's name. Throws InputError.
    Recording join(const ReadOptions& options) &&;

private:
    /// Their names are still their paths.
    std::vector<RankRecording> ranks_;
    std::vector<std::string> others_;
};

} // namespace allocsim
