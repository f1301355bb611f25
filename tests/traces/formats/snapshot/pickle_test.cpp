#include "tests/support/formats.hpp"
#include "tests/support/memory_source.hpp"
#include "tests/support/property.hpp"
#include "tests/support/snapshots.hpp"
#include "traces/formats/snapshot/pickle/pickle.hpp"

#include <fmt/format.h>
#include <nlohmann/json.hpp>

namespace allocsim::test {
namespace {

using namespace std::string_literals;

std::string python_text(const pickle::Objects& objects, pickle::Value value) {
    std::string items;
    switch (kind_of(value)) {
    case pickle::Kind::List:
        objects.for_each(value, "", [&](pickle::Value item) { items += python_text(objects, item) + ' '; });
        return '[' + items + ']';
    case pickle::Kind::Dict:
        objects.for_each_pair(value, "", [&](pickle::Value key, pickle::Value item) {
            items += python_text(objects, key) + ':' + python_text(objects, item) + ' ';
        });
        return '{' + items + '}';
    case pickle::Kind::Text:
        return std::string(objects.as_text(value, ""));
    case pickle::Kind::Float:
        return fmt::format("{}", objects.as_float(value, ""));
    case pickle::Kind::Constant:
        return is_given(value) ? fmt::format("{}", objects.as_boolean(value, "")) : "None";
    case pickle::Kind::Opaque:
        return "?";
    default:
        const std::uint64_t number = objects.as_handle(value, "");
        return objects.is_negative(value) ? fmt::format("-{}", 0 - number) : std::to_string(number);
    }
}

/// Takes the opcodes between PROTO and STOP.
std::string unpickled(const std::string& opcodes) {
    const std::string bytes = "\x80\x05" + opcodes + '.';
    Input input = input_from(bytes);
    pickle::Objects objects;
    const pickle::Value top = pickle::parse(input, objects);
    return python_text(objects, top);
}

std::string repeated(const std::string& text, std::size_t count) {
    std::string all;
    for (; count > 0; --count) {
        all += text;
    }
    return all;
}

std::string sound_snapshot() {
    return pickled(
        snapshot_of({segment_at(100, {3, -17})}, "segment_alloc 100 20; alloc 100 3 f; alloc 103 2; free 103 2"));
}

} // namespace

TEST_CASE("every data opcode of a pickle gives its value") {
    const auto [opcodes, expected] = GENERATE(table<std::string, std::string>({
        {"(K\xffM\x00\x01J\xff\xff\xff\xff\x8a\x00t"s, "[255 256 -1 0 ]"},
        {"\x8a\x06\x00\x00\x00\x00\x00\x7f"s, "139637976727552"},
        {"\x8a\x09" + std::string(8, '\xff') + '\0', "18446744073709551615"},
        {"\x8a\x08" + std::string(7, '\0') + '\x80', "-9223372036854775808"},
        {"\x8a\x09" + std::string(8, '\0') + '\1', "?"},
        {"\x8b\x02\x00\x00\x00\x00\xff"s, "-256"},
        {"G\x3f\xe8\0\0\0\0\0\0"s, "0.75"},
        {"N\x88\x89\x87", "[None true false ]"},
        {"(\x8c\x01gX\x01\0\0\0h\x8d\x01\0\0\0\0\0\0\0iU\x01jT\x01\0\0\0kl"s, "[g h i j k ]"},
        {"(C\x01xB\0\0\0\0\x8e\0\0\0\0\0\0\0\0\x96\0\0\0\0\0\0\0\0\x91"s, "[? ? ? ? ]"},
        {")\x85)\x86", "[[[] ] [] ]"},
        {"]K\1a(K\2K\3e(eK\4a", "[1 2 3 4 ]"},
        {"\x8f(K\1\x90", "[1 ]"},
        {"}K\1K\2s(K\3K\4u(K\5Nd\x86", "[{1:2 3:4 } {5:None } ]"},
        {"\x95\0\0\0\0\0\0\0\0K\1K\2"s + "0(NN12\x86", "[1 1 ]"},
        // A container is memoised while it is empty.
        {"(]\x94K\7ah\0j\0\0\0\0t"s, "[[7 ] [7 ] [7 ] ]"},
        {"(K\1q\5K\2r\6\0\0\0h\6h\5t"s, "[1 2 2 1 ]"},
    }));
    CHECK(unpickled(opcodes) == expected);
}

TEST_CASE("a pickle's string may be longer than the window and lie across it") {
    const std::string text(300'000, 'x');
    CHECK(unpickled(pickled({text, text + 'y'}).substr(2)) == fmt::format("[{0} {0}y ]", text));
}

TEST_CASE("a pickle opcode that would run something is refused by name") {
    const auto [opcode, name] = GENERATE(table<std::string, std::string>({{"c", "GLOBAL"},
                                                                          {"\x93", "STACK_GLOBAL"},
                                                                          {"R", "REDUCE"},
                                                                          {"b", "BUILD"},
                                                                          {"i", "INST"},
                                                                          {"o", "OBJ"},
                                                                          {"\x81", "NEWOBJ"},
                                                                          {"\x92", "NEWOBJ_EX"},
                                                                          {"\x82", "EXT1"},
                                                                          {"Q", "BINPERSID"},
                                                                          {"\x97", "NEXT_BUFFER"}}));
    CHECK_THROWS_WITH(unpickled("NN" + opcode), has("byte 4: ") && has(" opcode " + name + ' '));
}

TEST_CASE("a pickle that is cyclic or deep or damaged is refused with the cause") {
    const auto [opcodes, cause] = GENERATE(table<std::string, std::string>({
        {"]\x94h\0a"s, "cyclic"},
        {"}\x94K\1]h\0as"s, "cyclic"},
        {"]\x94K\1ah\0\x85\x61"s, "cyclic"},
        {std::string(200, ']') + std::string(199, 'a'), "nested more than 100 deep"},
        {repeated("](", 200), "nested more than 100 deep"},
        {')' + std::string(200, '\x85'), "nested more than 100 deep"},
        {"h\3", "never stored"},
        {"Nr\xff\xff\xff\xff", "far beyond"},
        {"]e", "lacks its MARK"},
        {"N(0", "lacks the objects"},
        {"", "lacks the objects"},
        {"}(Nu", "no value"},
        {"NNa", "is None, not a list"},
        {"\x8d" + std::string(8, '\xff'), "a string claims"},
        {"X\0\0\0\x10"s, "truncated"},
        {"\x80\x06", "protocol 6"},
        {"\1", "0x01 is no pickle opcode"},
    }));
    CHECK_THROWS_WITH(unpickled(opcodes), has("byte ") && has(cause));
}

TEST_CASE("a pickle's shared objects are not copied") {
    // Each list holds the one before it twice: 2^90 leaves.
    std::string opcodes = "]\x94";
    for (char level = 0; level < 90; ++level) {
        opcodes += "0]\x94(h"s + level + 'h' + level + 'e';
    }
    const std::string bytes = "\x80\x04}\x8c\x01x" + opcodes + "s" + sound_snapshot().substr(3);
    Input input = input_from(bytes);
    CHECK(format_named("pytorch-snapshot").read(input, {}).traces[0].trace.events.size() == 4);
}

TEST_CASE("a snapshot that is cut off anywhere is truncated") {
    const std::string whole = sound_snapshot();
    for (std::size_t length = 1; length < whole.size(); ++length) {
        Input input = input_from(std::string_view(whole).substr(0, length));
        CHECK_THROWS_WITH(format_named("pytorch-snapshot").read(input, {}), has("truncated"));
    }
}

TEST_CASE("a damaged snapshot is refused or gives a sound start state") {
    const std::string whole = sound_snapshot();
    check_property(8, [&](Choices& choices) {
        std::string bytes = whole;
        while (choices.has_more()) {
            const std::size_t at = choices.below(bytes.size());
            bytes[at] = static_cast<char>(choices.word());
        }
        std::optional<StartState> start;
        try {
            Input input = input_from(bytes);
            start = format_named("pytorch-snapshot").read(input, {}).traces[0].trace.header.start;
        } catch (const InputError&) {
            return;
        }
        check_start_state(start.value_or(StartState{}));
    });
}

} // namespace allocsim::test
