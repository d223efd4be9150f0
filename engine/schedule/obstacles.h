// What in a job's kernels keeps the systematic search from vouching for it.
#ifndef TILESTEP_SCHEDULE_OBSTACLES_H
#define TILESTEP_SCHEDULE_OBSTACLES_H

#include "run/run.h"

#define TS_MAX_SEARCHED_THREADS 1024

const char *ts_obstacle_to_search(const ts_job *job); // or NULL
// Whether one checked run shows that all orders come to the same: the threads meet only at whole
// barriers and warp operations, and nothing races. That takes a launch of any size.
bool ts_has_one_schedule(const ts_run_spec *spec);

#endif
