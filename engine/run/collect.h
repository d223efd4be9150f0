// Builds a result from the pieces of a run.
#ifndef TILESTEP_RUN_COLLECT_H
#define TILESTEP_RUN_COLLECT_H

#include "run/result.h"

ts_result *ts_result_begin(void);
void ts_result_add_print(ts_result *result, const ts_event *event);
void ts_result_add_work(ts_result *result, const ts_work *work);
// Where the bytes of a launch's region are to be put, or NULL if it is no part of a result.
uint8_t *ts_result_place(ts_result *result, const ts_region *region);
void ts_result_end(ts_result *result, const ts_status *status);

#endif
