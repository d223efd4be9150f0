// Finds the blocks that write a byte, by tracing a few blocks and not the grid.
#ifndef TILESTEP_RUN_OWNER_H
#define TILESTEP_RUN_OWNER_H

#include "run/run.h"

// Traces one block of a launch, and the first of each earlier one; with TS_NONE, the first of every
// launch. The simulator does it if it can, and runs no others. NULL on failure.
ts_recording *ts_sample_blocks(const ts_run_spec *given, uint32_t launch, uint32_t block,
                               ts_error *error);

// `sample` holds the first block of every launch. The focus has no launch if nobody writes the
// byte.
bool ts_find_owner(const ts_run_spec *spec, ts_run_ref sample, uint32_t allocation, uint64_t offset,
                   ts_focus *focus, ts_error *error);

#endif
