#include "standin/operation.h"

#include <stdlib.h>

#include "standin/agents.h"
#include "standin/backlog.h"
#include "standin/call.h"
#include "standin/call_site.h"
#include "standin/capture.h"
#include "standin/child_grids.h"
#include "standin/conditionals.h"
#include "standin/copy.h"
#include "standin/device.h"
#include "standin/events.h"
#include "standin/graph.h"
#include "standin/graph_run.h"
#include "standin/host_functions.h"
#include "standin/launch.h"
#include "standin/libraries.h"
#include "standin/pools.h"
#include "standin/slow_work.h"
#include "standin/streams.h"

operation new_operation(enum cudaGraphNodeType type)
{
    return (operation){type, call_name(), line_of_call(), current_device, .copy = {0}};
}

operation copy_operation(const operation *original)
{
    operation copy = *original;
    if (copy.type == cudaGraphNodeTypeKernel)
        keep_parameters(&copy.launch, original->launch.parameters);
    if (copy.type == cudaGraphNodeTypeGraph)
        copy.graph = clone_graph(original->graph);
    if (copy.type == LIBRARY_NODE)
        copy.library = ts_copy(original->library, sizeof *copy.library);
    if (copy.type == CONDITIONAL_NODE)
        copy_bodies(&copy.conditional);
    return copy;
}

void free_operation(operation *work)
{
    if (work->type == cudaGraphNodeTypeKernel) {
        free(work->launch.parameters);
        free(work->launch.arguments);
    }
    if (work->type == cudaGraphNodeTypeGraph)
        destroy_graph(work->graph);
    if (work->type == LIBRARY_NODE)
        free(work->library);
    if (work->type == CONDITIONAL_NODE)
        free_bodies(&work->conditional);
    work->type = cudaGraphNodeTypeEmpty;
}

static cudaError_t place_in(cudaStream_t stream, operation *work)
{
    if (work->type == cudaGraphNodeTypeKernel && stream->agent->device != work->device)
        return refuse_as(
            TS_HOST_BAD_LAUNCH, cudaErrorInvalidResourceHandle,
            "%s was not launched: its stream is of device %d, and the current one is %d",
            work->launch.kernel->function->source_name, stream->agent->device, work->device);
    if (is_capturing(&stream->captured))
        return capture_operation(stream, work);
    return THEN(check_legacy_use(stream), hold_back(stream, work)
                                              ? cudaSuccess
                                              : perform_in_turn(work, stream->agent, perform));
}

cudaError_t submit(cudaStream_t stream, operation *work)
{
    cudaError_t status = THEN(check_stream(stream), place_in(resolve_stream(stream), work));
    free_operation(work);
    return status;
}

cudaError_t perform(const operation *work, agent *doer)
{
    switch ((int)work->type) {
    case cudaGraphNodeTypeKernel:
        return perform_launch(work, doer);
    case cudaGraphNodeTypeMemcpy:
        return perform_copy(work, doer);
    case cudaGraphNodeTypeMemset:
        return perform_fill(work, doer);
    case cudaGraphNodeTypeHost:
        return perform_host_function(work, doer);
    case cudaGraphNodeTypeGraph:
        assign_defaults(work->graph);
        return perform_graph(work->graph, work->place, doer);
    case cudaGraphNodeTypeWaitEvent:
    case cudaGraphNodeTypeEventRecord:
        return perform_event(work, doer);
    case cudaGraphNodeTypeMemAlloc:
        return perform_allocation(work, doer);
    case cudaGraphNodeTypeMemFree:
        return perform_free(work, doer);
    case CONDITIONAL_NODE:
        return perform_conditional(work, doer);
    case CHILD_START_NODE:
        return perform_child_start(work, doer);
    case LIBRARY_NODE:
        return runtime.pending_error ? cudaSuccess : work->library->perform(work, doer);
    default:
        return cudaSuccess;
    }
}

void report_operation(const operation *work, agent *doer, ts_work_kind kind, const ts_extent *spans,
                      size_t span_count)
{
    add_work(enter_stream(doer), (ts_work){.kind = kind,
                                           .call = work->call,
                                           .place = work->place,
                                           .spans = spans,
                                           .span_count = (uint32_t)span_count});
}
