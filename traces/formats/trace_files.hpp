#pragma once

#include "traces/base/progress.hpp"
#include "traces/model/loaded_trace.hpp"

namespace allocsim {

/// What a file cannot say of itself.
struct ReadOptions {
    /// Picks one of several; empty for the default.
    std::string device{};
    /// The buffers of interval CSV are still live at their `upper`.
    bool inclusive_upper = false;
};

/// Reads a trace of any format from a file, or from standard input for `-`. Throws InputError, naming the file.
LoadedTrace load_trace(const std::string& path, const ReadOptions& options = {}, const Progress& progress = {});

/// Writes a trace in the format and compression that the name asks for; `-` is JSON Lines on standard output.
void save_trace(const Trace& trace, const std::string& path);

/// The format that `save_trace` writes under this name. Throws InputError if the name does not tell.
std::string_view format_for_name(const std::string& path);

/// A path as messages and reports show it.
std::string input_name(const std::string& path);

} // namespace allocsim
