// Makes the real GPU keep to a chosen order: access by access, or block by block.
#ifndef TILESTEP_SCHEDULE_FORCE_H
#define TILESTEP_SCHEDULE_FORCE_H

#include "run/worker.h"
#include "schedule/schedule.h"

typedef struct ts_force_report {
    uint64_t runs;
    uint64_t followed;       // runs that kept to the schedule to their end
    uint64_t predicted;      // those of them that also gave the predicted result
    ts_recording *recording; // of the first run, unless it was stressed
    // No order brings about a stale value or a slow copy, so the launches ran untraced beside heavy
    // traffic. `predicted` says how often it came by itself.
    bool is_stressed;
    uint64_t unusual; // stressed runs with another result than the simulator's usual one
    char *device;
    ts_buffer trouble;      // what went otherwise in the first run that did not
    ts_buffer output;       // a whole program's, in the first run
    ts_buffer usual_output; // and on the same GPU with no schedule and nothing traced
} ts_force_report;

#define TS_DEFAULT_STRESSED_RUNS 200U

// Repeats a recorded run's order of accesses on the GPU `runs` times (0 for the default), or until
// the GPU cannot follow it. If `origin`, which may be NULL, is a whole program, all of it runs each
// time. Otherwise this starts CUDA in the calling process.
bool ts_force(ts_run_ref prediction, ts_target *origin, uint64_t runs,
              const volatile sig_atomic_t *cancel, ts_force_report *report, ts_error *error);
void ts_force_describe(const ts_force_report *report, ts_buffer *text);
void ts_force_report_free(ts_force_report *report);

// A run whose blocks wait on the GPU before each phase until they are released.
typedef struct ts_hold ts_hold;

ts_hold *ts_hold_open(void);
// As ts_worker_start. Close the worker before the hold.
ts_worker *ts_hold_start(ts_hold *hold, ts_target *target, ts_recording **recording,
                         ts_error *error);
// The phase, from 0, that a block of the running launch may not begin yet; or TS_NONE.
uint32_t ts_hold_waiting(const ts_hold *hold, uint32_t block);
bool ts_hold_release(ts_hold *hold, uint32_t block); // for one phase; false unless it waits
void ts_hold_release_all(ts_hold *hold);             // for good
void ts_hold_close(ts_hold *hold);

#endif
