#include "sim/cli/options/run_arguments.hpp"

#include "sim/analysis/explain/growth.hpp"
#include "sim/cli/process/console.hpp"
#include "sim/hardware/open_driver.hpp"
#include "sim/render/text/phrases.hpp"
#include "traces/base/quantities.hpp"
#include "traces/model/retire_lag.hpp"

namespace allocsim {
namespace {

constexpr auto kAddressOrders = std::to_array<std::string_view>({"falling", "rising"});
constexpr auto kReuses = std::to_array<std::string_view>({"safe", "immediate"});

template <class Enum>
Enum choice_option(std::string_view name, const OptionText& text, std::span<const std::string_view> values) {
    const auto position = [&](std::string_view value) { return choose("value", value, values); };
    return static_cast<Enum>(parse_option(name, text, position).value_or(0));
}

Bytes capacity_for(const TraceHeader& header, std::optional<Bytes> given) {
    try {
        return usable_capacity(header, given);
    } catch (const InputError& error) {
        throw InputError("--capacity", error);
    }
}

/// A real heap has only what is free, and other programs need some of that.
Bytes capacity_on(const Driver& driver, Bytes wanted, bool is_given) {
    const Bytes free = driver.memory().free;
    const std::string& backend = driver.identity().backend;
    if (is_given && wanted > free) {
        throw MachineError("--capacity: " + backend + " has only " + format_size(free) + " free, and not " +
                           format_size(wanted) + "; give less, or leave the option out");
    }
    if (!is_given && usable_share(free) == 0_B) {
        throw MachineError(backend + " has only " + format_size(free) + " free; end what is using it");
    }
    return is_given ? wanted : std::min(wanted, usable_share(free));
}

} // namespace

void Experiment::warn(std::string message) {
    if (std::ranges::count(prepared.loaded.warnings, message) == 0) {
        print_warning(message);
        prepared.loaded.warnings.push_back(std::move(message));
    }
}

void Experiment::apply_retire_lag() {
    if (const std::optional<Nanos> lag = std::exchange(retire_lag, std::nullopt)) {
        if (trace().times.empty() && *lag > Nanos{}) {
            warn("the trace has no times, so under --retire-lag only a stall ever completes a free");
        }
        prepared.loaded.trace = with_retire_lag(std::move(prepared.loaded.trace), *lag);
    }
}

std::vector<Option> RunArguments::options(const std::vector<Option>& own, Heaps heaps) {
    std::vector<Option> all = trace_.options();
    all.insert(all.begin() + 1, own.begin(), own.end());
    all.insert(all.end(),
               {{"--capacity", "SIZE", "Device memory, such as 24GiB (default: the trace's, else 16TiB)", &capacity_},
                {"--page-size", "SIZE", "A segment counts rounded up to this (default: 1)", &page_size_},
                {"--address-order",
                 "ORDER",
                 "falling (default) or rising segment addresses",
                 &address_order_,
                 {kAddressOrders.begin(), kAddressOrders.end()}},
                {"--costs", "FILE", "Costs of driver calls, as allocsim probe writes them", &costs_},
                {"--reuse",
                 "WHEN",
                 "safe (default), or immediate: hold no free back, to see what breaks",
                 &reuse_,
                 {kReuses.begin(), kReuses.end()}},
                {"--retire-lag", "DURATION",
                 "Freed bytes stay busy this long, such as 2ms, where the trace does not say", &retire_lag_},
                {"--no-stall", "", "Fail a request at once, instead of waiting for busy memory", &no_stall_},
                {"--no-verify", "", "Do not check placements for overlaps, hazards and bounds", &no_verify_},
                {"--backend",
                 "NAME",
                 heaps == Heaps::Any ? "Where to run: model (default), host, cuda[:N] or hip[:N]" : "Only model",
                 &backend_,
                 {kBackendNames.begin(), heaps == Heaps::Any ? kBackendNames.end() : kBackendNames.begin() + 1}},
                {"-j,--jobs", "N", "Most threads to use (default: one for each core)", &jobs_},
                json_option(json_)});
    if (heaps == Heaps::Any) {
        all.insert(all.end() - 2,
                   {"--touch", "", "On a real heap, fill each block and check it when it is freed", &touch_});
    }
    return all;
}

RunArguments RunArguments::for_path(std::string path) const {
    RunArguments other = *this;
    other.trace_ = trace_.for_path(std::move(path));
    return other;
}

Backend RunArguments::backend() const { return parse_option("--backend", backend_, parse_backend).value_or(Backend{}); }

ReplayOptions RunArguments::replay_options() const {
    if (touch_ && backend().kind == BackendKind::Model) {
        throw InputError("--touch needs real memory, which the model lacks; add --backend host, cuda or hip");
    }
    return {.device = {.page_size = parse_option("--page-size", page_size_, parse_device_size).value_or(1_B),
                       .address_order = choice_option<AddressOrder>("--address-order", address_order_, kAddressOrders)},
            .engine = {.reuse = choice_option<Reuse>("--reuse", reuse_, kReuses),
                       .stalls = !no_stall_,
                       .costs = parse_option("--costs", costs_, load_costs).value_or(Costs{})},
            .verifies = !no_verify_,
            .touches = touch_};
}

Experiment RunArguments::prepare_without_lag() const {
    const ReplayOptions options = replay_options();
    const std::optional<Bytes> capacity = parse_option("--capacity", capacity_, parse_device_size);
    const std::optional<Nanos> lag = parse_option("--retire-lag", retire_lag_, parse_duration);
    const std::size_t jobs = jobs_from(jobs_);
    std::unique_ptr<Driver> driver = open_driver(backend());

    Experiment experiment{PreparedTrace(trace_.load()), options, jobs, lag, std::move(driver)};
    Trace& trace = experiment.prepared.loaded.trace;
    experiment.options.device.capacity = capacity_for(trace.header, capacity);
    if (experiment.driver) {
        experiment.options.driver = experiment.driver.get();
        experiment.options.device.capacity =
            capacity_on(*experiment.driver, experiment.options.device.capacity, capacity.has_value());
    }
    if (experiment.prepared.lacks_history()) {
        experiment.warn(std::string(kHistoryHint));
    }
    order_start_state(trace, options.device.address_order);
    return experiment;
}

Experiment RunArguments::prepare(bool explains) const {
    Experiment experiment = prepare_without_lag();
    experiment.options.explains = explains;
    if (explains) {
        experiment.prepared.growth = find_growth(experiment.trace());
    }
    experiment.apply_retire_lag();
    return experiment;
}

} // namespace allocsim
