// Reasons why a race cannot change the result, with the inputs that the run had.
#ifndef TILESTEP_SCHEDULE_HARMLESS_H
#define TILESTEP_SCHEDULE_HARMLESS_H

#include "check/check.h"
#include "run/run.h"

// Appends a line with the reason, if it has one.
bool ts_accesses_are_harmless(ts_run_ref run, const ts_finding *finding, ts_buffer *text);

#endif
