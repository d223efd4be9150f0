// The calls that kernels make of CUDA, in place of libcudadevrt. CUDA's headers declare their names
// already, so device_code.c turns `tilestep_cdp_` into `__cudaCDP2`, and `tilestep_cuda_` into
// `cuda`.
#include "child_queue.h"

#define CDP(type, name) extern "C" __device__ type tilestep_cdp_##name
#define INLINE static __device__ __forceinline__
typedef unsigned long long word;

__device__ child_queue *tilestep_child_queue;

INLINE child_call *begin_call(child_call_kind kind, word to, word from, word size)
{
    child_queue *queue = tilestep_child_queue;
    size_t index = min(atomicAdd(&queue->count, 1), queue->capacity);
    child_call *call = (child_call *)((char *)queue + CHILD_QUEUE_UNIT + index * queue->call_bytes);
    call->kind = kind;
    call->to = to;
    call->from = from;
    call->size = size;
    return call;
}

// The default stream is the block's, and the per-thread one the thread's.
INLINE word stream_in_grid(word stream)
{
    word block = blockIdx.x + (word)gridDim.x * (blockIdx.y + (word)gridDim.y * blockIdx.z);
    word thread = threadIdx.x + blockDim.x * (threadIdx.y + blockDim.y * threadIdx.z);
    if (stream >= CHILD_TAIL_STREAM)
        return stream;
    return 1ULL << 63 | block << 11 | (stream == (word)cudaStreamPerThread ? thread + 1 : 0);
}

// The release is what orders the thread's earlier accesses before the work.
INLINE cudaError_t make_call(child_call *call, cudaStream_t stream)
{
    call->stream = stream_in_grid((word)stream);
    asm volatile("st.release.sys.u32 [%0], 1;" ::"l"(&call->is_made) : "memory");
    return cudaSuccess;
}

INLINE void set_shape(child_call *call, dim3 grid, dim3 block)
{
    call->grid[0] = grid.x, call->grid[1] = grid.y, call->grid[2] = grid.z;
    call->block[0] = block.x, call->block[1] = block.y, call->block[2] = block.z;
}

INLINE cudaError_t new_handle(word *handle)
{
    *handle = FIRST_CHILD_HANDLE + atomicAdd(&tilestep_child_queue->handles, 1);
    return cudaSuccess;
}

#define LAUNCH_CALLS(prefix)                                                                       \
    extern "C" __device__ void *prefix##GetParameterBufferV2(void *kernel, dim3 grid, dim3 block,  \
                                                             unsigned shared)                      \
    {                                                                                              \
        child_call *call = begin_call(CHILD_LAUNCH, (word)kernel, 0, shared);                      \
        set_shape(call, grid, block);                                                              \
        return (char *)call + CHILD_QUEUE_UNIT;                                                    \
    }                                                                                              \
    extern "C" __device__ cudaError_t prefix##LaunchDeviceV2(char *parameters,                     \
                                                             cudaStream_t stream)                  \
    {                                                                                              \
        return make_call((child_call *)(parameters - CHILD_QUEUE_UNIT), stream);                   \
    }
LAUNCH_CALLS(tilestep_cdp_)
LAUNCH_CALLS(tilestep_cuda_)

#define IN_STREAM(name, call, ...)                                                                 \
    CDP(cudaError_t, name)(__VA_ARGS__)                                                            \
    {                                                                                              \
        return make_call(call, stream);                                                            \
    }                                                                                              \
    CDP(cudaError_t, name##_ptsz)(__VA_ARGS__)                                                     \
    {                                                                                              \
        return make_call(call, stream ? stream : cudaStreamPerThread);                             \
    }
CDP(cudaError_t, LaunchDeviceV2_ptsz)(char *parameters, cudaStream_t stream)
{
    return tilestep_cdp_LaunchDeviceV2(parameters, stream ? stream : cudaStreamPerThread);
}
IN_STREAM(MemcpyAsync, begin_call(CHILD_COPY, to, from, size), word to, word from, size_t size,
          cudaMemcpyKind, cudaStream_t stream)
IN_STREAM(MemsetAsync, begin_call(CHILD_FILL, to, value, size), word to, int value, size_t size,
          cudaStream_t stream)
IN_STREAM(EventRecord, begin_call(CHILD_RECORD, event, 0, 0), word event, cudaStream_t stream)
IN_STREAM(StreamWaitEvent, begin_call(CHILD_WAIT, event, 0, 0), cudaStream_t stream, word event,
          unsigned)

// A call that fails is found when its work starts, so the kernel itself hears of no failure.
// clang-format off
CDP(cudaError_t, StreamCreateWithFlags)(word *stream, unsigned) { return new_handle(stream); }
CDP(cudaError_t, EventCreateWithFlags)(word *event, unsigned) { return new_handle(event); }
CDP(cudaError_t, StreamDestroy)(word) { return cudaSuccess; }
CDP(cudaError_t, EventDestroy)(word) { return cudaSuccess; }
CDP(cudaError_t, GetLastError)() { return cudaSuccess; }
CDP(cudaError_t, PeekAtLastError)() { return cudaSuccess; }
CDP(const char *, GetErrorString)(cudaError_t error) { return error ? "out of memory" : "no error"; }
CDP(const char *, GetErrorName)(cudaError_t error) { return error ? "cudaErrorMemoryAllocation" : "cudaSuccess"; }
CDP(cudaError_t, Malloc)(void **block, size_t size) { return (*block = malloc(size)) ? cudaSuccess : cudaErrorMemoryAllocation; }
CDP(cudaError_t, Free)(void *block) { return free(block), cudaSuccess; }
// clang-format on

// A conditional node's handle is the address of its value.
extern "C" __device__ void tilestep_cuda_GraphSetConditional(unsigned *handle, unsigned value)
{
    atomicExch(handle, value);
}
