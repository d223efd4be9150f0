// The ways to launch a kernel: by <<<>>>, or by a call.
#include "standin/call.h"
#include "standin/launch.h"
#include "standin/operation.h"

// A stack, since a kernel's argument may itself launch a kernel.
static _Thread_local cudaLaunchConfig_t pushed[TS_MAX_NESTING];
static _Thread_local unsigned pushed_count;

unsigned __cudaPushCallConfiguration(dim3 grid, dim3 block, size_t shared, cudaStream_t stream)
{
    if (pushed_count == TS_COUNT(pushed))
        return CUDA_CALL(refuse_as(TS_HOST_BAD_LAUNCH, cudaErrorInvalidConfiguration,
                                   "launches are nested more than %d deep", TS_MAX_NESTING));
    pushed[pushed_count++] = (cudaLaunchConfig_t){grid, block, shared, stream};
    return 0;
}

cudaError_t __cudaPopCallConfiguration(dim3 *grid, dim3 *block, size_t *shared,
                                       cudaStream_t *stream)
{
    if (!pushed_count)
        return CUDA_CALL(refuse_as(TS_HOST_BAD_LAUNCH, cudaErrorMissingConfiguration,
                                   "a kernel was called with no <<<grid, block>>>"));
    cudaLaunchConfig_t top = pushed[--pushed_count];
    *grid = top.gridDim;
    *block = top.blockDim;
    *shared = top.dynamicSmemBytes;
    *stream = top.stream;
    return cudaSuccess;
}

cudaError_t cudaLaunchKernel(const void *function, dim3 grid, dim3 block, void **arguments,
                             size_t shared, cudaStream_t stream)
{
    cudaLaunchConfig_t shape = {grid, block, shared};
    return SUBMIT(stream, describe_launch(&work, function, &shape, arguments, NULL));
}

cudaError_t cudaLaunchCooperativeKernel(const void *function, dim3 grid, dim3 block,
                                        void **arguments, size_t shared, cudaStream_t stream)
{
    cudaLaunchAttribute together = {.id = cudaLaunchAttributeCooperative, .val.cooperative = 1};
    cudaLaunchConfig_t shape = {grid, block, shared, stream, &together, 1};
    return SUBMIT(stream, describe_launch(&work, function, &shape, arguments, NULL));
}

cudaError_t cudaLaunchKernelExC(const cudaLaunchConfig_t *shape, const void *function,
                                void **arguments)
{
    if (!shape)
        return CUDA_CALL(refuse_null());
    return SUBMIT(shape->stream, describe_launch(&work, function, shape, arguments, NULL));
}

// What <<<>>> calls from CUDA 13 on. A kernel's handle is its host function.
cudaError_t __cudaGetKernel(const void **handle, const void *function)
{
    *handle = function;
    return cudaSuccess;
}

cudaError_t __cudaLaunchKernel(const void *handle, dim3 grid, dim3 block, void **arguments,
                               size_t shared, cudaStream_t stream)
{
    return cudaLaunchKernel(handle, grid, block, arguments, shared, stream);
}
