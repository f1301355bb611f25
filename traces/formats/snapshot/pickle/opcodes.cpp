#include "traces/formats/snapshot/pickle/opcodes.hpp"

#include "traces/base/units.hpp"

#include <fmt/format.h>

#include <array>

namespace allocsim::pickle {

std::string refusal_of(Opcode opcode) {
    struct Refused {
        std::uint8_t code;
        std::string_view name;
        std::string_view deed;
    };
    constexpr std::string_view kImports = "imports an object";
    constexpr std::string_view kBuilds = "builds an object";
    constexpr std::string_view kFetches = "fetches an object from outside the file";
    constexpr std::string_view kIsOld = "belongs to protocol 0";
    constexpr auto kRefused = std::to_array<Refused>({
        {'c', "GLOBAL", kImports},
        {0x93, "STACK_GLOBAL", kImports},
        {0x82, "EXT1", kImports},
        {0x83, "EXT2", kImports},
        {0x84, "EXT4", kImports},
        {'R', "REDUCE", "calls a function"},
        {'b', "BUILD", kBuilds},
        {'i', "INST", kBuilds},
        {'o', "OBJ", kBuilds},
        {0x81, "NEWOBJ", kBuilds},
        {0x92, "NEWOBJ_EX", kBuilds},
        {'P', "PERSID", kFetches},
        {'Q', "BINPERSID", kFetches},
        {0x97, "NEXT_BUFFER", kFetches},
        {0x98, "READONLY_BUFFER", kFetches},
        {'F', "FLOAT", kIsOld},
        {'I', "INT", kIsOld},
        {'L', "LONG", kIsOld},
        {'S', "STRING", kIsOld},
        {'V', "UNICODE", kIsOld},
        {'g', "GET", kIsOld},
        {'p', "PUT", kIsOld},
    });
    for (const Refused& refused : kRefused) {
        if (refused.code == raw(opcode)) {
            return fmt::format("the pickle opcode {} {}, and is refused: this may be a saved model or other object, "
                               "while a memory snapshot is plain data, as "
                               "torch.cuda.memory._dump_snapshot writes it",
                               refused.name, refused.deed);
        }
    }
    return fmt::format("0x{:02x} is no pickle opcode; the file is damaged, so copy or record it again", raw(opcode));
}

} // namespace allocsim::pickle
