// Witnesses that keep the usual order of threads, and delay one side of the race instead: its
// instruction, as asynchronous work needs, or the arrival of a write, as a missing fence does.
#ifndef TILESTEP_SCHEDULE_DELAY_H
#define TILESTEP_SCHEDULE_DELAY_H

#include "schedule/witness.h"

// Whether a side is a copy, a matrix's access or an mbarrier's, which has no place in a schedule.
bool ts_needs_delay(const ts_launch *launch, const ts_finding *finding);
// Gives the witness a recording and a description if it finds one. The recording's order and seed
// repeat it.
bool ts_find_delay(const ts_run_spec *spec, const ts_launch *launch, const ts_finding *finding,
                   const ts_result *usual, ts_witness *witness, ts_error *error);

#endif
