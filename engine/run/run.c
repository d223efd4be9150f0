#include "run/run.h"

#include <math.h>
#include <stdio.h>
#include <unistd.h>

#include "run/live.h"
#include "run/observer.h"
#include "run/target_kind.h"

ts_run_spec ts_run_spec_of(ts_target *target, const volatile sig_atomic_t *cancel)
{
    const ts_target_options *options = &target->options;
    const char *order =
        !options->order && options->has_seed ? ts_sim_order_name(TS_SIM_RANDOM) : options->order;
    ts_run_spec spec = {
        .target = target,
        .cancel = cancel,
        .on = order ? TS_ON_SIM : options->on,
        .order = order,
        .seed = options->seed,
        .detail = options->detail,
        .max_events = options->detail == TS_DETAIL_FULL ? TS_DEFAULT_MAX_EVENTS : 0,
        .max_seconds = TS_DEFAULT_MAX_SECONDS,
        .blocks = options->blocks,
        .skips_others = options->skips_others,
        .descriptor = -1,
        .echo = options->shows_progress ? STDERR_FILENO : -1,
        .progress = options->shows_progress && isatty(STDERR_FILENO) ? STDERR_FILENO : -1,
    };
    if (spec.skips_others && !spec.blocks.count)
        spec.blocks.count = 1;
    if (options->max_events)
        spec.max_events = options->max_events == UINT64_MAX ? 0 : options->max_events;
    if (options->max_seconds > 0)
        spec.max_seconds = isinf(options->max_seconds) ? 0 : options->max_seconds;
    return spec;
}

ts_run_spec ts_simulation_of(ts_target *target, const volatile sig_atomic_t *cancel)
{
    ts_run_spec spec = ts_run_spec_of(target, cancel);
    spec.on = TS_ON_SIM;
    spec.order = NULL;
    spec.seed = 0;
    return spec;
}

ts_run_spec ts_repetition_of(const ts_run_spec *spec, ts_run_ref run, ts_error *error)
{
    const ts_run_info *info = &ts_recording_run(run.recording, run.index)->info;
    ts_run_spec again = *spec;
    again.target = ts_target_of_run(run, error);
    again.sink = NULL;
    again.skips_others = ts_skipped_others(info);
    if (info->backend == TS_BACKEND_SIM) {
        again.on = TS_ON_SIM;
        again.order = info->order;
        again.seed = info->seed;
    } else if (spec->on == TS_ON_ANY && !spec->target->kind->play) { // so it ran there just now
        again.on = TS_ON_GPU;
    }
    return again;
}

bool ts_holds_processes(const ts_recording *recording)
{
    for (uint32_t i = 0; i < ts_recording_run_count(recording); i++)
        if (ts_is_of_child_process(&ts_recording_run(recording, i)->info))
            return true;
    return false;
}

static bool play_stored_run(const ts_run_spec *spec, const ts_sink *sink, ts_error *why_not)
{
    ts_target *target = spec->target;
    return target->kind->play && spec->on == TS_ON_ANY && !spec->keeps_result && !spec->focus &&
           !ts_asks_for_new_run(&target->options) && target->kind->play(spec, sink, why_not);
}

static bool run_job(ts_live *live, const ts_run_spec *spec, const ts_sink *sink, ts_run *run,
                    ts_error *error)
{
    const ts_job *job = ts_target_make_job(spec->target, error);
    if (!job)
        return false;
    ts_observer observer = {.run = run, .backend = live->backend, .next = *sink, .error = error};
    ts_sink observed = spec->keeps_result ? ts_observer_sink(&observer) : *sink;
    ts_live_begin(live, spec, &observed);
    bool ran = ts_job_run(job, spec->focus, live->session, error);
    ts_session_close(live->session);
    live->session = NULL;
    return ran && !observer.lost_result;
}

static bool run_in_this_process(const ts_run_spec *spec, const ts_sink *sink, ts_run *run,
                                ts_error *error)
{
    ts_live live;
    ts_error no_gpu = {0}, no_recording = {0};
    if (!ts_live_open(&live, spec, &no_gpu)) {
        ts_error_set(error, "cannot %s on a GPU: %s",
                     spec->gpu.may_begin_phase ? "hold a kernel" : "run", no_gpu.message);
        ts_error_clear(&no_gpu);
        return false;
    }
    bool ran =
        live.backend->info.backend == TS_BACKEND_SIM && play_stored_run(spec, sink, &no_recording);
    if (!ran) {
        const char *surprise = no_recording.message ? no_recording.message : no_gpu.message;
        run->origin.is_live = true;
        if (surprise)
            snprintf(run->origin.notice, sizeof run->origin.notice, "on the simulator: %s",
                     surprise);
        ran = run_job(&live, spec, sink, run, error);
    }
    ts_live_close(&live);
    ts_error_clear(&no_gpu);
    ts_error_clear(&no_recording);
    return ran;
}

static bool needs_process(const ts_target *target)
{
    return ts_target_is_program(target) && !ts_target_job(target);
}

static bool record(const ts_run_spec *spec, int descriptor, ts_run *run, ts_error *error)
{
    if (needs_process(spec->target)) {
        run->origin.is_live = true;
        return spec->target->kind->run_process(spec, descriptor, error);
    }
    ts_writer *writer = ts_writer_open(descriptor);
    ts_sink sink = ts_writer_sink(writer);
    ts_error ignored = {0};
    bool ran = run_in_this_process(spec, &sink, run, error);
    bool written = ts_writer_close(writer, ran ? error : &ignored);
    ts_error_clear(&ignored);
    return ran && written;
}

static bool run_through_recording(const ts_run_spec *spec, ts_run *run, ts_error *error)
{
    int descriptor = ts_unlinked_file(error);
    if (descriptor < 0)
        return false;
    ts_run_spec followed = *spec;
    ts_recording *recording = followed.follower = ts_recording_follow(descriptor);
    bool ran = record(&followed, descriptor, run, error) || ts_blame_temporary_folder(error);
    ts_recording_refresh(recording);
    if (ran && !ts_recording_run_count(recording))
        ran = ts_fail(error, "%s ended before it recorded anything", spec->target->title);
    for (uint32_t i = 0; ran && spec->sink && i < ts_recording_run_count(recording); i++)
        if (!i || spec->takes_all_processes)
            ts_recording_play(recording, i, spec->sink);
    if (ran && spec->keeps_result && !run->result)
        run->result = ts_result_of_run((ts_run_ref){recording, 0});
    if (ran && (spec->keeps_recording || spec->keeps_result)) // a result borrows its types
        run->recording = recording;
    else
        ts_recording_close(recording);
    return ran;
}

bool ts_make_run(const ts_run_spec *spec, ts_run *run, ts_error *error)
{
    *run = (ts_run){0};
    bool ran;
    if (spec->descriptor >= 0 || spec->replaces_process)
        ran = record(spec, spec->descriptor, run, error);
    else if (spec->keeps_recording || needs_process(spec->target))
        ran = run_through_recording(spec, run, error);
    else
        ran = run_in_this_process(spec, spec->sink ? spec->sink : &(ts_sink){0}, run, error);
    if (!ran) {
        ts_result_free(run->result);
        run->result = NULL;
    }
    return ran;
}

ts_result *ts_make_result(ts_run_spec spec, ts_error *error)
{
    ts_run run;
    spec.keeps_result = true;
    return ts_make_run(&spec, &run, error) ? run.result : NULL;
}
