// Which accesses of one execution had to come before which, kept as vector clocks.
#ifndef TILESTEP_SCHEDULE_CAUSES_H
#define TILESTEP_SCHEDULE_CAUSES_H

#include "run/follow.h"

// What one thread does at a stop. Threads are numbered through the whole launch.
typedef struct ts_access {
    uint32_t thread;
    uint32_t owner; // the block, for shared memory; else TS_NONE
    uint64_t address;
    uint32_t size;
    bool writes;
} ts_access;

ts_access ts_access_of(const ts_launch *launch, const ts_sim_candidate *candidate, unsigned lane);
bool ts_accesses_conflict(const ts_access *a, const ts_access *b);
uint64_t ts_numbered_threads(const ts_launch *launch);
uint32_t ts_first_thread(const ts_launch *launch, uint32_t block, uint32_t warp);

typedef struct ts_causes ts_causes;
typedef TS_VECTOR(uint32_t) ts_access_numbers;

ts_causes *ts_causes_open(void);
void ts_causes_close(ts_causes *causes);
// Forgets everything, since all of one launch comes before all of the next.
void ts_causes_begin(ts_causes *causes, const ts_launch *launch);
// Barriers and warp operations order accesses. Missing one costs time, never a schedule.
void ts_causes_observe(ts_causes *causes, const ts_event *event);
// Accesses are numbered from 0 as they are added. `rivals` gets the earlier ones that conflict with
// this one and come before it for no other reason.
void ts_causes_add(ts_causes *causes, const ts_access *access, ts_access_numbers *rivals);
// The threads that could move in `rival`'s place in an execution where the latest access
// overtakes it.
void ts_causes_leaders(const ts_causes *causes, uint32_t rival, ts_access_numbers *threads);

#endif
