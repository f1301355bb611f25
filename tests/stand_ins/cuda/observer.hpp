#pragma once

#include <cupti_callbacks.h>

/// How the CUPTI stand-in hears of the driver's calls. The real libraries have a private channel for this.
using StandInObserver = void (*)(CUpti_CallbackDomain, CUpti_CallbackId, const void*);
extern "C" void stand_in_observe(StandInObserver observer);
