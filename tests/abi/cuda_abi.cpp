#include "tests/abi/same_abi.hpp"

#include <cuda.h>

namespace allocsim::gpu {

#define ALLOCSIM_CHECK_CUDA_CALL(name, cuda, hip, ...) ALLOCSIM_CHECK_CALL(cuda, #cuda, int, __VA_ARGS__)
ALLOCSIM_SHARED_GPU_CALLS(ALLOCSIM_CHECK_CUDA_CALL)
ALLOCSIM_CUDA_ONLY_CALLS(ALLOCSIM_CHECK_OWN_CALL)

static_assert(kSuccess == CUDA_SUCCESS);
static_assert(kOutOfMemory == CUDA_ERROR_OUT_OF_MEMORY);
static_assert(kNoDevice == CUDA_ERROR_NO_DEVICE);
static_assert(kNotReady == CUDA_ERROR_NOT_READY);
static_assert(kCudaStubLibrary == CUDA_ERROR_STUB_LIBRARY);
static_assert(kNonBlockingStream == CU_STREAM_NON_BLOCKING);
static_assert(kEventWithoutTiming == CU_EVENT_DISABLE_TIMING);
static_assert(kPinnedAllocation == CU_MEM_ALLOCATION_TYPE_PINNED);
static_assert(kDeviceLocation == CU_MEM_LOCATION_TYPE_DEVICE);
static_assert(kReadWrite == CU_MEM_ACCESS_FLAGS_PROT_READWRITE);
static_assert(kMinimumGranularity == CU_MEM_ALLOC_GRANULARITY_MINIMUM);
static_assert(kPoolIsOpportunistic == CU_MEMPOOL_ATTR_REUSE_ALLOW_OPPORTUNISTIC);
static_assert(kPoolReleaseThreshold == CU_MEMPOOL_ATTR_RELEASE_THRESHOLD);
static_assert(kPoolReserved == CU_MEMPOOL_ATTR_RESERVED_MEM_CURRENT);
static_assert(kCudaCanMap == CU_DEVICE_ATTRIBUTE_VIRTUAL_MEMORY_MANAGEMENT_SUPPORTED);
static_assert(kCudaHasPools == CU_DEVICE_ATTRIBUTE_MEMORY_POOLS_SUPPORTED);
static_assert(PageProperties{}.handle_types == CU_MEM_HANDLE_TYPE_NONE);
static_assert(PoolProperties{}.handle_types == CU_MEM_HANDLE_TYPE_NONE);

ALLOCSIM_CHECK_FIELD(Location, type, CUmemLocation, type)
ALLOCSIM_CHECK_FIELD(Location, id, CUmemLocation, id)
ALLOCSIM_CHECK_FIELD(Access, location, CUmemAccessDesc, location)
ALLOCSIM_CHECK_FIELD(Access, flags, CUmemAccessDesc, flags)
ALLOCSIM_CHECK_FIELD(PageProperties, type, CUmemAllocationProp, type)
ALLOCSIM_CHECK_FIELD(PageProperties, handle_types, CUmemAllocationProp, requestedHandleTypes)
ALLOCSIM_CHECK_FIELD(PageProperties, location, CUmemAllocationProp, location)
ALLOCSIM_CHECK_FIELD(PageProperties, win32_metadata, CUmemAllocationProp, win32HandleMetaData)
ALLOCSIM_CHECK_FIELD(PageProperties, flags, CUmemAllocationProp, allocFlags)
ALLOCSIM_CHECK_FIELD(PoolProperties, type, CUmemPoolProps, allocType)
ALLOCSIM_CHECK_FIELD(PoolProperties, handle_types, CUmemPoolProps, handleTypes)
ALLOCSIM_CHECK_FIELD(PoolProperties, location, CUmemPoolProps, location)
ALLOCSIM_CHECK_FIELD(PoolProperties, win32_attributes, CUmemPoolProps, win32SecurityAttributes)
ALLOCSIM_CHECK_MEMBER(PoolProperties, reserved, CUmemPoolProps, maxSize)

} // namespace allocsim::gpu
