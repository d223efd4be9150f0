#include "standin/events.h"

#include <stdlib.h>

#include "standin/agents.h"
#include "standin/backlog.h"
#include "standin/call.h"
#include "standin/call_site.h"
#include "standin/capture.h"
#include "standin/handles.h"
#include "standin/host_threads.h"
#include "standin/observer.h"
#include "standin/operation.h"
#include "standin/process.h"
#include "standin/streams.h"
#include "standin/waiting.h"

struct CUevent_st {
    unsigned flags;
    double recorded_at; // 0 until it is recorded
    work_clock clock, asked;
    capture_point captured;
    cudaEvent_t queued; // stands for its latest record, while that is queued
    cudaEvent_t origin; // that such an event stands for
};

static handle_set live_events = {"event", cudaErrorInvalidResourceHandle};
static TS_VECTOR(cudaEvent_t) fixed_events;

#define EVENT_WORK(event, work) THEN(check_handle(&live_events, event), work)
// The host cannot look at an event that stands for nodes of a graph.
#define HOST_WORK(event, work)                                                                     \
    EVENT_WORK(event, THEN(check_not_captured(&(event)->captured, cudaErrorCapturedEvent), work))

cudaEvent_t new_event(unsigned flags)
{
    struct CUevent_st fresh = {.flags = flags};
    return create_handle(&live_events, &fresh, sizeof fresh);
}

cudaError_t check_interprocess(cudaEvent_t event)
{
    return EVENT_WORK(event, event->flags & cudaEventInterprocess
                                 ? cudaSuccess
                                 : refuse(cudaErrorInvalidResourceHandle,
                                          "the event was created without cudaEventInterprocess"));
}

static cudaError_t create_event(cudaEvent_t *event, unsigned flags)
{
    return ANSWER(event, new_event(flags));
}

cudaError_t cudaEventCreate(cudaEvent_t *event)
{
    return CUDA_CALL(create_event(event, cudaEventDefault));
}

cudaError_t cudaEventCreateWithFlags(cudaEvent_t *event, unsigned flags)
{
    return CUDA_CALL(create_event(event, flags));
}

void destroy_event(cudaEvent_t event)
{
    free(event->clock.items);
    free(event->asked.items);
    free(event->captured.after.items);
    destroy_handle(&live_events, event);
}

cudaError_t cudaEventDestroy(cudaEvent_t event)
{
    return CUDA_CALL(EVENT_WORK(event, (destroy_event(event), cudaSuccess)));
}

cudaError_t describe_event(operation *work, enum cudaGraphNodeType type, cudaEvent_t event)
{
    *work = new_operation(type);
    work->event = event;
    return check_handle(&live_events, event);
}

static void copy_record(cudaEvent_t event, const struct CUevent_st *recorded)
{
    event->recorded_at = recorded->recorded_at;
    event->queued = NULL;
    copy_clock(&event->clock, &recorded->clock);
}

void fix_event(operation *work)
{
    bool waits = work->type == cudaGraphNodeTypeWaitEvent;
    if (!waits && work->type != cudaGraphNodeTypeEventRecord)
        return;
    cudaEvent_t event = work->event;
    if (waits && event->queued) {
        work->event = event->queued;
        return;
    }
    work->event = new_event(event->flags);
    TS_PUSH(fixed_events, work->event);
    if (waits) {
        copy_record(work->event, event);
        return;
    }
    work->event->origin = event;
    event->captured.capture = 0;
    event->queued = work->event->queued = work->event;
}

void forget_fixed_events(void)
{
    while (fixed_events.count)
        destroy_event(fixed_events.items[--fixed_events.count]);
}

typedef struct event_wait {
    cudaEvent_t event;
    agent *doer;
} event_wait;

static progress go_on_after_record(void *state, ts_patience patience)
{
    (void)patience;
    event_wait *wait = state;
    if (wait->event->queued)
        return (progress){0};
    stream_waits_for(wait->doer, &wait->event->clock);
    free(wait);
    return (progress){.has_ended = true};
}

cudaError_t perform_event(const operation *work, agent *doer)
{
    cudaEvent_t event = work->event;
    if (check_handle(&live_events, event))
        return cudaErrorInvalidResourceHandle;
    if (work->type == cudaGraphNodeTypeWaitEvent) {
        doer->idle_wait_line = event->recorded_at || event->queued ? 0 : work->place.line;
        if (event->queued)
            set_aside(enter_stream(doer), go_on_after_record,
                      ts_copy(&(event_wait){event->queued, doer}, sizeof(event_wait)), false);
        else
            stream_waits_for(doer, &event->clock);
        return cudaSuccess;
    }
    event->captured.capture = 0;
    copy_record(event, &(struct CUevent_st){0, ts_seconds(), enter_stream(doer)->clock});
    if (has_handle(&live_events, event->origin) && event->origin->queued == event)
        copy_record(event->origin, event);
    return cudaSuccess;
}

// In a capture an event stands for edges, unless it is flagged as external and so becomes a node.
static cudaError_t record_event(cudaEvent_t event, cudaStream_t stream, bool is_external)
{
    operation work;
    if (event->flags & cudaEventInterprocess) // other processes take it to have happened
        finish_stream(stream->agent);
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

static bool has_happened(const void *event)
{
    return !((const struct CUevent_st *)event)->queued;
}

static cudaError_t query_event(cudaEvent_t event)
{
    go_on_if_due();
    return event->queued ? cudaErrorNotReady : query_work(&event->clock, &event->asked);
}

static cudaError_t wait_on_host(cudaEvent_t event)
{
    wait_until(has_happened, event);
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
    return CUDA_CALL(HOST_WORK(event, query_event(event)));
}

static cudaError_t check_timed(cudaEvent_t event)
{
    if (event->flags & cudaEventDisableTiming)
        return refuse(cudaErrorInvalidResourceHandle, "an event was created without timing");
    if (!event->recorded_at && !event->queued)
        return refuse(cudaErrorInvalidResourceHandle, "an event was never recorded");
    return cudaSuccess;
}

static cudaError_t elapsed_time(float *milliseconds, cudaEvent_t start, cudaEvent_t end)
{
    static bool told;
    if (EVENT_WORK(start, check_timed(start)) || EVENT_WORK(end, check_timed(end)))
        return cudaErrorInvalidResourceHandle;
    if (start->queued || end->queued)
        return cudaErrorNotReady;
    if (!told)
        runtime_notice("the times that this program measures are tilestep's, not a GPU's");
    told = true;
    return ANSWER(milliseconds, (float)((end->recorded_at - start->recorded_at) * 1000));
}

cudaError_t cudaEventElapsedTime(float *milliseconds, cudaEvent_t start, cudaEvent_t end)
{
    return CUDA_CALL(elapsed_time(milliseconds, start, end));
}
