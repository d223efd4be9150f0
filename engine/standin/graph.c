#include "standin/graph.h"

#include <stdlib.h>
#include <string.h>

#include "standin/call.h"
#include "standin/handles.h"
#include "standin/hints.h"
#include "standin/operation.h"

static handle_set live_graphs = {"graph", cudaErrorInvalidValue};
static handle_set live_nodes = {"node", cudaErrorInvalidValue};

cudaError_t check_graph(cudaGraph_t graph)
{
    return check_handle(&live_graphs, graph);
}

cudaError_t check_node(cudaGraphNode_t node)
{
    return check_handle(&live_nodes, node);
}

cudaError_t check_nodes_of(cudaGraph_t graph, const cudaGraphNode_t *nodes, size_t count)
{
    if (THEN(check_graph(graph), check_given(nodes || !count)))
        return cudaErrorInvalidValue;
    for (size_t i = 0; i < count; i++) {
        if (check_node(nodes[i]))
            return cudaErrorInvalidValue;
        if (nodes[i]->graph != graph)
            return refuse(cudaErrorInvalidValue, "a node belongs to another graph");
    }
    return cudaSuccess;
}

static bool has_node(const node_list *list, cudaGraphNode_t node)
{
    for (size_t i = 0; i < list->count; i++)
        if (list->items[i] == node)
            return true;
    return false;
}

void add_once(node_list *list, cudaGraphNode_t node)
{
    if (!has_node(list, node))
        TS_PUSH(*list, node);
}

static void remove_from(node_list *list, cudaGraphNode_t node)
{
    size_t kept = 0;
    for (size_t i = 0; i < list->count; i++)
        if (list->items[i] != node)
            list->items[kept++] = list->items[i];
    list->count = kept;
}

cudaGraph_t new_graph(void)
{
    return create_handle(&live_graphs, &(struct CUgraph_st){0}, sizeof(struct CUgraph_st));
}

cudaGraphNode_t add_node(cudaGraph_t graph, const operation *work, const cudaGraphNode_t *before,
                         size_t count)
{
    struct CUgraphNode_st fresh = {*work, graph, graph->nodes.count, new_id()};
    for (size_t i = 0; i < count; i++)
        TS_PUSH(fresh.before, before[i]);
    cudaGraphNode_t node = create_handle(&live_nodes, &fresh, sizeof fresh);
    TS_PUSH(graph->nodes, node);
    return node;
}

cudaGraph_t clone_graph(cudaGraph_t original)
{
    cudaGraph_t clone = new_graph();
    for (size_t i = 0; i < original->defaults.count; i++)
        TS_PUSH(clone->defaults, original->defaults.items[i]);
    for (size_t i = 0; i < original->nodes.count; i++) {
        cudaGraphNode_t node = original->nodes.items[i];
        operation work = copy_operation(&node->work);
        cudaGraphNode_t copy = add_node(clone, &work, node->before.items, node->before.count);
        copy->origin = node->id;
        copy->is_disabled = node->is_disabled;
    }
    for (size_t i = 0; i < clone->nodes.count; i++) {
        node_list *before = &clone->nodes.items[i]->before;
        for (size_t j = 0; j < before->count; j++)
            before->items[j] = clone->nodes.items[before->items[j]->index];
    }
    return clone;
}

cudaGraphNode_t find_copy(cudaGraph_t clone, cudaGraphNode_t original)
{
    // It has the same index, unless nodes have been destroyed since.
    for (size_t i = 0; i < clone->nodes.count; i++) {
        cudaGraphNode_t node = clone->nodes.items[(original->index + i) % clone->nodes.count];
        if (node->origin == original->id)
            return node;
    }
    return NULL;
}

static void free_node(cudaGraphNode_t node)
{
    free_operation(&node->work);
    free(node->before.items);
    destroy_handle(&live_nodes, node);
}

void destroy_graph(cudaGraph_t graph)
{
    for (size_t i = 0; i < graph->nodes.count; i++)
        free_node(graph->nodes.items[i]);
    free(graph->nodes.items);
    free(graph->defaults.items);
    destroy_handle(&live_graphs, graph);
}

// Depth first from each node in turn, so that a captured graph runs in the order of its capture.
node_list sort_nodes(cudaGraph_t graph)
{
    enum { UNSEEN, ON_PATH, SORTED };
    struct {
        int state;
        size_t next;
    } *visits = ts_alloc(graph->nodes.count + 1, sizeof *visits);
    node_list order = {0}, path = {0};
    for (size_t i = 0; i < graph->nodes.count && !path.count; i++) {
        if (visits[i].state == UNSEEN)
            TS_PUSH(path, graph->nodes.items[i]);
        while (path.count) {
            cudaGraphNode_t node = path.items[path.count - 1];
            visits[node->index].state = ON_PATH;
            if (visits[node->index].next == node->before.count) {
                visits[node->index].state = SORTED;
                TS_PUSH(order, path.items[--path.count]);
                continue;
            }
            cudaGraphNode_t earlier = node->before.items[visits[node->index].next++];
            if (visits[earlier->index].state == ON_PATH)
                break;
            if (visits[earlier->index].state == UNSEEN)
                TS_PUSH(path, earlier);
        }
    }
    free(path.items);
    free(visits);
    return order;
}

cudaError_t cudaGraphCreate(cudaGraph_t *graph, unsigned flags)
{
    (void)flags;
    return CUDA_CALL(ANSWER(graph, new_graph()));
}

cudaError_t cudaGraphClone(cudaGraph_t *clone, cudaGraph_t original)
{
    return GRAPH_CALL(original, ANSWER(clone, clone_graph(original)));
}

cudaError_t cudaGraphDestroy(cudaGraph_t graph)
{
    return GRAPH_CALL(graph, (destroy_graph(graph), cudaSuccess));
}

static cudaError_t destroy_node(cudaGraphNode_t node)
{
    node_list *nodes = &node->graph->nodes;
    remove_from(nodes, node);
    for (size_t i = 0; i < nodes->count; i++) {
        nodes->items[i]->index = i;
        remove_from(&nodes->items[i]->before, node);
    }
    free_node(node);
    return cudaSuccess;
}

cudaError_t cudaGraphDestroyNode(cudaGraphNode_t node)
{
    return NODE_CALL(node, destroy_node(node));
}

static cudaError_t find_in_clone(cudaGraphNode_t *copy, cudaGraphNode_t original, cudaGraph_t clone)
{
    cudaGraphNode_t found = find_copy(clone, original);
    return found ? ANSWER(copy, found)
                 : refuse(cudaErrorInvalidValue, "the graph has no copy of that node");
}

cudaError_t cudaGraphNodeFindInClone(cudaGraphNode_t *copy, cudaGraphNode_t original,
                                     cudaGraph_t clone)
{
    return GRAPH_CALL(clone, THEN(check_node(original), find_in_clone(copy, original, clone)));
}

cudaError_t cudaGraphNodeGetType(cudaGraphNode_t node, enum cudaGraphNodeType *type)
{
    return NODE_CALL(node, ANSWER(type, node->work.type == LIBRARY_NODE ? cudaGraphNodeTypeKernel
                                                                        : node->work.type));
}

static cudaError_t set_edges(cudaGraph_t graph, const cudaGraphNode_t *from,
                             const cudaGraphNode_t *to, size_t count, bool adds)
{
    if (THEN(check_nodes_of(graph, from, count), check_nodes_of(graph, to, count)))
        return cudaErrorInvalidValue;
    for (size_t i = 0; i < count; i++) {
        if (from[i] == to[i] || has_node(&to[i]->before, from[i]) == adds)
            return refuse(cudaErrorInvalidValue,
                          adds ? "the edge is there already, or leads from a node to itself"
                               : "there is no such edge");
        (adds ? add_once : remove_from)(&to[i]->before, from[i]);
    }
    return cudaSuccess;
}

cudaError_t cudaGraphAddDependencies(cudaGraph_t graph, const cudaGraphNode_t *from,
                                     const cudaGraphNode_t *to,
                                     EDGE_DATA(const cudaGraphEdgeData *edges) size_t count)
{
    return CUDA_CALL((EDGE_DATA((void)edges) set_edges(graph, from, to, count, true)));
}

cudaError_t cudaGraphRemoveDependencies(cudaGraph_t graph, const cudaGraphNode_t *from,
                                        const cudaGraphNode_t *to,
                                        EDGE_DATA(const cudaGraphEdgeData *edges) size_t count)
{
    return CUDA_CALL((EDGE_DATA((void)edges) set_edges(graph, from, to, count, false)));
}
