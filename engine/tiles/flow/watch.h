// The registers of one warp's matrix instructions, as following its block computes them.
#ifndef TILESTEP_TILES_FLOW_WATCH_H
#define TILESTEP_TILES_FLOW_WATCH_H

#include "tiles/flow/flow.h"

typedef struct flow_registers {
    uint64_t step;
    uint64_t (*rows)[TS_WARP_SIZE]; // a's, b's and c's before it, and then d's after it
} flow_registers;

typedef struct flow_watch {
    uint32_t block, warp;
    uint64_t first_step, last_step;
    TS_VECTOR(flow_registers) seen; // none once the follower has lost its way
    ts_arena arena;
} flow_watch;

void ts_flow_watch(flow_code *code, ts_timeline *timeline, flow_watch *watch);

#endif
