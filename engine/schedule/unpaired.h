// Witnesses for races that are no pair of accesses in one launch: those of streams and the host,
// and a wait for the wrong phase of an mbarrier.
#ifndef TILESTEP_SCHEDULE_UNPAIRED_H
#define TILESTEP_SCHEDULE_UNPAIRED_H

#include "schedule/witness.h"

// Runs the program again with the work of each of the finding's lines held back in turn.
bool ts_find_slow_work(ts_run_ref run, const ts_finding *finding, const ts_run_spec *program,
                       ts_witness *witness, ts_error *error);
// Tries random orders. It cannot tell which of a run's races changed the result.
bool ts_find_seed(ts_run_ref run, const ts_run_spec *launches, ts_witness *witness,
                  ts_error *error);

#endif
