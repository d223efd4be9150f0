// The driver's calls that launch a kernel or ask about one.
#include <cuda.h>

#include "standin/launch.h"

CUresult cuLaunchKernelEx(const CUlaunchConfig *given, CUfunction function, void **arguments,
                          void **extra)
{
    if (!given)
        return DRIVER_CALL(refuse_null());
    cudaLaunchConfig_t shape = {{given->gridDimX, given->gridDimY, given->gridDimZ},
                                {given->blockDimX, given->blockDimY, given->blockDimZ},
                                given->sharedMemBytes,
                                given->hStream,
                                (cudaLaunchAttribute *)given->attrs,
                                given->numAttrs};
    return AS_DRIVER(
        SUBMIT(shape.stream, describe_launch(&work, function, &shape, arguments, extra)));
}

CUresult cuLaunchKernel(CUfunction function, unsigned grid_x, unsigned grid_y, unsigned grid_z,
                        unsigned block_x, unsigned block_y, unsigned block_z, unsigned shared,
                        CUstream stream, void **arguments, void **extra)
{
    cudaLaunchConfig_t shape = {{grid_x, grid_y, grid_z}, {block_x, block_y, block_z}, shared};
    return AS_DRIVER(SUBMIT(stream, describe_launch(&work, function, &shape, arguments, extra)));
}

CUresult cuLaunchCooperativeKernel(CUfunction function, unsigned grid_x, unsigned grid_y,
                                   unsigned grid_z, unsigned block_x, unsigned block_y,
                                   unsigned block_z, unsigned shared, CUstream stream,
                                   void **arguments)
{
    return AS_DRIVER(cudaLaunchCooperativeKernel(function, (dim3){grid_x, grid_y, grid_z},
                                                 (dim3){block_x, block_y, block_z}, arguments,
                                                 shared, stream));
}

static cudaError_t get_attribute(int *value, CUfunction_attribute attribute, CUfunction function)
{
    struct cudaFuncAttributes known;
    cudaError_t status = cudaFuncGetAttributes(&known, function);
    if (status || !value)
        return THEN(status, cudaErrorInvalidValue);
    const int values[] = {
        [CU_FUNC_ATTRIBUTE_MAX_THREADS_PER_BLOCK] = known.maxThreadsPerBlock,
        [CU_FUNC_ATTRIBUTE_SHARED_SIZE_BYTES] = (int)known.sharedSizeBytes,
        [CU_FUNC_ATTRIBUTE_NUM_REGS] = known.numRegs,
        [CU_FUNC_ATTRIBUTE_PTX_VERSION] = known.ptxVersion,
        [CU_FUNC_ATTRIBUTE_BINARY_VERSION] = known.binaryVersion,
        [CU_FUNC_ATTRIBUTE_MAX_DYNAMIC_SHARED_SIZE_BYTES] = known.maxDynamicSharedSizeBytes,
        [CU_FUNC_ATTRIBUTE_PREFERRED_SHARED_MEMORY_CARVEOUT] = known.preferredShmemCarveout};
    *value = attribute < TS_COUNT(values) ? values[attribute] : 0;
    return cudaSuccess;
}

CUresult cuFuncGetAttribute(int *value, CUfunction_attribute attribute, CUfunction function)
{
    return AS_DRIVER(get_attribute(value, attribute, function));
}

CUresult cuFuncSetAttribute(CUfunction function, CUfunction_attribute attribute, int value)
{
    return AS_DRIVER(cudaFuncSetAttribute(function, (enum cudaFuncAttribute)attribute, value));
}

CUresult cuKernelGetAttribute(int *value, CUfunction_attribute attribute, CUkernel handle,
                              CUdevice device)
{
    (void)device;
    return cuFuncGetAttribute(value, attribute, (CUfunction)handle);
}

CUresult cuKernelSetAttribute(CUfunction_attribute attribute, int value, CUkernel handle,
                              CUdevice device)
{
    (void)device;
    return cuFuncSetAttribute((CUfunction)handle, attribute, value);
}

CUresult cuFuncSetCacheConfig(CUfunction function, CUfunc_cache preference)
{
    return AS_DRIVER(cudaFuncSetCacheConfig(function, (enum cudaFuncCache)preference));
}

CUresult cuOccupancyMaxActiveBlocksPerMultiprocessor(int *blocks, CUfunction function, int threads,
                                                     size_t shared)
{
    return AS_DRIVER(
        cudaOccupancyMaxActiveBlocksPerMultiprocessor(blocks, function, threads, shared));
}

// The block size that keeps the most threads resident, and the grid that fills the device with it.
CUresult cuOccupancyMaxPotentialBlockSize(int *grid, int *block, CUfunction function,
                                          CUoccupancyB2DSize shared_for, size_t shared, int limit)
{
    int best = 0, processors = 0;
    CUresult result =
        cuDeviceGetAttribute(&processors, CU_DEVICE_ATTRIBUTE_MULTIPROCESSOR_COUNT, 0);
    for (int threads = limit ? limit : TS_MAX_BLOCK_THREADS, blocks; !result && threads > 0;
         threads -= TS_WARP_SIZE) {
        result = cuOccupancyMaxActiveBlocksPerMultiprocessor(
            &blocks, function, threads, shared_for ? shared_for(threads) : shared);
        if (!result && blocks * threads > best) {
            best = blocks * threads;
            *block = threads;
            *grid = blocks * processors;
        }
    }
    return result;
}
