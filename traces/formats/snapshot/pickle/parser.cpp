#include "traces/base/limits.hpp"
#include "traces/formats/snapshot/pickle/opcodes.hpp"
#include "traces/formats/snapshot/pickle/pickle.hpp"

#include <fmt/format.h>

#include <bit>

namespace allocsim::pickle {
namespace {

/// An opcode with a fixed argument.
constexpr std::ptrdiff_t kLongestPlainOpcode = 9;

template <class Number>
Number load(const char* at) {
    Number number{};
    std::memcpy(&number, at, sizeof number);
    return number;
}

class Parser {
public:
    Parser(Input& input, Objects& objects) : input_(input), objects_(objects) { take_window(); }

    Value parse() {
        try {
            while (step()) {
            }
            const Value top = pop();
            input_.consume(static_cast<std::size_t>(at_ - input_.window().data()));
            return top;
        } catch (const SourceError&) {
            throw;
        } catch (const InputError& error) {
            throw InputError(fmt::format("byte {}", position_of(opcode_start_)), error);
        }
    }

private:
    [[gnu::always_inline]] bool step() {
        push_references();
        opcode_start_ = at_;
        const auto opcode = number<Opcode>();
        switch (opcode) {
        case Opcode::Stop:
            return false;
        case Opcode::Mark:
            open_mark();
            break;
        case Opcode::Memoize:
            remember(memoized_);
            break;
        case Opcode::BinPut:
            remember(number<std::uint8_t>());
            break;
        case Opcode::LongBinPut:
            remember(number<std::uint32_t>());
            break;
        case Opcode::BinGet:
            push(recall(number<std::uint8_t>()));
            break;
        case Opcode::LongBinGet:
            push(recall(number<std::uint32_t>()));
            break;
        case Opcode::BinInt1:
            push(make_value(Kind::Integer, number<std::uint8_t>()));
            break;
        case Opcode::BinInt2:
            push(make_value(Kind::Integer, number<std::uint16_t>()));
            break;
        case Opcode::BinInt:
            push(integer(bytes(4)));
            break;
        case Opcode::Long1:
            push(integer(bytes(number<std::uint8_t>())));
            break;
        case Opcode::ShortBinUnicode:
        case Opcode::ShortBinString:
            push(objects_.make_text(bytes(number<std::uint8_t>())));
            break;
        case Opcode::EmptyDict:
            push(objects_.make_container(Kind::Dict));
            break;
        case Opcode::EmptyList:
        case Opcode::EmptyTuple:
        case Opcode::EmptySet:
            push(objects_.make_container(Kind::List));
            break;
        case Opcode::Appends:
        case Opcode::AddItems: {
            const std::span<const Value> items = pop_to_mark();
            objects_.append(top(), items);
            break;
        }
        case Opcode::SetItems: {
            const std::span<const Value> pairs = pop_to_mark();
            objects_.set_items(top(), pairs);
            break;
        }
        default:
            rare_step(opcode);
        }
        return true;
    }

    /// Most of a snapshot is references to frames, so runs of them have a loop of their own.
    [[gnu::always_inline]] void push_references() {
        const char* at = at_;
        Value* next = next_;
        const Value* const full = stack_.data() + stack_.size();
        const std::span<const std::uint32_t> memo = memo_;
        for (const char* const end = end_; end - at >= kLongestPlainOpcode && next != full;) {
            const auto opcode = static_cast<Opcode>(*at);
            const bool is_long = opcode == Opcode::LongBinGet;
            const std::uint32_t index = load<std::uint32_t>(at + 1) & (is_long ? ~0U : 0xffU);
            if ((!is_long && opcode != Opcode::BinGet) || index >= memo.size() || memo[index] == 0) {
                break;
            }
            *next++ = Value{memo[index]};
            at += is_long ? 5 : 2;
        }
        at_ = at;
        next_ = next;
    }

    void rare_step(Opcode opcode) {
        switch (opcode) {
        case Opcode::Proto:
            if (const unsigned protocol = number<std::uint8_t>(); protocol < 2 || protocol > 5) {
                throw InputError(fmt::format("this is pickle protocol {}; write it with one from 2 to 5", protocol));
            }
            break;
        case Opcode::Frame:
            number<std::uint64_t>(); // Only a hint for buffering.
            break;
        case Opcode::Append: {
            const std::span<const Value> item = pop(1);
            objects_.append(top(), item);
            break;
        }
        case Opcode::SetItem: {
            const std::span<const Value> pair = pop(2);
            objects_.set_items(top(), pair);
            break;
        }
        case Opcode::Pop:
            pop();
            break;
        case Opcode::PopMark:
            pop_to_mark();
            break;
        default:
            push(rare_value(opcode));
        }
    }

    Value rare_value(Opcode opcode) {
        switch (opcode) {
        case Opcode::None:
            return Value::None;
        case Opcode::NewTrue:
            return Value::True;
        case Opcode::NewFalse:
            return Value::False;
        case Opcode::Dup:
            return top();
        case Opcode::Long4:
            return integer(bytes(number<std::uint32_t>()));
        case Opcode::BinFloat:
            return objects_.make_float(std::bit_cast<double>(__builtin_bswap64(number<std::uint64_t>())));
        case Opcode::BinUnicode:
        case Opcode::BinString:
            return objects_.make_text(bytes(number<std::uint32_t>()));
        case Opcode::BinUnicode8:
            return objects_.make_text(bytes(number<std::uint64_t>()));
        case Opcode::ShortBinBytes:
            return skip(number<std::uint8_t>());
        case Opcode::BinBytes:
            return skip(number<std::uint32_t>());
        case Opcode::BinBytes8:
        case Opcode::ByteArray8:
            return skip(number<std::uint64_t>());
        case Opcode::Tuple1:
        case Opcode::Tuple2:
        case Opcode::Tuple3:
            return list_of(pop(1U + raw(opcode) - raw(Opcode::Tuple1)));
        case Opcode::Tuple:
        case Opcode::List:
        case Opcode::FrozenSet:
            return list_of(pop_to_mark());
        case Opcode::Dict: {
            const Value dict = objects_.make_container(Kind::Dict);
            objects_.set_items(dict, pop_to_mark());
            return dict;
        }
        default:
            throw InputError(refusal_of(opcode));
        }
    }

    Value list_of(std::span<const Value> items) {
        const Value list = objects_.make_container(Kind::List);
        objects_.append(list, items);
        return list;
    }

    Value skip(std::uint64_t length) {
        bytes(length);
        return make_value(Kind::Opaque, 0);
    }

    /// From two's complement, lowest byte first.
    [[gnu::always_inline]] Value integer(std::string_view digits) {
        if (digits.empty()) {
            return make_value(Kind::Integer, 0);
        }
        const bool is_negative = (static_cast<unsigned char>(digits.back()) & 0x80U) != 0;
        const std::uint64_t fill = is_negative ? kMaxUint64 : 0;
        auto low = load<std::uint64_t>(&digits.front());
        if (digits.size() < sizeof low) {
            const std::uint64_t mask = (std::uint64_t{1} << (8 * digits.size())) - 1;
            low = (low & mask) | (fill & ~mask);
        } else if (digits.find_first_not_of(static_cast<char>(fill), sizeof low) != std::string_view::npos ||
                   (is_negative && low == 0)) {
            return make_value(Kind::Opaque, 0);
        }
        if (!is_negative && low < Objects::kSmallIntegers) {
            return make_value(Kind::Integer, low);
        }
        return objects_.make_wide(is_negative ? 0 - low : low, is_negative);
    }

    void remember(std::size_t index) {
        Value value = top();
        if (kind_of(value) == Kind::Integer) [[unlikely]] {
            value = objects_.make_wide(payload_of(value), false);
        }
        if (index == memo_.size()) [[likely]] {
            memo_.push_back(0);
        } else if (index > position_of(at_) + 0xff) {
            throw InputError(fmt::format("memo number {} is far beyond those in use; the pickle is damaged", index));
        } else {
            memo_.pad_to(index + 1);
        }
        memoized_ += memo_[index] == 0 ? 1U : 0U;
        memo_[index] = static_cast<std::uint32_t>(value);
    }

    [[nodiscard]] Value recall(std::size_t index) const {
        if (index >= memo_.size() || memo_[index] == 0) {
            throw InputError(
                fmt::format("it refers to object {}, which was never stored; the pickle is damaged", index));
        }
        return Value{memo_[index]};
    }

    [[nodiscard]] std::size_t depth() const { return static_cast<std::size_t>(next_ - stack_.data()); }

    [[gnu::always_inline]] void push(Value value) {
        if (depth() == stack_.size()) [[unlikely]] {
            grow_stack();
        }
        *next_++ = value;
    }

    [[gnu::noinline]] void grow_stack() {
        const std::size_t full = stack_.size();
        if (full == kMostOnPickleStack) {
            throw InputError(fmt::format(
                "it is nested too deeply or damaged: more than {} objects, the limit, wait to be stored in others",
                kMostOnPickleStack));
        }
        stack_.resize(2 * full);
        next_ = stack_.data() + full;
    }

    /// The values last until the next push.
    std::span<const Value> pop(std::size_t count) {
        if (depth() - marks_.back() < count) [[unlikely]] {
            throw InputError("an opcode lacks the objects that it works on; the pickle is damaged");
        }
        next_ -= count;
        return {next_, count};
    }

    Value pop() { return pop(1)[0]; }

    Value top() {
        pop();
        return *next_++;
    }

    void open_mark() {
        if (marks_.size() > kDeepestPickle) [[unlikely]] {
            refuse_depth();
        }
        marks_.push_back(depth());
    }

    std::span<const Value> pop_to_mark() {
        if (marks_.size() == 1) [[unlikely]] {
            throw InputError("an opcode lacks its MARK; the pickle is damaged");
        }
        const std::span<const Value> values = pop(depth() - marks_.back());
        marks_.pop_back();
        return values;
    }

    template <class Number>
    Number number() {
        return load<Number>(&bytes(sizeof(Number)).front());
    }

    /// They last until the next call, and `Input::kPadding` readable bytes follow.
    [[gnu::always_inline]] std::string_view bytes(std::uint64_t count) {
        if (count > static_cast<std::size_t>(end_ - at_)) [[unlikely]] {
            fetch(count);
        }
        return {std::exchange(at_, at_ + count), count};
    }

    [[gnu::noinline]] void fetch(std::uint64_t count) {
        if (count > kHeaderLimits.bytes) {
            throw InputError(fmt::format(
                "a string claims {} bytes, and {} MiB is the limit; the pickle is damaged, or is no snapshot", count,
                kHeaderLimits.bytes >> 20U));
        }
        const auto taken = static_cast<std::size_t>(at_ - opcode_start_);
        input_.consume(static_cast<std::size_t>(opcode_start_ - input_.window().data()));
        while (input_.window().size() - taken < count && input_.extend()) {
        }
        take_window();
        at_ += taken;
        if (count > static_cast<std::size_t>(end_ - at_)) {
            throw InputError("the pickle is truncated; copy it again, or let the program finish writing it");
        }
    }

    void take_window() {
        opcode_start_ = at_ = input_.window().data();
        end_ = at_ + input_.window().size();
    }

    [[nodiscard]] std::uint64_t position_of(const char* at) const {
        return input_.position() + static_cast<std::uint64_t>(at - input_.window().data());
    }

    Input& input_;
    Objects& objects_;
    // Into the input's window.
    const char* opcode_start_ = nullptr;
    const char* at_ = nullptr;
    const char* end_ = nullptr;

    std::vector<Value> stack_ = std::vector<Value>(1024);
    Value* next_ = stack_.data();
    /// The stack's depth at each open mark, after one for its bottom.
    std::vector<std::size_t> marks_{0};
    /// Values that name objects, and 0 where nothing was stored.
    Column<std::uint32_t> memo_;
    std::size_t memoized_ = 0;
};

} // namespace

Value parse(Input& input, Objects& objects) { return Parser(input, objects).parse(); }

} // namespace allocsim::pickle
