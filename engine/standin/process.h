// The stand-in for the CUDA runtime, which lives in the user's process and drives a session: the
// start and the end of its run, and the lock around all of it.
//
// These sources ship with tilestep and are compiled against the user's own toolkit, whose structs
// and function names change between releases. CUDA's calls carry no handle, so this is the one part
// of the engine that has process-wide state.
#ifndef TILESTEP_STANDIN_PROCESS_H
#define TILESTEP_STANDIN_PROCESS_H

#include <cuda_runtime_api.h>

#include "run/live.h"

typedef struct runtime_state {
    ts_run_spec spec;
    ts_live live;
    ts_sink recording;         // zeroed if there is none
    uint32_t launches;         // that the session has begun
    cudaError_t pending_error; // a kernel's, until the host waits for the device
    cudaError_t sticky_error;
    bool hosts_language; // the process is Python's, with a hook in it
    volatile sig_atomic_t cancelled;
} runtime_state;
extern runtime_state runtime;

void runtime_load(void); // when device code is registered
void runtime_start(void);
void note_launch_in_fork(void);
void runtime_lock(void);
bool runtime_try_lock(void);
void runtime_unlock(void);
bool runtime_holds_lock(void); // this thread
// Whether a hook may take the lock: the run is under way, and this is none of tilestep's own code.
bool can_enter_runtime(void);
// Closes the recording. `status` replaces the session's own if it is not NULL.
void runtime_finish(const ts_status *status);
_Noreturn void runtime_exit(int status); // the program's _exit
// Ends the process as the user asked. The run has finished, and its status says why.
_Noreturn void runtime_end_early(const char *why);
// Ends the process, since tilestep cannot go on.
_Noreturn void runtime_stop(ts_ending ending, const char *format, ...) TS_PRINTF(2);
_Noreturn void stop_at_uncovered(const char *what);  // "calls cudaGraphicsMapResources"
void stop_unless_simulated(const char *what);        // likewise, of what a GPU run lacks
void require(bool succeeded, const ts_error *error); // stops unless it did
void runtime_record(ts_host_kind kind, const char *text, size_t size);
// Tells the user something: through the recording, or else on standard error.
void runtime_notice(const char *format, ...) TS_PRINTF(1);
// Likewise, and no check of the run is complete. It takes a sentence.
void runtime_unchecked(const char *format, ...) TS_PRINTF(1);

void *driver_function(const char *name); // the real driver's; NULL on the simulator

static inline void *as_pointer(uint64_t address)
{
    return (void *)(uintptr_t)address;
}

#endif
