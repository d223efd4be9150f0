// What the files that open, prepare and run a target share.
#ifndef TILESTEP_TARGET_STATE_H
#define TILESTEP_TARGET_STATE_H

#include "tilestep/target.h"

struct ts_target_state {
    ts_arena arena;
    const char *name;        // as the user gave it
    int spool;               // what came on standard input, or -1
    ts_recording *recording; // the target itself, or a scenario's; opened when first needed
    ts_program *program;     // if it was compiled
    ts_job *job;
};

// Whether the options ask for another run than the one in a recording.
bool ts_asks_for_new_run(const ts_target_options *options);
bool ts_asks_for_new_build(const ts_target_options *options);
bool ts_nvcc_is_present(void);
const char *ts_target_order(const ts_target_options *options); // NULL for the default

// Opens a TS_TARGET_RECORDING's file anew, for the caller to close.
ts_recording *ts_target_open_recording(const ts_target *target, ts_error *error);

bool ts_record_executable(const char *executable, ts_executable_options options, int descriptor,
                          const volatile sig_atomic_t *cancel, ts_error *error);
bool ts_record_whole_program(const ts_target *target, int descriptor,
                             const volatile sig_atomic_t *cancel, ts_error *error);

// A file with no name, which goes when its last descriptor is closed; or -1.
int ts_unlinked_file(ts_error *error);

#endif
