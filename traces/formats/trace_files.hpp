#pragma once

#include "traces/formats/shared/format.hpp"

namespace allocsim {

/// Reads one job from the files of its ranks, each once and in any format; `-` is standard input. Every file gives at
/// least one trace. Throws InputError, naming the file.
Recording load_recording(std::span<const std::string> paths, const ReadOptions& options = {},
                         const Progress& progress = {});

/// The recording of one file and one device.
LoadedTrace load_trace(const std::string& path, ReadOptions options = {}, const Progress& progress = {});

/// The format that a plain file starts as; null for any other file, and for what can be read only once.
const Format* format_of_file(const std::string& path);

/// Writes a trace in the format and compression that the name asks for; `-` is JSON Lines on standard output.
void save_trace(const Trace& trace, const std::string& path);

/// The format that `save_trace` writes under this name. Throws InputError if the name does not tell.
const Format& format_for_name(std::string_view path);

} // namespace allocsim
