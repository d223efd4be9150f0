// How a CUDA call begins and ends, and how it fails.
#ifndef TILESTEP_STANDIN_CALL_H
#define TILESTEP_STANDIN_CALL_H

#include "standin/process.h"

// The body of a CUDA call. `work` runs under the lock, unless a kernel has failed for good.
#define CUDA_CALL(work) call_end(call_begin(__func__) ? (work) : runtime.sticky_error)
// Of one that still answers then.
#define CUDA_QUERY(work) (call_begin(__func__), call_end(work))
// Of one of the driver's, whose codes have the same numbers. `call` is a call of the runtime.
// A real library comes here only on the simulator, and is told that there is no GPU.
#define AS_DRIVER(call)                                                                            \
    (is_in_library ? CUDA_ERROR_NO_DEVICE                                                          \
                   : (driver_call_begin(__func__), (CUresult)driver_call_end(call)))
#define DRIVER_CALL(work) AS_DRIVER(CUDA_CALL(work))
// The first of two results that is a failure. The second is worked out only if need be.
#define THEN(first, second) (__extension__(cudaError_t)((first) ?: (second)))
// Stores a call's result through the caller's pointer.
#define ANSWER(pointer, value) ((pointer) ? (*(pointer) = (value), cudaSuccess) : refuse_null())
// Likewise where the caller may pass none.
#define OFFER(pointer, value) ((pointer) ? (void)(*(pointer) = (value)) : (void)0)

extern _Thread_local bool is_in_library;       // cuBLAS or the like, called under the lock
extern _Thread_local bool thread_uses_runtime; // as opposed to the driver alone

bool call_begin(const char *name);
cudaError_t call_end(cudaError_t status);
void driver_call_begin(const char *name);
cudaError_t driver_call_end(cudaError_t status);
// Frees the lock in the middle of a call, for the program's own code. Returns the name to go on
// with, by call_begin.
const char *call_pause(void);
const char *call_name(void);

// Reports why the current call fails, and returns `status`.
cudaError_t refuse_as(ts_host_kind kind, cudaError_t status, const char *format, ...) TS_PRINTF(3);
#define refuse(...) refuse_as(TS_HOST_FAILED_CALL, __VA_ARGS__)
cudaError_t refuse_null(void);

static inline bool is_on_gpu(void)
{
    return runtime.live.backend->info.backend == TS_BACKEND_GPU;
}

static inline cudaError_t check_given(bool is_given)
{
    if (!is_given)
        refuse_null();
    return is_given ? cudaSuccess : cudaErrorInvalidValue;
}

#endif
