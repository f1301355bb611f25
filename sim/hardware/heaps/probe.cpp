#include "sim/hardware/heaps/probe.hpp"

#include "sim/hardware/heaps/cleanup.hpp"
#include "sim/hardware/heaps/figures.hpp"
#include "sim/hardware/heaps/interruption.hpp"
#include "traces/base/errors.hpp"
#include "traces/base/quantities.hpp"

#include <algorithm>
#include <cmath>

namespace allocsim {
namespace {

constexpr std::size_t kRounds = 15;
constexpr std::array kMemorySizes{2_MiB, 8_MiB, 32_MiB, 128_MiB, 512_MiB, 2_GiB};
constexpr std::array kAddressSizes{1_GiB, 32_GiB, 1024_GiB};

template <class Value>
Value median_of(std::vector<Value> values) {
    std::ranges::sort(values);
    return values[values.size() / 2];
}

class Prober {
public:
    Prober(Driver& driver, Probe& probe) : driver_(driver), probe_(probe) {}

    void time_plain(Bytes size) {
        time_pair(
            CallKind::Reserve, CallKind::Release, size, [&] { return driver_.allocate(size); },
            [&](Address address) { driver_.free(address, size); });
    }

    void time_addresses(Bytes size) {
        time_pair(
            CallKind::ReserveAddresses, CallKind::ReleaseAddresses, size,
            [&] { return driver_.reserve_addresses(size); },
            [&](Address address) { driver_.release_addresses(address, size); });
    }

    void time_mapping(Bytes size) {
        const std::optional<Address> home = driver_.reserve_addresses(size);
        if (!home) {
            return;
        }
        const Undo release([&] { driver_.release_addresses(*home, size); });
        time_pair(
            CallKind::Map, CallKind::Unmap, size, [&] { return driver_.map(*home, size) ? home : std::nullopt; },
            [&](Address address) { driver_.unmap(address, size); });
    }

    Bytes allocation_step() {
        std::vector<Bytes> steps;
        for (std::size_t round = 0; round < kRounds; ++round) {
            const Bytes before = driver_.memory().free;
            if (const std::optional<Address> address = driver_.allocate(1_B)) {
                const Undo release([&] { driver_.free(*address, 1_B); });
                steps.push_back(saturating_sub(before, driver_.memory().free));
            }
        }
        return steps.empty() ? 0_B : median_of(steps);
    }

private:
    /// A size that the driver refuses gets no timing.
    template <class Take, class Give>
    void time_pair(CallKind taking, CallKind giving, Bytes size, Take take, Give give) {
        std::vector<Nanos> takes;
        std::vector<Nanos> gives;
        for (std::size_t round = 0; round < kRounds; ++round) {
            InterruptionWatch::check();
            auto start = std::chrono::steady_clock::now();
            const std::optional<Address> address = take();
            if (!address) {
                return;
            }
            takes.push_back(time_since(start));
            Undo again([&] { give(*address); });
            start = std::chrono::steady_clock::now();
            give(*address);
            gives.push_back(time_since(start));
            again.dismiss();
        }
        probe_.timings[raw(taking)].push_back({size, median_of(takes)});
        probe_.timings[raw(giving)].push_back({size, median_of(gives)});
    }

    Driver& driver_;
    Probe& probe_;
};

} // namespace

Probe probe_driver(Driver& driver, const Progress& progress) {
    const InterruptionWatch watch;
    const MemoryInfo memory = driver.memory();
    Probe probe{driver.identity(), memory.total};
    Prober prober(driver, probe);
    const std::optional<Bytes> page = probe.identity.page();
    if (probe.identity.is_gpu) {
        probe.allocation_step = prober.allocation_step();
    }
    for (const Bytes size : kMemorySizes) {
        if (size + size > memory.free) {
            break;
        }
        prober.time_plain(size);
        if (page && is_multiple(size, *page)) {
            prober.time_mapping(size);
        }
        if (progress) {
            progress(raw(size), raw(kMemorySizes.back()));
        }
    }
    for (const Bytes size : page ? std::span(kAddressSizes) : std::span<const Bytes>{}) {
        prober.time_addresses(size);
    }
    InterruptionWatch::check();
    if (probe.timings[raw(CallKind::Reserve)].empty()) {
        throw MachineError(probe.identity.backend + " gave no memory to measure, with " + format_size(memory.free) +
                           " free; end what is using it");
    }
    return probe;
}

CallCost fit_cost(std::span<const Timing> timings) {
    // With u = 1 / time and v = MiB / time, it solves base * u + slope * v = 1.
    double uu = 0;
    double uv = 0;
    double vv = 0;
    double u_sum = 0;
    double v_sum = 0;
    for (const Timing& timing : timings) {
        const double u = 1 / static_cast<double>(std::max<std::uint64_t>(raw(timing.time), 1));
        const double v = u * static_cast<double>(raw(timing.size)) / static_cast<double>(raw(1_MiB));
        uu += u * u;
        uv += u * v;
        vv += v * v;
        u_sum += u;
        v_sum += v;
    }
    const auto nanos = [](double value) { return Nanos{static_cast<std::uint64_t>(std::llround(value))}; };
    const double determinant = uu * vv - uv * uv;
    const double slope = timings.size() > 1 ? (uu * v_sum - uv * u_sum) / determinant : 0;
    if (slope <= 0) {
        return {nanos(u_sum / uu)};
    }
    const double base = (vv * u_sum - uv * v_sum) / determinant;
    return base <= 0 ? CallCost{Nanos{}, nanos(v_sum / vv)} : CallCost{nanos(base), nanos(slope)};
}

} // namespace allocsim
