// Witnesses that need more than one pair of accesses flipped: a warp runs as far ahead
// of the others, or stays as far behind, as it can.
#ifndef TILESTEP_SCHEDULE_HEAD_START_H
#define TILESTEP_SCHEDULE_HEAD_START_H

#include "schedule/flip.h"
#include "schedule/witness.h"

// Whether it is about shared memory whose block may have ended, or not have started.
bool ts_is_lifetime_race(const ts_launch *launch, const ts_finding *finding);

// If it finds one, `found` has its result and schedule, and the witness its description. `usual`
// is the result of `run`, whose report has the finding.
bool ts_find_head_start(const ts_run_spec *spec, ts_run_ref run, const ts_report *report,
                        const ts_finding *finding, const ts_result *usual, ts_flip *found,
                        ts_witness *witness, ts_error *error);

#endif
