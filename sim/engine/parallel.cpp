#include "sim/engine/parallel.hpp"

#include <algorithm>
#include <atomic>
#include <exception>
#include <thread>
#include <vector>

namespace allocsim {

void parallel_for(std::size_t count, std::size_t jobs, const std::function<void(std::size_t)>& work) {
    std::vector<std::exception_ptr> errors(count);
    std::atomic<std::size_t> next = 0;
    const auto drain = [&] {
        for (std::size_t index = next++; index < count; index = next++) {
            try {
                work(index);
            } catch (...) {
                errors[index] = std::current_exception();
                next = count; // Every lower index has been taken, so the first error is still the same one.
            }
        }
    };
    std::vector<std::thread> helpers;
    helpers.reserve(std::min(count, jobs));
    for (std::size_t threads = 1; threads < std::min(count, jobs); ++threads) {
        try {
            helpers.emplace_back(drain);
        } catch (const std::exception&) {
            break; // The threads that there are do all the work.
        }
    }
    drain();
    for (std::thread& helper : helpers) {
        helper.join();
    }
    for (const std::exception_ptr& error : errors) {
        if (error) {
            std::rethrow_exception(error);
        }
    }
}

} // namespace allocsim
