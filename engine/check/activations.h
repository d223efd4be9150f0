// The calls that a warp's lanes are in or have left, of the functions whose variables are watched.
#ifndef TILESTEP_CHECK_ACTIVATIONS_H
#define TILESTEP_CHECK_ACTIVATIONS_H

#include "check/analysis.h"

// Lanes that entered one function at one depth, with their frames at one address. Each entry of its
// arrays is a set of lanes.
typedef struct activation {
    uint32_t function, depth;
    uint64_t address, size; // of the frame
    uint32_t live, ended;
    uint32_t *written;      // per pair of bytes of the frame
    uint32_t *has_value;    // per slot
    uint32_t *has_passed;   // per variable, then per slot: an unwritten value has been passed on
    uint32_t return_origin; // the call that last ended it
    // Of an ended lane: the depth of a later call whose frame may lie over this one, or 0.
    uint32_t covered_at[TS_WARP_SIZE];
} activation;

// Zeroed it is empty.
typedef struct warp_calls {
    TS_VECTOR(activation) activations;
    uint32_t depths[TS_WARP_SIZE];
} warp_calls;

// Takes ENTER, CALL and RETURN events.
void ts_follow_calls(warp_calls *warp, const ts_module *module, const ts_event *event);
// The lanes of `mask` for which this is the call that they are running.
uint32_t ts_lanes_running(const warp_calls *warp, const activation *call, uint32_t mask);
void ts_warp_calls_free(warp_calls *warp);

#endif
