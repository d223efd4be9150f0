// The writes of a launch, and which of them a load saw.
#ifndef TILESTEP_TILES_WRITES_H
#define TILESTEP_TILES_WRITES_H

#include "base/table.h"
#include "tiles/flow/flow.h"

// Bytes that lie together, written by one thread at one step.
typedef struct ts_write {
    uint64_t offset;
    uint32_t size, step, block;
    uint16_t thread;
    bool is_atomic;
} ts_write;

// Goes through the recorded writes to a global region, in order.
void ts_each_write(ts_timeline *timeline, uint32_t region,
                   void (*visit)(void *context, const ts_write *write), void *context);

#endif
