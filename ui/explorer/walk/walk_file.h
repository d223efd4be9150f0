// The .tstep file of a walk-through while it is recorded. It is whole after every call.
#ifndef EXPLORER_WALK_FILE_H
#define EXPLORER_WALK_FILE_H

#include "explorer/walk/scene.h"

typedef struct walk_file walk_file;

// A file that is at `path` stays until a line shows a run that has events. `path` must last.
walk_file *walk_file_open(const char *path, ts_error *error);
// Saves what the file lacks of a run, which may still grow, and returns its number in the file.
uint32_t walk_file_add_run(walk_file *file, const held_run *run);
bool walk_file_add_line(walk_file *file, const json_t *line, ts_error *error);
void walk_file_close(walk_file *file);

#endif
