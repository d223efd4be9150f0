// A recording that has no name, to which this process adds runs.
#ifndef TILESTEP_TRACE_SCRATCH_H
#define TILESTEP_TRACE_SCRATCH_H

#include "trace/recording.h"

typedef struct ts_scratch {
    ts_recording *recording; // the caller's to close, after ts_scratch_end
    ts_writer *writer;
    ts_sink sink;
} ts_scratch;

bool ts_scratch_begin(ts_scratch *scratch, ts_error *error);
// The run that the sink took last.
bool ts_scratch_latest(ts_scratch *scratch, ts_run_ref *run, ts_error *error);
void ts_scratch_end(ts_scratch *scratch);

#endif
