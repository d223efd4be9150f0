// Makes the runs that comparing and explaining a checked run's results take.
#include "run/focus.h"
#include "run/verdicts.h"

enum { MOST_EXPLAINED_BUFFERS = 4 }; // each takes two more runs

static bool is_detailed(ts_run_ref run)
{
    const ts_recorded_run *record = ts_recording_run(run.recording, run.index);
    for (uint32_t i = 0; i < record->launch_count; i++) {
        const ts_launch *launch = &record->launches[i]->launch;
        if (launch->detail != TS_DETAIL_FULL || launch->traced_count < ts_volume(launch->grid))
            return false;
    }
    return true;
}

// Without it the finding has no line, and is true all the same.
static ts_run_ref in_detail(const ts_run_spec *spec, const ts_final_cell *cell)
{
    if (is_detailed(cell->run))
        return cell->run;
    ts_error unused = {0};
    ts_run run = {0};
    ts_run_spec again = ts_repetition_of(spec, cell->run, &unused);
    again.max_events = TS_MAX(spec->max_events, TS_DEFAULT_MAX_EVENTS);
    if (again.target && ts_record_for_byte(&again, cell->allocation, cell->offset, &run, &unused) &&
        ts_recording_run(run.recording, 0)->status.ending != TS_END_FINISHED) {
        ts_recording_close(run.recording);
        run.recording = NULL;
    }
    ts_target_close(again.target);
    ts_error_clear(&unused);
    return (ts_run_ref){run.recording, 0};
}

static void explain_all(ts_comparison *comparison, const ts_run_spec *spec,
                        const ts_run_ref runs[2], ts_checker *checker)
{
    for (size_t i = 0; i < comparison->mismatches.count; i++) {
        ts_mismatch *mismatch = &comparison->mismatches.items[i];
        const ts_compared_side *sides[] = {&mismatch->actual, &mismatch->expected};
        ts_run_ref detailed[2] = {0};
        for (int k = 0; k <= mismatch->is_from_reference && i < MOST_EXPLAINED_BUFFERS; k++) {
            ts_final_cell cell = ts_wrong_cell(mismatch, sides[k], mismatch->example, runs[k]);
            detailed[k] = in_detail(spec, &cell);
        }
        ts_report_mismatch(comparison, mismatch, runs[0], detailed, checker);
        for (int k = 0; k < 2; k++)
            if (detailed[k].recording != runs[k].recording)
                ts_recording_close(detailed[k].recording);
    }
}

static ts_recording *run_reference(const ts_run_spec *given, ts_run_ref run, ts_error *error)
{
    ts_target *target = ts_reference_target(given->target, run, error);
    ts_run made = {0};
    if (target) {
        ts_run_spec spec = ts_run_spec_of(target, given->cancel);
        // With one block traced, the session still tells which bytes nobody wrote.
        ts_focus first_blocks = {TS_NONE, .count_elsewhere = 1};
        if (!spec.skips_others && !ts_target_is_recording(target)) {
            spec.focus = &first_blocks;
            spec.blocks = (ts_range){0, 1};
        }
        spec.detail = TS_DETAIL_CHECK;
        spec.max_events = 0;
        spec.keeps_recording = spec.keeps_contents = true;
        ts_make_run(&spec, &made, error);
    }
    if (!made.recording)
        ts_error_set(error, "--reference %s: %s", given->target->options.expectations.reference,
                     error->message);
    ts_target_close(target);
    return made.recording;
}

ts_comparison *ts_check_results(const ts_run_spec *spec, ts_run_ref run, ts_checker *checker,
                                ts_error *error)
{
    const ts_expectations *expectations = &spec->target->options.expectations;
    ts_run_ref runs[] = {run, {0}};
    bool finished = ts_recording_run(run.recording, run.index)->status.ending == TS_END_FINISHED;
    if (expectations->reference && finished &&
        !(runs[1].recording = run_reference(spec, run, error)))
        return NULL;
    ts_comparison *comparison = ts_compare(expectations, runs[0], runs[1], error);
    if (!comparison) {
        ts_recording_close(runs[1].recording);
        return NULL;
    }
    comparison->reference = runs[1].recording;
    explain_all(comparison, spec, runs, checker);
    if (comparison->shortfall)
        ts_checker_fall_short(checker, (ts_place){"", "", 0}, comparison->shortfall);
    return comparison;
}
