#pragma once

#include "sim/analysis/explain/frame_roles.hpp"
#include "traces/io/json/json_document.hpp"
#include "traces/model/trace.hpp"

#include <map>

namespace allocsim {

/// What a whole stack shows of the program's work.
struct StackWork {
    Work work = Work::Unknown;
    /// Some frame is of the backward pass, even if an inner one decides.
    bool is_in_backward = false;
    /// The outermost Python frame, which tells one thread from another; null if there is none.
    const NamedFrame* root = nullptr;
    /// It has native frames of the backward pass.
    bool shows_engine = false;
};

/// Reads a trace's stacks. Each frame is named once, when it is first met.
class Stacks {
public:
    explicit Stacks(const Trace& trace);

    /// Innermost first. The span lasts until the next call, and the frames as long as this does.
    std::span<const NamedFrame* const> frames(TextId stack);
    /// The same, without the interpreter's frames and the others that every stack has, unless there are no more.
    std::vector<const NamedFrame*> telling_frames(TextId stack);
    const StackWork& work_of(TextId stack);

private:
    bool read_positions(std::string_view json);
    const NamedFrame& header_frame(std::size_t position);
    const NamedFrame& frame_for(const JsonValue& item);

    const Trace& trace_;
    JsonDocument document_;
    std::vector<const NamedFrame*> frames_;
    /// By position in the header.
    std::vector<std::optional<NamedFrame>> header_frames_;
    /// By the header's text: it is a file with a `forward`, so its constructors may be a module's.
    std::vector<bool> has_forward_;
    /// By their JSON.
    std::map<std::string, NamedFrame, std::less<>> inline_frames_;
    /// By the stack's text.
    std::vector<std::optional<StackWork>> works_;
};

} // namespace allocsim
