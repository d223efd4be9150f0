// Ranges of launches or blocks, as people write them.
#ifndef TILESTEP_JOB_RANGE_H
#define TILESTEP_JOB_RANGE_H

#include "base/base.h"

// Counted from 0. A count of 0 leaves the choice to tilestep.
typedef struct ts_range {
    uint32_t first, count;
} ts_range;

// Reads "3", "0-7" or "all".
bool ts_range_parse(const char *text, ts_range *range, ts_error *error);
// Likewise, but people count launches from 1, as the explorer does.
bool ts_launch_range_parse(const char *text, ts_range *range, ts_error *error);

#endif
