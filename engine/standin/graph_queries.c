// What a program may ask of a graph's shape.
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "standin/call.h"
#include "standin/graph.h"

typedef enum selection { ALL_NODES, ROOTS, EDGE_STARTS, EDGE_ENDS, BEFORE, AFTER } selection;

static node_list select_nodes(cudaGraph_t graph, selection wanted, cudaGraphNode_t subject)
{
    node_list found = {0};
    for (size_t i = 0; i < graph->nodes.count; i++) {
        cudaGraphNode_t node = graph->nodes.items[i];
        if (wanted == ALL_NODES || (wanted == ROOTS && !node->before.count))
            TS_PUSH(found, node);
        for (size_t j = 0; j < node->before.count; j++) {
            if (wanted == EDGE_STARTS || (wanted == BEFORE && node == subject))
                TS_PUSH(found, node->before.items[j]);
            if (wanted == EDGE_ENDS || (wanted == AFTER && node->before.items[j] == subject))
                TS_PUSH(found, node);
        }
    }
    return found;
}

// With no array it gives the count. Places that are left over get NULL.
static cudaError_t give_nodes(node_list found, cudaGraphNode_t *nodes, size_t *count)
{
    for (size_t i = 0; nodes && count && i < *count; i++)
        nodes[i] = i < found.count ? found.items[i] : NULL;
    free(found.items);
    return ANSWER(count, nodes ? TS_MIN(*count, found.count) : found.count);
}

// All edges are of the default kind.
#define CLEAR_EDGES(edges, count)                                                                  \
    EDGE_DATA((edges) && (count) ? memset(edges, 0, *(count) * sizeof *(edges)) : NULL)

cudaError_t cudaGraphGetNodes(cudaGraph_t graph, cudaGraphNode_t *nodes, size_t *count)
{
    return GRAPH_CALL(graph, give_nodes(select_nodes(graph, ALL_NODES, NULL), nodes, count));
}

cudaError_t cudaGraphGetRootNodes(cudaGraph_t graph, cudaGraphNode_t *nodes, size_t *count)
{
    return GRAPH_CALL(graph, give_nodes(select_nodes(graph, ROOTS, NULL), nodes, count));
}

cudaError_t cudaGraphGetEdges(cudaGraph_t graph, cudaGraphNode_t *from, cudaGraphNode_t *to,
                              EDGE_DATA(cudaGraphEdgeData *edges) size_t *count)
{
    return GRAPH_CALL(graph, THEN(give_nodes(select_nodes(graph, EDGE_STARTS, NULL), from, count),
                                  (CLEAR_EDGES(edges, count) give_nodes(
                                      select_nodes(graph, EDGE_ENDS, NULL), to, count))));
}

cudaError_t cudaGraphNodeGetDependencies(cudaGraphNode_t node, cudaGraphNode_t *nodes,
                                         EDGE_DATA(cudaGraphEdgeData *edges) size_t *count)
{
    return NODE_CALL(node, (CLEAR_EDGES(edges, count)
                                give_nodes(select_nodes(node->graph, BEFORE, node), nodes, count)));
}

cudaError_t cudaGraphNodeGetDependentNodes(cudaGraphNode_t node, cudaGraphNode_t *nodes,
                                           EDGE_DATA(cudaGraphEdgeData *edges) size_t *count)
{
    return NODE_CALL(node, (CLEAR_EDGES(edges, count)
                                give_nodes(select_nodes(node->graph, AFTER, node), nodes, count)));
}

static const char *node_label(const operation *work)
{
    return work->type == cudaGraphNodeTypeKernel ? work->launch.kernel->name : work->call;
}

static cudaError_t print_dot(cudaGraph_t graph, const char *path)
{
    FILE *file = fopen(path, "w");
    if (!file)
        return refuse(cudaErrorOperatingSystem, "it cannot write %s", path);
    fputs("digraph dot {\n", file);
    for (size_t i = 0; i < graph->nodes.count; i++) {
        cudaGraphNode_t node = graph->nodes.items[i];
        fprintf(file, "%zu [label=\"%s\"];\n", i, node_label(&node->work));
        for (size_t j = 0; j < node->before.count; j++)
            fprintf(file, "%zu -> %zu;\n", node->before.items[j]->index, i);
    }
    fputs("}\n", file);
    return fclose(file) ? refuse(cudaErrorOperatingSystem, "it cannot write %s", path)
                        : cudaSuccess;
}

cudaError_t cudaGraphDebugDotPrint(cudaGraph_t graph, const char *path, unsigned flags)
{
    (void)flags;
    return GRAPH_CALL(graph, THEN(check_given(path), print_dot(graph, path)));
}
