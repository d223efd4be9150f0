// A TARGET of the command line with its options: what to run and where, here or in a worker.
#ifndef TILESTEP_TARGET_H
#define TILESTEP_TARGET_H

#include "tilestep/executable.h"
#include "tilestep/scenario.h"

// What a launch may take unless --max-events or --timeout says otherwise.
#define TS_DEFAULT_MAX_EVENTS 20000000ULL // at full detail; below it only time is limited
#define TS_DEFAULT_MAX_SECONDS 60.0

// Zeroed, it asks for the defaults.
typedef struct ts_target_options {
    ts_machine on;
    const char *variant; // overrides the one in the TARGET
    uint32_t run;        // of a recording that holds several
    const char *order;   // the simulator's; a seed alone means "random"
    bool has_seed;
    uint64_t seed;
    uint32_t arch;
    bool optimize, debug;    // either overrides a variant's choice of build
    ts_texts compiler_flags; // "-DN=4", "-Iinclude", "-lm"
    ts_launch_settings launch;
    ts_range blocks, launches; // to trace
    ts_texts more_sources;     // of a whole program
    ts_texts program_arguments;
    ts_detail detail;
    uint64_t max_events; // UINT64_MAX for no limit
    double max_seconds;  // INFINITY for no limit
    bool shows_progress; // a whole program's output and progress go to standard error too
    const char *command; // "check", for messages that suggest a command line; may be NULL
} ts_target_options;

typedef enum ts_target_kind {
    TS_TARGET_SCENARIO,
    TS_TARGET_KERNEL,  // a .ptx file, or a .cu file with no main or with --arg
    TS_TARGET_PROGRAM, // a .cu file with main
    TS_TARGET_RECORDING,
} ts_target_kind;

// Opening one is quick: it compiles nothing and never starts CUDA.
typedef struct ts_target {
    ts_target_kind kind;
    const char *title;     // "race-flag:counter", "matmul.cu"
    const char *path;      // the file named; for a scenario, its YAML file
    const char *source;    // the .cu or .ptx file; NULL for a recording
    ts_scenario *scenario; // SCENARIO only; a recording's comes from ts_lesson_open
    const ts_variant *variant;
    ts_target_options options; // a deep copy
    struct ts_target_state *state;
} ts_target;

// `options` may be NULL.
ts_target *ts_target_open(const char *name, const ts_target_options *options, ts_error *error);
// The same TARGET with other options, such as another variant or seed. It works for "-" too.
ts_target *ts_target_with(const ts_target *target, const ts_target_options *options,
                          ts_error *error);
void ts_target_close(ts_target *target);

// What the user should know about where a run came from.
typedef struct ts_provenance {
    bool is_live;     // it ran just now, as opposed to being played from a recording
    char notice[256]; // why it is not on the GPU, if that comes as a surprise; or ""
} ts_provenance;

// Runs the target in this process, or plays its recording. It may start CUDA, after which the
// process must not fork. A run that began and ended badly is no failure: the sink is told how it
// ended. `cancel` and `provenance` may be NULL; the latter is filled in before the run begins.
bool ts_target_run(ts_target *target, const ts_sink *sink, const volatile sig_atomic_t *cancel,
                   ts_provenance *provenance, ts_error *error);

// Like ts_target_run into a writer. The descriptor stays the caller's.
bool ts_target_record(ts_target *target, int descriptor, const volatile sig_atomic_t *cancel,
                      ts_provenance *provenance, ts_error *error);

// Builds a whole program, and returns its path for the caller to free. `options` gets what the
// target says, with no descriptors.
char *ts_target_executable(const ts_target *target, ts_executable_options *options,
                           ts_error *error);

// Whether a scenario has a recording of its present kernel, launches and inputs; if not, the error
// says what differs. Its narration may have changed, since a run always gets the present one.
bool ts_target_has_current_recording(ts_target *target, ts_error *error);

// The parts of ts_target_run, for callers that bring their own back end or run many times.
// The job lasts until the target is closed. `arch` is the back end's, and the first call decides.
const ts_job *ts_target_job(ts_target *target, uint32_t arch, ts_error *error);
ts_session_options ts_target_session_options(const ts_target *target);

ts_backend *ts_target_simulator(const ts_target *target); // with the target's order and seed

// A process that runs a target and records it in an unlinked file. It dies with its parent.
typedef struct ts_worker ts_worker;

typedef struct ts_worker_status {
    bool ended;
    ts_provenance provenance; // known once the recording has a run
    const char *error; // why there is no run, or no whole one: a compiler's output, say; or NULL
} ts_worker_status;

// `*recording` follows the worker's file, and is the caller's to refresh and to close. A recording
// that needs no running is opened as it is, with all its runs, and the worker has ended at once.
ts_worker *ts_worker_start(ts_target *target, ts_recording **recording, ts_error *error);
// Likewise for other work that writes a recording to `descriptor`, and may start CUDA.
typedef bool ts_worker_task(void *context, int descriptor, const volatile sig_atomic_t *cancel,
                            ts_provenance *provenance, ts_error *error);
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
