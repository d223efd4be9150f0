#include "gpu/driver.h"

bool ts_driver_open(ts_driver *driver, ts_error *error)
{
    if (!ts_cuda_start(error))
        return false;
#define LOOK_UP(name)                                                                              \
    *(void **)&driver->name = ts_cuda_function(#name);                                             \
    if (!driver->name)                                                                             \
        return ts_fail(error, "the NVIDIA driver lacks %s; it must serve CUDA 12 or later", #name);
    TS_DRIVER_FUNCTIONS(LOOK_UP)
    return true;
}

bool ts_driver_check(const ts_driver *driver, CUresult result, const char *action, ts_error *error)
{
    if (result == CUDA_SUCCESS)
        return true;
    const char *cause = NULL;
    driver->cuGetErrorString(result, &cause);
    return ts_fail(error, "cannot %s: %s", action, cause ? cause : "unknown error");
}
