// Streams and events. Work is done as it is queued, which is one of the orders that CUDA allows.
#include <stdlib.h>

#include "standin/runtime.h"

struct CUstream_st {
    unsigned flags;
};

struct CUevent_st {
    unsigned flags;
    double recorded_at; // 0 until it is recorded
};

typedef TS_VECTOR(void *) handle_set;

static handle_set live_streams, live_events;

static size_t handle_index(const handle_set *set, const void *handle)
{
    size_t index = 0;
    while (index < set->count && set->items[index] != handle)
        index++;
    return index;
}

static cudaError_t check_handle(const handle_set *set, const void *handle)
{
    if (handle_index(set, handle) < set->count)
        return cudaSuccess;
    return refuse(cudaErrorInvalidResourceHandle, "the %s was never created, or was destroyed",
                  set == &live_streams ? "stream" : "event");
}

static void *create_handle(handle_set *set, const void *value, size_t size)
{
    void *handle = ts_copy(value, size);
    TS_PUSH(*set, handle);
    return handle;
}

static cudaError_t destroy_handle(handle_set *set, void *handle)
{
    cudaError_t status = check_handle(set, handle);
    if (status)
        return status;
    set->items[handle_index(set, handle)] = set->items[set->count - 1];
    set->count--;
    free(handle);
    return cudaSuccess;
}

static bool is_default(cudaStream_t stream)
{
    return !stream || stream == cudaStreamLegacy || stream == cudaStreamPerThread;
}

cudaError_t check_stream(cudaStream_t stream)
{
    return is_default(stream) ? cudaSuccess : check_handle(&live_streams, stream);
}

static cudaError_t create_stream(cudaStream_t *stream, unsigned flags)
{
    struct CUstream_st fresh = {flags};
    return ANSWER(stream, create_handle(&live_streams, &fresh, sizeof fresh));
}

cudaError_t cudaStreamCreate(cudaStream_t *stream)
{
    return CUDA_CALL(create_stream(stream, cudaStreamDefault));
}

cudaError_t cudaStreamCreateWithFlags(cudaStream_t *stream, unsigned flags)
{
    return CUDA_CALL(create_stream(stream, flags));
}

// There is one priority, 0, and CUDA clamps the others to its range.
cudaError_t cudaStreamCreateWithPriority(cudaStream_t *stream, unsigned flags, int priority)
{
    (void)priority;
    return CUDA_CALL(create_stream(stream, flags));
}

cudaError_t cudaDeviceGetStreamPriorityRange(int *least, int *greatest)
{
    if (least)
        *least = 0;
    if (greatest)
        *greatest = 0;
    return CUDA_CALL(cudaSuccess);
}

cudaError_t cudaStreamGetPriority(cudaStream_t stream, int *priority)
{
    return STREAM_CALL(stream, ANSWER(priority, 0));
}

cudaError_t cudaStreamGetFlags(cudaStream_t stream, unsigned *flags)
{
    return STREAM_CALL(stream, ANSWER(flags, is_default(stream) ? 0 : stream->flags));
}

#if CUDART_VERSION >= 12080
cudaError_t cudaStreamGetDevice(cudaStream_t stream, int *device)
{
    return STREAM_CALL(stream, ANSWER(device, 0));
}
#endif

cudaError_t cudaStreamDestroy(cudaStream_t stream)
{
    return CUDA_CALL(destroy_handle(&live_streams, stream));
}

cudaError_t cudaStreamSynchronize(cudaStream_t stream)
{
    return STREAM_CALL(stream, wait_for_device());
}

cudaError_t cudaStreamQuery(cudaStream_t stream)
{
    return STREAM_CALL(stream, wait_for_device());
}

cudaError_t cudaStreamWaitEvent(cudaStream_t stream, cudaEvent_t event, unsigned flags)
{
    (void)flags;
    return STREAM_CALL(stream, check_handle(&live_events, event));
}

// Graphs are not covered, so no stream ever captures.
cudaError_t cudaStreamIsCapturing(cudaStream_t stream, enum cudaStreamCaptureStatus *status)
{
    return STREAM_CALL(stream, ANSWER(status, cudaStreamCaptureStatusNone));
}

cudaError_t cudaStreamAddCallback(cudaStream_t stream, cudaStreamCallback_t callback, void *data,
                                  unsigned flags)
{
    (void)flags;
    cudaError_t status = STREAM_CALL(stream, callback ? wait_for_device() : refuse_null());
    if (callback && status != cudaErrorInvalidResourceHandle)
        callback(stream, status, data);
    return status;
}

cudaError_t cudaLaunchHostFunc(cudaStream_t stream, cudaHostFn_t function, void *data)
{
    cudaError_t status = STREAM_CALL(stream, function ? wait_for_device() : refuse_null());
    if (function && !status)
        function(data);
    return status;
}

static cudaError_t create_event(cudaEvent_t *event, unsigned flags)
{
    struct CUevent_st fresh = {.flags = flags};
    return ANSWER(event, create_handle(&live_events, &fresh, sizeof fresh));
}

cudaError_t cudaEventCreate(cudaEvent_t *event)
{
    return CUDA_CALL(create_event(event, cudaEventDefault));
}

cudaError_t cudaEventCreateWithFlags(cudaEvent_t *event, unsigned flags)
{
    return CUDA_CALL(create_event(event, flags));
}

cudaError_t cudaEventDestroy(cudaEvent_t event)
{
    return CUDA_CALL(destroy_handle(&live_events, event));
}

static cudaError_t record_event(cudaEvent_t event)
{
    cudaError_t status = check_handle(&live_events, event);
    if (!status)
        event->recorded_at = ts_seconds();
    return status;
}

cudaError_t cudaEventRecord(cudaEvent_t event, cudaStream_t stream)
{
    return STREAM_CALL(stream, record_event(event));
}

cudaError_t cudaEventRecordWithFlags(cudaEvent_t event, cudaStream_t stream, unsigned flags)
{
    (void)flags;
    return STREAM_CALL(stream, record_event(event));
}

static cudaError_t wait_for_event(cudaEvent_t event)
{
    cudaError_t status = check_handle(&live_events, event);
    return status ? status : wait_for_device();
}

cudaError_t cudaEventSynchronize(cudaEvent_t event)
{
    return CUDA_CALL(wait_for_event(event));
}

cudaError_t cudaEventQuery(cudaEvent_t event)
{
    return CUDA_CALL(wait_for_event(event));
}

static cudaError_t check_timed(cudaEvent_t event)
{
    cudaError_t status = check_handle(&live_events, event);
    if (status)
        return status;
    if (event->flags & cudaEventDisableTiming)
        return refuse(cudaErrorInvalidResourceHandle, "an event was created without timing");
    if (!event->recorded_at)
        return refuse(cudaErrorInvalidResourceHandle, "an event was never recorded");
    return cudaSuccess;
}

static cudaError_t elapsed_time(float *milliseconds, cudaEvent_t start, cudaEvent_t end)
{
    static bool told;
    cudaError_t status = check_timed(start);
    if (!status)
        status = check_timed(end);
    if (status)
        return status;
    if (!told)
        runtime_notice("the times that this program measures are tilestep's, not a GPU's");
    told = true;
    return ANSWER(milliseconds, (float)((end->recorded_at - start->recorded_at) * 1000));
}

cudaError_t cudaEventElapsedTime(float *milliseconds, cudaEvent_t start, cudaEvent_t end)
{
    return CUDA_CALL(elapsed_time(milliseconds, start, end));
}

// As in CUDA, these do nothing unless a profiler is attached.
cudaError_t cudaProfilerStart(void)
{
    return CUDA_CALL(cudaSuccess);
}

cudaError_t cudaProfilerStop(void)
{
    return CUDA_CALL(cudaSuccess);
}
