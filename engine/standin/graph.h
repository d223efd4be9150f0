// Graphs: operations, and the edges that put them in order.
#ifndef TILESTEP_STANDIN_GRAPH_H
#define TILESTEP_STANDIN_GRAPH_H

#include "standin/operation.h"

typedef TS_VECTOR(cudaGraphNode_t) node_list;

struct CUgraphNode_st {
    operation work;
    cudaGraph_t graph;
    size_t index;        // there
    uint64_t id, origin; // the latter of the node that it is a copy of, or 0
    node_list before;
    bool is_disabled;
};

// What a conditional's value is set to at each launch.
typedef struct default_value {
    uint64_t address;
    unsigned value;
} default_value;

struct CUgraph_st {
    node_list nodes;
    TS_VECTOR(default_value) defaults;
};

// CUDA 13 added a parameter for the kinds of edges.
#if CUDART_VERSION >= 13000
#define EDGE_DATA(...) __VA_ARGS__,
#else
#define EDGE_DATA(...)
#endif

cudaError_t check_graph(cudaGraph_t graph);
cudaError_t check_node(cudaGraphNode_t node);
#define GRAPH_CALL(graph, work) CUDA_CALL(THEN(check_graph(graph), work))
#define NODE_CALL(node, work) CUDA_CALL(THEN(check_node(node), work))
cudaError_t check_nodes_of(cudaGraph_t graph, const cudaGraphNode_t *nodes, size_t count);
cudaGraph_t new_graph(void);
cudaGraph_t clone_graph(cudaGraph_t original);
void destroy_graph(cudaGraph_t graph);
// It takes over what `work` owns.
cudaGraphNode_t add_node(cudaGraph_t graph, const operation *work, const cudaGraphNode_t *before,
                         size_t count);
cudaGraphNode_t find_copy(cudaGraph_t clone, cudaGraphNode_t original); // or NULL
void add_once(node_list *list, cudaGraphNode_t node);
// Each node after all that it depends on. If there is a cycle, some are left out.
node_list sort_nodes(cudaGraph_t graph);

#endif
