// How a CUDA call begins and ends, and the errors that it leaves behind.
#include <fenv.h>
#include <locale.h>
#include <stdlib.h>

#include "standin/agents.h"

#define ERROR(code, text)                                                                          \
    {                                                                                              \
        code, #code, text                                                                          \
    }

// The errors that the stand-in, Thrust and CUB return, with the texts that programs expect.
static const struct error_text {
    cudaError_t code;
    const char *name, *text;
} error_texts[] = {
    ERROR(cudaSuccess, "no error"),
    ERROR(cudaErrorInvalidValue, "invalid argument"),
    ERROR(cudaErrorMemoryAllocation, "out of memory"),
    ERROR(cudaErrorInitializationError, "initialization error"),
    ERROR(cudaErrorCudartUnloading, "driver shutting down"),
    ERROR(cudaErrorInvalidConfiguration, "invalid configuration argument"),
    ERROR(cudaErrorInvalidPitchValue, "invalid pitch argument"),
    ERROR(cudaErrorInvalidSymbol, "invalid device symbol"),
    ERROR(cudaErrorInvalidDevicePointer, "invalid device pointer"),
    ERROR(cudaErrorInvalidMemcpyDirection, "invalid copy direction for memcpy"),
    ERROR(cudaErrorInsufficientDriver,
          "CUDA driver version is insufficient for CUDA runtime version"),
    ERROR(cudaErrorDevicesUnavailable, "CUDA-capable device(s) is/are busy or unavailable"),
    ERROR(cudaErrorMissingConfiguration, "__global__ function call is not configured"),
    ERROR(cudaErrorInvalidDeviceFunction, "invalid device function"),
    ERROR(cudaErrorNoDevice, "no CUDA-capable device is detected"),
    ERROR(cudaErrorInvalidDevice, "invalid device ordinal"),
    ERROR(cudaErrorNoKernelImageForDevice,
          "no kernel image is available for execution on the device"),
    ERROR(cudaErrorUnsupportedLimit, "limit is not supported on this architecture"),
    ERROR(cudaErrorPeerAccessUnsupported, "peer access is not supported between these two devices"),
    ERROR(cudaErrorInvalidResourceHandle, "invalid resource handle"),
    ERROR(cudaErrorSymbolNotFound, "named symbol not found"),
    ERROR(cudaErrorNotReady, "device not ready"),
    ERROR(cudaErrorIllegalAddress, "an illegal memory access was encountered"),
    ERROR(cudaErrorLaunchOutOfResources, "too many resources requested for launch"),
    ERROR(cudaErrorLaunchTimeout, "the launch timed out and was terminated"),
    ERROR(cudaErrorPeerAccessAlreadyEnabled, "peer access is already enabled"),
    ERROR(cudaErrorPeerAccessNotEnabled, "peer access has not been enabled"),
    ERROR(cudaErrorAssert, "device-side assert triggered"),
    ERROR(cudaErrorHostMemoryAlreadyRegistered,
          "part or all of the requested memory range is already mapped"),
    ERROR(cudaErrorHostMemoryNotRegistered,
          "pointer does not correspond to a registered memory region"),
    ERROR(cudaErrorIllegalInstruction, "an illegal instruction was encountered"),
    ERROR(cudaErrorMisalignedAddress, "misaligned address"),
    ERROR(cudaErrorLaunchFailure, "unspecified launch failure"),
    ERROR(cudaErrorCooperativeLaunchTooLarge, "too many blocks in cooperative launch"),
    ERROR(cudaErrorNotPermitted, "operation not permitted"),
    ERROR(cudaErrorNotSupported, "operation not supported"),
    ERROR(cudaErrorInvalidClusterSize,
          "a kernel launch error has occurred due to cluster misconfiguration"),
    ERROR(cudaErrorUnknown, "unknown error"),
};

static _Thread_local cudaError_t last_error;
static const char *current_call;
// A GPU heeds neither the host's rounding mode nor its locale, so a call puts them aside.
static fenv_t callers_floats;
static locale_t callers_locale;

static const struct error_text *describe(cudaError_t code)
{
    static const struct error_text unknown = {cudaErrorUnknown, "unrecognized error code",
                                              "unrecognized error code"};
    for (size_t i = 0; i < TS_COUNT(error_texts); i++)
        if (error_texts[i].code == code)
            return &error_texts[i];
    return &unknown;
}

const char *cudaGetErrorName(cudaError_t error)
{
    return describe(error)->name;
}

const char *cudaGetErrorString(cudaError_t error)
{
    return describe(error)->text;
}

cudaError_t cudaPeekAtLastError(void)
{
    return last_error;
}

cudaError_t cudaGetLastError(void)
{
    cudaError_t error = last_error;
    last_error = cudaSuccess;
    return error;
}

bool call_begin(const char *name)
{
    runtime_start();
    watcher_flush_streams();
    runtime_lock();
    static locale_t plain;
    if (!plain)
        plain = newlocale(LC_ALL_MASK, "C", NULL);
    callers_locale = uselocale(plain);
    fegetenv(&callers_floats);
    fesetenv(FE_DFL_ENV);
    watcher_collect();
    flush_host_accesses();
    current_call = name;
    return !runtime.sticky_error;
}

cudaError_t call_end(cudaError_t status)
{
    if (status && status != cudaErrorNotReady)
        last_error = status;
    return driver_call_end(status);
}

cudaError_t driver_call_end(cudaError_t status)
{
    refresh_host_watch();
    fesetenv(&callers_floats);
    uselocale(callers_locale);
    runtime_unlock();
    return status;
}

const char *call_name(void)
{
    return current_call;
}

cudaError_t refuse_as(ts_host_kind kind, cudaError_t status, const char *format, ...)
{
    ts_buffer text = {0};
    va_list arguments;
    if (kind != TS_HOST_BAD_LAUNCH)
        ts_buffer_printf(&text, "%s failed: ", current_call);
    va_start(arguments, format);
    ts_buffer_vprintf(&text, format, arguments);
    va_end(arguments);
    ts_buffer_printf(&text, " (%s)", cudaGetErrorName(status));
    runtime_record(kind, text.data, text.size);
    free(text.data);
    return status;
}

cudaError_t refuse_null(void)
{
    return refuse(cudaErrorInvalidValue, "an argument is a null pointer");
}
