// What events do to a block and to global memory, and how the result reads. State lives in pages,
// so that a checkpoint of it is cheap.
#ifndef TILESTEP_TRACE_STATE_H
#define TILESTEP_TRACE_STATE_H

#include "trace/pages.h"
#include "trace/store.h"
#include "trace/timeline.h"

typedef struct ts_state {
    const ts_launch *launch;
    ts_pages pages;
    uint32_t track;
} ts_state;

// What a block's pages hold.
typedef enum ts_page_kind {
    TS_PAGE_SHARED,
    TS_PAGE_WARP,
    TS_PAGE_CALL,
    TS_PAGE_VARIABLE,
} ts_page_kind;

// `item` tells apart the pages of one kind, warp and call depth.
static inline uint64_t ts_page_key(ts_page_kind kind, uint32_t warp, uint32_t depth, uint64_t item)
{
    uint64_t place = ((uint64_t)kind * TS_MAX_BLOCK_WARPS + warp) * 2 * TS_MAX_CALL_DEPTH + depth;
    return place << 46 | item;
}

typedef struct ts_warp_page {
    uint32_t started, at_barrier, at_warp_sync, exited, aborted; // lanes
    uint64_t step[TS_WARP_SIZE];
    uint32_t site[TS_WARP_SIZE];
    uint32_t members[TS_WARP_SIZE]; // that a lane at a warp sync waits for
    uint16_t depth[TS_WARP_SIZE];
    uint8_t barrier[TS_WARP_SIZE];
} ts_warp_page;

// The calls of user functions that a warp's lanes have under way at one depth, counted from 1.
typedef struct ts_call_page {
    uint64_t entered[TS_WARP_SIZE]; // the step
    uint64_t frame[TS_WARP_SIZE];   // the address
    uint32_t function[TS_WARP_SIZE];
    uint32_t caller_site[TS_WARP_SIZE];
    uint32_t open_calls[TS_WARP_SIZE]; // made from it and not yet returned
} ts_call_page;

// The lanes of `mask` that are at the same depth as its first.
static inline uint32_t ts_lanes_at_first_depth(const ts_warp_page *warp, uint32_t mask)
{
    uint16_t depth = warp->depth[__builtin_ctz(mask)], differences = 0;
    for (uint32_t lane = 0; lane < TS_WARP_SIZE; lane++)
        differences |= warp->depth[lane] ^ depth;
    TS_EACH_LANE (lane, differences ? mask : 0) {
        if (warp->depth[lane] != depth)
            mask &= ~(1U << lane);
    }
    return mask;
}

// threads.c
void ts_apply_to_block(ts_state *block, const ts_event *event, uint64_t step);
ts_thread ts_state_thread(const ts_state *block, uint32_t thread);
uint32_t ts_state_frame_site(const ts_state *block, uint32_t thread, uint32_t level);

// variables.c. The reader expects its outputs zeroed.
void ts_apply_variable(ts_state *block, const ts_warp_page *warp, const ts_event *event,
                       uint64_t step);
void ts_apply_stack_store(ts_state *block, const ts_warp_page *warp, const ts_event *event,
                          uint64_t step);
uint32_t ts_state_local_at(const ts_state *block, uint32_t thread, uint64_t address,
                           uint64_t *offset);
uint64_t ts_state_variable(const ts_state *block, uint32_t thread, uint32_t variable,
                           uint8_t *bytes, bool *written);

// memory.c. The readers lay what they know over their outputs.
void ts_apply_write(ts_state *state, const ts_event *event, uint64_t step);
void ts_state_read(const ts_state *state, uint32_t region, uint64_t offset, uint64_t size,
                   uint8_t *bytes, bool *written);

typedef struct ts_stretch {
    uint64_t offset, size;
    uint8_t *bytes;
    bool *written;
} ts_stretch;
void ts_read_before_launch(ts_recording *recording, const ts_stored_allocation *allocation,
                           uint32_t launch, ts_stretch into);
void ts_read_before_spell(ts_recording *recording, const ts_stored_allocation *allocation,
                          const ts_stored_spell *spell, ts_stretch into);
void ts_read_readbacks(ts_recording *recording, const ts_stored_allocation *allocation,
                       uint32_t launch, ts_stretch into);

#endif
