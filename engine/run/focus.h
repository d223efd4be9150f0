// Records just enough of a run to explain one cell: all of a small run, and of a large one the
// blocks that write the cell in the last launch that does.
#ifndef TILESTEP_RUN_FOCUS_H
#define TILESTEP_RUN_FOCUS_H

#include "run/run.h"

// `cell` is a name such as "c[17]". It traces what --blocks or --launch say, if they are given.
bool ts_record_for_cell(const ts_run_spec *spec, const char *cell, ts_run *run, ts_error *error);
// Likewise for a byte of a buffer, and a target that runs in this process.
bool ts_record_for_byte(const ts_run_spec *spec, uint32_t allocation, uint64_t offset, ts_run *run,
                        ts_error *error);

#endif
