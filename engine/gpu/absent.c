// The GPU back end of a build without the CUDA toolkit.
#include "tilestep/backend.h"

ts_backend *ts_gpu_open(ts_error *error)
{
    ts_error_set(error, "this tilestep was built without the CUDA toolkit");
    return NULL;
}
