// Whole CUDA programs: built with nvcc against a stand-in for the CUDA runtime, then started.
#ifndef TILESTEP_EXECUTABLE_H
#define TILESTEP_EXECUTABLE_H

#include "tilestep/compile.h"
#include "tilestep/event.h"

// Whether a source file defines `main`. False if it cannot be read.
bool ts_source_has_main(const char *path);

// Builds a program from .cu, .cpp and .c files, or finds it in the cache, and returns its path for
// the caller to free. The flags may include "-lNAME" and "-LFOLDER". A compiler error comes back as
// nvcc gave it.
char *ts_executable_build(const char *const *paths, size_t path_count,
                          const ts_compile_options *options, ts_error *error);

typedef enum ts_machine { TS_MACHINE_ANY, TS_MACHINE_GPU, TS_MACHINE_SIM } ts_machine;

// Some launches or blocks, counted from 0. A count of 0 leaves the choice to tilestep.
typedef struct ts_range {
    uint32_t first, count;
} ts_range;
// Reads "3", "0-7" or "all".
bool ts_range_parse(const char *text, ts_range *range, ts_error *error);
// Likewise, but people count launches from 1, as the explorer does.
bool ts_launch_range_parse(const char *text, ts_range *range, ts_error *error);

typedef struct ts_executable_options {
    const char *source;           // the file that the user named first; it gives the run its title
    ts_compile_options compile;   // as it was built
    const char *const *arguments; // the program's, after its name
    size_t argument_count;

    ts_machine machine; // ANY is the GPU if there is a usable one
    const char *order;  // the simulator's, as ts_run_info names it; NULL for its default
    uint64_t seed;
    ts_detail detail;
    uint64_t max_events; // traced in the whole run; 0 for no limit
    double max_seconds;  // that a launch may go on with no block ending; 0 for no limit

    // What is traced. Everything executes.
    const char *kernel; // NULL for all
    ts_range launches;  // counted among those of `kernel`, if it is given
    ts_range blocks;

    // Descriptors, or -1. With a recording, the program's output goes into it, and a copy of it to
    // `echo`. Without one, the program keeps its standard output and error.
    int recording, echo;
    int progress;   // a terminal on which to show how far a long launch is
    int complaints; // told why there is no recording, or no whole one, in place of standard error
    int schedule; // a file of ts_turn for the kernels to keep to; `order` then only labels the run
} ts_executable_options;

// The exit status of a program that tilestep could not carry on with. It has said why.
#define TS_EXECUTABLE_STOPPED 125

// Replaces this process with the program, which keeps its standard input. It returns only if that
// fails. SIGINT and SIGTERM cancel the run; they and a crash leave a recording that is whole.
bool ts_executable_exec(const char *executable, const ts_executable_options *options,
                        ts_error *error);

#endif
