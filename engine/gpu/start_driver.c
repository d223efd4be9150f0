// Starts CUDA through the driver alone, for the stand-in, whose names collide with the runtime's.
#include <dlfcn.h>

#include "gpu/driver.h"

void *ts_cuda_function(const char *name)
{
    void *library = dlopen("libcuda.so.1", RTLD_NOW), *function = NULL;
    __typeof__(cuGetProcAddress) *look_up = library ? dlsym(library, "cuGetProcAddress_v2") : NULL;
    if (look_up)
        look_up(name, &function, TS_DRIVER_INTERFACE, CU_GET_PROC_ADDRESS_DEFAULT, NULL);
    return function;
}

#define CALL(name, ...) ((__typeof__(name) *)ts_cuda_function(#name))(__VA_ARGS__)

bool ts_cuda_start(ts_error *error)
{
    if (!ts_cuda_function("cuInit"))
        return ts_fail(error, "no NVIDIA driver for CUDA 12 or later is installed");
    CUcontext context = NULL;
    CUresult result = CALL(cuInit, 0);
    if (result == CUDA_SUCCESS)
        result = CALL(cuDevicePrimaryCtxRetain, &context, 0);
    if (result == CUDA_SUCCESS)
        result = CALL(cuCtxSetCurrent, context);
    const char *cause = NULL;
    CALL(cuGetErrorString, result, &cause);
    return result == CUDA_SUCCESS || ts_fail(error, "%s", cause ? cause : "CUDA did not start");
}
