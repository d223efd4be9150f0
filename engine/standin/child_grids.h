// Dynamic parallelism. What a kernel queues runs once that kernel has ended, which CUDA allows, but
// it counts as ordered only after the call that queued it.
#ifndef TILESTEP_STANDIN_CHILD_GRIDS_H
#define TILESTEP_STANDIN_CHILD_GRIDS_H

#include "standin/operation.h"

typedef struct parent_grid parent_grid;

// NULL if the kernel cannot queue work. It is called before the launch is reported.
parent_grid *open_child_queue(const operation *launch, agent *doer);
void use_child_queue(const parent_grid *parent);   // before each spell; it may be NULL
cudaError_t perform_children(parent_grid *parent); // frees it; likewise
void note_child_call(const ts_launch *launch, const ts_event *event); // for its line
cudaError_t perform_child_start(const operation *work, agent *doer);

#endif
