// The earlier accesses to one chunk of memory, as far as a later one could race with them.
#ifndef TILESTEP_CHECK_SHADOW_H
#define TILESTEP_CHECK_SHADOW_H

#include "check/analysis.h"

// One piece of one event.
typedef struct record {
    uint64_t step;
    uint32_t block, lanes;
    lane_pattern pattern;
    uint8_t warp;
    uint8_t first, last; // its bytes lie between these
} record;

// All the records of one accessor in one chunk, oldest first. A chunk is a list of these.
typedef struct history {
    byte_set bytes;
    byte_set settled; // any later thread is unordered with some record here: no more are needed
    struct history *next;
    accessor *accessor;
    uint32_t count, capacity;
    record records[]; // for a store, followed by the chunk as the accessor last wrote it
} history;

static inline uint8_t *stored_values(const history *past)
{
    return (uint8_t *)(past->records + past->capacity);
}

static inline bool same_pattern(lane_pattern a, lane_pattern b)
{
    return !memcmp(&a, &b, sizeof a);
}

// Adds a piece of an access to a chunk. With `is_current` false the access was held back, and its
// threads may have learnt more since.
void ts_shadow_add(const launch_check *check, history **chunk, const observation *seen,
                   const piece *part, bool is_current);
// Drops the accesses that begin in these bytes.
void ts_shadow_forget(history *chunk, byte_set bytes);
void ts_shadow_clear(history **chunk);

#endif
