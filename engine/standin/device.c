// The one device: its properties, limits and settings.
#include <stdio.h>
#include <stdlib.h>

#include "session/device_limits.h"
#include "standin/agents.h"

#define SIMULATED_MEMORY_BYTES (8192 * TS_MIB)
enum { KIB = 1024, BY_ARCH = -1 };
enum {
    MAX_STACK_BYTES = 512 * KIB,
    STACK_UNIT = 16,
    HEAP_UNIT = 64 * KIB,
    SMALLEST_HEAP = 4096 * KIB
};

// attribute, its value on the simulator, its field in cudaDeviceProp. A value of 0 says that the
// simulator lacks the feature, as it does every attribute that is not listed.
#define PROPERTIES(X)                                                                              \
    X(MaxThreadsPerBlock, TS_MAX_BLOCK_THREADS, maxThreadsPerBlock)                                \
    X(MaxBlockDimX, TS_MAX_BLOCK_THREADS, maxThreadsDim[0])                                        \
    X(MaxBlockDimY, TS_MAX_BLOCK_THREADS, maxThreadsDim[1])                                        \
    X(MaxBlockDimZ, 64, maxThreadsDim[2])                                                          \
    X(MaxGridDimX, INT32_MAX, maxGridSize[0])                                                      \
    X(MaxGridDimY, UINT16_MAX, maxGridSize[1])                                                     \
    X(MaxGridDimZ, UINT16_MAX, maxGridSize[2])                                                     \
    X(MaxSharedMemoryPerBlock, 48 * KIB, sharedMemPerBlock)                                        \
    X(MaxSharedMemoryPerBlockOptin, BY_ARCH, sharedMemPerBlockOptin)                               \
    X(MaxSharedMemoryPerMultiprocessor, BY_ARCH, sharedMemPerMultiprocessor)                       \
    X(ReservedSharedMemoryPerBlock, 0, reservedSharedMemPerBlock)                                  \
    X(TotalConstantMemory, 64 * KIB, totalConstMem)                                                \
    X(WarpSize, TS_WARP_SIZE, warpSize)                                                            \
    X(MaxPitch, INT32_MAX, memPitch)                                                               \
    X(TextureAlignment, 512, textureAlignment)                                                     \
    X(MaxRegistersPerBlock, 64 * KIB, regsPerBlock)                                                \
    X(MaxRegistersPerMultiprocessor, 64 * KIB, regsPerMultiprocessor)                              \
    X(MultiProcessorCount, 16, multiProcessorCount)                                                \
    X(MaxThreadsPerMultiProcessor, BY_ARCH, maxThreadsPerMultiProcessor)                           \
    X(MaxBlocksPerMultiprocessor, BY_ARCH, maxBlocksPerMultiProcessor)                             \
    X(ComputeCapabilityMajor, BY_ARCH, major)                                                      \
    X(ComputeCapabilityMinor, BY_ARCH, minor)                                                      \
    X(GlobalMemoryBusWidth, 64, memoryBusWidth)                                                    \
    X(L2CacheSize, 0, l2CacheSize)                                                                 \
    X(Integrated, 0, integrated)                                                                   \
    X(EccEnabled, 0, ECCEnabled)                                                                   \
    X(PciBusId, 0, pciBusID)                                                                       \
    X(PciDeviceId, 0, pciDeviceID)                                                                 \
    X(PciDomainId, 0, pciDomainID)                                                                 \
    X(ConcurrentKernels, 1, concurrentKernels)                                                     \
    X(AsyncEngineCount, 1, asyncEngineCount)                                                       \
    X(CanMapHostMemory, 1, canMapHostMemory)                                                       \
    X(UnifiedAddressing, 1, unifiedAddressing)                                                     \
    X(ManagedMemory, 1, managedMemory)                                                             \
    X(ConcurrentManagedAccess, 1, concurrentManagedAccess)                                         \
    X(HostRegisterSupported, 1, hostRegisterSupported)                                             \
    X(CanUseHostPointerForRegisteredMem, 1, canUseHostPointerForRegisteredMem)                     \
    X(MemoryPoolsSupported, 1, memoryPoolsSupported)                                               \
    X(ClusterLaunch, BY_ARCH, clusterLaunch)                                                       \
    X(CooperativeLaunch, 1, cooperativeLaunch)

// The attributes that CUDA 13 has no field for.
#define FORMER_PROPERTIES(X)                                                                       \
    X(ClockRate, 1000 * 1000, clockRate)                                                           \
    X(MemoryClockRate, 1000 * 1000, memoryClockRate)                                               \
    X(GpuOverlap, 1, deviceOverlap)                                                                \
    X(KernelExecTimeout, 0, kernelExecTimeoutEnabled)                                              \
    X(ComputeMode, cudaComputeModeDefault, computeMode)

#define SIMULATED(attribute, value, field) [cudaDevAttr##attribute] = (value),
static const int simulated[cudaDevAttrMax] = {PROPERTIES(SIMULATED) FORMER_PROPERTIES(SIMULATED)};

static unsigned device_flags;
static bool has_stack_limit;
static enum cudaFuncCache cache_preference;
static size_t limits[] = {[cudaLimitStackSize] = KIB,
                          [cudaLimitPrintfFifoSize] = TS_MIB,
                          [cudaLimitMallocHeapSize] = TS_DEVICE_HEAP_BYTES};

static int attribute_of_arch(enum cudaDeviceAttr attribute, uint32_t arch)
{
    const ts_device_limits *known = ts_device_limits_of(arch);
    switch (attribute) {
    case cudaDevAttrComputeCapabilityMajor:
        return (int)arch / 10;
    case cudaDevAttrComputeCapabilityMinor:
        return (int)arch % 10;
    case cudaDevAttrClusterLaunch:
        return arch >= 90;
    case cudaDevAttrMaxSharedMemoryPerBlockOptin:
        return (int)known->block_shared;
    case cudaDevAttrMaxSharedMemoryPerMultiprocessor:
        return (int)known->processor_shared;
    case cudaDevAttrMaxThreadsPerMultiProcessor:
        return (int)known->processor_threads;
    case cudaDevAttrMaxBlocksPerMultiprocessor:
        return (int)known->processor_blocks;
    default:
        return simulated[attribute];
    }
}

int device_attribute(enum cudaDeviceAttr attribute)
{
    if (attribute == cudaDevAttrPageableMemoryAccess)
        return 0; // kernels reach only the memory that tilestep knows of
    int of_arch = attribute_of_arch(attribute, runtime.spec.target->options.arch), value = 0;
    if (!runtime.live.backend->attribute)
        return of_arch;
    runtime.live.backend->attribute(runtime.live.backend, (int)attribute, &value);
    return attribute == cudaDevAttrMaxSharedMemoryPerBlockOptin ? TS_MIN(value, of_arch) : value;
}

size_t device_memory_bytes(void)
{
    return runtime.live.backend->memory_bytes ? runtime.live.backend->memory_bytes
                                              : SIMULATED_MEMORY_BYTES;
}

static cudaError_t check_device(int device)
{
    if (device == 0)
        return cudaSuccess;
    return refuse(cudaErrorInvalidDevice, "there is no device %d, only device 0", device);
}

static struct cudaDeviceProp device_properties(void)
{
    const char *name = runtime.live.backend->info.device;
    struct cudaDeviceProp properties = {.totalGlobalMem = device_memory_bytes()};
    snprintf(properties.name, sizeof properties.name, "%s", *name ? name : "tilestep simulator");
#define FILL(attribute, value, field) properties.field = device_attribute(cudaDevAttr##attribute);
    PROPERTIES(FILL)
#if CUDART_VERSION < 13000
    FORMER_PROPERTIES(FILL)
#endif
    return properties;
}

// Queries still answer after a kernel has failed.
#define QUERY(work) (call_begin(__func__), call_end(work))
#define DEVICE_QUERY(device, work) QUERY(check_device(device) ? cudaErrorInvalidDevice : (work))

cudaError_t cudaGetDeviceProperties(struct cudaDeviceProp *properties, int device)
{
    return DEVICE_QUERY(device, ANSWER(properties, device_properties()));
}

cudaError_t cudaDeviceGetAttribute(int *value, enum cudaDeviceAttr attribute, int device)
{
    return DEVICE_QUERY(device, attribute && attribute < cudaDevAttrMax
                                    ? ANSWER(value, device_attribute(attribute))
                                    : refuse(cudaErrorInvalidValue, "there is no such attribute"));
}

cudaError_t cudaGetDeviceCount(int *count)
{
    return QUERY(ANSWER(count, 1));
}

cudaError_t cudaGetDevice(int *device)
{
    return QUERY(ANSWER(device, 0));
}

cudaError_t cudaChooseDevice(int *device, const struct cudaDeviceProp *wanted)
{
    return QUERY(wanted ? ANSWER(device, 0) : refuse_null());
}

cudaError_t cudaSetDevice(int device)
{
    return DEVICE_QUERY(device, cudaSuccess);
}

cudaError_t cudaDeviceCanAccessPeer(int *can, int device, int peer)
{
    return DEVICE_QUERY(device ? device : peer, ANSWER(can, 0));
}

cudaError_t cudaDeviceEnablePeerAccess(int peer, unsigned flags)
{
    (void)flags;
    return QUERY(refuse(peer ? cudaErrorInvalidDevice : cudaErrorPeerAccessUnsupported,
                        "device %d is no peer: there is only one", peer));
}

cudaError_t cudaRuntimeGetVersion(int *version)
{
    return QUERY(ANSWER(version, CUDART_VERSION));
}

// The simulator serves whatever toolkit built the program.
static int driver_version(void)
{
    char *minor;
    long major = strtol(runtime.live.backend->info.driver, &minor, 10);
    return *minor == '.' ? (int)(major * 1000 + strtol(minor + 1, NULL, 10) * 10) : CUDART_VERSION;
}

cudaError_t cudaDriverGetVersion(int *version)
{
    return QUERY(ANSWER(version, driver_version()));
}

cudaError_t cudaSetDeviceFlags(unsigned flags)
{
    return CUDA_CALL((device_flags = flags, cudaSuccess));
}

cudaError_t cudaGetDeviceFlags(unsigned *flags)
{
    return CUDA_CALL(ANSWER(flags, device_flags | cudaDeviceMapHost));
}

cudaError_t cudaDeviceSetCacheConfig(enum cudaFuncCache preference)
{
    return CUDA_CALL((cache_preference = preference, cudaSuccess));
}

cudaError_t cudaDeviceGetCacheConfig(enum cudaFuncCache *preference)
{
    return CUDA_CALL(ANSWER(preference, cache_preference));
}

// Banks are four bytes wide on every GPU that current toolkits serve, whatever is asked for.
cudaError_t cudaDeviceSetSharedMemConfig(enum cudaSharedMemConfig width)
{
    (void)width;
    return CUDA_CALL(cudaSuccess);
}

static cudaError_t refuse_limit(void)
{
    return refuse(cudaErrorUnsupportedLimit, "tilestep has stack, printf and heap limits only");
}

static cudaError_t set_limit(enum cudaLimit limit, size_t value)
{
    if (limit >= TS_COUNT(limits))
        return refuse_limit();
    if (limit == cudaLimitStackSize) {
        if (value > MAX_STACK_BYTES)
            return refuse(cudaErrorInvalidValue, "a thread's stack has %d bytes at most",
                          MAX_STACK_BYTES);
        value = ts_round_up(value, STACK_UNIT);
        has_stack_limit = true;
    } else if (limit == cudaLimitMallocHeapSize) {
        if (value > TS_MAX_ALLOCATION_BYTES)
            return refuse(cudaErrorMemoryAllocation,
                          "%zu bytes are past tilestep's limit of %llu MiB", value,
                          TS_MAX_ALLOCATION_BYTES / TS_MIB);
        value = TS_MAX(ts_round_up(value, HEAP_UNIT), (size_t)SMALLEST_HEAP);
        if (!ts_session_size_heap(runtime.live.session, value))
            return refuse(
                cudaErrorInvalidValue,
                "the heap's size is fixed once a kernel that calls malloc has been launched");
    }
    limits[limit] = value;
    return cudaSuccess;
}

uint32_t stack_limit(void)
{
    return has_stack_limit ? (uint32_t)limits[cudaLimitStackSize] : 0;
}

cudaError_t cudaDeviceSetLimit(enum cudaLimit limit, size_t value)
{
    return CUDA_CALL(set_limit(limit, value));
}

cudaError_t cudaDeviceGetLimit(size_t *value, enum cudaLimit limit)
{
    return CUDA_CALL(limit < TS_COUNT(limits) ? ANSWER(value, limits[limit]) : refuse_limit());
}

cudaError_t cudaDeviceSynchronize(void)
{
    return CUDA_CALL((host_waits_for_device(), reveal_device_results()));
}

static cudaError_t reset_device(void)
{
    host_waits_for_device();
    if (!reveal_device_results()) {
        free_all_memory();
        unload_modules();
    }
    return cudaSuccess;
}

cudaError_t cudaDeviceReset(void)
{
    return QUERY(reset_device());
}

// Their names before CUDA 4, which old teaching programs still use.
cudaError_t cudaThreadSynchronize(void)
{
    return cudaDeviceSynchronize();
}

cudaError_t cudaThreadExit(void)
{
    return cudaDeviceReset();
}
