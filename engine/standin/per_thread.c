#include "standin/per_thread.h"

#include "standin/launch.h"

#define PTSZ(name, parameters, arguments) PER_THREAD(name, _ptsz, parameters, arguments)
#define LAUNCH(name)                                                                               \
    PTSZ(name,                                                                                     \
         (const void *function, dim3 grid, dim3 block, void **arguments, size_t shared,            \
          cudaStream_t stream),                                                                    \
         (function, grid, block, arguments, shared, stream))

// clang-format off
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
PTSZ(cudaStreamGetId, (cudaStream_t stream, unsigned long long *id), (stream, id))
PTSZ(cudaStreamCopyAttributes, (cudaStream_t to, cudaStream_t from), (to, from))
PTSZ(cudaStreamGetAttribute, (cudaStream_t stream, cudaStreamAttrID id, cudaStreamAttrValue *value),
     (stream, id, value))
PTSZ(cudaStreamSetAttribute,
     (cudaStream_t stream, cudaStreamAttrID id, const cudaStreamAttrValue *value),
     (stream, id, value))
PTSZ(cudaStreamWaitEvent, (cudaStream_t stream, cudaEvent_t event, unsigned flags),
     (stream, event, flags))
PTSZ(cudaEventRecord, (cudaEvent_t event, cudaStream_t stream), (event, stream))
PTSZ(cudaEventRecordWithFlags, (cudaEvent_t event, cudaStream_t stream, unsigned flags),
     (event, stream, flags))

PTSZ(cudaStreamBeginCapture, (cudaStream_t stream, enum cudaStreamCaptureMode mode), (stream, mode))
PTSZ(cudaStreamEndCapture, (cudaStream_t stream, cudaGraph_t *graph), (stream, graph))
PTSZ(cudaGraphLaunch, (cudaGraphExec_t exec, cudaStream_t stream), (exec, stream))
PTSZ(cudaGraphUpload, (cudaGraphExec_t exec, cudaStream_t stream), (exec, stream))
PTSZ(cudaGraphInstantiateWithParams,
     (cudaGraphExec_t *exec, cudaGraph_t graph, cudaGraphInstantiateParams *wishes),
     (exec, graph, wishes))
#if CUDART_VERSION >= 13000
PTSZ(cudaStreamGetCaptureInfo,
     (cudaStream_t stream, enum cudaStreamCaptureStatus *status, unsigned long long *id,
      cudaGraph_t *graph, const cudaGraphNode_t **after, const cudaGraphEdgeData **edges,
      size_t *count),
     (stream, status, id, graph, after, edges, count))
PTSZ(cudaStreamUpdateCaptureDependencies,
     (cudaStream_t stream, cudaGraphNode_t *after, const cudaGraphEdgeData *edges, size_t count,
      unsigned flags),
     (stream, after, edges, count, flags))
#endif

PTSZ(cudaMallocAsync, (void **pointer, size_t size, cudaStream_t stream), (pointer, size, stream))
PTSZ(cudaMallocFromPoolAsync, (void **pointer, size_t size, cudaMemPool_t pool, cudaStream_t stream),
     (pointer, size, pool, stream))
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
