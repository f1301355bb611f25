#include "sim/cli/outputs/replacement.hpp"

#include "traces/base/text.hpp"
#include "traces/formats/detect.hpp"
#include "traces/formats/intervals/intervals.hpp"
#include "traces/formats/other_kinds.hpp"
#include "traces/io/bundle.hpp"

#include <fmt/format.h>

#include <filesystem>

namespace allocsim {
namespace {

/// Whether the input holds a trace that the output may not replace. Throws InputError if it holds none.
bool outranks(Input& input, OutputArgument::Content content) {
    const auto [format, is_sure] = detect(input);
    if (content == OutputArgument::Content::Trace && format->write != nullptr) {
        return false;
    }
    if (content == OutputArgument::Content::Plan && starts_like_plan(input.window())) {
        return false;
    }
    // A damaged recording still counts, but reports are JSON and HTML too.
    return is_sure || !format->read(input, {}).traces.empty();
}

/// What the file is, if it must stay.
std::string_view reason_to_keep(const std::string& path, OutputArgument::Content content) {
    try {
        Input input(open_source(path, {}));
        if (is_bundle(input.window()) || has_other_signature(input.window())) {
            return "holds a recording or an archive";
        }
        return outranks(input, content) ? "holds a trace" : "";
    } catch (const SourceError&) {
        return content == OutputArgument::Content::Trace ? "" : "cannot be read, and may hold a trace";
    } catch (const InputError&) {
        return "";
    }
}

} // namespace

void refuse_to_replace_recording(const std::string& path, OutputArgument::Content content) {
    if (std::error_code missing; names_descriptor(path) || !std::filesystem::is_regular_file(path, missing)) {
        return;
    }
    if (const std::string_view reason = reason_to_keep(path, content); !reason.empty()) {
        throw InputError(fmt::format("{} {}, which this output would replace; choose another name, or remove it first",
                                     printable(path), reason));
    }
}

} // namespace allocsim
