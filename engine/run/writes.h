// Picks the stores and atomics to one buffer out of a run's events.
#ifndef TILESTEP_RUN_WRITES_H
#define TILESTEP_RUN_WRITES_H

#include "trace/recording.h"

typedef struct ts_buffer_write {
    uint32_t launch, block;
    uint64_t offset, size;
} ts_buffer_write;

typedef struct ts_write_filter {
    uint32_t allocation;
    void (*take)(void *context, const ts_buffer_write *write); // one lane's
    void *context;
    const ts_launch *launch; // the filter's own
} ts_write_filter;

ts_sink ts_write_filter_sink(ts_write_filter *filter);
void ts_play_writes(ts_run_ref run, ts_write_filter filter);

#endif
