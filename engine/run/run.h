// The one way to make a run: of any target, on either back end, in any order.
#ifndef TILESTEP_RUN_RUN_H
#define TILESTEP_RUN_RUN_H

#include <string.h>

#include "gpu/gpu.h"
#include "run/result.h"
#include "run/target.h"
#include "sim/sim.h"

// What a launch may take unless --max-events or --timeout says otherwise.
#define TS_DEFAULT_MAX_EVENTS 20000000ULL // at full detail; below it only time is limited
#define TS_DEFAULT_MAX_SECONDS 60.0

// The exit status of a program that tilestep could not carry on with. It has said why.
#define TS_PROGRAM_STOPPED 125

// An order for whole programs: the work that one line of host code queues, which is the seed, is
// held back until something has to wait for it.
#define TS_ORDER_SLOW "slow"

// A recording holds its own schedule, so there is no file format for one.
typedef TS_VECTOR(ts_turn) ts_schedule;

// Start from ts_run_spec_of or ts_simulation_of, and change what differs.
typedef struct ts_run_spec {
    ts_target *target;
    const volatile sig_atomic_t *cancel; // the run ends once this is set; may be NULL

    ts_backend_choice on; // with TS_ON_ANY, a stored run may take the simulator's place
    const char *order;    // one of the simulator's, or else a label; NULL for the back end's own
    uint64_t seed;
    bool is_forceable;                // as in ts_sim_options
    const ts_schedule *schedule;      // to keep to, on either back end; may be NULL
    ts_sim_scheduler scheduler;       // for a target that runs in this process, as are the next two
    ts_gpu_options gpu;               // less its turns
    struct ts_reused_gpu *reused_gpu; // may be NULL

    ts_detail detail;
    ts_filter_choice filter;
    uint64_t max_events;   // of a launch, or of all a whole program's; 0 for no limit
    double max_seconds;    // of a launch; 0 for no limit
    ts_range blocks;       // that a whole program traces
    const ts_focus *focus; // for a target that runs in this process; may be NULL
    bool skips_others;     // the simulator runs only the traced blocks of a launch that has any
    bool keeps_contents;   // the buffers' bytes are reported at any detail

    const ts_sink *sink;    // may be NULL
    int descriptor;         // to write a recording to, in place of all other output; or -1
    ts_recording *follower; // of that descriptor, to read it while a program runs; or NULL
    bool keeps_recording, keeps_result; // a whole program's result comes with its recording

    // For a whole program:
    int echo;                  // gets a copy of its output, which goes into the recording; or -1
    int progress;              // a terminal on which to show how far a long launch is; or -1
    bool is_optimized_for_gpu; // unasked, since its -G build would not run there
    // It takes this process's place and streams, and is not recorded. Only failure returns.
    bool replaces_process;

    // For a command, whose every process makes a run:
    bool takes_all_processes; // the sink does, one after another; otherwise it gets the first
    // With these two each run is saved apart, under the name that its process makes of the pattern.
    const char *process_names;
    bool (*save_process)(const char *name, ts_recording *recording, ts_error *error);
    // Within those processes: the first one's id, and where recordings go, which may be NULL.
    int command_process;
    const char *process_folder;
} ts_run_spec;

// What the user should know about where a run came from.
typedef struct ts_run_origin {
    bool is_live;     // it ran just now, as opposed to being played from a recording
    bool is_arriving; // through a pipe, slowly
    char notice[256]; // why it is not on the GPU, if that comes as a surprise; or ""
} ts_run_origin;

typedef struct ts_run {
    ts_run_origin origin;    // known before the sink hears of the run
    uint64_t steps;          // events so far of the running launch, if the result is kept
    ts_recording *recording; // with this as its one run, if it is kept; the caller closes it
    ts_result *result;       // if it is kept; the caller frees it
} ts_run;

// As the target's options say.
ts_run_spec ts_run_spec_of(ts_target *target, const volatile sig_atomic_t *cancel);
// Likewise, but on the simulator and in its usual order.
ts_run_spec ts_simulation_of(ts_target *target, const volatile sig_atomic_t *cancel);

// The launches and inputs of a run that has its contents, on that run's back end, in its order and
// within `spec`'s limits. The caller closes the target, which is NULL on failure.
ts_run_spec ts_repetition_of(const ts_run_spec *spec, ts_run_ref run, ts_error *error);

// It may start CUDA, after which the process must not fork. A run that began and ended badly is no
// failure: its status says how it ended. After a failure there is nothing in `run` to free.
bool ts_make_run(const ts_run_spec *spec, ts_run *run, ts_error *error);
// The result of a prepared target, when nothing else is wanted, or NULL.
ts_result *ts_make_result(ts_run_spec spec, ts_error *error);

// Such a run says so in its title, and so on every screen and in every file made from it.
#define TS_SKIPPED_OTHERS " [other blocks skipped]"
static inline bool ts_skipped_others(const ts_run_info *info)
{
    return ts_has_suffix(info->title, TS_SKIPPED_OTHERS);
}

// The title of a run that a command's child made has this, then the process's id and ")".
#define TS_CHILD_PROCESS " (process "
#define TS_PROCESS_TREE                                                                            \
    TS_CHILD_PROCESS "tree)" // a last run that says what went wrong between them
static inline bool ts_is_of_child_process(const ts_run_info *info)
{
    return strstr(info->title, TS_CHILD_PROCESS);
}
// Whether the runs are those of one command's processes, as opposed to alternatives.
bool ts_holds_processes(const ts_recording *recording);

#define TS_NOTHING_TRACED                                                                          \
    "nothing was traced: --kernel, --launch and --blocks match none of the program's %u launches " \
    "of %s"

static inline bool ts_run_is_cancelled(const ts_run_spec *spec)
{
    return spec->cancel && *spec->cancel;
}

#endif
