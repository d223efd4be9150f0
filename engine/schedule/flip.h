// A scheduler that brings two threads to a pair of accesses, and lets them go in either order.
#ifndef TILESTEP_SCHEDULE_FLIP_H
#define TILESTEP_SCHEDULE_FLIP_H

#include "run/follow.h"

// One thread's access in the run in which the race was found.
typedef struct ts_racing_access {
    uint64_t step;
    uint32_t block, thread;
    uint32_t site, origin, region;
    int64_t offset;
} ts_racing_access;

// Appends "block 0 thread 3 reads tile[3] (line 9)".
void ts_describe_racing_access(const ts_launch *launch, const ts_racing_access *access,
                               ts_buffer *text);

typedef struct ts_flip_request {
    uint32_t launch;
    ts_racing_access sides[2]; // in the order in which they are to go
    const ts_schedule *past;   // followed first; may be NULL
    bool holds_one_lane;       // rather than all that stand with a racing thread
    bool others_first;         // the other threads go as far as they can, lest they undo the flip
} ts_flip_request;

typedef struct ts_flip {
    ts_result *result; // NULL if the job could not be set up
    bool met;          // both threads stood at their accesses at once
    ts_schedule schedule;
} ts_flip;

ts_flip ts_try_flip(const ts_run_spec *spec, const ts_flip_request *request, ts_error *error);
void ts_flip_free(ts_flip *flip);

#endif
