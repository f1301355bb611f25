#include "traces/formats/snapshot/stacks.hpp"

#include "traces/base/text.hpp"
#include "traces/io/json/json_document.hpp"

#include <charconv>

namespace allocsim::snapshot {
namespace {

using pickle::Value;

constexpr std::size_t kRecentFrames = std::size_t{1} << pickle::kCacheBits;

std::uint64_t pair_key(std::uint32_t high, std::uint32_t low) { return (std::uint64_t{high} << 32U) | low; }

Releaser releaser_named(std::string_view function) {
    const auto names = [&](std::string_view part) { return function.find(part) != std::string_view::npos; };
    if (names("DeviceCachingAllocator::malloc")) {
        return Releaser::Allocator;
    }
    return names("emptyCache") || names("empty_cache") ? Releaser::Program : Releaser::Unknown;
}

/// The map's value for a key, which `make` gives the first time.
template <class Item, class Make>
Item cached(IntMap<Item>& map, std::uint64_t key, Make make) {
    if (const Item* known = map.find(key)) {
        return *known;
    }
    const Item made = make();
    return map[key] = made;
}

} // namespace

std::string valid_text(std::string_view text) { return is_valid_utf8(text) ? std::string(text) : printable(text); }

StackReader::StackReader(const pickle::Objects& objects, TraceBuilder& builder)
    : objects_(objects), builder_(builder), frame_reader_(objects, "a frame", {"filename", "name", "line"}),
      texts_(builder.header().frames), recent_frames_(kRecentFrames) {}

TextId StackReader::stack_of(Value frames) {
    if (!is_given(frames)) {
        return TextId::None;
    }
    return cached(stacks_, objects_.identity(frames, "'frames'"), [&] {
        std::size_t length = 0;
        objects_.for_each(frames, "'frames'", [&](Value frame) {
            const RecentFrame& known = look_up(frame);
            if (json_.size() <= length + known.item.size()) {
                json_.resize(2 * (length + known.item.size()));
            }
            std::memcpy(&json_[length], known.item.data(), known.item.size());
            length += known.length;
        });
        if (length == 0) {
            return TextId::None;
        }
        json_[0] = '[';
        json_[length] = ']';
        return builder_.text({json_.data(), length + 1});
    });
}

Releaser StackReader::releaser_in(Value frames) {
    if (!is_given(frames)) {
        return Releaser::Unknown;
    }
    return cached(releasers_, objects_.identity(frames, "'frames'"), [&] {
        Releaser innermost = Releaser::Unknown;
        objects_.for_each(frames, "'frames'", [&](Value frame) {
            if (innermost != Releaser::Unknown) {
                return;
            }
            if (const Value name = frame_reader_.read(frame)[1]; is_given(name)) {
                innermost = cached(function_releasers_, raw(name),
                                   [&] { return releaser_named(objects_.as_text(name, "a frame's 'name'")); });
            }
        });
        return innermost;
    });
}

inline const StackReader::RecentFrame& StackReader::look_up(Value frame) {
    RecentFrame& recent = recent_frames_[payload_of(frame) % kRecentFrames];
    if (recent.dict != frame) {
        const std::uint32_t position = add_frame(frame);
        recent = {.dict = frame, .item = {','}};
        char* const item = recent.item.data();
        recent.length =
            static_cast<std::uint8_t>(std::to_chars(item + 1, item + recent.item.size(), position).ptr - item);
    }
    return recent;
}

std::uint32_t StackReader::add_frame(Value frame) {
    const auto [file, function, line] = frame_reader_.read(frame);
    const bool has_line = is_given(line) && !objects_.is_negative(line);
    const FrameTable::Frame entry{
        add_text(file, "a frame's 'filename'"), add_text(function, "a frame's 'name'"),
        FrameTable::line_number(has_line ? objects_.as_unsigned(line, "a frame's 'line'") : 0)};
    const std::uint32_t pair = cached(functions_, pair_key(entry.file, entry.function),
                                      [&] { return static_cast<std::uint32_t>(functions_.size()); });
    return cached(frame_positions_, pair_key(pair, entry.line), [&] {
        std::vector<FrameTable::Frame>& frames = builder_.header().frames.frames;
        frames.push_back(entry);
        return static_cast<std::uint32_t>(frames.size() - 1);
    });
}

std::uint32_t StackReader::add_text(Value text, std::string_view what) {
    return cached(text_positions_, raw(text),
                  [&] { return texts_.add(is_given(text) ? valid_text(objects_.as_text(text, what)) : ""); });
}

} // namespace allocsim::snapshot
