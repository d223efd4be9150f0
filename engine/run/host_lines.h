// Source lines of an executable's or a shared library's code, from its debug information.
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

#endif
