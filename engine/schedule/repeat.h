// Runs a subject on the GPU again and again, loading its programs once.
#ifndef TILESTEP_SCHEDULE_REPEAT_H
#define TILESTEP_SCHEDULE_REPEAT_H

#include "schedule/trial.h"

typedef struct ts_repeater ts_repeater;

// Starts CUDA in this process. What the options point to must outlive the repeater.
ts_repeater *ts_repeater_open(const ts_gpu_options *options, ts_error *error);
const char *ts_repeater_device(const ts_repeater *repeater);
// Every trial must have the same subject and detail.
ts_result *ts_repeater_run(ts_repeater *repeater, ts_trial *trial, ts_error *error);
void ts_repeater_close(ts_repeater *repeater);

#endif
