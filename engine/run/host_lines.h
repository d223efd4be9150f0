// Source lines and variables of an executable or a shared library, from its debug information.
#ifndef TILESTEP_RUN_HOST_LINES_H
#define TILESTEP_RUN_HOST_LINES_H

#include <stddef.h>
#include <stdint.h>

typedef struct ts_host_lines ts_host_lines;

// The strings last as long as the table. `path` is NULL where no line is known.
typedef struct ts_code_place {
    const char *function, *path;
    uint32_t line;
} ts_code_place;

// The table lasts as long as the process. Without debug information it knows no line.
ts_host_lines *ts_host_lines_open(const char *path);
// `address` is as in the file. Gives its place and then the calls that it was inlined at, and
// returns how many: at least one.
size_t ts_host_lines_find(ts_host_lines *lines, uint64_t address, ts_code_place *places,
                          size_t most);

// Its size is 0 if none is known. `offset` is that of the byte asked for.
typedef struct ts_host_variable {
    const char *name;
    uint64_t size, offset;
} ts_host_variable;

ts_host_variable ts_host_global_at(ts_host_lines *lines, uint64_t address);
// Of the function whose code is at `address`. `offset` counts from the end of its frame.
ts_host_variable ts_host_local_at(ts_host_lines *lines, uint64_t address, int64_t offset);

#endif
