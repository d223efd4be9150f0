// Holds a run's findings against those that its scenario states.
#ifndef TILESTEP_LESSON_FINDINGS_H
#define TILESTEP_LESSON_FINDINGS_H

#include "check/check.h"
#include "lesson/scenario.h"

// Appends a line for each kind that is missing, or found but not stated.
void ts_compare_findings(const ts_variant *variant, const ts_report *report, ts_buffer *problems);

#endif
