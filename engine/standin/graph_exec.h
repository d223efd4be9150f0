// Executable graphs, and how one runs.
#ifndef TILESTEP_STANDIN_GRAPH_EXEC_H
#define TILESTEP_STANDIN_GRAPH_EXEC_H

#include "standin/graph.h"

// The node of an executable graph that stands for `node`.
cudaError_t find_exec_node(cudaGraphExec_t exec, cudaGraphNode_t node, cudaGraphNode_t *found);

#endif
