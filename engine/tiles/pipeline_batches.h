// What following a block's events finds, before it is sorted into stages.
#ifndef TILESTEP_TILES_PIPELINE_BATCHES_H
#define TILESTEP_TILES_PIPELINE_BATCHES_H

#include "tiles/pipeline.h"

// What one warp writes to shared memory before it commits, arrives or signals.
typedef struct ts_batch {
    uint32_t leader; // the first batch of its fill
    uint32_t region, offset, size;
    ts_period filling;
} ts_batch;

typedef TS_VECTOR(ts_batch) ts_batches;

static inline void ts_move_start_back(ts_batch *batch, uint32_t region, uint32_t offset)
{
    if (region != batch->region ? region < batch->region : offset < batch->offset) {
        batch->region = region;
        batch->offset = offset;
    }
}

// Finds the mbarriers, the tasks and some moments. The subject of a read or a fill is a batch.
ts_batches ts_find_batches(ts_timeline *timeline, uint32_t block, ts_pipeline *pipeline);

#endif
