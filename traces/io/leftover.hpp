#pragma once

#include <atomic>
#include <functional>

namespace allocsim {

/// Something that must not outlast the process, even if that ends without unwinding: a temporary file, a child, a
/// progress bar. Its owner still removes it in the ordinary case.
class Leftover {
public:
    /// `remove` runs in a signal handler, on any thread, and may do only what is safe there.
    explicit Leftover(std::function<void()> remove);
    Leftover(const Leftover&) = delete;
    Leftover& operator=(const Leftover&) = delete;
    ~Leftover();

    /// For a caller that then ends the process. Only the first call returns.
    static void remove_all() noexcept;
    [[nodiscard]] static bool is_ending() noexcept;

private:
    std::function<void()> remove_;
    std::atomic<Leftover*> older_ = nullptr;
};

} // namespace allocsim
