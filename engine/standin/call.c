#include "standin/call.h"

#include <fenv.h>
#include <locale.h>
#include <stdlib.h>
#include <string.h>

#include "standin/host_accesses.h"
#include "standin/process.h"
#include "standin/slow_work.h"
#include "standin/watcher.h"

_Thread_local bool is_in_library, thread_uses_runtime;
static _Thread_local cudaError_t last_error;
static _Thread_local const char *driver_call; // the driver's call that this thread is in
static const char *current_call;
// A GPU heeds neither the host's rounding mode nor its locale, so a call puts them aside.
static fenv_t callers_floats;
static locale_t callers_locale;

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
    current_call = driver_call ? driver_call : name;
    thread_uses_runtime |= !driver_call;
    release_slow_work_for_call(current_call);
    if (runtime.sticky_error == cudaErrorInitializationError && strstr(name, "Launch"))
        note_launch_in_fork();
    return !runtime.sticky_error;
}

const char *call_pause(void)
{
    const char *paused = current_call;
    refresh_host_watch();
    fesetenv(&callers_floats);
    uselocale(callers_locale);
    runtime_unlock();
    return paused;
}

cudaError_t call_end(cudaError_t status)
{
    if (status && status != cudaErrorNotReady && !driver_call)
        last_error = status;
    call_pause();
    return status;
}

void driver_call_begin(const char *name)
{
    driver_call = name;
}

cudaError_t driver_call_end(cudaError_t status)
{
    driver_call = NULL;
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
