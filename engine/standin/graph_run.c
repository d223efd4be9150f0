#include "standin/graph_run.h"

#include <stdlib.h>

#include "standin/slow_work.h"
#include "standin/waiting.h"

// One of a node's followers carries on its agent, and the others get theirs.
typedef struct node_run {
    agent *branch; // NULL before it starts, and once it has been handed on
    work_clock clock;
    bool is_done;
} node_run;

typedef struct graph_run {
    cudaGraph_t graph;
    agent *stream;
    agent model; // what the branches have in common
    node_run *nodes;
    size_t started, done;
    cudaError_t status;
} graph_run;

static agent *branch_for(const graph_run *run, cudaGraphNode_t node)
{
    work_clock known = {0};
    agent *branch = NULL;
    join_clock(&known, &run->model.clock);
    for (size_t i = 0; i < node->before.count; i++) {
        node_run *earlier = &run->nodes[node->before.items[i]->index];
        join_clock(&known, &earlier->clock);
        if (!branch && earlier->branch) {
            branch = earlier->branch;
            earlier->branch = NULL;
        }
    }
    if (!branch) {
        branch = new_stream_agent(&known, ts_copy_text(run->model.name), run->model.device);
        branch->graph_launch = run->model.graph_launch;
    }
    join_clock(&branch->clock, &known);
    free(known.items);
    return branch;
}

static agent model_of_branches(agent *stream, ts_host_line place)
{
    static uint32_t launches;
    agent model = {.device = enter_stream(stream)->device};
    join_clock(&model.clock, &stream->clock);
    model.graph_launch = stream->graph_launch ? stream->graph_launch : ++launches;
    model.name = place.line && !stream->graph_launch
                     ? ts_format("the graph launched at line %u", place.line)
                     : ts_copy_text(stream->graph_launch ? stream->name : "a graph");
    return model;
}

static bool can_start(const graph_run *run, cudaGraphNode_t node)
{
    for (size_t i = 0; i < node->before.count; i++)
        if (!run->nodes[node->before.items[i]->index].is_done)
            return false;
    return !run->status;
}

// Returns whether the graph has ended. Slow nodes sit out the first round.
static bool run_nodes(graph_run *run)
{
    node_list order = sort_nodes(run->graph);
    for (size_t i = 0; i < 2 * order.count; i++) {
        cudaGraphNode_t node = order.items[i < order.count ? i : i - order.count];
        node_run *own = &run->nodes[node->index];
        if (!own->is_done && !own->branch && can_start(run, node) &&
            (i >= order.count || !is_slow(&node->work))) {
            own->branch = branch_for(run, node);
            run->started++;
            run->status = node->is_disabled ? cudaSuccess : perform(&node->work, own->branch);
        }
        if (!own->is_done && own->branch && !own->branch->unfinished) {
            own->is_done = true;
            run->done++;
            join_clock(&own->clock, &own->branch->clock);
        }
    }
    free(order.items);
    return run->done == run->started;
}

static void end_run(graph_run *run)
{
    for (node_run *node = run->nodes; node < run->nodes + run->graph->nodes.count; node++) {
        if (node->branch) {
            stream_waits_for(run->stream, &node->clock);
            retire_agent(node->branch);
        }
        free(node->clock.items);
    }
    run->stream->ends_in_launch = false;
    free(run->nodes);
    free(run->model.clock.items);
    free(run->model.name);
}

static progress go_on(void *state, ts_patience patience)
{
    (void)patience;
    graph_run *run = state;
    size_t before = run->started + run->done;
    if (!run_nodes(run))
        return (progress){.has_moved = run->started + run->done != before};
    runtime.pending_error = runtime.pending_error ? runtime.pending_error : run->status;
    end_run(run);
    destroy_graph(run->graph);
    free(run);
    return (progress){.has_ended = true};
}

cudaError_t perform_graph(cudaGraph_t graph, ts_host_line place, agent *stream)
{
    return perform_graph_from(graph, model_of_branches(stream, place), stream);
}

cudaError_t perform_graph_from(cudaGraph_t graph, agent model, agent *stream)
{
    graph_run run = {graph, stream, model, ts_alloc(graph->nodes.count + 1, sizeof *run.nodes)};
    if (run_nodes(&run)) {
        end_run(&run);
    } else {
        run.graph = clone_graph(graph);
        set_aside(stream, go_on, ts_copy(&run, sizeof run), false);
    }
    return run.status;
}
