// The pairs of accesses that a race finding stands for.
#ifndef TILESTEP_SCHEDULE_RACING_PAIRS_H
#define TILESTEP_SCHEDULE_RACING_PAIRS_H

#include "check/check.h"
#include "schedule/flip.h"

typedef struct ts_racing_pair {
    ts_racing_access earlier, later;
} ts_racing_pair;

typedef TS_VECTOR(ts_racing_pair) ts_racing_pairs;

// The finding's example, then a sample of other pairs at its two sites that no barrier separates.
ts_racing_pairs ts_racing_pairs_of(ts_run_ref run, const ts_finding *finding);

#endif
