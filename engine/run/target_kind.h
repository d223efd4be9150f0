// What a kind of target provides. Each has a file target_NAME.c, and a row in target.c.
#ifndef TILESTEP_RUN_TARGET_KIND_H
#define TILESTEP_RUN_TARGET_KIND_H

#include "run/run.h"

// A kind has `make_job` if its launches run in this process, and `run_process` if it is a process
// of its own. Any other function but `claims` may be NULL.
typedef struct ts_target_kind {
    bool (*claims)(const ts_target *target); // by its path and its options
    bool (*open)(ts_target *target, ts_error *error);
    ts_job *(*make_job)(ts_target *target, ts_error *error);
    bool (*run_process)(const ts_run_spec *spec, int descriptor, ts_error *error);
    bool (*avoids_gpu)(void); // unless the user asks for one
    // Plays a stored run in place of a simulated one. If it has none, it may say why.
    bool (*play)(const ts_run_spec *spec, const ts_sink *sink, ts_error *why_not);
} ts_target_kind;

extern const ts_target_kind ts_answer_kind, ts_program_kind, ts_kernel_kind, ts_lesson_kind,
    ts_executable_kind, ts_script_kind, ts_recording_kind;

struct ts_target_state {
    ts_arena arena;
    const char *name;        // as the user gave it
    int spool;               // what came on standard input, or -1
    bool is_growing;         // more is to come there, which a worker takes in
    ts_recording *recording; // the target itself, or a lesson's; opened when first needed
    ts_module *module;       // if it was compiled
    const char *instance;    // the kernel that the options name, if it had to be instantiated
    ts_job *job;
    ts_run_ref inputs; // of a reference kernel: the run whose launches it takes over
    const char *scenario_text, *variant_name; // for its runs to carry; may be NULL
};

// One that is not yet opened. `options` may be NULL.
ts_target *ts_new_target(const char *name, const ts_target_options *options);

bool ts_describes_launch(const ts_launch_settings *launch);
// Whether the options ask for another run than the one in a recording.
bool ts_asks_for_new_run(const ts_target_options *options);
bool ts_asks_for_new_build(const ts_target_options *options);

// The job lasts until the target is closed.
const ts_job *ts_target_make_job(ts_target *target, ts_error *error);

// target_kernel.c
bool ts_is_source_path(const char *path);
ts_compile_options ts_compile_options_of(ts_target_options options);
bool ts_target_has_main(const ts_target *target);
bool ts_open_source(ts_target *target, ts_error *error);
ts_module *ts_target_compile(ts_target *target, ts_error *error); // and keeps it

// target_recording.c: opens the file anew, for the caller to close.
ts_recording *ts_target_open_recording(const ts_target *target, ts_error *error);

#endif
