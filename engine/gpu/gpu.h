// Ways to run on the GPU other than freely and instrumented, which is what ts_gpu_open gives.
#ifndef TILESTEP_GPU_GPU_H
#define TILESTEP_GPU_GPU_H

#include "event/backend.h"

#define TS_MAX_HELD_BLOCKS 4096U
#define TS_MAX_FORCED_THREADS (1024U * 1024)
#define TS_MAX_FORCED_TURNS (16U * 1024 * 1024) // counted per lane

// One LOAD, STORE or ATOMIC event outside the stack, or one PRINT, of a run to be repeated.
typedef struct ts_turn {
    uint32_t launch, site, block, warp, mask;
    uint32_t lag;   // as in ts_event, which a GPU cannot be made to have
    uint64_t value; // that it finds, if that is TS_LAG_PROMISED
} ts_turn;

typedef struct ts_gpu_options {
    // The PTX runs as it is, unchecked. Use TS_DETAIL_OUTPUT: the only events are a PRINT per line
    // of text, all in the name of the first thread.
    bool uninstrumented;
    bool is_stressed; // with that: large copies run beside each launch

    // Each access waits until those of all earlier turns are done; the lanes of a store or an
    // atomic go in ascending order. The turns must come from the same program, and every block
    // must be traced. A launch that cannot follow them ends as TS_END_FAULT, with the reason.
    const ts_turn *turns;
    size_t turn_count;

    // Blocks wait on the GPU before each phase, the first (0) included, until this returns true.
    // It is asked many times a second. Use TS_DETAIL_FULL, no time limit, and trace every block.
    // The kernel ends by itself if the host falls silent.
    bool (*may_begin_phase)(void *context, uint32_t block, uint32_t phase);
    // Gets each record of the probe's log before it is decoded.
    void (*take_record)(void *context, const uint32_t *record);
    void *context;
} ts_gpu_options;

// As ts_gpu_open. Holding is declined on a GPU with a display watchdog.
ts_backend *ts_gpu_open_with(const ts_gpu_options *options, ts_error *error);

#endif
