// Accesses that land in a frame, but not in a variable that exists.
#ifndef TILESTEP_CHECK_STACK_FAULTS_H
#define TILESTEP_CHECK_STACK_FAULTS_H

#include "check/activations.h"

// Judges the lanes of an access that land at `offset` in a call's frame, whether that has returned
// or not. Returns those that are at fault.
uint32_t ts_judge_landing(launch_check *check, const warp_calls *warp, const activation *call,
                          const observation *seen, uint32_t lanes, uint64_t offset);
void ts_report_ended_scope(launch_check *check, const observation *seen, uint32_t lanes,
                           const char *name);

#endif
