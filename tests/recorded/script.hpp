#pragma once

#include <bit>
#include <cstdint>
#include <map>
#include <string>
#include <vector>

// A GPU program for the recorders to record. Its argument is a script such as `stream s 1; async a 4096 s; sync s`.
namespace recorded {

/// A verb's operands. Each is a number, or a name that an earlier step gave to an address or a handle.
class Operands {
public:
    explicit Operands(const std::vector<std::uint64_t*>& values) : values_(values) {}

    /// Converts to whatever a call takes.
    struct Value {
        std::uint64_t bits;

        template <class Type>
        operator Type() const {
            if constexpr (std::is_pointer_v<Type>) {
                return std::bit_cast<Type>(bits);
            } else {
                return static_cast<Type>(bits);
            }
        }
    };

    Value operator[](std::size_t index) const { return {*values_.at(index)}; }

    /// Where a call puts the address or handle that it makes: in the first operand.
    template <class Handle>
    [[nodiscard]] Handle* made() const {
        static_assert(sizeof(Handle) == sizeof(std::uint64_t)); // NOLINT(bugprone-sizeof-expression)
        return reinterpret_cast<Handle*>(values_.at(0));
    }

private:
    const std::vector<std::uint64_t*>& values_;
};

using Verbs = std::map<std::string, int (*)(Operands)>;

/// Each vendor's folder defines this. A verb returns its call's status. `device N` is each thread's first step.
const Verbs& vendor_verbs();

} // namespace recorded

#define VERB(name, ...) {name, []([[maybe_unused]] recorded::Operands with) -> int { return __VA_ARGS__; }}
