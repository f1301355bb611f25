// Holds what the HIP recorder declares for itself against the vendor's headers. If this compiles, they agree.

#include "tests/stand_ins/hip/later_api.hpp"
#include "traces/recorders/hip/hip_calls.hpp"
#include "traces/recorders/raw_log.hpp"

#include <string_view>
#include <type_traits>

namespace allocsim::hip_calls {
namespace {

/// The vendor's type, for one that the recorder declares.
template <class Ours>
struct Theirs : std::type_identity<Ours> {};
template <class Ours>
struct Theirs<Ours*> : std::type_identity<typename Theirs<Ours>::type*> {};
template <class Ours>
struct Theirs<const Ours> : std::type_identity<const typename Theirs<Ours>::type> {};

#define STANDS_FOR(ours, theirs)                                                                                       \
    template <>                                                                                                        \
    struct Theirs<ours> : std::type_identity<theirs> {}
STANDS_FOR(Stream, hipStream_t);
STANDS_FOR(Event, hipEvent_t);
STANDS_FOR(Pool, hipMemPool_t);
STANDS_FOR(Graph, hipGraph_t);
STANDS_FOR(Node, hipGraphNode_t);
STANDS_FOR(EdgeData, hipGraphEdgeData);
STANDS_FOR(AllocationNode, hipMemAllocNodeParams);
STANDS_FOR(AnyNode, hipGraphNodeParams);
STANDS_FOR(Location, hipMemLocation);
STANDS_FOR(AllocationType, hipMemAllocationType);
STANDS_FOR(Handle, hipMemGenericAllocationHandle_t);
STANDS_FOR(CaptureMode, hipStreamCaptureMode);
STANDS_FOR(CopyKind, hipMemcpyKind);
STANDS_FOR(AllocationProperties, hipMemAllocationProp);
STANDS_FOR(PoolProperties, hipMemPoolProps);
STANDS_FOR(PitchedPointer, hipPitchedPtr);
STANDS_FOR(Extent, hipExtent);

template <class... Parameters>
struct Theirs<Error(Parameters...)> : std::type_identity<hipError_t(typename Theirs<Parameters>::type...)> {};

// A cast, because some names also have overloads for C++. It compiles only for exactly that prototype.
#define CHECK_PROTOTYPE(name, ...)                                                                                     \
    static_assert(std::is_pointer_v<decltype(static_cast<Theirs<Error(__VA_ARGS__)>::type*>(&::name))>);
ALLOCSIM_FORWARDED_HIP_CALLS(CHECK_PROTOTYPE)
ALLOCSIM_LATER_HIP_CALLS(CHECK_PROTOTYPE)
ALLOCSIM_USED_HIP_CALLS(CHECK_PROTOTYPE)

static_assert(sizeof(hipStreamCaptureMode) == sizeof(CaptureMode) && sizeof(hipMemcpyKind) == sizeof(CopyKind));
static_assert(sizeof(hipError_t) == sizeof(Error) && sizeof(hipMemAllocationType) == sizeof(AllocationType));
static_assert(sizeof(hipExtent) == sizeof(Extent) && offsetof(hipExtent, width) == offsetof(Extent, width) &&
              offsetof(hipExtent, height) == offsetof(Extent, height) &&
              offsetof(hipExtent, depth) == offsetof(Extent, depth));
static_assert(sizeof(hipPitchedPtr) == sizeof(PitchedPointer) &&
              offsetof(hipPitchedPtr, ptr) == offsetof(PitchedPointer, address) &&
              offsetof(hipPitchedPtr, pitch) == offsetof(PitchedPointer, pitch));
static_assert(sizeof(hipMemLocation) == sizeof(Location) && offsetof(hipMemLocation, id) == offsetof(Location, id));
static_assert(offsetof(hipMemPoolProps, location) == offsetof(PoolProperties, location));
static_assert(offsetof(stand_in::hip::ReorderedProperties, location) == offsetof(AllocationProperties, location));
static_assert(offsetof(hipMemAllocNodeParams, bytesize) == offsetof(AllocationNode, size) &&
              offsetof(hipMemAllocNodeParams, dptr) == offsetof(AllocationNode, address) &&
              offsetof(hipGraphNodeParams, alloc) == offsetof(AnyNode, allocation));

static_assert(hipSuccess == raw_log::kSuccess && hipErrorOutOfMemory == raw_log::kOutOfMemory);
static_assert(hipErrorNoDevice == kNoDevice);
static_assert(hipMemLocationTypeDevice == raw_log::kDeviceLocation &&
              hipMemLocationTypeInvalid == raw_log::kNoLocation);
static_assert(hipMemcpyDeviceToHost == static_cast<int>(CopyKind::DeviceToHost));
static_assert(hipStreamNonBlocking == raw_log::kNonBlockingFlag);

// The macro is a cast, which is no constant expression, so its text is checked.
#define TEXT_OF(tokens) #tokens
#define EXPANDED(macro) TEXT_OF(macro)
static_assert(std::string_view(EXPANDED(hipStreamPerThread)) == "((hipStream_t)2)" && raw_log::kPerThreadStream == 2);

} // namespace
} // namespace allocsim::hip_calls
