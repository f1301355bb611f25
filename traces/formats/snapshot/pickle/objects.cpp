#include "traces/base/limits.hpp"
#include "traces/formats/snapshot/pickle/pickle.hpp"

#include <fmt/format.h>

#include <bit>

namespace allocsim::pickle {
namespace {

constexpr std::size_t kWord = sizeof(std::uint64_t);

char* pack(char* at, std::uint64_t number) {
    const auto extra = static_cast<unsigned>(63 - std::countl_zero((number << 3U) | 1U)) / 8U;
    const std::uint64_t word = (number << 3U) | extra;
    std::memcpy(at, &word, sizeof word);
    return at + extra + 1;
}

bool is_container(Value value) { return kind_of(value) == Kind::List || kind_of(value) == Kind::Dict; }

} // namespace

void refuse_depth() {
    throw InputError(fmt::format("it is nested more than {} deep, the limit, which no snapshot is", kDeepestPickle));
}

Value Objects::add_object(Kind kind, std::uint64_t word) {
    if (objects_.size() == kMostPickleObjects) [[unlikely]] {
        throw InputError(
            fmt::format("it has more than {} objects, the limit; record a shorter history", kMostPickleObjects));
    }
    objects_.push_back(word);
    return make_value(kind, objects_.size() - 1);
}

/// Numbers are read and written a word at a time, so a word of slack follows.
char* Objects::room_for(std::size_t size) {
    if (const std::size_t needed = used_ + size + kWord; needed > bytes_.size()) {
        bytes_.extend(needed - bytes_.size());
    }
    return &bytes_[used_];
}

std::uint64_t Objects::keep_until(const char* end) {
    return std::exchange(used_, static_cast<std::size_t>(end - bytes_.data()));
}

Value Objects::make_wide(std::uint64_t magnitude, bool is_negative) {
    const Value value = add_object(Kind::Wide, magnitude);
    add_object(Kind::Wide, is_negative ? 1 : 0);
    return value;
}

Value Objects::make_float(double number) { return add_object(Kind::Float, std::bit_cast<std::uint64_t>(number)); }

Value Objects::make_text(std::string_view text) {
    Value& recent = recent_texts_[std::hash<std::string_view>{}(text) % recent_texts_.size()];
    if (recent == Value::Absent || as_text(recent, "") != text) {
        char* content = pack(room_for(kWord + text.size()), text.size());
        recent = add_object(Kind::Text, keep_until(std::ranges::copy(text, content).out));
    }
    return recent;
}

/// Also notes that the containers among the values are now inside another.
std::uint64_t Objects::height_over(std::span<const Value> values, std::size_t stride) {
    std::uint64_t tallest = 0;
    for (std::size_t index = 0; index < values.size(); index += stride) {
        if (is_container(values[index])) {
            std::uint64_t& word = objects_[payload_of(values[index])];
            word |= kIsStored;
            tallest = std::max(tallest, (word & ~(kIsStored | kIsChained)) >> kHeightShift);
        }
    }
    if (tallest == kDeepestPickle) {
        refuse_depth();
    }
    return (tallest + 1) << kHeightShift;
}

/// Returns the place of the batch, with its height.
std::uint64_t Objects::store_items(std::span<const Value> values, std::size_t stride) {
    char* const start = room_for((values.size() + 1) * kWord);
    char* end = pack(start, values.size() / stride);
    std::uint64_t hash = 0;
    for (std::size_t index = 0; index < values.size(); index += stride) {
        end = pack(end, raw(values[index]));
        hash = std::rotl(hash, 7) + raw(values[index]);
    }
    RecentBatch& recent = recent_batches_[((hash ^ (hash >> 32U)) * 0x9e3779b97f4a7c15) >> (64U - kCacheBits)];
    if (recent.hash != hash || recent.batch == 0 ||
        std::memcmp(&bytes_[recent.batch & kPlaceMask], start, static_cast<std::size_t>(end - start)) != 0) {
        recent = {hash, height_over(values, stride) | keep_until(end)};
    }
    return recent.batch;
}

void Objects::add_batch(Value container, std::uint64_t batch) {
    std::uint64_t& word = objects_[payload_of(container)];
    if (word == 0) [[likely]] {
        word = batch;
        return;
    }
    // A pickler fills a container before it stores it, unless the container is inside itself.
    if ((word & kIsStored) != 0) {
        throw InputError("it is cyclic: a list or dict is filled while it is inside another, as no snapshot's is");
    }
    if ((word & kIsChained) == 0) {
        chains_.push_back({word & kPlaceMask});
        word = (word & ~kPlaceMask) | (chains_.size() - 1);
    }
    chains_[word & kPlaceMask].push_back(batch & kPlaceMask);
    word = kIsChained | std::max(word & ~(kPlaceMask | kIsChained), batch & ~kPlaceMask) | (word & kPlaceMask);
}

void Objects::append(Value list, std::span<const Value> items) {
    require(list, Kind::List, "what items are appended to");
    if (!items.empty()) {
        add_batch(list, store_items(items, 1));
    }
}

void Objects::set_items(Value dict, std::span<const Value> pairs) {
    require(dict, Kind::Dict, "what keys are set in");
    if (pairs.size() % 2 != 0) {
        throw InputError("a key has no value; the pickle is damaged");
    }
    if (pairs.empty()) {
        return;
    }
    const std::uint64_t keys = store_items(pairs, 2);
    char* end = pack(room_for(pairs.size() * kWord), keys & kPlaceMask);
    for (std::size_t index = 1; index < pairs.size(); index += 2) {
        end = pack(end, raw(pairs[index]));
    }
    add_batch(dict, std::max(keys & ~kPlaceMask, height_over(pairs.subspan(1), 2)) | keep_until(end));
}

bool Objects::is_negative(Value value) const {
    return kind_of(value) == Kind::Wide && objects_[payload_of(value) + 1] != 0;
}

std::uint64_t Objects::wide_unsigned(Value value, std::string_view what, bool may_wrap) const {
    if (kind_of(value) != Kind::Wide || (is_negative(value) && !may_wrap)) {
        refuse(value, what, "an integer from 0 to 2^64 - 1");
    }
    const std::uint64_t magnitude = objects_[payload_of(value)];
    return is_negative(value) ? 0 - magnitude : magnitude;
}

double Objects::as_float(Value value, std::string_view what) const {
    return kind_of(value) == Kind::Float ? std::bit_cast<double>(objects_[payload_of(value)])
                                         : static_cast<double>(as_unsigned(value, what));
}

bool Objects::as_boolean(Value value, std::string_view what) const {
    if (kind_of(value) != Kind::Constant && kind_of(value) != Kind::Integer) {
        refuse(value, what, "True or False");
    }
    return value == Value::True || (kind_of(value) == Kind::Integer && payload_of(value) != 0);
}

std::string_view Objects::as_text(Value value, std::string_view what) const {
    if (kind_of(value) != Kind::Text) [[unlikely]] {
        refuse(value, what, "a string");
    }
    const char* content = &bytes_[objects_[payload_of(value)]];
    const std::uint64_t length = unpack(content);
    return {content, length};
}

Value Objects::first(Value list, std::string_view what) const {
    Value item = Value::Absent;
    for_each_batch(list, Kind::List, what, [&](const char* at) {
        unpack(at);
        item = item == Value::Absent ? Value{unpack(at)} : item;
    });
    return item;
}

void Objects::refuse(Value value, std::string_view what, std::string_view expected) const {
    if (value == Value::Absent) {
        throw InputError(fmt::format("{} is missing", what));
    }
    constexpr auto kKindNames = std::to_array<std::string_view>(
        {"a boolean", "an integer", "an integer", "a float", "a string", "a list", "a dict", "bytes or a huge number"});
    std::string_view found = value == Value::None ? "None" : kKindNames.at(raw(kind_of(value)));
    found = is_negative(value) ? "negative" : found;
    throw InputError(fmt::format("{} is {}, not {}", what, found, expected));
}

} // namespace allocsim::pickle
