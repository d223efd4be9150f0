// How one block passes data through shared memory: its stages, when each is filled and read, what
// its warps wait for, and its mbarriers. Nothing is declared. Writes that complete together, on one
// phase of an mbarrier, in one group or at one barrier, are a fill, and fills of the same bytes are
// a stage.
#ifndef TILESTEP_TILES_PIPELINE_H
#define TILESTEP_TILES_PIPELINE_H

#include "event/mbarrier.h"
#include "trace/timeline.h"

// From step `first` until just before `end`, which is TS_NO_STEP for what never ends.
typedef struct ts_period {
    uint64_t first, end;
} ts_period;

static inline bool ts_periods_meet(ts_period one, ts_period other)
{
    return TS_MAX(one.first, other.first) < TS_MIN(one.end, other.end);
}

typedef struct ts_fill {
    ts_period filling; // until its phase, its group's wait or its barrier is over
    ts_period reading; // begins at TS_NO_STEP if nobody reads it
} ts_fill;

typedef struct ts_stage {
    uint32_t region, offset;   // of its first byte
    uint32_t size;             // of all its bytes, which need not lie together
    uint32_t writers, readers; // the block's warps, a bit each
    TS_VECTOR(ts_fill) fills;
} ts_stage;

enum ts_stage_state { TS_STAGE_FILLING = 1, TS_STAGE_READY = 2, TS_STAGE_READ = 4 };
// Bits, of which a free stage has none.
unsigned ts_stage_state(const ts_stage *stage, uint64_t step);

typedef enum ts_task_kind {
    TS_TASK_WAIT_AT_BARRIER,
    TS_TASK_WAIT_FOR_MBARRIER,
    TS_TASK_READ,
    TS_TASK_FILL,
} ts_task_kind;

typedef struct ts_warp_task {
    ts_task_kind kind;
    uint32_t warp;
    uint32_t subject; // the barrier's number, or an index into `mbarriers` or `stages`
    ts_period period;
} ts_warp_task;

typedef struct ts_mbarrier_change {
    uint64_t step;
    ts_mbarrier state;
} ts_mbarrier_change;

typedef struct ts_mbarrier_history {
    uint32_t region, offset;
    TS_VECTOR(ts_mbarrier_change) changes;
} ts_mbarrier_history;
// NULL before its first change.
const ts_mbarrier *ts_mbarrier_at(const ts_mbarrier_history *history, uint64_t step);

typedef struct ts_pipeline {
    TS_VECTOR(ts_stage) stages; // in the order of their first fills
    TS_VECTOR(ts_mbarrier_history) mbarriers;
    TS_VECTOR(ts_warp_task) tasks; // by first step
    // The steps at which the block begins or ends, a stage changes state or a phase completes.
    TS_VECTOR(uint64_t) moments;
} ts_pipeline;

ts_pipeline ts_pipeline_of(ts_timeline *timeline, uint32_t block);
void ts_pipeline_free(ts_pipeline *pipeline);

#endif
