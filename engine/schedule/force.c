// Repeats a recorded order on the GPU, and holds the result against the prediction.
#include "schedule/force.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

#include "run/reused_gpu.h"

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
    bool followed = forced->status.ending == TS_END_FINISHED ||
                    forced->status.ending == predicted->status.ending;
    report->followed += followed;
    if (followed && forced->digest == predicted->digest) {
        report->predicted++;
    } else if (was_untroubled && !followed) {
        ts_buffer_printf(&report->trouble, "%s\n", forced->status.message);
    } else if (was_untroubled) {
        ts_result_contrast(forced, predicted, LISTED_DIFFERENCES, &report->trouble);
    }
    bool finished = forced->status.ending == TS_END_FINISHED;
    ts_result_free(forced);
    return finished && report->runs < state->runs && !(state->cancel && *state->cancel);
}

static ts_run_spec forced_spec(const forcing *state, ts_target *target)
{
    ts_run_spec spec = ts_simulation_of(target, state->cancel);
    spec.on = TS_ON_GPU;
    spec.order = TS_ORDER_FORCED;
    spec.schedule = &state->schedule;
    spec.detail = TS_DETAIL_FULL;
    spec.blocks = (ts_range){0, TS_MAX_TRACED_BLOCKS};
    spec.keeps_result = true;
    return spec;
}

static bool repeat(const forcing *state, ts_run_spec spec, ts_error *error)
{
    ts_force_report *report = state->report;
    for (bool goes_on = true; goes_on;) {
        ts_run run;
        spec.keeps_recording = !report->recording;
        if (!ts_make_run(&spec, &run, error))
            return false;
        goes_on = tally(state, run.result);
        if (report->recording) {
            ts_recording_close(run.recording);
        } else {
            report->recording = run.recording;
            ts_program_output((ts_run_ref){run.recording, 0}, &report->output);
        }
    }
    return true;
}

static bool force_program(const forcing *state, ts_target *program, ts_error *error)
{
    ts_run_spec untraced = ts_simulation_of(program, state->cancel);
    untraced.on = TS_ON_GPU;
    untraced.detail = TS_DETAIL_OUTPUT;
    untraced.keeps_recording = true;
    ts_run alone;
    if (!ts_make_run(&untraced, &alone, error))
        return ts_fail(error, "cannot run on a GPU: %s", error->message);
    ts_program_output((ts_run_ref){alone.recording, 0}, &state->report->usual_output);
    ts_recording_close(alone.recording);
    return repeat(state, forced_spec(state, program), error);
}

static bool force_launches(const forcing *state, ts_run_ref prediction, ts_error *error)
{
    ts_target *launches = ts_target_of_run(prediction, error);
    if (!launches)
        return false;
    ts_run_spec spec = forced_spec(state, launches);
    spec.reused_gpu = ts_reused_gpu_open(&spec, error);
    bool ran = spec.reused_gpu && repeat(state, spec, error);
    ts_reused_gpu_close(spec.reused_gpu);
    ts_target_close(launches);
    return ran;
}

static bool needs_more_than_order(ts_run_ref run, const ts_schedule *schedule)
{
    const char *order = ts_recording_run(run.recording, run.index)->info.order;
    bool needs = !strcmp(order, ts_sim_order_name(TS_SIM_LATE));
    for (size_t i = 0; i < schedule->count; i++)
        needs |= schedule->items[i].lag != 0;
    return needs;
}

static bool repeat_stressed(const forcing *state, ts_run_spec spec, ts_error *error)
{
    ts_force_report *report = state->report;
    ts_result *usual = ts_make_result(spec, error);
    spec.on = TS_ON_GPU;
    spec.gpu = (ts_gpu_options){.uninstrumented = true, .is_stressed = true};
    bool ran = usual && (spec.reused_gpu = ts_reused_gpu_open(&spec, error));
    report->device = ran ? ts_copy_text(ts_reused_gpu_device(spec.reused_gpu)) : NULL;
    for (bool goes_on = ran; goes_on && report->runs < state->runs; report->runs++) {
        ts_result *result = ts_make_result(spec, error);
        ran = result;
        report->predicted += ran && result->digest == state->predicted->digest;
        report->unusual += ran && result->digest != usual->digest;
        goes_on = ran && result->status.ending == TS_END_FINISHED;
        ts_result_free(result);
    }
    ts_reused_gpu_close(spec.reused_gpu);
    ts_result_free(usual);
    return ran;
}

static bool stress(const forcing *state, ts_run_ref prediction, ts_error *error)
{
    ts_target *launches = ts_target_of_run(prediction, error);
    if (!launches)
        return false;
    ts_run_spec spec = ts_simulation_of(launches, state->cancel);
    spec.detail = TS_DETAIL_OUTPUT;
    bool ran = repeat_stressed(state, spec, error);
    ts_target_close(launches);
    return ran;
}

bool ts_force(ts_run_ref prediction, ts_target *origin, uint64_t runs,
              const volatile sig_atomic_t *cancel, ts_force_report *report, ts_error *error)
{
    *report = (ts_force_report){0};
    forcing state = {.cancel = cancel, .report = report};
    if (!strcmp(ts_recording_run(prediction.recording, prediction.index)->info.order,
                TS_ORDER_SLOW))
        return ts_fail(error, "a GPU cannot be made to hold a stream's work back");
    if (!ts_whole_schedule(prediction, &state.schedule, error))
        return false;
    report->is_stressed = needs_more_than_order(prediction, &state.schedule);
    state.runs = runs ? runs : report->is_stressed ? TS_DEFAULT_STRESSED_RUNS : 1;
    state.predicted = ts_result_of_run(prediction);
    bool ran = report->is_stressed                      ? stress(&state, prediction, error)
               : origin && ts_target_is_program(origin) ? force_program(&state, origin, error)
                                                        : force_launches(&state, prediction, error);
    ts_result_free(state.predicted);
    free(state.schedule.items);
    return ran;
}

void ts_force_describe(const ts_force_report *report, ts_buffer *text)
{
    if (report->is_stressed) {
        ts_buffer_printf(text,
                         "No order can force that, so the %s ran untraced beside heavy traffic.\n"
                         "Of %" PRIu64 " runs, %" PRIu64 " gave the predicted values, and %" PRIu64
                         " any but the usual ones.\n",
                         report->device, report->runs, report->predicted, report->unusual);
        return;
    }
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
    free(report->device);
    free(report->trouble.data);
    free(report->output.data);
    free(report->usual_output.data);
    *report = (ts_force_report){0};
}
