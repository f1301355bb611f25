#include "traces/formats/jsonl/event_reader.hpp"

#include "traces/base/parameters.hpp"
#include "traces/base/text.hpp"
#include "traces/formats/shared/header_line.hpp"
#include "traces/io/json/folded_json.hpp"

#include <fmt/format.h>

#include <cstring>
#include <utility>

namespace allocsim {
namespace {

enum class Key : std::uint8_t {
    Op,
    Id,
    Time,
    Size,
    Queue,
    After,
    Value,
    On,
    Align,
    Tag,
    Name,
    Pool,
    Stack,
    Addr,
    Failed,
    Call,
    InFlush,
    Category
};
constexpr auto kKeyNames =
    std::to_array<std::string_view>({"op", "id", "t", "size", "queue", "after", "value", "on", "align", "tag", "name",
                                     "pool", "stack", "addr", "failed", "call", "in_flush", "category"});

/// The position of `name` in a constant table, or the table's size. Unrolled, so that each test is a comparison with
/// a constant; the inlining is forced, because GCC gives it up as callers are added.
template <const auto& Names, std::size_t Index = 0>
[[gnu::always_inline]] inline std::size_t position_in(std::string_view name) {
    if constexpr (Index == Names.size()) {
        return Index;
    } else {
        constexpr std::string_view kName = Names[Index];
        const bool is_found = name.size() == kName.size() && std::memcmp(name.data(), kName.data(), kName.size()) == 0;
        return is_found ? Index : position_in<Names, Index + 1>(name);
    }
}

/// Threads' stamps may cross, but not by this much.
constexpr Nanos kLongestFall{1'000'000'000};

bool is_header(const JsonValue& object) { return object.find("op") == nullptr && object.find("format") != nullptr; }

[[gnu::noinline]] std::size_t unusual_op(std::string_view name) {
    const std::size_t op = position_in<kOpNames>(folded(name));
    return op < kOpNames.size() ? op : choose("op", name, kOpNames);
}

Op op_of(std::string_view name) {
    const std::size_t op = position_in<kOpNames>(name);
    return static_cast<Op>(op < kOpNames.size() ? op : unusual_op(name));
}

std::string shown_id(const JsonValue& id) {
    return id.type == JsonValue::Type::String ? in_quotes(id.content) : std::string(id.source);
}

} // namespace

/// The known keys of one object, in any letter case. A null counts as absent.
class EventReader::Fields {
public:
    [[gnu::always_inline]] Fields(const JsonValue& object, MisspeltKeys& misspelt) : object_(&object) {
        bool has_unusual_key = false;
        for (const JsonValue& member : object) {
            if (const std::size_t key = position_in<kKeyNames>(member.key); key < kKeyNames.size()) {
                add(key, member);
            } else {
                has_unusual_key = true;
            }
        }
        if (has_unusual_key) [[unlikely]] {
            add_unusual_keys(misspelt);
        }
    }

    [[nodiscard]] bool has(Key key) const { return positions_[raw(key)] != 0; }
    [[nodiscard]] const JsonValue* find(Key key) const { return has(key) ? object_ + positions_[raw(key)] : nullptr; }
    [[nodiscard]] const JsonValue& at(Key key) const {
        return has(key) ? object_[positions_[raw(key)]] : object_->at(kKeyNames[raw(key)]);
    }

private:
    [[gnu::always_inline]] void add(std::size_t key, const JsonValue& member) {
        if (member.type != JsonValue::Type::Null &&
            std::exchange(positions_[key], static_cast<std::uint32_t>(&member - object_)) != 0) {
            throw InputError(fmt::format("\"{}\" is given twice; keep one", kKeyNames[key]));
        }
    }

    /// A key in capitals gives way to the one in lower case, and a misspelt one to both.
    [[gnu::noinline]] void add_unusual_keys(MisspeltKeys& misspelt) {
        const Fields exact = *this;
        std::array<const JsonValue*, kKeyNames.size()> guesses{};
        for (const JsonValue& member : *object_) {
            const std::size_t key =
                is_folded(member.key) ? position_in<kKeyNames>(member.key) : position_in<kKeyNames>(folded(member.key));
            if (key < kKeyNames.size() && exact.positions_[key] == 0) {
                add(key, member);
            } else if (key == kKeyNames.size()) {
                const std::size_t meant = position_in<kKeyNames>(misspelt.meaning_in_event(*object_, member));
                if (meant < kKeyNames.size()) {
                    guesses[meant] = &member;
                }
            }
        }
        for (std::size_t key = 0; key < guesses.size(); ++key) {
            if (guesses[key] != nullptr && positions_[key] == 0) {
                add(key, *guesses[key]);
            }
        }
    }

    const JsonValue* object_;
    /// Counted from the object, which makes the table small enough to clear cheaply.
    std::array<std::uint32_t, kKeyNames.size()> positions_{};
};

bool EventReader::read_header(const JsonValue& object) {
    FoldedJson folder;
    // Its own keys are kept as they are, unless "format" shows that all were put into capitals.
    const JsonValue& written = is_header(object) ? object : folder.of(object);
    if (!is_header(written)) {
        return false;
    }
    const JsonValue& header = misspelt_.corrected(written);
    builder_.header() = parse_header(header);
    if (const JsonValue* start = header.find(kStartStateKey)) {
        for_each_start_block(*start, [this](const JsonValue& block) { read_start_block(block); });
    }
    return true;
}

void EventReader::read_event(const JsonValue& object) {
    const Fields fields(object, misspelt_);
    if (!fields.has(Key::Op) && is_header(FoldedJson().of(object))) {
        throw InputError("a header is allowed on the first line only; remove this one");
    }
    if (const JsonValue* time = fields.find(Key::Time); time != nullptr && !time->is_negative()) {
        const Nanos stamp{time->magnitude()};
        has_fallen_ = has_fallen_ || saturating_sub(builder_.now(), stamp) > kLongestFall;
        builder_.advance_to(stamp);
    }
    switch (op_of(fields.at(Key::Op).as_string())) {
    case Op::Alloc:
        read_alloc(fields);
        break;
    case Op::Free:
        read_free(fields);
        break;
    case Op::Signal: {
        const FrontierEntry reached = entry_of(fields.at(Key::Queue), fields.at(Key::Value));
        builder_.signal(reached.queue, reached.value, fields.has(Key::InFlush) && fields.at(Key::InFlush).as_boolean());
        break;
    }
    case Op::Wait: {
        const QueueId queue = queue_of(fields.at(Key::Queue));
        builder_.wait(queue, entry_of(fields.at(Key::On), fields.at(Key::Value)));
        break;
    }
    case Op::Trim:
        builder_.trim(fields.has(Key::Pool) ? builder_.text(minified(fields.at(Key::Pool))) : TextId::None);
        break;
    case Op::Disown:
        builder_.disown(builder_.text(minified(fields.at(Key::Pool))));
        break;
    case Op::Mark:
        builder_.mark(fields.at(Key::Name).as_string());
        break;
    case Op::Driver: {
        const auto call =
            static_cast<DriverCall>(choose("call", folded(fields.at(Key::Call).as_string()), kDriverCallNames));
        const Address address = fields.at(Key::Addr).as_address();
        const Bytes size{fields.at(Key::Size).as_unsigned()};
        builder_.driver_call(call, address, size, queue_or_default(fields));
        break;
    }
    }
}

Trace EventReader::finish(std::vector<std::string>& warnings) && {
    misspelt_.append_warnings(warnings);
    if (!unknown_category_.empty()) {
        warnings.push_back("a category such as " + unknown_category_ +
                           " is ignored; write parameters, gradients, optimizer, activations, temporaries or other");
    }
    if (has_fallen_) {
        warnings.emplace_back("times fall by seconds, but events are taken in the order of their lines; if the file "
                              "was sorted, sort it by \"t\" again");
    }
    return std::move(builder_).finish();
}

void EventReader::read_start_block(const JsonValue& block) {
    const Fields fields(block, misspelt_);
    if (fields.has(Key::Failed) || fields.at(Key::Size).as_unsigned() > block.at("length").as_unsigned()) {
        block.refuse("has a block that failed, or is shorter than its size");
    }
    read_alloc(fields);
}

void EventReader::read_alloc(const Fields& fields) {
    const JsonValue& id = fields.at(Key::Id);
    NewBlock block{.name = name_of(id),
                   .size = Bytes{fields.at(Key::Size).as_unsigned()},
                   .queue = queue_or_default(fields),
                   .detail = detail_of(fields)};
    if (const JsonValue* address = fields.find(Key::Addr)) {
        block.address = address->as_address();
    }
    if (const JsonValue* failed = fields.find(Key::Failed); failed != nullptr && failed->as_boolean()) {
        block.failed = true;
        failed_.emplace(block.name.kind, block.name.value);
        builder_.alloc(block);
        return;
    }
    Slot* slot = live_[raw(block.name.kind)].add(block.name.value);
    if (slot == nullptr) {
        throw InputError(
            fmt::format("alloc of id {}, which is already live; free it first or use another id", shown_id(id)));
    }
    *slot = builder_.alloc(block);
}

AllocDetail EventReader::detail_of(const Fields& fields) {
    AllocDetail detail;
    if (const JsonValue* align = fields.find(Key::Align)) {
        detail.align = Bytes{align->as_unsigned()};
        if (detail.align == 0_B) {
            align->refuse("is not an alignment; write 1 or more");
        }
    }
    if (const JsonValue* tag = fields.find(Key::Tag)) {
        detail.tag = builder_.text(tag->as_string());
    }
    if (const JsonValue* pool = fields.find(Key::Pool)) {
        detail.pool = builder_.text(minified(*pool));
    }
    if (const JsonValue* stack = fields.find(Key::Stack)) {
        detail.stack = builder_.text(minified(*stack));
    }
    if (const JsonValue* category = fields.find(Key::Category)) {
        detail.category = category_named(category->content);
        if (detail.category == Category::None && unknown_category_.empty()) {
            unknown_category_ = in_quotes(category->content.empty() ? category->source : category->content);
        }
    }
    return detail;
}

void EventReader::read_free(const Fields& fields) {
    const JsonValue& id = fields.at(Key::Id);
    const BlockName name = name_of(id);
    const std::optional<Slot> slot = live_[raw(name.kind)].take(name.value);
    if (!slot && failed_.erase({name.kind, name.value}) > 0) {
        return;
    }
    if (!slot) {
        throw InputError(fmt::format(
            "free of id {}, which is not live: it is a double free, or was never allocated; remove this line",
            shown_id(id)));
    }
    const JsonValue* named_queue = fields.find(Key::Queue);
    const QueueId queue = named_queue != nullptr ? queue_of(*named_queue) : builder_.queue_of(*slot);
    const JsonValue* after = fields.find(Key::After);
    builder_.free(*slot, queue, after != nullptr ? frontier_of(*after) : Frontier{});
}

Frontier EventReader::frontier_of(const JsonValue& after) {
    constexpr std::string_view kProblem = "is not a list of [queue, value] pairs; write it like [[0,7],[1,3]]";
    if (after.type != JsonValue::Type::Array) {
        after.refuse(kProblem);
    }
    frontier_.clear();
    for (const JsonValue& pair : after) {
        if (pair.type != JsonValue::Type::Array || pair.extent != 3) {
            after.refuse(kProblem);
        }
        const JsonValue* queue = &*pair.begin();
        frontier_.push_back(entry_of(queue[0], queue[1]));
    }
    return frontier_;
}

FrontierEntry EventReader::entry_of(const JsonValue& queue, const JsonValue& value) {
    return {queue_of(queue), QueueValue{value.as_unsigned()}};
}

QueueId EventReader::queue_or_default(const Fields& fields) {
    const JsonValue* label = fields.find(Key::Queue);
    return label != nullptr ? queue_of(*label) : builder_.queue(0);
}

BlockName EventReader::name_of(const JsonValue& id) {
    if (id.type == JsonValue::Type::String) {
        return {BlockName::Kind::Text, raw(builder_.text(id.content))};
    }
    if (id.type != JsonValue::Type::Number) {
        id.refuse("is not an id; write an integer or a string");
    }
    return {id.is_negative() ? BlockName::Kind::Negative : BlockName::Kind::Unsigned, id.magnitude()};
}

} // namespace allocsim
