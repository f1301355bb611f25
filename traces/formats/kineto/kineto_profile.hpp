#pragma once

#include "traces/formats/kineto/calls.hpp"
#include "traces/formats/shared/block_pairer.hpp"
#include "traces/io/input.hpp"

#include <map>
#include <string>
#include <vector>

namespace allocsim {

/// What a PyTorch profiler file says about memory, in file order.
struct KinetoProfile {
    struct MemoryEvent {
        Nanos time;
        BlockAction action = BlockAction::Alloc;
        Bytes size;
        ProfileCalls::Thread thread = 0;
        /// Files of mid-2021 have none of these.
        std::optional<Address> address{};
        std::optional<Bytes> total_allocated{};
        std::optional<Bytes> total_reserved{};
    };

    struct Step {
        Nanos time;
        std::string name;
    };

    /// By the device's name.
    std::map<std::string, std::vector<MemoryEvent>> devices;
    std::vector<Step> steps;
    ProfileCalls calls;
    std::size_t unreadable_steps = 0;
};

/// Streams the file, and parses only the events that matter. Throws InputError, naming the line.
KinetoProfile read_kineto_profile(Input& input);

} // namespace allocsim
