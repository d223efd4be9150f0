// Runs made in a forked process, whose recording the caller follows as it grows.
#ifndef TILESTEP_RUN_WORKER_H
#define TILESTEP_RUN_WORKER_H

#include "run/run.h"

// A process that runs a target and records it in an unlinked file. It dies with its parent.
typedef struct ts_worker ts_worker;

typedef struct ts_worker_status {
    bool ended;
    ts_run_origin origin; // known once the recording has a run
    const char *error;    // why there is no run, or no whole one: a compiler's output, say; or NULL
} ts_worker_status;

// `*recording` follows the worker's file, and is the caller's to refresh and to close. A recording
// that needs no running is opened as it is, with all its runs, and the worker has ended at once.
ts_worker *ts_worker_start(ts_target *target, ts_recording **recording, ts_error *error);
// Likewise for other work that writes a recording to `descriptor`, and may start CUDA.
typedef bool ts_worker_task(void *context, int descriptor, const volatile sig_atomic_t *cancel,
                            ts_run *run, ts_error *error);
ts_worker *ts_worker_start_task(ts_worker_task *task, void *context, ts_recording **recording,
                                ts_error *error);
// Readable when the recording has grown or the worker has ended; -1 once it has.
int ts_worker_descriptor(const ts_worker *worker);
// Never waits. Refresh the recording after it. The error lasts until the worker is closed.
ts_worker_status ts_worker_poll(ts_worker *worker);
ts_worker_status ts_worker_wait(ts_worker *worker);
// Asks the run to end and keep its trace. A second call kills the worker.
void ts_worker_cancel(ts_worker *worker);
void ts_worker_close(ts_worker *worker); // kills it if it still runs

#endif
