// Starts CUDA through its runtime.
#include <cuda_runtime_api.h>

#include "gpu/driver.h"

bool ts_cuda_start(ts_error *error)
{
    int driver = 0;
    cudaDriverGetVersion(&driver);
    if (!driver)
        return ts_fail(error, "no NVIDIA driver is installed");
    cudaError_t result = cudaSetDevice(0);
    if (result == cudaErrorInsufficientDriver)
        return ts_fail(error,
                       "the NVIDIA driver serves CUDA %d.%d, but tilestep was built with %d.%d; "
                       "update the driver, or build with an older toolkit",
                       driver / 1000, driver % 1000 / 10, CUDART_VERSION / 1000,
                       CUDART_VERSION % 1000 / 10);
    if (result == cudaErrorDevicesUnavailable || result == cudaErrorMemoryAllocation)
        return ts_fail(error, "the GPU is busy: %s", cudaGetErrorString(result));
    return result == cudaSuccess || ts_fail(error, "%s", cudaGetErrorString(result));
}

void *ts_cuda_function(const char *name)
{
    void *function = NULL;
#if CUDART_VERSION >= 12050
    cudaGetDriverEntryPointByVersion(name, &function, TS_DRIVER_INTERFACE, cudaEnableDefault, NULL);
#else
    cudaGetDriverEntryPoint(name, &function, cudaEnableDefault, NULL);
#endif
    return function;
}
