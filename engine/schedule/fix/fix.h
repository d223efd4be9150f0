// Tries fixes for a source file's findings on a copy, and keeps those that a check bears out.
#ifndef TILESTEP_SCHEDULE_FIX_FIX_H
#define TILESTEP_SCHEDULE_FIX_FIX_H

#include "check/check.h"
#include "run/run.h"

// What came of one warning or error.
typedef struct ts_fix_attempt {
    const ts_finding *finding;
    uint32_t tried;     // changes
    const char *remedy; // the one that removed it, as "a barrier"; or NULL
} ts_fix_attempt;

typedef struct ts_fix {
    TS_VECTOR(ts_fix_attempt) attempts;
    ts_buffer patch;     // with all that worked, as a unified diff; empty if nothing did
    ts_checker *checker; // of the file as it is
} ts_fix;

// A change is kept only if the check with it is complete, lacks the finding and has no new one. The
// file itself is only read.
bool ts_find_fix(ts_target *target, const volatile sig_atomic_t *cancel, ts_fix *fix,
                 ts_error *error);
void ts_fix_free(ts_fix *fix);

#endif
