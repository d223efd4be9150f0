// The current block's tiles: what it takes from each matrix or puts there, and for how long.
#ifndef EXPLORER_PATCHES_H
#define EXPLORER_PATCHES_H

#include "explorer/tiles/matrix.h"

// The moves that fill or empty one stage of a shared array once, or else a phase's direct accesses.
typedef struct patch {
    const shown_array *global, *shared; // `shared` is NULL for direct accesses
    uint64_t stage;
    span shared_bytes;
    bool is_load;
    uint32_t phase, round; // a phase that fills a stage more than once has several rounds
    ts_layout layout;
    uint64_t first_step, last_step;
    uint64_t until; // the step at which a later one takes its place
    box_list boxes;
    span_list elements; // while it is gathered
} patch;

typedef struct patch_list {
    patch *items; // by first step
    size_t count, capacity;
    uint32_t store_site; // of the block's first direct store, or TS_NONE
} patch_list;

patch_list find_patches(explorer *app);
void free_patches(patch_list *patches);

static inline bool patch_is_current(const patch *each, uint64_t step)
{
    return each->first_step <= step && step < each->until;
}

#endif
