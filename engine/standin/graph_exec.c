#include "standin/graph_exec.h"

#include <stdlib.h>

#include "standin/agents.h"
#include "standin/allocations.h"
#include "standin/backlog.h"
#include "standin/call.h"
#include "standin/capture.h"
#include "standin/events.h"
#include "standin/graph.h"
#include "standin/handles.h"
#include "standin/operation.h"
#include "standin/pools.h"
#include "standin/process.h"
#include "standin/slow_work.h"
#include "standin/streams.h"

struct CUgraphExec_st {
    cudaGraph_t graph; // its own copy
    unsigned long long flags;
    cudaEvent_t latest; // the end of its latest launch, which the next one follows; or NULL
};

static handle_set live_execs = {"executable graph", cudaErrorInvalidValue};

#define EXEC_CALL(exec, work) CUDA_CALL(THEN(check_handle(&live_execs, exec), work))

static cudaError_t instantiate(cudaGraphExec_t *exec, cudaGraph_t graph, unsigned long long flags)
{
    node_list order = sort_nodes(graph);
    free(order.items);
    if (order.count != graph->nodes.count)
        return refuse(cudaErrorInvalidValue, "the graph has a cycle");
    if (flags & cudaGraphInstantiateFlagDeviceLaunch)
        stop_at_uncovered("makes a graph for kernels to launch");
    return ANSWER(exec,
                  create_handle(&live_execs, &(struct CUgraphExec_st){clone_graph(graph), flags},
                                sizeof **exec));
}

cudaError_t cudaGraphInstantiate(cudaGraphExec_t *exec, cudaGraph_t graph, unsigned long long flags)
{
    return GRAPH_CALL(graph, instantiate(exec, graph, flags));
}

cudaError_t cudaGraphInstantiateWithFlags(cudaGraphExec_t *exec, cudaGraph_t graph,
                                          unsigned long long flags)
{
    return GRAPH_CALL(graph, instantiate(exec, graph, flags));
}

cudaError_t cudaGraphInstantiateWithParams(cudaGraphExec_t *exec, cudaGraph_t graph,
                                           cudaGraphInstantiateParams *wishes)
{
    if (!wishes)
        return CUDA_CALL(refuse_null());
    cudaError_t status = GRAPH_CALL(graph, instantiate(exec, graph, wishes->flags));
    wishes->errNode_out = NULL;
    wishes->result_out = status ? cudaGraphInstantiateError : cudaGraphInstantiateSuccess;
    return status;
}

cudaError_t cudaGraphExecGetFlags(cudaGraphExec_t exec, unsigned long long *flags)
{
    return EXEC_CALL(exec, ANSWER(flags, exec->flags));
}

static cudaError_t destroy_exec(cudaGraphExec_t exec)
{
    destroy_graph(exec->graph);
    if (exec->latest)
        destroy_event(exec->latest);
    destroy_handle(&live_execs, exec);
    return cudaSuccess;
}

cudaError_t cudaGraphExecDestroy(cudaGraphExec_t exec)
{
    return EXEC_CALL(exec, destroy_exec(exec));
}

static cudaError_t free_leftovers_and_perform(const operation *launch, agent *stream)
{
    for (size_t i = 0; i < launch->graph->nodes.count; i++) {
        const operation *work = &launch->graph->nodes.items[i]->work;
        if (work->type == cudaGraphNodeTypeMemAlloc && allocation_at(work->memory.dptr))
            perform_free(work, stream);
    }
    return perform(launch, stream);
}

static cudaError_t queue(const operation *work, cudaStream_t stream)
{
    return hold_back(stream, work) ? cudaSuccess : perform_in_turn(work, stream->agent, perform);
}

static cudaError_t launch_graph(cudaGraphExec_t exec, cudaStream_t stream)
{
    cudaError_t status =
        THEN(check_not_captured(&stream->captured, cudaErrorStreamCaptureUnsupported),
             check_legacy_use(stream));
    if (status)
        return status;
    operation launch = new_operation(cudaGraphNodeTypeGraph), mark = launch;
    launch.graph = exec->graph;
    mark.type = cudaGraphNodeTypeWaitEvent;
    mark.event = exec->latest;
    if (exec->latest)
        queue(&mark, stream);
    else
        exec->latest = mark.event = new_event(0);
    if (exec->flags & cudaGraphInstantiateFlagAutoFreeOnLaunch) {
        release_slow_work_for_stream(stream);
        status = perform_in_turn(&launch, stream->agent, free_leftovers_and_perform);
    } else {
        status = queue(&launch, stream);
    }
    mark.type = cudaGraphNodeTypeEventRecord;
    return THEN(status, queue(&mark, stream));
}

cudaError_t cudaGraphLaunch(cudaGraphExec_t exec, cudaStream_t stream)
{
    return EXEC_CALL(exec, THEN(check_stream(stream), launch_graph(exec, resolve_stream(stream))));
}

cudaError_t cudaGraphUpload(cudaGraphExec_t exec, cudaStream_t stream)
{
    return EXEC_CALL(exec, check_stream(stream));
}

cudaError_t find_exec_node(cudaGraphExec_t exec, cudaGraphNode_t node, cudaGraphNode_t *found)
{
    if (THEN(check_handle(&live_execs, exec), check_node(node)))
        return cudaErrorInvalidValue;
    *found = find_copy(exec->graph, node);
    return *found ? cudaSuccess
                  : refuse(cudaErrorInvalidValue,
                           "the node was not in the graph when that was instantiated");
}

cudaError_t cudaGraphNodeSetEnabled(cudaGraphExec_t exec, cudaGraphNode_t node, unsigned is_enabled)
{
    return CUDA_CALL(
        THEN(find_exec_node(exec, node, &node), (node->is_disabled = !is_enabled, cudaSuccess)));
}

cudaError_t cudaGraphNodeGetEnabled(cudaGraphExec_t exec, cudaGraphNode_t node,
                                    unsigned *is_enabled)
{
    return CUDA_CALL(
        THEN(find_exec_node(exec, node, &node), ANSWER(is_enabled, !node->is_disabled)));
}

static cudaGraphExecUpdateResultInfo compare_graphs(cudaGraph_t old, cudaGraph_t new)
{
    if (old->nodes.count != new->nodes.count)
        return (cudaGraphExecUpdateResultInfo){cudaGraphExecUpdateErrorTopologyChanged};
    for (size_t i = 0; i < new->nodes.count; i++) {
        cudaGraphNode_t was = old->nodes.items[i], node = new->nodes.items[i];
        bool has_same_edges = was->before.count == node->before.count;
        for (size_t j = 0; has_same_edges && j < node->before.count; j++)
            has_same_edges = was->before.items[j]->index == node->before.items[j]->index;
        if (!has_same_edges)
            return (cudaGraphExecUpdateResultInfo){cudaGraphExecUpdateErrorTopologyChanged, node};
        if (was->work.type != node->work.type)
            return (cudaGraphExecUpdateResultInfo){cudaGraphExecUpdateErrorNodeTypeChanged, node};
    }
    return (cudaGraphExecUpdateResultInfo){cudaGraphExecUpdateSuccess};
}

// Programs try an update and instantiate anew if it fails, so a failure is no finding.
static cudaError_t update(cudaGraphExec_t exec, cudaGraph_t graph,
                          cudaGraphExecUpdateResultInfo *outcome)
{
    *outcome = compare_graphs(exec->graph, graph);
    for (size_t i = 0; !outcome->result && i < graph->nodes.count; i++) {
        operation *work = &exec->graph->nodes.items[i]->work;
        free_operation(work);
        *work = copy_operation(&graph->nodes.items[i]->work);
    }
    exec->graph->defaults.count *= outcome->result != 0;
    for (size_t i = 0; !outcome->result && i < graph->defaults.count; i++)
        TS_PUSH(exec->graph->defaults, graph->defaults.items[i]);
    return outcome->result ? cudaErrorGraphExecUpdateFailure : cudaSuccess;
}

cudaError_t cudaGraphExecUpdate(cudaGraphExec_t exec, cudaGraph_t graph,
                                cudaGraphExecUpdateResultInfo *outcome)
{
    return EXEC_CALL(
        exec, THEN(THEN(check_graph(graph), check_given(outcome)), update(exec, graph, outcome)));
}
