#include "tests/stand_ins/cuda/observer.hpp"

#include <cupti.h>

#include <bit>
#include <bitset>
#include <mutex>

struct CUpti_Subscriber_st { // NOLINT(readability-identifier-naming)
    CUpti_CallbackFunc callback = nullptr;
    void* user_data = nullptr;
    std::bitset<CUPTI_DRIVER_TRACE_CBID_SIZE> enabled;
    bool sees_contexts_end = false;
};

namespace {

std::mutex subscriber_mutex;
CUpti_Subscriber_st only_subscriber;

bool is_subscribed(CUpti_SubscriberHandle subscriber) {
    return subscriber == &only_subscriber && subscriber->callback != nullptr;
}

void deliver(CUpti_CallbackDomain domain, CUpti_CallbackId id, const void* data) {
    std::unique_lock lock(subscriber_mutex);
    const CUpti_Subscriber_st subscriber = only_subscriber;
    // Callbacks run side by side on the calling threads, and may call the driver.
    lock.unlock();
    if (domain == CUPTI_CB_DOMAIN_DRIVER_API ? subscriber.enabled[id] : subscriber.sees_contexts_end) {
        subscriber.callback(subscriber.user_data, domain, id, data);
    }
}

} // namespace

extern "C" {

CUptiResult cuptiSubscribe(CUpti_SubscriberHandle* subscriber, CUpti_CallbackFunc callback, void* user_data) {
    const std::scoped_lock lock(subscriber_mutex);
    if (subscriber == nullptr || callback == nullptr) {
        return CUPTI_ERROR_INVALID_PARAMETER;
    }
    if (is_subscribed(&only_subscriber)) {
        return CUPTI_ERROR_MULTIPLE_SUBSCRIBERS_NOT_SUPPORTED;
    }
    only_subscriber = {callback, user_data, {}};
    *subscriber = &only_subscriber;
    stand_in_observe(deliver);
    return CUPTI_SUCCESS;
}

CUptiResult cuptiUnsubscribe(CUpti_SubscriberHandle subscriber) {
    const std::scoped_lock lock(subscriber_mutex);
    if (!is_subscribed(subscriber)) {
        return CUPTI_ERROR_INVALID_PARAMETER;
    }
    only_subscriber = {};
    return CUPTI_SUCCESS;
}

CUptiResult cuptiEnableCallback(uint32_t enable, CUpti_SubscriberHandle subscriber, CUpti_CallbackDomain domain,
                                CUpti_CallbackId id) {
    const std::scoped_lock lock(subscriber_mutex);
    if (is_subscribed(subscriber) && domain == CUPTI_CB_DOMAIN_RESOURCE &&
        id == CUPTI_CBID_RESOURCE_CONTEXT_DESTROY_STARTING) {
        subscriber->sees_contexts_end = enable != 0;
        return CUPTI_SUCCESS;
    }
    if (!is_subscribed(subscriber) || domain != CUPTI_CB_DOMAIN_DRIVER_API || id == CUPTI_DRIVER_TRACE_CBID_INVALID ||
        id >= CUPTI_DRIVER_TRACE_CBID_SIZE) {
        return CUPTI_ERROR_INVALID_PARAMETER;
    }
    subscriber->enabled[id] = enable != 0;
    return CUPTI_SUCCESS;
}

CUptiResult cuptiGetDeviceId(CUcontext context, uint32_t* device) {
    if (context == nullptr || device == nullptr) {
        return CUPTI_ERROR_INVALID_PARAMETER;
    }
    // The reverse of the driver stand-in's `context_of`.
    *device = static_cast<uint32_t>(std::bit_cast<std::uintptr_t>(context) >> 8U) - 1;
    return CUPTI_SUCCESS;
}

CUptiResult cuptiGetResultString(CUptiResult result, const char** text) {
    if (text == nullptr) {
        return CUPTI_ERROR_INVALID_PARAMETER;
    }
    switch (result) {
    case CUPTI_SUCCESS:
        *text = "CUPTI_SUCCESS";
        return CUPTI_SUCCESS;
    case CUPTI_ERROR_INVALID_PARAMETER:
        *text = "CUPTI_ERROR_INVALID_PARAMETER";
        return CUPTI_SUCCESS;
    case CUPTI_ERROR_MULTIPLE_SUBSCRIBERS_NOT_SUPPORTED:
        *text = "CUPTI_ERROR_MULTIPLE_SUBSCRIBERS_NOT_SUPPORTED";
        return CUPTI_SUCCESS;
    default:
        return CUPTI_ERROR_INVALID_PARAMETER;
    }
}

} // extern "C"
