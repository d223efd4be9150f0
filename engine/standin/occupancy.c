// A kernel's attributes, and how many of its blocks fit on a multiprocessor.
#include "standin/occupancy.h"

#include "standin/call.h"
#include "standin/modules.h"
#include "standin/process.h"
#include "standin/properties.h"

// What an instrumented kernel may take. The simulator answers alike, so programs size alike.
enum { KERNEL_REGISTERS = 64 };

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
    if (is_on_gpu()) // programs call this so that a later launch has nothing to load
        load_module(asked->registration);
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

cudaError_t cudaFuncSetSharedMemConfig(const void *function, enum cudaSharedMemConfig width)
{
    return CUDA_CALL(
        set_attribute(function, cudaFuncAttributePreferredSharedMemoryCarveout, (int)width));
}

static cudaError_t available_shared(size_t *size, const void *function, int blocks)
{
    const kernel *asked = find_kernel(function);
    if (!asked)
        return refuse_kernel(TS_HOST_FAILED_CALL);
    int share = device_attribute(cudaDevAttrMaxSharedMemoryPerMultiprocessor) / TS_MAX(blocks, 1) -
                device_attribute(cudaDevAttrReservedSharedMemoryPerBlock) -
                (int)asked->static_shared;
    return ANSWER(size, (size_t)TS_MAX(TS_MIN(share, asked->dynamic_shared_allowed), 0));
}

cudaError_t cudaOccupancyAvailableDynamicSMemPerBlock(size_t *size, const void *function,
                                                      int blocks, int block_threads)
{
    (void)block_threads;
    return CUDA_CALL(available_shared(size, function, blocks));
}

// Every kind of handle to a kernel is its host function.
static cudaError_t check_kernel(const void *function)
{
    return find_kernel(function) ? cudaSuccess : refuse_kernel(TS_HOST_FAILED_CALL);
}

cudaError_t cudaGetFuncBySymbol(cudaFunction_t *handle, const void *function)
{
    return CUDA_CALL(THEN(check_kernel(function), ANSWER(handle, (cudaFunction_t)function)));
}

cudaError_t cudaGetKernel(cudaKernel_t *handle, const void *function)
{
    return CUDA_CALL(THEN(check_kernel(function), ANSWER(handle, (cudaKernel_t)function)));
}

cudaError_t cudaFuncGetName(const char **name, const void *function)
{
    return CUDA_CALL(THEN(check_kernel(function), ANSWER(name, find_kernel(function)->name)));
}
