#include "sim/engine/devices/capacity.hpp"

#include "sim/engine/devices/model_device.hpp"
#include "traces/base/errors.hpp"
#include "traces/base/quantities.hpp"

namespace allocsim {

Bytes parse_device_size(std::string_view text) {
    const Bytes size = parse_size(text);
    if (size == 0_B || size > ModelDeviceOptions::kMaxCapacity) {
        throw InputError(format_size(size) + " is out of range; give from 1 byte to 8 EiB");
    }
    return size;
}

Bytes usable_capacity(const TraceHeader& header, std::optional<Bytes> given) {
    if (!given) {
        return std::min(header.capacity.value_or(ModelDeviceOptions::kDefaultCapacity),
                        ModelDeviceOptions::kMaxCapacity);
    }
    if (*given < header.baseline) {
        throw InputError(format_size(*given) + " is less than the " + format_size(header.baseline) +
                         " that was live before the recording began; give the size of the whole device");
    }
    return *given - header.baseline;
}

} // namespace allocsim
