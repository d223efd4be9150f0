// Turns a target into a job, once.
#include "run/run.h"
#include "run/target_kind.h"

static bool narrow_tracing(ts_job *job, const ts_target_options *options, ts_error *error)
{
    uint32_t launches = 0;
    bool traces_any = false;
    for (size_t index = 0; index < job->steps.count; index++) {
        ts_launch_request *launch = &job->steps.items[index].launch;
        if (job->steps.items[index].kind != TS_JOB_LAUNCH)
            continue;
        if (options->blocks.count || options->skips_others) {
            launch->first_traced = options->blocks.first;
            launch->traced_count = TS_MAX(options->blocks.count, 1U);
        }
        if (options->launches.count &&
            launches - options->launches.first >= options->launches.count)
            launch->traced_count = 0;
        launches++;
        traces_any |= launch->traced_count && launch->first_traced < ts_volume(launch->grid);
    }
    return traces_any || !(options->blocks.count || options->launches.count) ||
           ts_fail(error, "--blocks and --launch leave nothing to trace");
}

const ts_job *ts_target_make_job(ts_target *target, ts_error *error)
{
    struct ts_target_state *state = target->state;
    if (state->job)
        return state->job;
    ts_job *job = target->kind->make_job(target, error);
    if (job && narrow_tracing(job, &target->options, error))
        return state->job = job;
    ts_job_free(job);
    return NULL;
}

const ts_job *ts_target_job(const ts_target *target)
{
    return target->state->job;
}

bool ts_target_prepare(ts_target *target, const volatile sig_atomic_t *cancel, ts_error *error)
{
    struct ts_target_state *state = target->state;
    if (state->job || !ts_target_is_program(target))
        return ts_target_make_job(target, error);
    ts_run_spec spec = ts_simulation_of(target, cancel);
    spec.keeps_recording = true;
    ts_run run;
    if (!ts_make_run(&spec, &run, error))
        return false;
    state->recording = run.recording;
    state->job = ts_job_from_recording(run.recording, 0, NULL, error);
    return state->job;
}
