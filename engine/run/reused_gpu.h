// Runs one prepared target on the GPU again and again, loading its modules once.
#ifndef TILESTEP_RUN_REUSED_GPU_H
#define TILESTEP_RUN_REUSED_GPU_H

#include "run/run.h"

typedef struct ts_reused_gpu ts_reused_gpu;

// Starts CUDA in this process. Every run on it must have this spec's target, order and detail.
ts_reused_gpu *ts_reused_gpu_open(const ts_run_spec *spec, ts_error *error);
const char *ts_reused_gpu_device(const ts_reused_gpu *reused);
// A back end for one run. Closing it frees what the run allocated.
ts_backend *ts_reused_gpu_lend(ts_reused_gpu *reused, const ts_job *job, ts_error *error);
void ts_reused_gpu_close(ts_reused_gpu *reused);

#endif
