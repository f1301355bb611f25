#pragma once

#include "traces/base/units.hpp"

#include <algorithm>
#include <array>
#include <chrono>
#include <utility>

namespace allocsim {

/// The time in nanoseconds since any start.
using NanoClock = std::int64_t (*)();

inline std::int64_t host_nanoseconds() {
    return std::chrono::nanoseconds(std::chrono::steady_clock::now().time_since_epoch()).count();
}

/// Times calls without what reading the clock takes, and without the parts that are set aside.
class Stopwatch {
public:
    explicit Stopwatch(NanoClock clock) : clock_(clock) {
        std::array<Nanos, 1001> empty_calls;
        std::ranges::generate(empty_calls, [this] { return time([] {}); });
        std::ranges::sort(empty_calls);
        overhead_ = static_cast<std::int64_t>(raw(empty_calls[empty_calls.size() / 2]));
    }

    [[nodiscard]] Nanos overhead() const { return Nanos{static_cast<std::uint64_t>(overhead_)}; }

    /// It may be used again within a part that is set aside.
    template <class Call>
    Nanos time(Call call) {
        const std::int64_t outer = std::exchange(spent_, 0);
        resume();
        call();
        pause();
        return Nanos{static_cast<std::uint64_t>(std::max<std::int64_t>(std::exchange(spent_, outer), 0))};
    }

    /// `call()`, which does not count.
    template <class Call>
    auto aside(Call call) {
        const Break rest(*this);
        return call();
    }

private:
    class Break {
    public:
        explicit Break(Stopwatch& watch) : paused_(watch.is_running_ ? &watch : nullptr) {
            if (paused_ != nullptr) {
                paused_->pause();
            }
        }
        Break(const Break&) = delete;
        Break& operator=(const Break&) = delete;
        ~Break() {
            if (paused_ != nullptr) {
                paused_->resume();
            }
        }

    private:
        Stopwatch* paused_;
    };

    void resume() {
        is_running_ = true;
        since_ = clock_();
    }

    void pause() {
        const std::int64_t now = clock_();
        spent_ += now - since_ - overhead_;
        is_running_ = false;
    }

    NanoClock clock_;
    std::int64_t overhead_ = 0;
    std::int64_t since_ = 0;
    std::int64_t spent_ = 0;
    bool is_running_ = false;
};

} // namespace allocsim
