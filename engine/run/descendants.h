// A command and all the processes that it starts. Each that loads the CUDA runtime gets the
// stand-in, and writes a recording into a folder. Those become one recording, with a run for each.
#ifndef TILESTEP_RUN_DESCENDANTS_H
#define TILESTEP_RUN_DESCENDANTS_H

#include "run/run.h"

// As ts_run_process.
bool ts_run_command(const ts_run_spec *spec, int descriptor, ts_error *error);

// entering.c

// Appends the `tilestep build ...` that would make that file anew.
void ts_add_rebuild_command(const char *path, ts_buffer *text);
// Fails, with the way to rebuild it, for a file that reaches the GPU past the stand-in.
bool ts_can_be_entered(const char *path, ts_error *error);
// Lines of "NAME=PATH": see toolchain/audit.h.
typedef struct ts_replacements {
    ts_buffer always, at_start, fronted;
    char *front, *driver; // two of the libraries in those; the second is NULL on a GPU
} ts_replacements;
// Builds the libraries that take the place of NVIDIA's.
bool ts_find_replacements(const ts_run_spec *spec, ts_replacements *found, ts_error *error);
void ts_replacements_free(ts_replacements *libraries);
// Sets the environment in which descendants load those.
bool ts_enter_descendants(const ts_replacements *libraries, const char *driver_users,
                          ts_error *error);
// Fails likewise for the first such file among those that asked for the driver.
bool ts_all_were_entered(const char *driver_users, ts_error *error);

// target_script.c

// Sets the environment in which any Python among the descendants gets standin/python's hooks.
void ts_hook_python(const ts_run_spec *spec, const ts_replacements *libraries);
void ts_execute_command(const ts_run_spec *spec, ts_error *error); // only failure returns

// process_files.c: the files of the folder's Nth process, counted from 0.

typedef enum ts_process_file { TS_PROCESS_NAME, TS_PROCESS_RUN, TS_PROCESS_ERROR } ts_process_file;
char *ts_process_file_path(const char *folder, uint32_t number, ts_process_file which);
// In such a process. It holds a lock on the recording until it ends. The name's file has `name`.
bool ts_open_process_files(const char *folder, const char *name, int *recording, int *error_file,
                           ts_error *error);

// "out.%q{RANK}.%p" with that variable's value and this process's id; "%%" is "%". The caller frees
// it. NULL if the variable is not set. A name with neither stays as it is.
char *ts_expand_process_name(const char *pattern, ts_error *error);
bool ts_names_process(const char *pattern); // it has %p or %q

// A private folder that goes when it is closed, or when this process ends in any way.
typedef struct ts_passing_folder {
    char *path;
    int lifeline, remover;
} ts_passing_folder;
bool ts_passing_folder_open(ts_passing_folder *folder, ts_error *error);
void ts_passing_folder_close(ts_passing_folder *folder);

#endif
