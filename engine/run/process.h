// A whole program in a process of its own, and the spec that its stand-in inherits.
#ifndef TILESTEP_RUN_PROCESS_H
#define TILESTEP_RUN_PROCESS_H

#include "run/run.h"

// Builds the target, and runs it to its end with its recording going to `descriptor`. SIGINT and
// SIGTERM cancel the run; they and a crash leave a recording that is whole.
bool ts_run_process(const ts_run_spec *spec, int descriptor, ts_error *error);

// Puts the spec into the environment, for the program that this process is about to become.
// `error_file` gets the reason why there is no whole recording, in place of standard error; or it
// is -1.
bool ts_pass_on_spec(const ts_run_spec *spec, int error_file, ts_error *error);
// In that program. What the spec points to lasts as long as the process.
bool ts_inherit_spec(ts_run_spec *spec, int *error_file, ts_error *error);

#endif
