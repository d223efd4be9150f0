#include "cli/tiles_run.h"

#include "base/json.h"
#include "run/focus.h"

bool cli_record_run(const char *target, const ts_target_options *options, const char *cell,
                    ts_run *run, ts_error *error)
{
    ts_target *opened = ts_target_open(target, options, error);
    if (!opened)
        return false;
    ts_run_spec spec = ts_run_spec_of(opened, cli_catch_interrupt());
    spec.keeps_recording = true;
    bool ran = cell ? ts_record_for_cell(&spec, cell, run, error) : ts_make_run(&spec, run, error);
    ts_target_close(opened);
    return ran;
}

bool cli_tell_of_run(const ts_run *run)
{
    const ts_recorded_run *recorded = ts_recording_run(run->recording, 0);
    if (*run->origin.notice)
        cli_say("%s", run->origin.notice);
    if (recorded->status.ending != TS_END_FINISHED)
        cli_say("the run did not finish (%s): %s", ts_ending_name(recorded->status.ending),
                recorded->status.message);
    return recorded->status.ending == TS_END_FINISHED;
}

void cli_add_run(ts_buffer *json, const ts_recorded_run *run)
{
    ts_json_text(json, "backend", run->info.backend == TS_BACKEND_GPU ? "gpu" : "sim");
    ts_json_bool(json, "skipped_others", ts_skipped_others(&run->info));
}
