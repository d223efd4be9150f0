// Witnesses for races with asynchronous work or a matrix's loads and stores, whose accesses have no
// single place in a schedule. One side's instruction is made as late as it can be instead.
#ifndef TILESTEP_SCHEDULE_DELAY_H
#define TILESTEP_SCHEDULE_DELAY_H

#include "schedule/witness.h"

bool ts_needs_delay(const ts_launch *launch, const ts_finding *finding);
// Fills in the witness. Its recording, if there is one, has the order "late" and that order's seed.
bool ts_find_delay(const ts_run_spec *spec, const ts_launch *launch, const ts_finding *finding,
                   const ts_result *usual, ts_witness *witness, ts_error *error);

#endif
