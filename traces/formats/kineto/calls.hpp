#pragma once

#include "traces/model/trace_builder.hpp"

#include <map>
#include <unordered_map>
#include <unordered_set>

namespace allocsim {

/// The calls that a profile shows, each a span of one thread's time. Those around an alloc make its stack.
class ProfileCalls {
public:
    using Thread = std::uint32_t;

    Thread thread_named(std::string_view name);
    /// `frame` is like `model.py(12): forward`, or any other name.
    void add(Thread thread, Nanos start, Nanos end, std::string_view frame);
    /// Files of 2021 give an operator its whole stack instead: frames between semicolons, innermost first.
    void add_with_stack(Thread thread, Nanos start, Nanos end, std::string_view frames);
    /// After the last of those.
    void finish();

    /// Gives the stacks of one trace.
    class Reader {
    public:
        Reader(const ProfileCalls& calls, TraceBuilder& builder);

        /// Times must not fall. `TextId::None` if no call is open.
        TextId stack_at(Thread thread, Nanos time);

    private:
        struct Cursor {
            std::size_t next = 0;
            /// Positions of the thread's calls, outermost first.
            std::vector<std::size_t> open;
        };

        std::uint32_t position_of(std::string_view frame);

        const ProfileCalls& calls_;
        TraceBuilder& builder_;
        FrameTexts texts_;
        std::vector<Cursor> cursors_;
        /// In the trace's table of frames.
        std::unordered_map<std::string_view, std::uint32_t> positions_;
    };

private:
    struct Call {
        Nanos start;
        Nanos end;
        /// One frame, or a whole stack.
        const std::string* text = nullptr;
        bool is_whole_stack = false;
    };

    void add_call(Thread thread, Call call, std::string_view text);

    std::map<std::string, Thread, std::less<>> threads_;
    /// By thread.
    std::vector<std::vector<Call>> calls_;
    std::unordered_set<std::string> texts_;
};

} // namespace allocsim
