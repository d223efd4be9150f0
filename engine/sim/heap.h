// The blocks of the device heap. They outlive a launch, as on a GPU.
#ifndef TILESTEP_SIM_HEAP_H
#define TILESTEP_SIM_HEAP_H

#include "base/base.h"

#define SIM_HEAP_IS_FULL UINT64_MAX

typedef struct sim_heap sim_heap;

sim_heap *ts_sim_heap_new(uint64_t size); // the caller frees it with free()
// Returns the offset of a new block, or SIM_HEAP_IS_FULL.
uint64_t ts_sim_heap_take(sim_heap *heap, uint64_t size);
// An offset at which no block starts is ignored.
void ts_sim_heap_give_back(sim_heap *heap, uint64_t offset);

#endif
