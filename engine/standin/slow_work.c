#include "standin/slow_work.h"

#include <string.h>

#include "standin/backlog.h"
#include "standin/graph.h"
#include "standin/streams.h"

typedef struct slow_operation {
    operation work;
    agent *doer;
} slow_operation;

static TS_VECTOR(slow_operation) held;

static void release_all(void)
{
    const size_t count = held.count;
    held.count = 0;
    for (size_t i = 0; i < count; i++) {
        perform_in_turn(&held.items[i].work, held.items[i].doer, perform);
        free_operation(&held.items[i].work);
    }
}

static bool names_event(const operation *work)
{
    return work->type == cudaGraphNodeTypeEventRecord || work->type == cudaGraphNodeTypeWaitEvent;
}

// `work` may be NULL.
static bool follows_held_work(const agent *doer, const operation *work)
{
    for (size_t i = 0; i < held.count; i++) {
        const operation *earlier = &held.items[i].work;
        if (streams_are_tied(doer, held.items[i].doer) ||
            (work && names_event(work) && names_event(earlier) && work->event == earlier->event))
            return true;
    }
    return false;
}

// A copy from or to pageable memory does not return before it is done with that.
static bool can_be_held(const operation *work)
{
    const ts_session *session = runtime.live.session;
    if (work->type == cudaGraphNodeTypeMemcpy)
        return !work->blocks_host &&
               ts_session_region_at(session, (uintptr_t)work->copy.srcPtr.ptr) &&
               ts_session_region_at(session, (uintptr_t)work->copy.dstPtr.ptr);
    return work->type == cudaGraphNodeTypeKernel || work->type == cudaGraphNodeTypeGraph ||
           names_event(work) || (work->type == cudaGraphNodeTypeMemset && !work->blocks_host);
}

bool is_slow(const operation *work)
{
    const ts_run_spec *spec = &runtime.spec;
    if (!spec->order || strcmp(spec->order, TS_ORDER_SLOW) != 0)
        return false;
    for (size_t i = 0; work->type == cudaGraphNodeTypeGraph && i < work->graph->nodes.count; i++)
        if (is_slow(&work->graph->nodes.items[i]->work))
            return true;
    return work->place.line == spec->seed;
}

bool hold_back(cudaStream_t stream, const operation *work)
{
    if (!is_slow(work) && !follows_held_work(stream->agent, work))
        return false;
    if (!can_be_held(work)) {
        release_all();
        return false;
    }
    TS_PUSH(held, (slow_operation){copy_operation(work), stream->agent});
    return true;
}

void release_slow_work_for_call(const char *name)
{
    // How the names of the calls begin that wait for nothing, or say themselves what for.
    static const char *const prompt[] = {
        "cudaLaunchKernel", "__cuda",          "cudaMemcpyAsync",     "cudaMemsetAsync",
        "cudaMalloc",       "cudaEventRecord", "cudaStreamWaitEvent", "cudaStreamSynchronize",
        "cudaGraphLaunch"};
    for (size_t i = 0; held.count && i < TS_COUNT(prompt); i++)
        if (!strncmp(name, prompt[i], strlen(prompt[i])))
            return;
    release_all();
}

void release_slow_work_for_stream(cudaStream_t stream)
{
    if (follows_held_work(stream->agent, NULL))
        release_all();
}
