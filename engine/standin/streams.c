// Streams, and the host functions that they call.
#include <stdlib.h>
#include <string.h>

#include "standin/agents.h"

struct CUstream_st {
    unsigned flags;
    agent *agent;
};

_Thread_local bool default_is_per_thread;
static handle_set live_streams = {.noun = "stream"};

static bool is_default(cudaStream_t stream)
{
    return !stream || stream == cudaStreamLegacy || stream == cudaStreamPerThread;
}

cudaError_t check_stream(cudaStream_t stream)
{
    return is_default(stream) ? cudaSuccess : check_handle(&live_streams, stream);
}

static agent *new_stream(char *name, bool is_blocking)
{
    agent *stream = new_agent(this_thread()->acting, name);
    stream->is_stream = true;
    stream->is_blocking = is_blocking;
    return stream;
}

agent *stream_agent(cudaStream_t stream)
{
    if (!is_default(stream))
        return stream->agent;
    if (stream == cudaStreamLegacy || (!stream && !default_is_per_thread))
        return legacy_stream();
    host_thread *thread = this_thread();
    if (!thread->default_stream)
        thread->default_stream =
            new_stream(ts_format("the per-thread stream of %s", thread->self->name), true);
    return thread->default_stream;
}

static cudaError_t create_stream(cudaStream_t *stream, unsigned flags)
{
    static unsigned count;
    if (!stream)
        return refuse_null();
    bool is_blocking = !(flags & cudaStreamNonBlocking);
    ts_buffer name = {0};
    ts_buffer_printf(&name, "%sstream %u", is_blocking ? "" : "non-blocking ", ++count);
    uint32_t line = line_of_call().line;
    if (line)
        ts_buffer_printf(&name, " (created at line %u)", line);
    struct CUstream_st fresh = {flags, new_stream(name.data, is_blocking)};
    *stream = create_handle(&live_streams, &fresh, sizeof fresh);
    return cudaSuccess;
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

static cudaError_t destroy_stream(cudaStream_t stream)
{
    if (check_handle(&live_streams, stream))
        return cudaErrorInvalidResourceHandle;
    retire_agent(stream->agent);
    destroy_handle(&live_streams, stream);
    return cudaSuccess;
}

cudaError_t cudaStreamDestroy(cudaStream_t stream)
{
    return CUDA_CALL(destroy_stream(stream));
}

cudaError_t cudaStreamSynchronize(cudaStream_t stream)
{
    return STREAM_CALL(stream,
                       (host_waits_for_stream(stream_agent(stream)), reveal_device_results()));
}

// The first answer is "not yet", so that a program which does not look at it gains no order by
// luck.
cudaError_t query_work(const work_clock *clock, work_clock *asked)
{
    bool is_again =
        asked->count == clock->count &&
        (!asked->count || !memcmp(asked->items, clock->items, asked->count * sizeof *asked->items));
    if (!is_again && !has_been_waited_for(clock)) {
        copy_clock(asked, clock);
        return cudaErrorNotReady;
    }
    host_waits_for(clock);
    return reveal_device_results();
}

static cudaError_t query_stream(agent *stream)
{
    if (stream == legacy_stream())
        enter_stream(stream);
    return query_work(&stream->clock, &stream->asked);
}

cudaError_t cudaStreamQuery(cudaStream_t stream)
{
    return STREAM_CALL(stream, query_stream(stream_agent(stream)));
}

// Graphs are not covered, so no stream ever captures.
cudaError_t cudaStreamIsCapturing(cudaStream_t stream, enum cudaStreamCaptureStatus *status)
{
    return STREAM_CALL(stream, ANSWER(status, cudaStreamCaptureStatusNone));
}

static cudaError_t enter_host_function(cudaStream_t stream, bool is_given, bool *has_entered)
{
    if (!is_given)
        return refuse_null();
    agent *caller = stream_agent(stream);
    queue_work(caller, TS_WORK_HOST_FUNCTION, NULL, 0);
    begin_host_function(caller);
    *has_entered = true;
    return reveal_device_results();
}

#define LEAVE_HOST_FUNCTION() (call_begin(__func__), end_host_function(), call_end(cudaSuccess))

cudaError_t cudaStreamAddCallback(cudaStream_t stream, cudaStreamCallback_t callback, void *data,
                                  unsigned flags)
{
    (void)flags;
    bool has_entered = false;
    cudaError_t status = STREAM_CALL(stream, enter_host_function(stream, callback, &has_entered));
    if (callback && status != cudaErrorInvalidResourceHandle)
        callback(stream, status, data);
    if (has_entered)
        LEAVE_HOST_FUNCTION();
    return status;
}

cudaError_t cudaLaunchHostFunc(cudaStream_t stream, cudaHostFn_t function, void *data)
{
    bool has_entered = false;
    cudaError_t status = STREAM_CALL(stream, enter_host_function(stream, function, &has_entered));
    if (function && !status)
        function(data);
    if (has_entered)
        LEAVE_HOST_FUNCTION();
    return status;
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
