// Which values of a cell each thread may read at a step of a run, by the memory model.
#ifndef TILESTEP_SCHEDULE_SIGHTS_H
#define TILESTEP_SCHEDULE_SIGHTS_H

#include "schedule/schedule.h"

#define TS_MAX_SIGHTED_THREADS 4096U

typedef struct ts_sight_request {
    uint32_t launch;
    uint64_t step;
    uint32_t region, block; // for shared memory, only that block's threads are asked
    uint64_t offset;
    uint32_t size;
    // To ask only one thread of that block, and about its load at `site`. Else both are TS_NONE.
    uint32_t thread, site;
    double max_seconds;
} ts_sight_request;

// Threads in a row, of one block, that may read the same values for the same reason.
typedef struct ts_sighting {
    uint32_t block, first_thread, thread_count;
    ts_sim_sight sight;
    const char *left_out; // why they may read other values too; or NULL
} ts_sighting;

typedef TS_VECTOR(ts_sighting) ts_sightings;

// Simulates the run again up to the step. Blocks that have ended are left out.
bool ts_find_sightings(ts_run_ref from, const ts_sight_request *request, ts_sightings *found,
                       ts_error *error);
// Appends "nothing acquires after line 14".
void ts_describe_gap(const ts_module *module, const ts_sim_sight *sight, ts_buffer *text);
// What would close that gap.
const char *ts_gap_remedy(ts_sim_gap gap);

#endif
