// A recording, in a file or on standard input: played as it is, or run again with changes.
#include <string.h>
#include <unistd.h>

#include "run/target_kind.h"
#include "trace/spool.h"

static bool is_named_as_recording(const char *path)
{
    return !strcmp(path, "-") || ts_has_suffix(path, ".tstep");
}

static bool claims(const ts_target *target)
{
    return is_named_as_recording(target->path) || ts_is_file(target->path);
}

static bool spool_standard_input(ts_target *target, ts_error *error)
{
    struct ts_target_state *state = target->state;
    bool may_grow = target->options.follows_input && !ts_asks_for_new_run(&target->options);
    if (isatty(STDIN_FILENO))
        return ts_fail(error, "'-' reads a recording from standard input, which is a terminal");
    state->spool = ts_spool_recording(STDIN_FILENO, may_grow ? &state->is_growing : NULL, error);
    return state->spool >= 0;
}

ts_recording *ts_target_open_recording(const ts_target *target, ts_error *error)
{
    ts_recording *recording = target->state->spool < 0
                                  ? ts_recording_open(target->path, error)
                                  : ts_recording_follow(dup(target->state->spool));
    if (!recording)
        return NULL;
    ts_recording_refresh(recording);
    uint32_t runs = ts_recording_run_count(recording);
    if (target->options.run < runs)
        return recording;
    const char *damage = ts_recording_damage(recording);
    if (runs)
        ts_error_set(error, "%s has only %u run%s", target->title, runs, runs == 1 ? "" : "s");
    else
        ts_error_set(error, "%s: %s", target->title, damage ? damage : "it holds no recording");
    ts_recording_close(recording);
    return NULL;
}

static void take_labels(ts_target *target, ts_run_ref run)
{
    const ts_run_info *info = &ts_recording_run(run.recording, run.index)->info;
    target->title = info->title;
    target->state->scenario_text = info->scenario;
    target->state->variant_name = info->variant;
}

static bool read_recording(ts_target *target, ts_error *error)
{
    struct ts_target_state *state = target->state;
    if (ts_asks_for_new_build(&target->options))
        return ts_fail(error, "a recording is already compiled, so it takes no compiler options");
    if (!strcmp(target->path, "-")) {
        target->title = "standard input";
        if (state->spool < 0 && !spool_standard_input(target, error))
            return false;
    }
    state->recording = ts_target_open_recording(target, error);
    if (state->recording)
        take_labels(target, (ts_run_ref){state->recording, target->options.run});
    return state->recording;
}

static bool open_recording(ts_target *target, ts_error *error)
{
    bool is_open = read_recording(target, error);
    if (!is_open && !is_named_as_recording(target->path))
        ts_error_set(error,
                     "%s\nIt was taken for a recording, since its name does not end in .cu, .ptx "
                     "or .yaml, and it cannot be executed.",
                     error->message);
    return is_open;
}

static ts_job *make_job(ts_target *target, ts_error *error)
{
    return ts_job_from_recording(target->state->recording, target->options.run,
                                 &target->options.launch, error);
}

// A recording may be a stranger's, so it reaches the GPU only when the user says so.
static bool always(void)
{
    return true;
}

static bool play(const ts_run_spec *spec, const ts_sink *sink, ts_error *why_not)
{
    (void)why_not;
    ts_recording *recording = spec->target->state->recording;
    bool plays_all = spec->takes_all_processes && ts_holds_processes(recording);
    for (uint32_t run = 0; run < ts_recording_run_count(recording); run++)
        if (plays_all || run == spec->target->options.run)
            ts_recording_play(recording, run, sink);
    return true;
}

const ts_target_kind ts_recording_kind = {.claims = claims,
                                          .open = open_recording,
                                          .make_job = make_job,
                                          .avoids_gpu = always,
                                          .play = play};

ts_target *ts_target_of_run(ts_run_ref run, ts_error *error)
{
    ts_job *job = ts_job_from_recording(run.recording, run.index, NULL, error);
    if (!job)
        return NULL;
    ts_target *target = ts_new_target("", &(ts_target_options){.on = TS_ON_SIM});
    target->kind = &ts_recording_kind;
    target->state->job = job;
    take_labels(target, run);
    return target;
}
