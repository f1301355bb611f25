#pragma once

#include "traces/formats/xla/profile/space.hpp"
#include "traces/formats/xla/profile/stats.hpp"

#include <unordered_map>

namespace allocsim::xla {

/// Takes what matters from the lines of the host's plane, which are its threads.
class ThreadReader {
public:
    ThreadReader(Profile& profile, const StatNames& names) : profile_(profile), names_(names) {}

    /// All of these come before the first line.
    void name_event(std::uint64_t key, std::string_view name);
    /// Takes an `XLine`. Throws InputError.
    void read_line(ProtoStream line);

private:
    struct EventKind {
        enum class Role : std::uint8_t { Alloc, Free, Call };

        Role role{};
        /// Of a call.
        std::uint32_t tag = 0;
    };

    struct Call {
        Nanos start;
        Nanos end;
        std::uint32_t tag = 0;
    };

    [[nodiscard]] bool may_be_step(std::string_view event) const;
    void read_event(std::string_view message);
    void add_allocator_event(Nanos time, const Stats& stats, bool is_alloc);
    AllocatorEvents& allocator_named(std::string_view name);
    std::uint32_t tag_for(std::string_view operation, std::string_view shape = "");
    void finish_line(Nanos start);

    Profile& profile_;
    const StatNames& names_;
    IntMap<EventKind> kinds_;
    std::unordered_map<std::string, std::uint32_t> tags_;
    /// The bytes that a stat with the step's number starts with.
    std::string step_key_;
    // Of the present line, whose start may be given last.
    std::vector<Call> calls_;
    std::vector<ProfiledStep> steps_;
    /// The allocators that it has events of, each with the position of the first.
    std::vector<std::pair<AllocatorEvents*, std::size_t>> firsts_;
};

} // namespace allocsim::xla
