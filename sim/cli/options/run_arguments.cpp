#include "sim/cli/options/run_arguments.hpp"

#include "sim/studies/shared/cost_file.hpp"
#include "traces/base/quantities.hpp"

namespace allocsim {
namespace {

constexpr auto kAddressOrders = std::to_array<std::string_view>({"falling", "rising"});
constexpr auto kReuses = std::to_array<std::string_view>({"safe", "immediate"});

template <class Enum>
Enum choice_option(std::string_view name, const OptionText& text, std::span<const std::string_view> values) {
    const auto position = [&](std::string_view value) { return choose("value", value, values); };
    return static_cast<Enum>(parse_option(name, text, position).value_or(0));
}

} // namespace

std::vector<Option> RunArguments::options(const std::vector<Option>& own, Heaps heaps) {
    heaps_ = heaps;
    std::vector<Option> all = trace_.options();
    all.insert(all.begin() + 1, own.begin(), own.end());
    all.insert(all.end(),
               {{"--capacity", "SIZE", "Device memory, such as 24GiB (default: the trace's, else 16TiB)", &capacity_},
                {"--page-size", "SIZE", "A segment counts rounded up to this (default: 1)", &page_size_},
                {"--address-order",
                 "ORDER",
                 "One run, with falling or rising segment addresses (default: falling, and on a recording a spread)",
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

RunConditions RunArguments::conditions(bool explains) const {
    const Backend backend = parse_option("--backend", backend_, parse_backend).value_or(Backend{});
    if (heaps_ == Heaps::ModelOnly && backend.kind != BackendKind::Model) {
        throw InputError("--backend: this command runs only on the model; replay its result on the real heap");
    }
    if (touch_ && backend.kind == BackendKind::Model) {
        throw InputError("--touch needs real memory, which the model lacks; add --backend host, cuda or hip");
    }
    return {
        .options = {.device = {.page_size = parse_option("--page-size", page_size_, parse_device_size).value_or(1_B),
                               .address_order =
                                   choice_option<AddressOrder>("--address-order", address_order_, kAddressOrders)},
                    .engine = {.reuse = choice_option<Reuse>("--reuse", reuse_, kReuses),
                               .stalls = !no_stall_,
                               .costs = parse_option("--costs", costs_, load_costs).value_or(Costs{})},
                    .verifies = !no_verify_,
                    .spreads = !address_order_,
                    .explains = explains,
                    .touches = touch_},
        .capacity = parse_option("--capacity", capacity_, parse_device_size),
        .backend = backend,
        .retire_lag = parse_option("--retire-lag", retire_lag_, parse_duration),
        .jobs = jobs_from(jobs_)};
}

} // namespace allocsim
