#include "tests/abi/same_abi.hpp"

// The first chooses AMD's declarations; the second leaves out the C++ overloads.
#define __HIP_PLATFORM_AMD__          // NOLINT(bugprone-reserved-identifier)
#define __HIP_DISABLE_CPP_FUNCTIONS__ // NOLINT(bugprone-reserved-identifier)
#include <hip/hip_runtime_api.h>

namespace allocsim::gpu {

/// This one keeps a template beside it even so. Overload resolution picks the C function if it has this type.
// NOLINTNEXTLINE(readability-identifier-naming, misc-use-internal-linkage)
constexpr hipError_t (&hipMallocFromPoolAsync)(void**, size_t, hipMemPool_t, hipStream_t) = ::hipMallocFromPoolAsync;

#define ALLOCSIM_CHECK_HIP_CALL(name, cuda, hip, ...) ALLOCSIM_CHECK_CALL(hip, #hip, int, __VA_ARGS__)
ALLOCSIM_SHARED_GPU_CALLS(ALLOCSIM_CHECK_HIP_CALL)
ALLOCSIM_HIP_ONLY_CALLS(ALLOCSIM_CHECK_OWN_CALL)

static_assert(kSuccess == hipSuccess);
static_assert(kOutOfMemory == hipErrorOutOfMemory);
static_assert(kNoDevice == hipErrorNoDevice);
static_assert(kNotReady == hipErrorNotReady);
static_assert(kNonBlockingStream == hipStreamNonBlocking);
static_assert(kEventWithoutTiming == hipEventDisableTiming);
static_assert(kPinnedAllocation == hipMemAllocationTypePinned);
static_assert(kDeviceLocation == hipMemLocationTypeDevice);
static_assert(kReadWrite == hipMemAccessFlagsProtReadWrite);
static_assert(kMinimumGranularity == hipMemAllocationGranularityMinimum);
static_assert(kPoolIsOpportunistic == hipMemPoolReuseAllowOpportunistic);
static_assert(kPoolReleaseThreshold == hipMemPoolAttrReleaseThreshold);
static_assert(kPoolReserved == hipMemPoolAttrReservedMemCurrent);
static_assert(kHipHasPools == hipDeviceAttributeMemoryPoolsSupported);
static_assert(OldHipPageProperties{}.handle_types == hipMemHandleTypeNone);
static_assert(PoolProperties{}.handle_types == hipMemHandleTypeNone);

ALLOCSIM_CHECK_FIELD(Location, type, hipMemLocation, type)
ALLOCSIM_CHECK_FIELD(Location, id, hipMemLocation, id)
ALLOCSIM_CHECK_FIELD(Access, location, hipMemAccessDesc, location)
ALLOCSIM_CHECK_FIELD(Access, flags, hipMemAccessDesc, flags)
ALLOCSIM_CHECK_FIELD(OldHipPageProperties, compression, hipMemAllocationProp, compressionType)
ALLOCSIM_CHECK_FIELD(OldHipPageProperties, location, hipMemAllocationProp, location)
ALLOCSIM_CHECK_FIELD(OldHipPageProperties, handle_types, hipMemAllocationProp, requestedHandleType)
ALLOCSIM_CHECK_FIELD(OldHipPageProperties, type, hipMemAllocationProp, type)
ALLOCSIM_CHECK_FIELD(OldHipPageProperties, usage, hipMemAllocationProp, usage)
ALLOCSIM_CHECK_FIELD(OldHipPageProperties, win32_metadata, hipMemAllocationProp, win32HandleMetaData)
ALLOCSIM_CHECK_FIELD(PoolProperties, type, hipMemPoolProps, allocType)
ALLOCSIM_CHECK_FIELD(PoolProperties, handle_types, hipMemPoolProps, handleTypes)
ALLOCSIM_CHECK_FIELD(PoolProperties, location, hipMemPoolProps, location)
ALLOCSIM_CHECK_FIELD(PoolProperties, win32_attributes, hipMemPoolProps, win32SecurityAttributes)
ALLOCSIM_CHECK_FIELD(PoolProperties, reserved, hipMemPoolProps, reserved)

} // namespace allocsim::gpu
