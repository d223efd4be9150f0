// Where a value in a recorded launch came from, and what became of it.
#ifndef TILESTEP_TILES_EXPLAIN_H
#define TILESTEP_TILES_EXPLAIN_H

#include "trace/timeline.h"

typedef struct ts_cell {
    uint32_t region, block; // the block matters in shared memory only
    uint64_t offset, size;
} ts_cell;

// One thread's part in one step. The step is TS_NO_STEP where there is none.
typedef struct ts_thread_step {
    uint64_t step;
    uint32_t block, thread, origin;
    ts_cell cell; // its region is TS_NONE unless the step touches memory
} ts_thread_step;

// The latest store or atomic to the cell at or before `step`. Of lanes that stored to it together,
// it names one whose value stayed.
ts_thread_step ts_last_write(ts_timeline *timeline, ts_cell cell, uint64_t step);

// The loads and atomics whose results can flow, within its function, into the value that a thread
// stores or assigns at `step`: the thread's latest run of each, in order. The caller frees them.
ts_thread_step *ts_value_inputs(ts_timeline *timeline, uint64_t step, uint32_t thread,
                                size_t *count);

typedef struct ts_history_entry {
    ts_touch touch;
    // Another thread had read the cell before this write, and then stored over it.
    bool is_lost;
} ts_history_entry;
// Every access to a cell of up to 8 bytes, in order. The caller frees the array.
ts_history_entry *ts_cell_history(ts_timeline *timeline, ts_cell cell, size_t *count);

// The first step after `from` at which a thread loads, stores or assigns a NaN or an infinity.
ts_thread_step ts_first_not_finite(ts_timeline *timeline, uint64_t from);

#endif
