// The names that calls get under `--default-stream per-thread`, where stream 0 is the thread's own.
#include "standin/agents.h"

#define FORWARD(name, suffix, parameters, arguments)                                               \
    cudaError_t name##suffix parameters                                                            \
    {                                                                                              \
        default_is_per_thread = true;                                                              \
        cudaError_t status = name arguments;                                                       \
        default_is_per_thread = false;                                                             \
        return status;                                                                             \
    }
#define PTDS(name, parameters, arguments) FORWARD(name, _ptds, parameters, arguments)
#define PTSZ(name, parameters, arguments) FORWARD(name, _ptsz, parameters, arguments)

#define SPREAD(...) __VA_ARGS__
// A call, and its Async form.
#define BOTH(name, parameters, arguments)                                                          \
    PTDS(name, parameters, arguments)                                                              \
    PTSZ(name##Async, (SPREAD parameters, cudaStream_t stream), (SPREAD arguments, stream))
#define LAUNCH(name)                                                                               \
    PTSZ(name,                                                                                     \
         (const void *function, dim3 grid, dim3 block, void **arguments, size_t shared,            \
          cudaStream_t stream),                                                                    \
         (function, grid, block, arguments, shared, stream))

// clang-format off
BOTH(cudaMemcpy, (void *to, const void *from, size_t size, enum cudaMemcpyKind kind),
     (to, from, size, kind))
BOTH(cudaMemcpy2D, (void *to, size_t to_pitch, const void *from, size_t from_pitch, size_t width,
                    size_t height, enum cudaMemcpyKind kind),
     (to, to_pitch, from, from_pitch, width, height, kind))
BOTH(cudaMemcpy3D, (const struct cudaMemcpy3DParms *copy), (copy))
BOTH(cudaMemcpyToSymbol, (const void *symbol, const void *from, size_t size, size_t offset,
                          enum cudaMemcpyKind kind),
     (symbol, from, size, offset, kind))
BOTH(cudaMemcpyFromSymbol, (void *to, const void *symbol, size_t size, size_t offset,
                            enum cudaMemcpyKind kind),
     (to, symbol, size, offset, kind))
BOTH(cudaMemset, (void *to, int value, size_t size), (to, value, size))
BOTH(cudaMemset2D, (void *to, size_t pitch, int value, size_t width, size_t height),
     (to, pitch, value, width, height))
BOTH(cudaMemset3D, (struct cudaPitchedPtr to, int value, struct cudaExtent extent),
     (to, value, extent))

LAUNCH(cudaLaunchKernel)
LAUNCH(cudaLaunchCooperativeKernel)
LAUNCH(__cudaLaunchKernel)
PTSZ(cudaLaunchKernelExC, (const cudaLaunchConfig_t *given, const void *function, void **arguments),
     (given, function, arguments))
PTSZ(cudaLaunchHostFunc, (cudaStream_t stream, cudaHostFn_t function, void *data),
     (stream, function, data))
PTSZ(cudaStreamAddCallback,
     (cudaStream_t stream, cudaStreamCallback_t callback, void *data, unsigned flags),
     (stream, callback, data, flags))

PTSZ(cudaStreamSynchronize, (cudaStream_t stream), (stream))
PTSZ(cudaStreamQuery, (cudaStream_t stream), (stream))
PTSZ(cudaStreamGetFlags, (cudaStream_t stream, unsigned *flags), (stream, flags))
PTSZ(cudaStreamGetPriority, (cudaStream_t stream, int *priority), (stream, priority))
PTSZ(cudaStreamIsCapturing, (cudaStream_t stream, enum cudaStreamCaptureStatus *capturing),
     (stream, capturing))
PTSZ(cudaStreamWaitEvent, (cudaStream_t stream, cudaEvent_t event, unsigned flags),
     (stream, event, flags))
PTSZ(cudaEventRecord, (cudaEvent_t event, cudaStream_t stream), (event, stream))
PTSZ(cudaEventRecordWithFlags, (cudaEvent_t event, cudaStream_t stream, unsigned flags),
     (event, stream, flags))

PTSZ(cudaMallocAsync, (void **pointer, size_t size, cudaStream_t stream), (pointer, size, stream))
PTSZ(cudaFreeAsync, (void *pointer, cudaStream_t stream), (pointer, stream))
PTSZ(cudaStreamAttachMemAsync, (cudaStream_t stream, void *pointer, size_t size, unsigned flags),
     (stream, pointer, size, flags))
#if CUDART_VERSION >= 12080
PTSZ(cudaStreamGetDevice, (cudaStream_t stream, int *device), (stream, device))
#endif
#if CUDART_VERSION >= 13000
PTSZ(cudaMemPrefetchAsync, (const void *pointer, size_t size, struct cudaMemLocation place,
                            unsigned flags, cudaStream_t stream),
     (pointer, size, place, flags, stream))
#else
PTSZ(cudaMemPrefetchAsync, (const void *pointer, size_t size, int place, cudaStream_t stream),
     (pointer, size, place, stream))
#endif
// clang-format on
