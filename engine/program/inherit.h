// What the stand-in runtime asks of the engine inside the user's process.
#ifndef TILESTEP_PROGRAM_INHERIT_H
#define TILESTEP_PROGRAM_INHERIT_H

#include "tilestep/backend.h"
#include "tilestep/executable.h"

// The options that ts_executable_exec was given, less the arguments. Their texts are in `arena`.
bool ts_executable_inherit(ts_executable_options *options, ts_arena *arena, ts_error *error);

// Makes a program of the PTX of one of the executable's source files.
ts_program *ts_executable_program(const ts_executable_options *options, const char *ptx,
                                  ts_error *error);

// A back end that keeps to the turns in `options->schedule`, which it reads into `arena`.
ts_backend *ts_backend_in_order(const ts_executable_options *options, ts_arena *arena,
                                ts_error *error);

// The name by which a recording knows a file of the program whose first file is `source`, for the
// caller to free. NULL for the toolkit's and the system's files.
char *ts_source_name(const char *source, const char *path);

#endif
