#pragma once

#include "tests/stand_ins/core/rules.hpp"

#include <deque>
#include <functional>
#include <map>
#include <optional>

namespace stand_in {

struct Stream;

/// The moment at which a stream has run `count` pieces of work.
struct Point {
    Stream* stream;
    std::uint64_t count;

    [[nodiscard]] bool is_done() const;
    /// Runs the work up to here and what that waits for, and nothing else.
    void reach() const;
};

/// For each stream, how much of its work is known to come first.
struct Clock {
    std::map<Handle, std::uint64_t> counts;

    void merge(const Clock& other);
    [[nodiscard]] bool covers(Point point) const;
};

struct Mark {
    Point point;
    Clock clock;
};

struct Stream {
    Handle id;
    int device;
    /// Whether it takes turns with the legacy stream.
    bool is_blocking;
    std::deque<std::function<void()>> work{};
    std::uint64_t done = 0;
    Clock clock{};
    std::uint64_t last_used = 0;
    bool was_queried = false;

    Mark end() { return {{this, done + work.size()}, clock}; }
};

/// Streams and events. Work runs as late as the rules allow, so a missing dependency shows as wrong bytes.
class Streams {
public:
    static constexpr Handle kPerThread = 2;

    Status create(int device, unsigned flags, Handle* result);
    Status destroy(Handle stream);
    /// The null handle is the legacy stream.
    Stream& find(int device, Handle stream);
    Point enqueue(Stream& stream, std::function<void()> work);
    void wait(Stream& stream, const Mark& mark);
    Status query(Stream& stream);

    Status create_event(Handle* result);
    Status destroy_event(Handle event);
    Status record(Handle event, Stream& stream);
    Status wait_event(Stream& stream, Handle event);
    Status query_event(Handle event);

    void synchronise(Stream& stream);
    void synchronise_event(Handle event);
    void synchronise_device(int device);
    /// What the host has waited for.
    [[nodiscard]] const Clock& synchronised() const { return synchronised_; }

    [[nodiscard]] std::size_t stream_count() const { return created_.size(); }
    [[nodiscard]] std::size_t event_count() const { return events_.size(); }

private:
    struct Event {
        std::optional<Mark> mark;
        bool was_queried = false;
    };

    Stream& add(int device, bool is_blocking);
    Event& find_event(Handle event) { return known(events_, event, "unknown or destroyed event"); }
    Point push(Stream& stream, std::function<void()> work);
    void follow_default_streams(Stream& stream);

    /// Destroyed streams stay, as their work is still to run and events name them.
    std::deque<Stream> all_;
    std::map<Handle, Stream*> created_;
    std::map<int, Stream*> legacy_;
    std::map<Handle, Event> events_;
    Clock synchronised_;
    std::uint64_t pushes_ = 0;
};

} // namespace stand_in
