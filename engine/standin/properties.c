#include "standin/properties.h"

#include <cuda.h>
#include <stdio.h>
#include <stdlib.h>

#include "session/device_limits.h"
#include "standin/call.h"
#include "standin/device.h"
#include "standin/process.h"

#define SIMULATED_MEMORY_BYTES (8192 * TS_MIB)
enum { KIB = 1024, BY_ARCH = -1 };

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
    X(TexturePitchAlignment, 32, texturePitchAlignment)                                            \
    X(MaxTexture1DWidth, 128 * KIB, maxTexture1D)                                                  \
    X(MaxTexture2DWidth, 128 * KIB, maxTexture2D[0])                                               \
    X(MaxTexture2DHeight, 64 * KIB, maxTexture2D[1])                                               \
    X(MaxTexture3DWidth, 16 * KIB, maxTexture3D[0])                                                \
    X(MaxTexture3DHeight, 16 * KIB, maxTexture3D[1])                                               \
    X(MaxTexture3DDepth, 16 * KIB, maxTexture3D[2])                                                \
    X(StreamPrioritiesSupported, 1, streamPrioritiesSupported)                                     \
    X(MaxRegistersPerBlock, 64 * KIB, regsPerBlock)                                                \
    X(MaxRegistersPerMultiprocessor, 64 * KIB, regsPerMultiprocessor)                              \
    X(MultiProcessorCount, 16, multiProcessorCount)                                                \
    X(MaxThreadsPerMultiProcessor, BY_ARCH, maxThreadsPerMultiProcessor)                           \
    X(MaxBlocksPerMultiprocessor, BY_ARCH, maxBlocksPerMultiProcessor)                             \
    X(ComputeCapabilityMajor, BY_ARCH, major)                                                      \
    X(ComputeCapabilityMinor, BY_ARCH, minor)                                                      \
    X(GlobalMemoryBusWidth, 64, memoryBusWidth)                                                    \
    X(L2CacheSize, 0, l2CacheSize)                                                                 \
    X(MaxPersistingL2CacheSize, 0, persistingL2CacheMaxSize)                                       \
    X(MaxAccessPolicyWindowSize, 0, accessPolicyMaxWindowSize)                                     \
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
    X(MemoryPoolSupportedHandleTypes, cudaMemHandleTypePosixFileDescriptor,                        \
      memoryPoolSupportedHandleTypes)                                                              \
    X(IpcEventSupport, 1, ipcEventSupported)                                                       \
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
static const int simulated[cudaDevAttrMax] = {
    PROPERTIES(SIMULATED)
        FORMER_PROPERTIES(SIMULATED)[CU_DEVICE_ATTRIBUTE_VIRTUAL_MEMORY_MANAGEMENT_SUPPORTED] = 1,
    [CU_DEVICE_ATTRIBUTE_HANDLE_TYPE_POSIX_FILE_DESCRIPTOR_SUPPORTED] = 1,
    [CU_DEVICE_ATTRIBUTE_GENERIC_COMPRESSION_SUPPORTED] = 1};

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
    if (attribute == cudaDevAttrPageableMemoryAccess ||
        attribute == cudaDevAttrPageableMemoryAccessUsesHostPageTables)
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

cudaError_t cudaRuntimeGetVersion(int *version)
{
    return CUDA_QUERY(ANSWER(version, CUDART_VERSION));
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
    return CUDA_QUERY(ANSWER(version, driver_version()));
}

cudaError_t cudaDeviceGetPCIBusId(char *text, int size, int device)
{
    return DEVICE_QUERY(device, THEN(check_given(text && size > 0),
                                     (snprintf(text, (size_t)size, "%04X:%02X:%02X.0",
                                               device_attribute(cudaDevAttrPciDomainId),
                                               device_attribute(cudaDevAttrPciBusId) + device,
                                               device_attribute(cudaDevAttrPciDeviceId)),
                                      cudaSuccess)));
}
