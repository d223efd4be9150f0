// A whole program in a process of its own, and the spec that its stand-in inherits.
#ifndef TILESTEP_RUN_PROCESS_H
#define TILESTEP_RUN_PROCESS_H

#include "run/run.h"

// Runs the built target to its end with its recording going to `descriptor`. SIGINT and
// SIGTERM cancel the run; they and a crash leave a recording that is whole.
bool ts_run_process(const char *executable, const ts_run_spec *spec, int descriptor,
                    ts_error *error);

// In a child that is about to become a program: it dies with its parent, and gets its own input.
void ts_prepare_child(void);
// Becomes the program, named `name`, with the target's arguments. Only failure returns.
void ts_execute(const char *executable, const char *name, const ts_run_spec *spec, ts_error *error);

// Puts the spec into the environment, for the program that this process is about to become.
// `error_file` gets the reason why there is no whole recording, in place of standard error; or it
// is -1.
bool ts_pass_on_spec(const ts_run_spec *spec, int error_file, ts_error *error);
// Whether this process is one of a command's. Their stand-in starts at the first CUDA call.
bool ts_is_in_command(void);
// In that program. What the spec points to lasts as long as the process. One of a command's
// processes gets a recording and an error file of its own.
bool ts_inherit_spec(ts_run_spec *spec, int *error_file, ts_error *error);
// A copy of a descriptor with a high number, or the same if there is none. A program that closes
// what it did not open, and then opens files, would otherwise get tilestep's writes in those.
int ts_high_descriptor(int descriptor);
// Has a recording say that its writer was ended by a signal, if waitpid's `status` says so.
void ts_note_death(int descriptor, int status);

#endif
