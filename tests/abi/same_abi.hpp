#pragma once

#include "sim/hardware/drivers/gpu_abi.hpp"

#include <string_view>

// Compiling the files of this folder is the test.
namespace allocsim::gpu {

template <class Type>
constexpr bool kIsWord = std::is_integral_v<Type> || std::is_enum_v<Type> || std::is_pointer_v<Type>;

/// Whether a value of our type is passed like one of theirs. The members of structs are checked one by one.
template <class Ours, class Theirs>
constexpr bool is_same_value() {
    if constexpr (std::is_pointer_v<Ours>) {
        using OurTarget = std::remove_pointer_t<Ours>;
        using TheirTarget = std::remove_pointer_t<Theirs>;
        if constexpr (!std::is_pointer_v<Theirs> || std::is_const_v<OurTarget> != std::is_const_v<TheirTarget>) {
            return false;
        } else if constexpr (std::is_void_v<OurTarget> || std::is_void_v<TheirTarget>) {
            return std::is_void_v<OurTarget>;
        } else {
            return is_same_value<OurTarget, TheirTarget>();
        }
    } else {
        return kIsWord<Ours> == kIsWord<Theirs> && sizeof(Ours) == sizeof(Theirs); // NOLINT(bugprone-sizeof-expression)
    }
}

template <class Ours, class Theirs>
struct SameCall : std::false_type {};

template <class OurResult, class... Ours, class TheirResult, class... Theirs>
    requires(sizeof...(Ours) == sizeof...(Theirs))
struct SameCall<OurResult(Ours...), TheirResult(Theirs...)>
    : std::bool_constant<is_same_value<OurResult, TheirResult>() && (is_same_value<Ours, Theirs>() && ...)> {};

static_assert(SameCall<int(Address*, std::size_t), int(void**, unsigned long)>::value);
static_assert(!SameCall<int(Address*, std::size_t), int(unsigned*, std::size_t)>::value);
static_assert(!SameCall<int(Address*, std::size_t), int(void**, unsigned)>::value);
static_assert(!SameCall<int(Address*), int(void**, int)>::value);
static_assert(!SameCall<int(int*), int(void*)>::value);

} // namespace allocsim::gpu

#define ALLOCSIM_SPELLING(name) #name
/// `spelling` is the symbol before macros are expanded: headers rename calls, and `dlsym` does not.
#define ALLOCSIM_CHECK_CALL(symbol, spelling, result, ...)                                                             \
    static_assert(std::string_view(ALLOCSIM_SPELLING(symbol)) == (spelling));                                          \
    static_assert(SameCall<result(__VA_ARGS__), std::remove_reference_t<decltype(symbol)>>::value, spelling);
#define ALLOCSIM_CHECK_OWN_CALL(name, symbol, ...) ALLOCSIM_CHECK_CALL(symbol, #symbol, __VA_ARGS__)

#define ALLOCSIM_CHECK_MEMBER(Ours, our_member, Theirs, their_member)                                                  \
    static_assert(sizeof(Ours) == sizeof(Theirs) && alignof(Ours) == alignof(Theirs));                                 \
    static_assert(offsetof(Ours, our_member) == offsetof(Theirs, their_member));
#define ALLOCSIM_CHECK_FIELD(Ours, our_member, Theirs, their_member)                                                   \
    ALLOCSIM_CHECK_MEMBER(Ours, our_member, Theirs, their_member)                                                      \
    static_assert(sizeof(Ours::our_member) == sizeof(Theirs::their_member));
