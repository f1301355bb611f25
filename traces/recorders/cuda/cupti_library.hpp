#pragma once

#include <cupti.h>

namespace allocsim::raw_log {

/// A subscription to CUPTI, which is loaded at run time since it belongs to the user's toolkit.
struct Cupti {
    CUpti_SubscriberHandle subscriber = nullptr;
    decltype(&cuptiEnableCallback) enable_callback = nullptr;
    decltype(&cuptiGetDeviceId) device_of = nullptr;
};

/// Finds a CUPTI that works with this driver. Otherwise it reports why not, and `enable_callback` is null.
Cupti subscribe_to_cupti(CUpti_CallbackFunc callback);

} // namespace allocsim::raw_log
