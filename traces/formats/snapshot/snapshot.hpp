#pragma once

#include "traces/formats/snapshot/device_state.hpp"

namespace allocsim::snapshot {

/// Makes one recording of all the snapshots in a file. Its methods throw InputError.
class SnapshotReader {
public:
    explicit SnapshotReader(ReadOptions options) : options_(std::move(options)) {}

    /// One pickle, or several that follow each other. `may_have_others` says that it may be called again.
    void read_pickles(Input& input, bool may_have_others = false);
    Recording finish() &&;

private:
    ReadOptions options_;
    /// Each with its name.
    std::vector<std::pair<std::string, ChosenDevices>> ranks_;
    /// Then a device cannot be chosen until all are read.
    bool has_several_ = false;
};

/// Gives the reader the snapshots inside a memory_viz page.
void read_viz_page(Input& input, SnapshotReader& reader);

} // namespace allocsim::snapshot
