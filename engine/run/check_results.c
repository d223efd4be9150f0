// Makes the runs that comparing and explaining a checked run's results take.
#include <stdlib.h>
#include <string.h>

#include "lesson/budget.h"
#include "run/focus.h"
#include "run/marking.h"
#include "run/verdicts.h"

#define OWNER "owner"

enum { MOST_EXPLAINED_BUFFERS = 4 }; // each takes two more runs

bool ts_run_is_detailed(ts_run_ref run)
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
    if (ts_run_is_detailed(cell->run))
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

static ts_comparison *compare_with_new_run(const ts_run_spec *spec, ts_run_ref run, ts_error *error)
{
    const ts_expectations *expectations = &spec->target->options.expectations;
    ts_recording *reference = NULL;
    bool finished = ts_recording_run(run.recording, run.index)->status.ending == TS_END_FINISHED;
    if (expectations->reference && finished && !(reference = run_reference(spec, run, error)))
        return NULL;
    ts_comparison *comparison = ts_compare(expectations, run, (ts_run_ref){reference, 0}, error);
    if (comparison)
        comparison->reference = reference;
    else
        ts_recording_close(reference);
    return comparison;
}

static void conclude(const ts_comparison *comparison, const ts_target *target, ts_run_ref run,
                     ts_checker *checker)
{
    if (comparison->shortfall)
        ts_checker_fall_short(checker, (ts_place){"", "", 0}, comparison->shortfall);
    if (ts_case_of_run(target, run))
        ts_check_budget(ts_case_of_run(target, run), run, checker);
}

ts_comparison *ts_check_results(const ts_run_spec *spec, ts_run_ref run, ts_checker *checker,
                                ts_error *error)
{
    ts_comparison *comparison = compare_with_new_run(spec, run, error);
    if (comparison) {
        explain_all(comparison, spec, (ts_run_ref[]){run, {comparison->reference, 0}}, checker);
        conclude(comparison, spec->target, run, checker);
    }
    return comparison;
}

static void note_owner(const ts_run_spec *spec, const ts_mismatch *mismatch, ts_run_ref run,
                       ts_writer *output)
{
    ts_final_cell cell = ts_wrong_cell(mismatch, &mismatch->actual, mismatch->example, run);
    ts_run_ref detailed = in_detail(spec, &cell);
    if (!detailed.recording)
        return;
    ts_cause cause = ts_find_cause(mismatch, mismatch->example, detailed, (ts_run_ref){0});
    const ts_recorded_run *record = ts_recording_run(run.recording, run.index);
    ts_focus owner = {cause.launch, {cause.block, 0}};
    if (cause.step && cause.launch < record->launch_count)
        owner.blocks.count =
            !ts_block_is_traced(&record->launches[cause.launch]->launch, cause.block);
    ts_writer_attach(output, OWNER, &owner, sizeof owner);
    free(cause.text.data);
    if (detailed.recording != run.recording)
        ts_recording_close(detailed.recording);
}

// The reference's run comes first, and then that with the first wrong cell's blocks in detail.
bool ts_gather_evidence(const ts_run_spec *spec, ts_run_ref run, ts_writer *output, ts_error *error)
{
    ts_comparison *comparison = compare_with_new_run(spec, run, error);
    if (!comparison)
        return false;
    if (comparison->reference)
        ts_writer_copy_run(output, comparison->reference, 0);
    const ts_mismatch *first = comparison->mismatches.count ? comparison->mismatches.items : NULL;
    if (first && first->is_from_reference) {
        ts_final_cell cell = ts_wrong_cell(first, &first->expected, first->example,
                                           (ts_run_ref){comparison->reference, 0});
        ts_run_ref detailed = in_detail(spec, &cell);
        if (detailed.recording)
            ts_writer_copy_run(output, detailed.recording, 0);
        if (detailed.recording != comparison->reference)
            ts_recording_close(detailed.recording);
    }
    if (first)
        note_owner(spec, first, run, output);
    ts_comparison_free(comparison);
    return true;
}

ts_comparison *ts_judge_by_evidence(const ts_target *target, ts_run_ref run, ts_recording *evidence,
                                    ts_checker *checker, ts_error *error)
{
    uint32_t count = ts_recording_run_count(evidence);
    ts_comparison *comparison = ts_compare(&target->options.expectations, run,
                                           (ts_run_ref){count ? evidence : NULL, 0}, error);
    if (!comparison) {
        ts_recording_close(evidence);
        return NULL;
    }
    comparison->reference = evidence;
    ts_run_ref reference = {count > 1 ? evidence : NULL, 1}, none = {0};
    if (reference.recording && ts_run_is_detailed(reference))
        comparison->detailed_reference = reference;
    ts_buffer owner = {0};
    bool knows_owner = ts_recording_attachment(evidence, OWNER, &owner);
    if (knows_owner)
        memcpy(&comparison->untraced_owner, owner.data, sizeof(ts_focus));
    free(owner.data);
    for (size_t i = 0; i < comparison->mismatches.count; i++) {
        bool is_traced = ts_run_is_detailed(run) ||
                         (!i && knows_owner && !comparison->untraced_owner.blocks.count);
        ts_run_ref detailed[] = {is_traced ? run : none,
                                 i ? comparison->detailed_reference : reference};
        ts_report_mismatch(comparison, &comparison->mismatches.items[i], run, detailed, checker);
    }
    conclude(comparison, target, run, checker);
    return comparison;
}
