#include "standin/backlog.h"

#include <stdlib.h>
#include <string.h>

#include "standin/call_site.h"
#include "standin/copy.h"
#include "standin/events.h"
#include "standin/host_threads.h"
#include "standin/waiting.h"

typedef struct queued_work {
    operation work;
    performer *perform;
    agent *stream;
    agent caller; // for its clock, as it was at the call
    void *staged; // what a copy has taken from pageable memory
} queued_work;

static TS_VECTOR(queued_work *) backlog; // in the order of the calls

static bool is_tied_to(const agent *doer, const void *stream)
{
    return streams_are_tied(doer, stream);
}

// With no device, on any.
static bool is_on(const agent *doer, const void *device)
{
    return !device || doer->device == *(const int *)device;
}

static bool is_held_by_first(size_t count, const agent *stream)
{
    for (size_t i = 0; i < count; i++)
        if (streams_are_tied(backlog.items[i]->stream, stream))
            return true;
    return has_unfinished(is_tied_to, stream);
}

bool is_stream_held(const agent *stream)
{
    return is_held_by_first(backlog.count, stream);
}

static bool is_stream_free(const void *stream)
{
    return !is_stream_held(stream);
}

cudaError_t perform_in_turn(const operation *work, agent *stream, performer *perform_it)
{
    if (is_stream_held(stream) && holds_host_until_done(work))
        wait_until(is_stream_free, stream);
    if (!is_stream_held(stream))
        return perform_it(work, stream);
    queued_work *queued = ts_alloc(1, sizeof *queued);
    *queued = (queued_work){copy_operation(work), perform_it, stream};
    join_clock(&queued->caller.clock, &this_thread()->acting->clock);
    queued->staged = stage_source(&queued->work);
    fix_event(&queued->work);
    TS_PUSH(backlog, queued);
    return cudaSuccess;
}

// The call has returned long since, so its failure surfaces at a wait, as a kernel's does.
static void perform_queued(queued_work *queued)
{
    agent *acting = this_thread()->acting;
    this_thread()->acting = &queued->caller;
    bool calls_program =
        queued->work.type == cudaGraphNodeTypeHost || queued->work.type == cudaGraphNodeTypeGraph;
    set_line_of_call(calls_program ? NULL : &queued->work.place);
    cudaError_t status = queued->perform(&queued->work, queued->stream);
    set_line_of_call(NULL);
    runtime.pending_error = runtime.pending_error ? runtime.pending_error : status;
    this_thread()->acting = acting;
    free_operation(&queued->work);
    free(queued->caller.clock.items);
    free(queued->staged);
}

bool work_off_backlog(void)
{
    bool has_moved = false;
    for (size_t i = 0; i < backlog.count;) {
        queued_work *queued = backlog.items[i];
        if (has_unfinished(is_tied_to, queued->stream) || is_held_by_first(i, queued->stream)) {
            i++;
            continue;
        }
        perform_queued(queued);
        free(queued);
        memmove(&backlog.items[i], &backlog.items[i + 1],
                (--backlog.count - i) * sizeof *backlog.items);
        has_moved = true;
    }
    if (!backlog.count && !has_unfinished(is_on, NULL))
        forget_fixed_events();
    return has_moved;
}

static bool is_own(const agent *doer, const void *stream)
{
    return doer == stream;
}

// A blocking stream follows the default stream's earlier work only once it has work of its own.
static bool is_stream_done(const void *context)
{
    const agent *stream = context;
    if (stream == legacy_agent(stream->device))
        return !is_stream_held(stream);
    for (size_t i = 0; i < backlog.count; i++)
        if (backlog.items[i]->stream == stream)
            return false;
    return !has_unfinished(is_own, stream);
}

bool has_stream_finished(const agent *stream)
{
    go_on_if_due();
    return is_stream_done(stream);
}

void finish_stream(const agent *stream)
{
    wait_until(is_stream_done, stream);
}

static bool is_device_done(const void *device)
{
    for (size_t i = 0; i < backlog.count; i++)
        if (is_on(backlog.items[i]->stream, device))
            return false;
    return !has_unfinished(is_on, device);
}

void finish_device(int device)
{
    wait_until(is_device_done, &device);
}

void finish_all_work(void)
{
    if (!has_ever_set_aside())
        return;
    call_begin("the program's end");
    wait_until(is_device_done, NULL);
    call_pause();
}
