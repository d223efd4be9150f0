#include "standin/events.h"

#include <stdlib.h>

#include "standin/agents.h"
#include "standin/call.h"
#include "standin/call_site.h"
#include "standin/capture.h"
#include "standin/handles.h"
#include "standin/host_threads.h"
#include "standin/observer.h"
#include "standin/operation.h"
#include "standin/process.h"
#include "standin/streams.h"

struct CUevent_st {
    unsigned flags;
    double recorded_at; // 0 until it is recorded
    work_clock clock, asked;
    capture_point captured;
};

static handle_set live_events = {"event", cudaErrorInvalidResourceHandle};

#define EVENT_WORK(event, work) THEN(check_handle(&live_events, event), work)
// The host cannot look at an event that stands for nodes of a graph.
#define HOST_WORK(event, work)                                                                     \
    EVENT_WORK(event, THEN(check_not_captured(&(event)->captured, cudaErrorCapturedEvent), work))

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

static cudaError_t destroy_event(cudaEvent_t event)
{
    free(event->clock.items);
    free(event->asked.items);
    free(event->captured.after.items);
    destroy_handle(&live_events, event);
    return cudaSuccess;
}

cudaError_t cudaEventDestroy(cudaEvent_t event)
{
    return CUDA_CALL(EVENT_WORK(event, destroy_event(event)));
}

cudaError_t describe_event(operation *work, enum cudaGraphNodeType type, cudaEvent_t event)
{
    *work = new_operation(type);
    work->event = event;
    return check_handle(&live_events, event);
}

cudaError_t perform_event(const operation *work, agent *doer)
{
    cudaEvent_t event = work->event;
    if (check_handle(&live_events, event))
        return cudaErrorInvalidResourceHandle;
    if (work->type == cudaGraphNodeTypeWaitEvent) {
        doer->idle_wait_line = event->recorded_at ? 0 : work->place.line;
        stream_waits_for(doer, &event->clock);
        return cudaSuccess;
    }
    event->recorded_at = ts_seconds();
    event->captured.capture = 0;
    copy_clock(&event->clock, &enter_stream(doer)->clock);
    return cudaSuccess;
}

// In a capture an event stands for edges, unless it is flagged as external and so becomes a node.
static cudaError_t record_event(cudaEvent_t event, cudaStream_t stream, bool is_external)
{
    operation work;
    if (is_external || !is_capturing(&stream->captured))
        return THEN(describe_event(&work, cudaGraphNodeTypeEventRecord, event),
                    submit(stream, &work));
    copy_capture_point(&event->captured, &stream->captured);
    return cudaSuccess;
}

cudaError_t cudaEventRecord(cudaEvent_t event, cudaStream_t stream)
{
    return STREAM_CALL(stream,
                       EVENT_WORK(event, record_event(event, resolve_stream(stream), false)));
}

cudaError_t cudaEventRecordWithFlags(cudaEvent_t event, cudaStream_t stream, unsigned flags)
{
    return STREAM_CALL(stream, EVENT_WORK(event, record_event(event, resolve_stream(stream),
                                                              flags & cudaEventRecordExternal)));
}

static cudaError_t wait_in_stream(cudaStream_t stream, cudaEvent_t event, bool is_external)
{
    operation work;
    bool is_captured = is_capturing(&stream->captured);
    if (!is_external && (is_capturing(&event->captured) || (is_captured && event->recorded_at)))
        return capture_wait(stream, &event->captured);
    if (!is_external && is_captured)
        return cudaSuccess;
    return THEN(describe_event(&work, cudaGraphNodeTypeWaitEvent, event), submit(stream, &work));
}

cudaError_t cudaStreamWaitEvent(cudaStream_t stream, cudaEvent_t event, unsigned flags)
{
    return STREAM_CALL(stream, EVENT_WORK(event, wait_in_stream(resolve_stream(stream), event,
                                                                flags & cudaEventWaitExternal)));
}

static cudaError_t wait_on_host(cudaEvent_t event)
{
    this_thread()->acting->idle_wait_line = event->recorded_at ? 0 : line_of_call().line;
    host_waits_for(&event->clock);
    return reveal_device_results();
}

cudaError_t cudaEventSynchronize(cudaEvent_t event)
{
    return CUDA_CALL(HOST_WORK(event, wait_on_host(event)));
}

cudaError_t cudaEventQuery(cudaEvent_t event)
{
    return CUDA_CALL(HOST_WORK(event, query_work(&event->clock, &event->asked)));
}

static cudaError_t check_timed(cudaEvent_t event)
{
    if (event->flags & cudaEventDisableTiming)
        return refuse(cudaErrorInvalidResourceHandle, "an event was created without timing");
    if (!event->recorded_at)
        return refuse(cudaErrorInvalidResourceHandle, "an event was never recorded");
    return cudaSuccess;
}

static cudaError_t elapsed_time(float *milliseconds, cudaEvent_t start, cudaEvent_t end)
{
    static bool told;
    if (EVENT_WORK(start, check_timed(start)) || EVENT_WORK(end, check_timed(end)))
        return cudaErrorInvalidResourceHandle;
    if (!told)
        runtime_notice("the times that this program measures are tilestep's, not a GPU's");
    told = true;
    return ANSWER(milliseconds, (float)((end->recorded_at - start->recorded_at) * 1000));
}

cudaError_t cudaEventElapsedTime(float *milliseconds, cudaEvent_t start, cudaEvent_t end)
{
    return CUDA_CALL(elapsed_time(milliseconds, start, end));
}
