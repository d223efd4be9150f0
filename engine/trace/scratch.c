#include "trace/scratch.h"

#include "base/paths.h"

bool ts_scratch_begin(ts_scratch *scratch, ts_error *error)
{
    int descriptor = ts_unlinked_file(error);
    *scratch = (ts_scratch){0};
    if (descriptor < 0)
        return false;
    scratch->recording = ts_recording_follow(descriptor);
    scratch->writer = ts_writer_open(descriptor);
    scratch->sink = ts_writer_sink(scratch->writer);
    return true;
}

bool ts_scratch_latest(ts_scratch *scratch, ts_run_ref *run, ts_error *error)
{
    uint32_t before = ts_recording_run_count(scratch->recording);
    ts_recording_refresh(scratch->recording);
    uint32_t count = ts_recording_run_count(scratch->recording);
    *run = (ts_run_ref){scratch->recording, count - 1};
    if (count > before &&
        ts_recording_run(run->recording, run->index)->status.ending != TS_END_CUT_OFF)
        return true;
    const char *damage = ts_recording_damage(scratch->recording);
    return ts_fail(error, "cannot keep the run in a temporary file: %s",
                   damage ? damage : "is the disk full?");
}

void ts_scratch_end(ts_scratch *scratch)
{
    ts_error already_told = {0};
    if (scratch->writer)
        ts_writer_close(scratch->writer, &already_told);
    ts_error_clear(&already_told);
    scratch->writer = NULL;
}
