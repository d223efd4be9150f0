// Small changes that might remove a finding, guessed from the source's text. Only a check of the
// changed source can tell.
#ifndef TILESTEP_SCHEDULE_FIX_CANDIDATES_H
#define TILESTEP_SCHEDULE_FIX_CANDIDATES_H

#include "check/check.h"
#include "schedule/fix/edits.h"

enum { TS_MAX_CANDIDATE_EDITS = 48, TS_MAX_FIXED_PLACES = 8 };

typedef struct ts_candidate_fix {
    const char *name; // "a __syncwarp()"
    ts_edit edits[TS_MAX_CANDIDATE_EDITS];
    uint32_t count;
} ts_candidate_fix;

typedef TS_VECTOR(ts_candidate_fix) ts_candidate_fixes;

// The likeliest and lightest come first. `file` is the source's name as findings have it.
ts_candidate_fixes ts_fixes_to_try(ts_source_lines *source, const char *file,
                                   const ts_finding *finding);

#endif
