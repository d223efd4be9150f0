// The GPU back end of a build without the CUDA toolkit.
#include "gpu/gpu.h"

ts_backend *ts_gpu_open(ts_error *error)
{
    ts_error_set(error, "this tilestep was built without the CUDA toolkit");
    return NULL;
}

ts_backend *ts_gpu_open_with(const ts_gpu_options *options, ts_error *error)
{
    (void)options;
    return ts_gpu_open(error);
}
