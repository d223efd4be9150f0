// The CUDA driver's functions, looked up at run time so that tilestep starts without a driver.
#ifndef TILESTEP_GPU_DRIVER_H
#define TILESTEP_GPU_DRIVER_H

#include <cuda.h>

#include "base/base.h"

// The version of the driver's interface that is asked for: the oldest that tilestep supports.
#define TS_DRIVER_INTERFACE 12000

#define TS_DRIVER_FUNCTIONS(X)                                                                     \
    X(cuCtxGetCurrent)                                                                             \
    X(cuCtxGetLimit)                                                                               \
    X(cuCtxSetCurrent)                                                                             \
    X(cuCtxSetLimit)                                                                               \
    X(cuDeviceGetAttribute)                                                                        \
    X(cuDeviceGetName)                                                                             \
    X(cuDeviceTotalMem)                                                                            \
    X(cuDriverGetVersion)                                                                          \
    X(cuFuncGetAttribute)                                                                          \
    X(cuFuncSetAttribute)                                                                          \
    X(cuGetErrorString)                                                                            \
    X(cuLaunchKernelEx)                                                                            \
    X(cuLinkAddData)                                                                               \
    X(cuLinkComplete)                                                                              \
    X(cuLinkCreate)                                                                                \
    X(cuLinkDestroy)                                                                               \
    X(cuMemAlloc)                                                                                  \
    X(cuMemFree)                                                                                   \
    X(cuMemFreeHost)                                                                               \
    X(cuMemHostAlloc)                                                                              \
    X(cuMemHostRegister)                                                                           \
    X(cuMemHostUnregister)                                                                         \
    X(cuMemcpy)                                                                                    \
    X(cuMemcpyAsync)                                                                               \
    X(cuMemcpyDtoH)                                                                                \
    X(cuMemcpyHtoD)                                                                                \
    X(cuMemcpyHtoDAsync)                                                                           \
    X(cuMemsetD8)                                                                                  \
    X(cuModuleGetFunction)                                                                         \
    X(cuModuleGetGlobal)                                                                           \
    X(cuModuleLoadDataEx)                                                                          \
    X(cuModuleUnload)                                                                              \
    X(cuOccupancyMaxActiveBlocksPerMultiprocessor)                                                 \
    X(cuStreamCreate)                                                                              \
    X(cuStreamDestroy)                                                                             \
    X(cuStreamQuery)                                                                               \
    X(cuStreamSynchronize)

typedef struct ts_driver {
#define TS_DRIVER_MEMBER(name) __typeof__(name) *(name);
    TS_DRIVER_FUNCTIONS(TS_DRIVER_MEMBER)
#undef TS_DRIVER_MEMBER
} ts_driver;

// Makes the first device's primary context current. start_runtime.c and start_driver.c each
// define these two.
bool ts_cuda_start(ts_error *error);
void *ts_cuda_function(const char *name);

bool ts_driver_open(ts_driver *driver, ts_error *error);
// Fails with "cannot <action>: <the driver's words>" unless `result` is success.
bool ts_driver_check(const ts_driver *driver, CUresult result, const char *action, ts_error *error);

#endif
