// A kernel's attributes, and how many of its blocks fit on a multiprocessor.
#include "standin/runtime.h"

// What an instrumented kernel may take. The simulator answers alike, so programs size alike.
enum { KERNEL_REGISTERS = 64 };

cudaError_t refuse_kernel(ts_host_kind kind)
{
    return refuse_as(kind, cudaErrorInvalidResourceHandle, "the function is no __global__ kernel");
}

static int max_block_threads(const kernel *asked)
{
    uint32_t bound = asked->function->max_threads;
    return bound ? (int)bound : TS_MAX_BLOCK_THREADS;
}

int resident_blocks(const kernel *launched, int block_threads, size_t dynamic_shared)
{
    if (block_threads > max_block_threads(launched) ||
        dynamic_shared > (size_t)launched->dynamic_shared_allowed)
        return 0;
    int threads =
        TS_MIN(device_attribute(cudaDevAttrMaxThreadsPerMultiProcessor),
               device_attribute(cudaDevAttrMaxRegistersPerMultiprocessor) / KERNEL_REGISTERS);
    int blocks = TS_MIN(device_attribute(cudaDevAttrMaxBlocksPerMultiprocessor),
                        threads / (int)ts_round_up((uint64_t)block_threads, TS_WARP_SIZE));
    int shared = (int)(launched->static_shared + dynamic_shared) +
                 device_attribute(cudaDevAttrReservedSharedMemoryPerBlock);
    if (!shared)
        return blocks;
    return TS_MIN(blocks, device_attribute(cudaDevAttrMaxSharedMemoryPerMultiprocessor) / shared);
}

static cudaError_t occupancy(int *blocks, const void *function, int block_threads, size_t shared)
{
    const kernel *asked = find_kernel(function);
    if (!asked)
        return refuse_kernel(TS_HOST_FAILED_CALL);
    if (block_threads <= 0)
        return refuse(cudaErrorInvalidValue, "a block needs at least one thread");
    return ANSWER(blocks, resident_blocks(asked, block_threads, shared));
}

cudaError_t cudaOccupancyMaxActiveBlocksPerMultiprocessor(int *blocks, const void *function,
                                                          int block_threads, size_t shared)
{
    return CUDA_CALL(occupancy(blocks, function, block_threads, shared));
}

cudaError_t cudaOccupancyMaxActiveBlocksPerMultiprocessorWithFlags(int *blocks,
                                                                   const void *function,
                                                                   int block_threads, size_t shared,
                                                                   unsigned flags)
{
    (void)flags;
    return CUDA_CALL(occupancy(blocks, function, block_threads, shared));
}

static cudaError_t get_attributes(struct cudaFuncAttributes *attributes, const void *function)
{
    const kernel *asked = find_kernel(function);
    if (!asked)
        return refuse_kernel(TS_HOST_FAILED_CALL);
    int arch = (int)asked->registration->module->arch;
    struct cudaFuncAttributes known = {.sharedSizeBytes = asked->static_shared,
                                       .maxThreadsPerBlock = max_block_threads(asked),
                                       .numRegs = KERNEL_REGISTERS,
                                       .ptxVersion = arch,
                                       .binaryVersion = arch,
                                       .maxDynamicSharedSizeBytes = asked->dynamic_shared_allowed,
                                       .clusterDimMustBeSet = asked->function->cluster[0] != 0,
                                       .requiredClusterWidth = (int)asked->required_cluster.x,
                                       .requiredClusterHeight = (int)asked->required_cluster.y,
                                       .requiredClusterDepth = (int)asked->required_cluster.z,
                                       .nonPortableClusterSizeAllowed =
                                           asked->allows_large_clusters,
                                       .preferredShmemCarveout = cudaSharedmemCarveoutDefault};
    return ANSWER(attributes, known);
}

cudaError_t cudaFuncGetAttributes(struct cudaFuncAttributes *attributes, const void *function)
{
    return CUDA_CALL(get_attributes(attributes, function));
}

// The other attributes are hints about caches and scheduling.
static cudaError_t set_attribute(const void *function, enum cudaFuncAttribute attribute, int value)
{
    kernel *changed = find_kernel(function);
    if (!changed)
        return refuse_kernel(TS_HOST_FAILED_CALL);
    if (attribute == cudaFuncAttributeNonPortableClusterSizeAllowed)
        changed->allows_large_clusters = value;
    unsigned axis = attribute - cudaFuncAttributeRequiredClusterWidth;
    uint32_t *required[] = {&changed->required_cluster.x, &changed->required_cluster.y,
                            &changed->required_cluster.z};
    if (axis < TS_COUNT(required) && changed->function->cluster[0])
        return refuse(cudaErrorNotPermitted, "%s has __cluster_dims__",
                      changed->function->source_name);
    if (axis < TS_COUNT(required))
        *required[axis] = (uint32_t)value;
    if (attribute != cudaFuncAttributeMaxDynamicSharedMemorySize)
        return cudaSuccess;
    int most =
        device_attribute(cudaDevAttrMaxSharedMemoryPerBlockOptin) - (int)changed->static_shared;
    if (value < 0 || value > most)
        return refuse(cudaErrorInvalidValue,
                      "%s can have %d bytes of dynamic shared memory on sm_%u (--arch), not %d",
                      changed->function->source_name, most, runtime.spec.target->options.arch,
                      value);
    changed->dynamic_shared_allowed = value;
    return cudaSuccess;
}

cudaError_t cudaFuncSetAttribute(const void *function, enum cudaFuncAttribute attribute, int value)
{
    return CUDA_CALL(set_attribute(function, attribute, value));
}

cudaError_t cudaFuncSetCacheConfig(const void *function, enum cudaFuncCache preference)
{
    return CUDA_CALL(
        set_attribute(function, cudaFuncAttributePreferredSharedMemoryCarveout, (int)preference));
}
