// Runs a graph's nodes, each after those that its edges put first.
#ifndef TILESTEP_STANDIN_GRAPH_RUN_H
#define TILESTEP_STANDIN_GRAPH_RUN_H

#include "standin/graph.h"

// If a node is set aside, so is the graph, with a copy of its own. `place` is of its launch.
cudaError_t perform_graph(cudaGraph_t graph, ts_host_line place, agent *stream);
// Likewise, but its branches start from `model`'s clock and take its name. It takes those over.
cudaError_t perform_graph_from(cudaGraph_t graph, agent model, agent *stream);

#endif
