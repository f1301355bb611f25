#include "traces/model/devices.hpp"

#include "traces/base/errors.hpp"
#include "traces/base/quantities.hpp"
#include "traces/base/text.hpp"

#include <tuple>

namespace allocsim {

bool device_matches(std::string_view device, std::string_view wanted) {
    const std::string name = to_lower(trim(wanted));
    return name.empty() || (':' + std::string(device) + ':').find(':' + name + ':') != std::string::npos;
}

std::size_t choose_device(std::span<const RecordedDevice> devices, std::string_view wanted) {
    const auto merit = [](const RecordedDevice& device) {
        return std::tuple{device.has_failure, !is_host(device.name), device.events};
    };
    std::optional<std::size_t> best;
    std::vector<std::string_view> names;
    for (std::size_t index = 0; index < devices.size(); ++index) {
        names.emplace_back(devices[index].name);
        if (device_matches(devices[index].name, wanted) && (!best || merit(devices[index]) > merit(devices[*best]))) {
            best = index;
        }
    }
    if (!best) {
        throw InputError(unknown_name("device", wanted, names));
    }
    return *best;
}

std::vector<std::size_t> choose_devices(std::span<const RecordedDevice> devices, std::string_view wanted,
                                        bool wants_every) {
    const std::size_t best = choose_device(devices, wanted);
    std::vector<std::size_t> chosen;
    for (std::size_t index = 0; index < devices.size(); ++index) {
        if (wants_every ? device_matches(devices[index].name, wanted) : index == best) {
            chosen.push_back(index);
        }
    }
    if (chosen.size() > kMostDevices) {
        throw InputError("it has more than " + count_of(kMostDevices, "device") + ", the limit; choose one");
    }
    return chosen;
}

} // namespace allocsim
