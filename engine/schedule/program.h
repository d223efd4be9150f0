// Whole programs in a chosen order, so that their own output shows what the order leads to.
#ifndef TILESTEP_SCHEDULE_PROGRAM_H
#define TILESTEP_SCHEDULE_PROGRAM_H

#include "tilestep/schedule.h"

// Forced on the GPU, or followed on the simulator, and labelled `order`. With no schedule it runs
// untraced and as it likes. Returns its recording, for the caller to close.
ts_recording *ts_program_in_order(const ts_target *program, const ts_schedule *schedule,
                                  ts_machine machine, const char *order,
                                  const volatile sig_atomic_t *cancel, ts_error *error);

// Appends the first line in which a program's output departs from the usual one.
void ts_contrast_output(const ts_buffer *output, const ts_buffer *usual, ts_buffer *text);

#endif
