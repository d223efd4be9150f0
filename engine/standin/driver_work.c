// The driver's calls for memory, streams, events and graphs, which are the runtime's by other
// names.
#include <cuda.h>

#include "standin/allocations.h"
#include "standin/copy.h"

#define SAME(name, parameters, call)                                                               \
    CUresult name parameters                                                                       \
    {                                                                                              \
        return AS_DRIVER(call);                                                                    \
    }
#define SPREAD(...) __VA_ARGS__
// In its blocking and its Async form. The last argument fills in `work`.
#define BOTH(name, async_name, parameters, ...)                                                    \
    SAME(name, parameters, SUBMIT_BLOCKING(__VA_ARGS__))                                           \
    SAME(async_name, (SPREAD parameters, CUstream stream), SUBMIT(stream, (__VA_ARGS__)))
#define FILL(bits, Value)                                                                          \
    BOTH(cuMemsetD##bits, cuMemsetD##bits##Async, (CUdeviceptr to, Value value, size_t count),     \
         describe_memset(                                                                          \
             &work, &(struct cudaMemsetParams){as_pointer(to), 0, value, sizeof value, count, 1})) \
    BOTH(cuMemsetD2D##bits, cuMemsetD2D##bits##Async,                                              \
         (CUdeviceptr to, size_t pitch, Value value, size_t width, size_t height),                 \
         describe_memset(&work, &(struct cudaMemsetParams){as_pointer(to), pitch, value,           \
                                                           sizeof value, width, height}))

static cudaError_t find_range(CUdeviceptr *start, size_t *size, CUdeviceptr address)
{
    const allocation *memory = allocation_at(as_pointer(address));
    if (!memory)
        return cudaErrorSymbolNotFound;
    OFFER(start, (uintptr_t)memory->start);
    OFFER(size, memory->size);
    return cudaSuccess;
}

// Programs ask this of any pointer, so no answer is a finding.
static cudaError_t tell_of_pointer(void *answer, CUpointer_attribute attribute, CUdeviceptr address)
{
    const allocation *memory = allocation_at(as_pointer(address));
    if (!memory || !answer)
        return cudaErrorInvalidValue;
    switch (attribute) {
    case CU_POINTER_ATTRIBUTE_MEMORY_TYPE:
        *(unsigned *)answer =
            memory->kind >= MEMORY_PINNED ? CU_MEMORYTYPE_HOST : CU_MEMORYTYPE_DEVICE;
        return cudaSuccess;
    case CU_POINTER_ATTRIBUTE_DEVICE_POINTER:
    case CU_POINTER_ATTRIBUTE_HOST_POINTER:
        *(CUdeviceptr *)answer = address;
        return cudaSuccess;
    case CU_POINTER_ATTRIBUTE_IS_MANAGED:
        *(unsigned *)answer =
            memory->kind == MEMORY_MANAGED || memory->kind == MEMORY_MANAGED_VARIABLE;
        return cudaSuccess;
    case CU_POINTER_ATTRIBUTE_DEVICE_ORDINAL:
        *(int *)answer = memory->device;
        return cudaSuccess;
    case CU_POINTER_ATTRIBUTE_RANGE_START_ADDR:
        return find_range(answer, NULL, address);
    case CU_POINTER_ATTRIBUTE_RANGE_SIZE:
        return find_range(NULL, answer, address);
    default:
        stop_at_uncovered(ts_format("asks for attribute %d of a pointer", attribute));
    }
}

// clang-format off
SAME(cuMemAlloc, (CUdeviceptr *to, size_t size), cudaMalloc((void **)to, size))
SAME(cuMemAllocPitch, (CUdeviceptr *to, size_t *pitch, size_t width, size_t height, unsigned element),
     ((void)element, cudaMallocPitch((void **)to, pitch, width, height)))
SAME(cuMemAllocManaged, (CUdeviceptr *to, size_t size, unsigned flags),
     cudaMallocManaged((void **)to, size, flags))
SAME(cuMemAllocAsync, (CUdeviceptr *to, size_t size, CUstream stream),
     cudaMallocAsync((void **)to, size, stream))
SAME(cuMemAllocFromPoolAsync, (CUdeviceptr *to, size_t size, CUmemoryPool pool, CUstream stream),
     cudaMallocFromPoolAsync((void **)to, size, pool, stream))
SAME(cuDeviceGetMemPool, (CUmemoryPool *pool, CUdevice device), cudaDeviceGetMemPool(pool, device))
SAME(cuDeviceGetDefaultMemPool, (CUmemoryPool *pool, CUdevice device),
     cudaDeviceGetDefaultMemPool(pool, device))
SAME(cuMemPoolGetAttribute, (CUmemoryPool pool, CUmemPool_attribute attribute, void *value),
     cudaMemPoolGetAttribute(pool, (enum cudaMemPoolAttr)attribute, value))
SAME(cuMemPoolSetAttribute, (CUmemoryPool pool, CUmemPool_attribute attribute, void *value),
     cudaMemPoolSetAttribute(pool, (enum cudaMemPoolAttr)attribute, value))
SAME(cuMemAllocHost, (void **to, size_t size), cudaMallocHost(to, size))
SAME(cuMemHostAlloc, (void **to, size_t size, unsigned flags), cudaHostAlloc(to, size, flags))
SAME(cuMemHostRegister, (void *host, size_t size, unsigned flags), cudaHostRegister(host, size, flags))
SAME(cuMemHostUnregister, (void *host), cudaHostUnregister(host))
SAME(cuMemHostGetDevicePointer, (CUdeviceptr *to, void *host, unsigned flags),
     cudaHostGetDevicePointer((void **)to, host, flags))
SAME(cuMemFree, (CUdeviceptr address), cudaFree(as_pointer(address)))
SAME(cuMemFreeAsync, (CUdeviceptr address, CUstream stream), cudaFreeAsync(as_pointer(address), stream))
SAME(cuMemFreeHost, (void *host), cudaFreeHost(host))
SAME(cuMemGetInfo, (size_t *available, size_t *total), cudaMemGetInfo(available, total))
SAME(cuMemGetAddressRange, (CUdeviceptr *start, size_t *size, CUdeviceptr address),
     CUDA_CALL(find_range(start, size, address)))
SAME(cuPointerGetAttribute, (void *answer, CUpointer_attribute attribute, CUdeviceptr address),
     CUDA_CALL(tell_of_pointer(answer, attribute, address)))

BOTH(cuMemcpy, cuMemcpyAsync, (CUdeviceptr to, CUdeviceptr from, size_t size),
     describe_flat_copy(&work, as_pointer(to), as_pointer(from), size, cudaMemcpyDefault))
BOTH(cuMemcpyHtoD, cuMemcpyHtoDAsync, (CUdeviceptr to, const void *from, size_t size),
     describe_flat_copy(&work, as_pointer(to), from, size, cudaMemcpyHostToDevice))
BOTH(cuMemcpyDtoH, cuMemcpyDtoHAsync, (void *to, CUdeviceptr from, size_t size),
     describe_flat_copy(&work, to, as_pointer(from), size, cudaMemcpyDeviceToHost))
BOTH(cuMemcpyDtoD, cuMemcpyDtoDAsync, (CUdeviceptr to, CUdeviceptr from, size_t size),
     describe_flat_copy(&work, as_pointer(to), as_pointer(from), size, cudaMemcpyDeviceToDevice))
FILL(8, unsigned char)
FILL(16, unsigned short)
FILL(32, unsigned)

SAME(cuStreamCreate, (CUstream *stream, unsigned flags), cudaStreamCreateWithFlags(stream, flags))
SAME(cuStreamCreateWithPriority, (CUstream *stream, unsigned flags, int priority),
     cudaStreamCreateWithPriority(stream, flags, priority))
SAME(cuStreamGetFlags, (CUstream stream, unsigned *flags), cudaStreamGetFlags(stream, flags))
SAME(cuStreamGetPriority, (CUstream stream, int *priority), cudaStreamGetPriority(stream, priority))
SAME(cuStreamQuery, (CUstream stream), cudaStreamQuery(stream))
SAME(cuStreamSynchronize, (CUstream stream), cudaStreamSynchronize(stream))
SAME(cuStreamWaitEvent, (CUstream stream, CUevent event, unsigned flags),
     cudaStreamWaitEvent(stream, event, flags))
SAME(cuStreamDestroy, (CUstream stream), cudaStreamDestroy(stream))
SAME(cuStreamAddCallback, (CUstream stream, CUstreamCallback function, void *data, unsigned flags),
     cudaStreamAddCallback(stream, (cudaStreamCallback_t)(void *)function, data, flags))
SAME(cuLaunchHostFunc, (CUstream stream, CUhostFn function, void *data),
     cudaLaunchHostFunc(stream, function, data))

SAME(cuEventCreate, (CUevent *event, unsigned flags), cudaEventCreateWithFlags(event, flags))
SAME(cuEventRecord, (CUevent event, CUstream stream), cudaEventRecord(event, stream))
SAME(cuEventQuery, (CUevent event), cudaEventQuery(event))
SAME(cuEventSynchronize, (CUevent event), cudaEventSynchronize(event))
SAME(cuEventElapsedTime, (float *milliseconds, CUevent start, CUevent end),
     cudaEventElapsedTime(milliseconds, start, end))
SAME(cuEventDestroy, (CUevent event), cudaEventDestroy(event))

SAME(cuStreamBeginCapture, (CUstream stream, CUstreamCaptureMode mode),
     cudaStreamBeginCapture(stream, (enum cudaStreamCaptureMode)mode))
SAME(cuThreadExchangeStreamCaptureMode, (CUstreamCaptureMode *mode),
     cudaThreadExchangeStreamCaptureMode((enum cudaStreamCaptureMode *)mode))
SAME(cuStreamEndCapture, (CUstream stream, CUgraph *graph), cudaStreamEndCapture(stream, graph))
SAME(cuStreamIsCapturing, (CUstream stream, CUstreamCaptureStatus *status),
     cudaStreamIsCapturing(stream, (enum cudaStreamCaptureStatus *)status))
SAME(cuGraphInstantiateWithFlags, (CUgraphExec *exec, CUgraph graph, unsigned long long flags),
     cudaGraphInstantiateWithFlags(exec, graph, flags))
SAME(cuGraphLaunch, (CUgraphExec exec, CUstream stream), cudaGraphLaunch(exec, stream))
SAME(cuGraphExecDestroy, (CUgraphExec exec), cudaGraphExecDestroy(exec))
SAME(cuGraphDestroy, (CUgraph graph), cudaGraphDestroy(graph))
// clang-format on
