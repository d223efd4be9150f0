#include "standin/streams.h"

#include <stdlib.h>
#include <string.h>

#include "standin/agents.h"
#include "standin/backlog.h"
#include "standin/call.h"
#include "standin/call_site.h"
#include "standin/capture.h"
#include "standin/device.h"
#include "standin/handles.h"
#include "standin/hints.h"
#include "standin/host_threads.h"
#include "standin/observer.h"
#include "standin/slow_work.h"

_Thread_local bool default_is_per_thread;
static handle_set live_streams = {"stream", cudaErrorInvalidResourceHandle};

static bool is_default(cudaStream_t stream)
{
    return !stream || stream == cudaStreamLegacy || stream == cudaStreamPerThread;
}

bool is_created_stream(const void *handle)
{
    return has_handle(&live_streams, handle);
}

cudaError_t check_stream(cudaStream_t stream)
{
    return is_default(stream) ? cudaSuccess : check_handle(&live_streams, stream);
}

static cudaStream_t stream_of(agent *doer, unsigned flags)
{
    struct CUstream_st fresh = {new_id(), flags, doer};
    return create_handle(&live_streams, &fresh, sizeof fresh);
}

static cudaStream_t new_stream(char *name, unsigned flags)
{
    agent *doer = new_stream_agent(&this_thread()->acting->clock, name, current_device);
    doer->is_blocking = !(flags & cudaStreamNonBlocking);
    return stream_of(doer, flags);
}

cudaStream_t resolve_stream(cudaStream_t stream)
{
    static cudaStream_t legacy[MAX_DEVICES];
    static _Thread_local cudaStream_t per_thread[MAX_DEVICES];
    if (!is_default(stream))
        return stream;
    bool is_legacy = stream == cudaStreamLegacy || (!stream && !default_is_per_thread);
    cudaStream_t *kept = &(is_legacy ? legacy : per_thread)[current_device];
    if (!*kept)
        *kept = is_legacy
                    ? stream_of(legacy_agent(current_device), 0)
                    : new_stream(
                          ts_format("the per-thread stream of %s", this_thread()->self->name), 0);
    return *kept;
}

static cudaError_t create_stream(cudaStream_t *stream, unsigned flags)
{
    static unsigned count;
    if (!stream)
        return refuse_null();
    ts_buffer name = {0};
    ts_buffer_printf(&name, "%sstream %u", flags & cudaStreamNonBlocking ? "non-blocking " : "",
                     ++count);
    uint32_t line = line_of_call().line;
    if (line)
        ts_buffer_printf(&name, " (created at line %u)", line);
    *stream = new_stream(name.data, flags);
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
    return STREAM_CALL(stream, ANSWER(flags, resolve_stream(stream)->flags));
}

#if CUDART_VERSION >= 12080
cudaError_t cudaStreamGetDevice(cudaStream_t stream, int *device)
{
    return STREAM_CALL(stream, ANSWER(device, resolve_stream(stream)->agent->device));
}
#endif

cudaError_t cudaStreamGetId(cudaStream_t stream, unsigned long long *id)
{
    return STREAM_CALL(stream, ANSWER(id, resolve_stream(stream)->id));
}

cudaError_t cudaStreamGetAttribute(cudaStream_t stream, cudaStreamAttrID id,
                                   cudaStreamAttrValue *value)
{
    return STREAM_CALL(stream, ANSWER(value, *hint_of(resolve_stream(stream)->id, id)));
}

cudaError_t cudaStreamSetAttribute(cudaStream_t stream, cudaStreamAttrID id,
                                   const cudaStreamAttrValue *value)
{
    return STREAM_CALL(
        stream,
        THEN(check_given(value), (*hint_of(resolve_stream(stream)->id, id) = *value, cudaSuccess)));
}

cudaError_t cudaStreamCopyAttributes(cudaStream_t to, cudaStream_t from)
{
    return STREAM_CALL(
        to, THEN(check_stream(from),
                 (copy_hints(resolve_stream(to)->id, resolve_stream(from)->id), cudaSuccess)));
}

static cudaError_t destroy_stream(cudaStream_t stream)
{
    if (check_handle(&live_streams, stream))
        return cudaErrorInvalidResourceHandle;
    leave_capture(stream);
    if (has_stream_finished(stream->agent)) // else its work goes on without it
        retire_agent(stream->agent);
    free(stream->asked.items);
    free(stream->captured.after.items);
    destroy_handle(&live_streams, stream);
    return cudaSuccess;
}

cudaError_t cudaStreamDestroy(cudaStream_t stream)
{
    return CUDA_CALL(destroy_stream(stream));
}

static cudaError_t check_waitable(cudaStream_t stream)
{
    return THEN(check_not_captured(&stream->captured, cudaErrorStreamCaptureUnsupported),
                check_legacy_use(stream));
}

static cudaError_t synchronize(cudaStream_t stream)
{
    release_slow_work_for_stream(stream);
    return THEN(check_waitable(stream),
                (host_waits_for_stream(stream->agent), reveal_device_results()));
}

cudaError_t cudaStreamSynchronize(cudaStream_t stream)
{
    return STREAM_CALL(stream, synchronize(resolve_stream(stream)));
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

static cudaError_t query_stream(cudaStream_t stream)
{
    if (!has_stream_finished(stream->agent))
        return THEN(check_waitable(stream), cudaErrorNotReady);
    if (stream->agent == legacy_agent(stream->agent->device))
        enter_stream(stream->agent);
    return THEN(check_waitable(stream), query_work(&stream->agent->clock, &stream->asked));
}

cudaError_t cudaStreamQuery(cudaStream_t stream)
{
    return STREAM_CALL(stream, query_stream(resolve_stream(stream)));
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
