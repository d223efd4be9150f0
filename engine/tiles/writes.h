// The writes of a launch, and which of them a load saw.
#ifndef TILESTEP_TILES_WRITES_H
#define TILESTEP_TILES_WRITES_H

#include "base/table.h"
#include "tiles/flow/flow.h"
#include "tiles/tiles.h"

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

// The writes that have been looked for so far. Zeroed it is empty.
typedef struct ts_write_index {
    ts_table chunks, covered;
    size_t bytes;
} ts_write_index;
void ts_write_index_free(ts_write_index *index);

// Up to eight bytes of memory at a moment. Lanes of one step take their turns in order.
typedef struct ts_memory_bytes {
    uint32_t region, block; // the block matters in shared memory only
    uint64_t offset;
    uint8_t bytes; // a bit for each, from `offset`
    uint64_t step; // writes before this step count, and at it those of threads below `thread`
    uint32_t thread;
} ts_memory_bytes;

// Some of those bytes, and the store that they are from.
typedef struct ts_stored_bytes {
    const flow_graph *flow;
    const flow_access *store;
    flow_value value;
} ts_stored_bytes;

// Returns how many stores there are, the latest first, and leaves in `wanted` the bytes with none.
uint32_t ts_find_stores(ts_tiles *tiles, ts_memory_bytes *wanted, bool wants_taints,
                        ts_stored_bytes found[FLOW_VALUE_BYTES]);
// The bytes that a value of a FLOW_LOAD was read from.
ts_memory_bytes ts_loaded_bytes(const flow_graph *flow, flow_value value);

#endif
