// Events: each holds the clock of its stream as it was when the event was last recorded.
#include <stdlib.h>

#include "standin/agents.h"

struct CUevent_st {
    unsigned flags;
    double recorded_at; // 0 until it is recorded
    work_clock clock, asked;
};

static handle_set live_events = {.noun = "event"};

#define EVENT_WORK(event, work)                                                                    \
    (check_handle(&live_events, event) ? cudaErrorInvalidResourceHandle : (work))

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
    destroy_handle(&live_events, event);
    return cudaSuccess;
}

cudaError_t cudaEventDestroy(cudaEvent_t event)
{
    return CUDA_CALL(EVENT_WORK(event, destroy_event(event)));
}

static cudaError_t record_event(cudaEvent_t event, cudaStream_t stream)
{
    event->recorded_at = ts_seconds();
    copy_clock(&event->clock, &enter_stream(stream_agent(stream))->clock);
    return cudaSuccess;
}

cudaError_t cudaEventRecord(cudaEvent_t event, cudaStream_t stream)
{
    return STREAM_CALL(stream, EVENT_WORK(event, record_event(event, stream)));
}

cudaError_t cudaEventRecordWithFlags(cudaEvent_t event, cudaStream_t stream, unsigned flags)
{
    (void)flags;
    return STREAM_CALL(stream, EVENT_WORK(event, record_event(event, stream)));
}

static cudaError_t wait_in_stream(agent *stream, cudaEvent_t event)
{
    stream->idle_wait_line = event->recorded_at ? 0 : line_of_call().line;
    stream_waits_for(stream, &event->clock);
    return cudaSuccess;
}

cudaError_t cudaStreamWaitEvent(cudaStream_t stream, cudaEvent_t event, unsigned flags)
{
    (void)flags;
    return STREAM_CALL(stream, EVENT_WORK(event, wait_in_stream(stream_agent(stream), event)));
}

static cudaError_t wait_on_host(cudaEvent_t event)
{
    this_thread()->acting->idle_wait_line = event->recorded_at ? 0 : line_of_call().line;
    host_waits_for(&event->clock);
    return reveal_device_results();
}

cudaError_t cudaEventSynchronize(cudaEvent_t event)
{
    return CUDA_CALL(EVENT_WORK(event, wait_on_host(event)));
}

cudaError_t cudaEventQuery(cudaEvent_t event)
{
    return CUDA_CALL(EVENT_WORK(event, query_work(&event->clock, &event->asked)));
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
