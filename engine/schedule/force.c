// Repeats a recorded order on the GPU, and holds the result against the prediction.
#include "tilestep/force.h"

#include <inttypes.h>
#include <stdlib.h>

#include "schedule/follow.h"
#include "schedule/program.h"
#include "schedule/repeat.h"

enum { LISTED_DIFFERENCES = 3 };

typedef struct forcing {
    ts_schedule schedule;
    ts_result *predicted;
    uint64_t runs;
    const volatile sig_atomic_t *cancel;
    ts_force_report *report;
} forcing;

// Frees the result. Returns whether to go on: a launch that did not finish leaves the GPU unusable.
static bool tally(const forcing *state, ts_result *forced)
{
    ts_force_report *report = state->report;
    const ts_result *predicted = state->predicted;
    bool was_untroubled = report->predicted == report->runs++;
    bool followed = forced->outcome.ending == TS_END_FINISHED ||
                    forced->outcome.ending == predicted->outcome.ending;
    report->followed += followed;
    if (followed && forced->digest == predicted->digest) {
        report->predicted++;
    } else if (was_untroubled && !followed) {
        ts_buffer_printf(&report->trouble, "%s\n", forced->outcome.message);
    } else if (was_untroubled) {
        ts_result_contrast(forced, predicted, LISTED_DIFFERENCES, &report->trouble);
    }
    bool finished = forced->outcome.ending == TS_END_FINISHED;
    ts_result_free(forced);
    return finished && report->runs < state->runs && !(state->cancel && *state->cancel);
}

static bool force_program(const forcing *state, const ts_target *program, ts_error *error)
{
    ts_force_report *report = state->report;
    ts_recording *alone =
        ts_program_in_order(program, NULL, TS_MACHINE_GPU, NULL, state->cancel, error);
    if (!alone)
        return ts_fail(error, "cannot run on a GPU: %s", error->message);
    ts_program_output((ts_run_ref){alone, 0}, &report->usual_output);
    ts_recording_close(alone);
    for (bool goes_on = true; goes_on;) {
        ts_run_ref run = {ts_program_in_order(program, &state->schedule, TS_MACHINE_GPU,
                                              TS_ORDER_FORCED, state->cancel, error)};
        if (!run.recording)
            return false;
        goes_on = tally(state, ts_result_of_run(run));
        if (report->recording) {
            ts_recording_close(run.recording);
        } else {
            report->recording = run.recording;
            ts_program_output(run, &report->output);
        }
    }
    return true;
}

static bool force_launches(const forcing *state, ts_run_ref prediction, ts_error *error)
{
    ts_subject subject;
    ts_scratch scratch;
    if (!ts_subject_of_run(&subject, prediction, error) || !ts_scratch_begin(&scratch, error)) {
        ts_subject_free(&subject);
        return false;
    }
    subject.session.cancel = state->cancel;
    ts_repeater *gpu = ts_repeater_open(
        &(ts_gpu_options){.turns = state->schedule.items, .turn_count = state->schedule.count},
        error);
    ts_trial trial = {&subject, TS_DETAIL_FULL, &scratch.sink, TS_ORDER_FORCED};
    bool ran = gpu != NULL;
    for (bool goes_on = ran; goes_on; trial.sink = NULL) {
        ts_result *result = ts_repeater_run(gpu, &trial, error);
        ran = result != NULL;
        goes_on = ran && tally(state, result);
    }
    ran = ran && ts_scratch_latest(&scratch, &(ts_run_ref){0}, error);
    ts_scratch_end(&scratch);
    state->report->recording = scratch.recording;
    ts_repeater_close(gpu);
    ts_subject_free(&subject);
    return ran;
}

bool ts_force(ts_run_ref prediction, const ts_target *origin, uint64_t runs,
              const volatile sig_atomic_t *cancel, ts_force_report *report, ts_error *error)
{
    *report = (ts_force_report){0};
    forcing state = {.runs = runs, .cancel = cancel, .report = report};
    if (!ts_whole_schedule(prediction, &state.schedule, error))
        return false;
    state.predicted = ts_result_of_run(prediction);
    bool ran = origin && origin->kind == TS_TARGET_PROGRAM
                   ? force_program(&state, origin, error)
                   : force_launches(&state, prediction, error);
    ts_result_free(state.predicted);
    free(state.schedule.items);
    return ran;
}

void ts_force_describe(const ts_force_report *report, ts_buffer *text)
{
    const char *device = ts_recording_run(report->recording, 0)->info.device;
    if (report->runs > 1)
        ts_buffer_printf(text,
                         "The %s followed the schedule in %" PRIu64 " of %" PRIu64
                         " runs, and gave the predicted values in %" PRIu64 ".\n",
                         device, report->followed, report->runs, report->predicted);
    else if (report->followed)
        ts_buffer_printf(text, "The %s followed the schedule, %s\n", device,
                         report->predicted ? "and gave the predicted values."
                                           : "but gave other values than predicted:");
    else
        ts_buffer_printf(text, "The %s did not follow the schedule to its end.\n", device);
    ts_buffer_printf(text, "%s", ts_buffer_text(&report->trouble));
    if (report->followed && (report->output.size || report->usual_output.size))
        ts_contrast_output(&report->output, &report->usual_output, text);
}

void ts_force_report_free(ts_force_report *report)
{
    ts_recording_close(report->recording);
    free(report->trouble.data);
    free(report->output.data);
    free(report->usual_output.data);
    *report = (ts_force_report){0};
}
