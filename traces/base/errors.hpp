#pragma once

#include <stdexcept>
#include <string>
#include <string_view>

namespace allocsim {

/// Bad usage or bad input: exit status 2.
class InputError : public std::runtime_error {
public:
    using std::runtime_error::runtime_error;

    /// The same error, with the place where it arose in front.
    InputError(std::string_view place, const InputError& cause)
        : std::runtime_error(std::string(place) + ": " + cause.what()) {}
};

/// The machine lacks something, or a write failed: exit status 3.
class MachineError : public std::runtime_error {
public:
    using std::runtime_error::runtime_error;
};

/// `work()`, with the place in front of any InputError.
template <class Work>
decltype(auto) at_place(std::string_view place, Work work) {
    try {
        return work();
    } catch (const InputError& error) {
        throw InputError(place, error);
    }
}

} // namespace allocsim
