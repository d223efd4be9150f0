// Nodes that run their body if, or while, a value that kernels set says so.
#ifndef TILESTEP_STANDIN_CONDITIONALS_H
#define TILESTEP_STANDIN_CONDITIONALS_H

#include "standin/graph.h"

#if CUDART_VERSION >= 12030
#define CONDITIONAL_NODE cudaGraphNodeTypeConditional
cudaError_t describe_conditional(operation *work, struct cudaConditionalNodeParams *given);
#else
#define CONDITIONAL_NODE (CHILD_START_NODE + 1)
#endif

void copy_bodies(conditional_node *node);
void free_bodies(conditional_node *node);
void assign_defaults(cudaGraph_t graph); // as it is launched
cudaError_t perform_conditional(const operation *work, agent *doer);

#endif
