// Allocation in stream order, from pools and in graphs.
#ifndef TILESTEP_STANDIN_POOLS_H
#define TILESTEP_STANDIN_POOLS_H

#include "standin/allocations.h"
#include "standin/operation.h"

// A graph's allocation keeps one address, but is there only between its nodes.
cudaError_t describe_graph_allocation(operation *work, struct cudaMemAllocNodeParams *memory);
const allocation *graph_memory_at(const void *pointer); // whether it is there just now or not
cudaError_t describe_free(operation *work, void *pointer);
cudaError_t perform_allocation(const operation *work, agent *doer);
cudaError_t perform_free(const operation *work, agent *doer);
bool pool_is_open_to(cudaMemPool_t pool, int device);
void return_to_pool(const allocation *memory);
cudaError_t check_pool(cudaMemPool_t pool);
cudaMemPool_t new_pool(int device);

#endif
