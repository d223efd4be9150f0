// A TARGET of the command line with its options: what there is to run.
#ifndef TILESTEP_RUN_TARGET_H
#define TILESTEP_RUN_TARGET_H

#include "job/range.h"
#include "lesson/exercise.h"
#include "lesson/scenario.h"
#include "toolchain/compile.h"

typedef enum ts_backend_choice { TS_ON_ANY, TS_ON_GPU, TS_ON_SIM } ts_backend_choice;

// What the buffers should hold at the end.
typedef struct ts_expectations {
    ts_texts values;          // "c=@want.npy"
    const char *reference;    // a TARGET, a kernel's name or "FILE:KERNEL"; may be NULL
    ts_launch_settings shape; // of a reference kernel's launch, where it differs
    ts_texts buffers;         // to compare with the reference's; all, if there are none
    bool has_rtol, has_atol;  // otherwise they go by the type
    double rtol, atol;
    bool are_fixed; // by an exercise, so no option that would change them is suggested
} ts_expectations;

// Zeroed, it asks for the defaults.
typedef struct ts_target_options {
    ts_backend_choice on;
    const char *variant;  // overrides the one in the TARGET
    const char *source;   // a file that takes the place of a lesson's kernel; may be NULL
    const char *exercise; // that the TARGET answers, whatever its own mark says; may be NULL
    uint32_t run;         // of a recording that holds several
    const char *order;    // the simulator's; a seed alone means "random"
    bool has_seed;
    uint64_t seed;
    uint32_t arch;
    char arch_suffix;        // the a of sm_90a
    bool optimize, debug;    // either overrides a variant's choice of build
    ts_texts compiler_flags; // "-DN=4", "-Iinclude", "-lm"
    ts_launch_settings launch;
    ts_range blocks, launches; // to trace
    uint32_t stop_after;       // a whole program ends after this many traced launches; or 0
    bool skips_others;         // blocks that are not traced do not run; for the simulator
    ts_expectations expectations;
    ts_texts more_sources; // of a whole program
    ts_texts program_arguments;
    ts_detail detail;
    uint64_t max_events; // UINT64_MAX for no limit
    double max_seconds;  // INFINITY for no limit
    bool follows_input;  // a recording on standard input need not be whole, since a worker opens it
    bool shows_progress; // a whole program's output and progress go to standard error too
    const char *command; // "check", for messages that suggest a command line; may be NULL
} ts_target_options;

// Opening one is quick: it compiles nothing, at most preprocesses, and never starts CUDA.
typedef struct ts_target {
    const struct ts_target_kind *kind;
    const char *title;     // "race-flag:counter", "matmul.cu"
    const char *path;      // the file named; for a scenario, its YAML file
    const char *source;    // the .cu, .cl, .ptx or .py file; NULL for a recording or an executable
    ts_scenario *scenario; // NULL unless it is a lesson; a recording's comes from ts_lesson_open
    const ts_variant *variant;
    ts_exercise *exercise;     // NULL unless it is an answer; then the variants are its cases
    ts_target_options options; // a deep copy
    struct ts_target_state *state;
} ts_target;

// `options` may be NULL.
ts_target *ts_target_open(const char *name, const ts_target_options *options, ts_error *error);
// The same TARGET with other options, such as another variant or seed. It works for "-" too.
ts_target *ts_target_with(const ts_target *target, const ts_target_options *options,
                          ts_error *error);
void ts_target_close(ts_target *target);

// A recorded run's launches and inputs, already prepared. The recording must outlive the target.
ts_target *ts_target_of_run(ts_run_ref run, ts_error *error);

// Settles the launches and inputs, so that many threads can run the target at once. A whole program
// is run once on the simulator, and from then on stands for the launches that it made there.
bool ts_target_prepare(ts_target *target, const volatile sig_atomic_t *cancel, ts_error *error);
const ts_job *ts_target_job(const ts_target *target); // NULL until it is prepared or has run

// Unless they name an architecture, makes the options name that of the GPU on which they would run.
// The simulator stands for an H100.
void ts_settle_arch(ts_target_options *options);
ts_compile_options ts_target_compile_options(const ts_target *program);
bool ts_target_is_program(const ts_target *target); // it runs as a process of its own
bool ts_target_is_command(const ts_target *target); // one that came built, whose children count too
bool ts_target_is_recording(const ts_target *target);

// Whether a lesson has a recording of its present kernel, launches and inputs; if not, the error
// says what differs. Its narration may have changed, since a run always gets the present one.
bool ts_target_has_current_recording(ts_target *target, ts_error *error);

#endif
