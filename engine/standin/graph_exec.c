#include "standin/graph_exec.h"

#include <stdlib.h>

#include "standin/agents.h"
#include "standin/allocations.h"
#include "standin/call.h"
#include "standin/call_site.h"
#include "standin/capture.h"
#include "standin/graph.h"
#include "standin/handles.h"
#include "standin/operation.h"
#include "standin/pools.h"
#include "standin/process.h"
#include "standin/streams.h"

struct CUgraphExec_st {
    cudaGraph_t graph; // its own copy
    unsigned long long flags;
    work_clock latest; // where its latest launch ended, which the next one follows
};

static handle_set live_execs = {"executable graph", cudaErrorInvalidValue};

#define EXEC_CALL(exec, work) CUDA_CALL(THEN(check_handle(&live_execs, exec), work))

// A node of a running graph. One of its followers carries on its agent, and the others get theirs.
typedef struct node_run {
    agent *branch; // NULL once it has been handed on
    work_clock clock;
} node_run;

static agent *branch_for(cudaGraphNode_t node, node_run *runs, const agent *model)
{
    work_clock known = {0};
    agent *branch = NULL;
    join_clock(&known, &model->clock);
    for (size_t i = 0; i < node->before.count; i++) {
        node_run *earlier = &runs[node->before.items[i]->index];
        join_clock(&known, &earlier->clock);
        if (!branch && earlier->branch) {
            branch = earlier->branch;
            earlier->branch = NULL;
        }
    }
    if (!branch) {
        branch = new_stream_agent(&known, ts_copy_text(model->name), model->device);
        branch->graph_launch = model->graph_launch;
    }
    join_clock(&branch->clock, &known);
    free(known.items);
    return branch;
}

// What the branches of a launch have in common.
static agent model_of_branches(agent *stream)
{
    static uint32_t launches;
    agent model = *enter_stream(stream);
    uint32_t line = stream->graph_launch ? 0 : line_of_call().line;
    model.graph_launch = stream->graph_launch ? stream->graph_launch : ++launches;
    model.name = line ? ts_format("the graph launched at line %u", line)
                      : ts_copy_text(stream->graph_launch ? stream->name : "a graph");
    return model;
}

cudaError_t perform_graph(cudaGraph_t graph, agent *stream)
{
    agent model = model_of_branches(stream);
    model.clock = (work_clock){0};
    join_clock(&model.clock, &stream->clock);
    node_list order = sort_nodes(graph);
    node_run *runs = ts_alloc(graph->nodes.count + 1, sizeof *runs);
    cudaError_t status = cudaSuccess;
    for (size_t i = 0; !status && i < order.count; i++) {
        cudaGraphNode_t node = order.items[i];
        node_run *run = &runs[node->index];
        run->branch = branch_for(node, runs, &model);
        status = node->is_disabled ? cudaSuccess : perform(&node->work, run->branch);
        join_clock(&run->clock, &run->branch->clock);
    }
    for (node_run *run = runs; run < runs + graph->nodes.count; run++) {
        if (run->branch) {
            stream_waits_for(stream, &run->clock);
            retire_agent(run->branch);
        }
        free(run->clock.items);
    }
    stream->ends_in_launch = false;
    free(runs);
    free(order.items);
    free(model.clock.items);
    free(model.name);
    return status;
}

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
    free(exec->latest.items);
    destroy_handle(&live_execs, exec);
    return cudaSuccess;
}

cudaError_t cudaGraphExecDestroy(cudaGraphExec_t exec)
{
    return EXEC_CALL(exec, destroy_exec(exec));
}

static void free_leftovers(cudaGraph_t graph, agent *stream)
{
    for (size_t i = 0; i < graph->nodes.count; i++) {
        const operation *work = &graph->nodes.items[i]->work;
        if (work->type == cudaGraphNodeTypeMemAlloc && allocation_at(work->memory.dptr))
            perform_free(work, stream);
    }
}

static cudaError_t launch_graph(cudaGraphExec_t exec, cudaStream_t stream)
{
    cudaError_t status =
        THEN(check_not_captured(&stream->captured, cudaErrorStreamCaptureUnsupported),
             check_legacy_use(stream));
    if (status)
        return status;
    stream_waits_for(stream->agent, &exec->latest);
    if (exec->flags & cudaGraphInstantiateFlagAutoFreeOnLaunch)
        free_leftovers(exec->graph, stream->agent);
    status = perform_graph(exec->graph, stream->agent);
    copy_clock(&exec->latest, &stream->agent->clock);
    return status;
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
    return outcome->result ? cudaErrorGraphExecUpdateFailure : cudaSuccess;
}

cudaError_t cudaGraphExecUpdate(cudaGraphExec_t exec, cudaGraph_t graph,
                                cudaGraphExecUpdateResultInfo *outcome)
{
    return EXEC_CALL(
        exec, THEN(THEN(check_graph(graph), check_given(outcome)), update(exec, graph, outcome)));
}
