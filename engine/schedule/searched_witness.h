// The last resort for a race: the systematic search, which either finds another result or shows
// that there is none.
#ifndef TILESTEP_SCHEDULE_SEARCHED_WITNESS_H
#define TILESTEP_SCHEDULE_SEARCHED_WITNESS_H

#include "schedule/flip.h"
#include "schedule/witness.h"

// It fills in `found`, or marks the witness as harmless, and describes either. It may do neither.
void ts_search_for_witness(const ts_run_spec *spec, const ts_launch *launch,
                           const ts_finding *finding, const ts_result *usual, ts_flip *found,
                           ts_witness *witness);

#endif
