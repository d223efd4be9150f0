// Looks for an order that turns a race into a different result.
#ifndef TILESTEP_SCHEDULE_WITNESS_H
#define TILESTEP_SCHEDULE_WITNESS_H

#include "check/check.h"
#include "schedule/schedule.h"

#define TS_WITNESS_SECONDS 20.0  // of searching, for one finding
#define TS_WITNESS_DIFFERENCES 3 // that its description lists

typedef struct ts_witness {
    uint32_t tried;          // orders
    ts_recording *recording; // with the witness as its one run; NULL if none was found
    uint32_t switches;       // from some threads to others, before the usual order takes over
    bool is_harmless;        // the description says why the race cannot change the result
    uint32_t launch;
    uint64_t step; // just after the two accesses
    // A few lines: the flip and what it changes, or that there is no witness.
    ts_buffer description;
} ts_witness;

bool ts_finding_is_race(const ts_finding *finding);

// A witness has two accesses at the finding's lines in the opposite order to `run`, or one of them
// late. Its result
// differs from that run's, and from that of the same schedule without the flip. Finding none is no
// failure. If `origin`, which may be NULL, is a whole program, that runs again in the new order.
bool ts_witness_find(ts_run_ref run, const ts_report *report, const ts_finding *finding,
                     ts_target *origin, const volatile sig_atomic_t *cancel, ts_witness *witness,
                     ts_error *error);
void ts_witness_free(ts_witness *witness);

#endif
