#include "run/focus.h"

#include "run/owner.h"
#include "run/target_kind.h"
#include "tiles/parting.h"

enum { MOST_EVENTS_OF_A_SMALL_RUN = 1000000 }; // as `check` counts them

// A run whose first blocks cannot finish by themselves is recorded whole too.
static bool is_wanted_whole(const ts_run_spec *spec, const ts_recorded_run *sample)
{
    double events = 0;
    for (uint32_t i = 0; i < sample->launch_count; i++)
        events += (double)sample->launches[i]->event_count *
                  (double)ts_volume(sample->launches[i]->launch.grid);
    return sample->status.ending != TS_END_FINISHED ||
           (events <= MOST_EVENTS_OF_A_SMALL_RUN && !spec->skips_others);
}

static bool record(const ts_run_spec *given, const ts_focus *focus, ts_run *run, ts_error *error)
{
    ts_run_spec spec = *given;
    spec.detail = TS_DETAIL_FULL;
    spec.focus = focus;
    spec.keeps_recording = true;
    return ts_make_run(&spec, run, error);
}

static bool record_owner(const ts_run_spec *spec, ts_recording *sample, uint32_t allocation,
                         uint64_t offset, ts_run *run, ts_error *error)
{
    ts_focus focus = {TS_NONE, .count_elsewhere = TS_NONE};
    if (is_wanted_whole(spec, ts_recording_run(sample, 0)))
        return record(spec, &focus, run, error);
    if (!ts_find_owner(spec, (ts_run_ref){sample, 0}, allocation, offset, &focus, error))
        return false;
    focus.count_elsewhere = focus.launch == TS_NONE;
    focus.ends_run = spec->skips_others;
    return record(spec, &focus, run, error);
}

bool ts_record_for_byte(const ts_run_spec *spec, uint32_t allocation, uint64_t offset, ts_run *run,
                        ts_error *error)
{
    ts_recording *sample = ts_sample_blocks(spec, TS_NONE, 0, error);
    bool recorded = sample && record_owner(spec, sample, allocation, offset, run, error);
    ts_recording_close(sample);
    return recorded;
}

// A cell that is no buffer's, such as one in shared memory, is for the caller to find.
static bool record_job(const ts_run_spec *spec, const char *name, ts_run *run, ts_error *error)
{
    ts_recording *sample = ts_sample_blocks(spec, TS_NONE, 0, error);
    if (!sample)
        return false;
    ts_final_cell cell;
    ts_error unknown = {0};
    bool recorded =
        ts_final_cell_named((ts_run_ref){sample, 0}, name, &cell, &unknown) &&
                cell.allocation != TS_NONE
            ? record_owner(spec, sample, cell.allocation, cell.offset, run, error)
            : record(spec,
                     &(ts_focus){TS_NONE, .count_elsewhere = spec->skips_others ? 1 : TS_NONE}, run,
                     error);
    ts_error_clear(&unknown);
    ts_recording_close(sample);
    return recorded;
}

// The program runs once, for its launches and their inputs.
static bool record_program(const ts_run_spec *spec, const char *name, ts_run *run, ts_error *error)
{
    ts_run_spec once = *spec;
    once.detail = TS_DETAIL_CHECK;
    once.blocks = (ts_range){0, 1};
    once.max_events = 0;
    once.keeps_recording = once.keeps_contents = true;
    ts_run first;
    if (!ts_make_run(&once, &first, error))
        return false;
    ts_run_spec again = ts_repetition_of(spec, (ts_run_ref){first.recording, 0}, error);
    bool recorded = again.target && record_job(&again, name, run, error);
    ts_target_close(again.target);
    ts_recording_close(first.recording);
    return recorded;
}

bool ts_record_for_cell(const ts_run_spec *spec, const char *cell, ts_run *run, ts_error *error)
{
    const ts_target *target = spec->target;
    const ts_target_options *options = &target->options;
    bool is_program = ts_target_is_program(target);
    if (options->blocks.count || options->launches.count ||
        (is_program && options->launch.kernel) ||
        (target->kind->play && !ts_asks_for_new_run(options)))
        return record(spec, NULL, run, error);
    return (is_program ? record_program : record_job)(spec, cell, run, error);
}
