// What the holders of each lock did under it, and whether they could have come in the other order.
#ifndef TILESTEP_CHECK_GUARDED_CELLS_H
#define TILESTEP_CHECK_GUARDED_CELLS_H

#include "check/order.h"

typedef struct guarded_access {
    const accessor *who;
    cell_key cell;
    uint64_t step, taken; // the latter is the step at which its thread took the lock
    uint32_t block, thread;
    uint8_t acquired, released; // how many reaches the fences before and after it cover
} guarded_access;

typedef struct guarded_cells {
    ts_table stretches, unfenced;
} guarded_cells;

// `before` is what the access's thread knew, or had been offered, when it came to the lock.
void ts_judge_guarded(const launch_check *check, guarded_cells *guarded, cell_key lock,
                      const guarded_access *access, const vector_clock *before);
void ts_keep_guarded(const launch_check *check, guarded_cells *guarded, cell_key lock,
                     const guarded_access *access);
// Reports what the race detector has not, and frees them.
void ts_end_guarded(launch_check *check, guarded_cells *guarded);

#endif
