#pragma once

#include "traces/formats/snapshot/device_state.hpp"
#include "traces/formats/snapshot/pickle/record.hpp"

namespace allocsim::snapshot {

/// Python's strings may hold what UTF-8 may not; that becomes escapes.
std::string valid_text(std::string_view text);

/// Turns lists of frames into stacks that name the header's frames. Throws InputError.
class StackReader {
public:
    StackReader(const pickle::Objects& objects, TraceBuilder& builder);

    /// `TextId::None` for an absent or empty list.
    TextId stack_of(pickle::Value frames);
    Releaser releaser_in(pickle::Value frames);

private:
    struct RecentFrame {
        pickle::Value dict = pickle::Value::Absent;
        /// A comma and the frame's position, ready to be copied into a stack.
        std::array<char, 11> item{};
        std::uint8_t length = 0;
    };

    const RecentFrame& look_up(pickle::Value frame);
    std::uint32_t add_frame(pickle::Value frame);
    std::uint32_t add_text(pickle::Value text, std::string_view what);

    const pickle::Objects& objects_;
    TraceBuilder& builder_;
    pickle::RecordReader<3> frame_reader_;
    FrameTexts texts_;
    /// By the pickle's value.
    IntMap<std::uint32_t> text_positions_;
    /// Numbers each pair of a file and a function; with a line, that number finds the frame.
    IntMap<std::uint32_t> functions_;
    IntMap<std::uint32_t> frame_positions_;
    /// Not a map, since a file that shares no frames has tens of millions.
    std::vector<RecentFrame> recent_frames_;
    // By the list's identity.
    IntMap<TextId> stacks_;
    IntMap<Releaser> releasers_;
    /// By the function's text.
    IntMap<Releaser> function_releasers_;
    std::string json_;
};

} // namespace allocsim::snapshot
