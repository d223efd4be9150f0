// The runs that the explorer holds, and the workers that are still making them.
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

#include "explorer/features/features.h"
#include "tiles/tiles.h"

#define PROGRESS_SECONDS 0.1 // between looks at a run that grows

typedef struct watch {
    double looked_at;
    held_run *borrower; // the run that lend_target last served
} watch;

const ts_recorded_run *run_record(const held_run *run)
{
    return ts_recording_run(run->recording, run->index);
}

ts_lesson *run_lesson(held_run *run)
{
    if (!run->lesson && !run->worker)
        run->lesson = ts_lesson_open(run->recording, run->index);
    return run->lesson;
}

// "H100" for "NVIDIA H100 80GB HBM3", and "RTX 4090" for "NVIDIA GeForce RTX 4090".
static void add_model(const char *device, ts_buffer *text)
{
    static const char *const brands[] = {"NVIDIA ", "GeForce ", "Tesla "};
    for (size_t i = 0; i < TS_COUNT(brands); i++)
        if (strncmp(device, brands[i], strlen(brands[i])) == 0)
            device += strlen(brands[i]);
    size_t length = strcspn(device, "0123456789");
    length += strcspn(device + length, " -");
    ts_buffer_printf(text, "%.*s", length ? (int)length : 3, length ? device : "GPU");
}

void run_origin(const held_run *run, ts_buffer *text)
{
    const ts_run_info *info = &run_record(run)->info;
    if (info->backend == TS_BACKEND_GPU) {
        add_model(info->device, text);
        ts_buffer_printf(text, run->origin.is_live ? " live" : " recording");
    } else if (strcmp(info->order, "random") == 0) {
        ts_buffer_printf(text, "simulator, seed %" PRIu64, info->seed);
    } else if (*info->order && strcmp(info->order, "gpu-like") != 0) {
        ts_buffer_printf(text, "simulator, %s", info->order);
    } else {
        ts_buffer_printf(text, "simulator");
    }
}

void run_free(held_run *run)
{
    if (!run)
        return;
    if (run->worker)
        ts_worker_close(run->worker);
    if (run->lesson)
        ts_lesson_close(run->lesson);
    if (run->timeline)
        ts_timeline_close(run->timeline);
    ts_tiles_close(run->tiles);
    if (run->owns_recording)
        ts_recording_close(run->recording);
    if (run->target)
        ts_target_close(run->target);
    free(run);
}

uint32_t explorer_add_run(explorer *app, ts_recording *recording, uint32_t index, bool owned)
{
    held_run *run = ts_alloc(1, sizeof *run);
    *run = (held_run){.recording = recording, .index = index, .owns_recording = owned};
    TS_PUSH(app->runs, run);
    return (uint32_t)app->runs.count - 1;
}

static void report_failure(explorer *app, const char *message)
{
    if (!app->runs.count && app->options.target && !app->view.overlay)
        ts_error_set(&app->failure, "%s", message);
    else
        explorer_report(app, message);
    app->quitting |= app->failure.message != NULL;
}

// A whole program may be traced from a later launch on.
static uint32_t first_traced_launch(const ts_recorded_run *record)
{
    for (uint32_t i = 0; i < record->launch_count; i++)
        if (record->launches[i]->launch.traced_count)
            return i;
    return TS_NONE;
}

// A recording's runs keep their numbers, so that a walk-through in it can name them.
static void show_pending(explorer *app)
{
    held_run *run = app->pending;
    app->pending = NULL;
    uint32_t first = (uint32_t)app->runs.count, count = ts_recording_run_count(run->recording);
    ts_target *target = run->target;
    uint32_t wanted = target->options.run < count ? target->options.run : 0;
    run->target = NULL;
    TS_PUSH(app->runs, run);
    for (uint32_t index = 1; index < count; index++)
        explorer_add_run(app, run->recording, index, false);
    for (uint32_t index = 0; index < count; index++)
        app->runs.items[first + index]->file_target = target;
    app->runs.items[first + wanted]->target = target;
    explorer_show_launch(app, first + wanted,
                         first_traced_launch(run_record(app->runs.items[first + wanted])));
    if (!first && app->screen && ts_target_is_command(target) && !target->source &&
        !app->view.overlay)
        explorer_do(app, "program");
    if (*run->origin.notice) {
        explorer_say(app, ROLE_WARNING, "%s", run->origin.notice);
        app->message_is_aside = true;
    }
}

// A command's later processes, and the later runs of a pipe, come after the first is on screen.
static void add_later_runs(explorer *app, const held_run *owner)
{
    uint32_t known = 0;
    for (size_t i = 0; i < app->runs.count; i++)
        known += app->runs.items[i]->recording == owner->recording;
    for (; known && known < ts_recording_run_count(owner->recording); known++) {
        uint32_t added = explorer_add_run(app, owner->recording, known, false);
        app->runs.items[added]->file_target = owner->file_target;
        app->runs.items[added]->origin = owner->origin;
    }
}

static void take_news(explorer *app, held_run *run, ts_worker_status status)
{
    ts_recording_refresh(run->recording);
    run->origin = status.origin;
    add_later_runs(app, run);
    char *error = ts_copy_text(status.error);
    if (status.ended) {
        ts_worker_close(run->worker);
        run->worker = NULL;
    }
    bool has_record = ts_recording_run_count(run->recording) > 0;
    bool has_launch = has_record && run_record(run)->launch_count > 0;
    // A lesson's recording is only being copied. Shown half read, it would lose the first keys.
    bool can_watch = (status.origin.is_live || status.origin.is_arriving) && has_launch &&
                     first_traced_launch(run_record(run)) != TS_NONE;
    bool can_show = status.ended ? has_launch || (has_record && !error) : can_watch;
    if (run == app->pending && can_show) {
        show_pending(app);
    } else if (run == app->pending && status.ended) {
        const char *damage = ts_recording_damage(run->recording);
        report_failure(app, error ? error : damage ? damage : "the run was cancelled");
        explorer_drop_pending(app);
    } else if (run == app->run && status.ended) {
        explorer_tell_run_changed(app);
    }
    if (error && has_launch)
        explorer_say(app, ROLE_ERROR, "%s", error);
    free(error);
}

held_run *working_run(const explorer *app)
{
    for (size_t i = 0; i < app->runs.count && !app->pending; i++)
        if (app->runs.items[i]->worker)
            return app->runs.items[i];
    return app->pending;
}

void explorer_drop_pending(explorer *app)
{
    run_free(app->pending);
    app->pending = NULL;
}

static ts_worker *start_usual_worker(explorer *app, held_run *run, ts_error *error)
{
    (void)app;
    return ts_worker_start(run->target, &run->recording, error);
}

void explorer_start(explorer *app, ts_target *target)
{
    explorer_start_with(app, target, start_usual_worker);
}

void explorer_start_with(explorer *app, ts_target *target, worker_starter *start_worker)
{
    explorer_drop_pending(app);
    // One worker at a time: an earlier one keeps what it has traced.
    for (held_run *earlier; (earlier = working_run(app));) {
        ts_worker_cancel(earlier->worker);
        take_news(app, earlier, ts_worker_poll(earlier->worker));
        if (earlier->worker) {
            ts_worker_cancel(earlier->worker);
            take_news(app, earlier, ts_worker_wait(earlier->worker));
        }
    }
    ts_error error = {0};
    held_run *run = ts_alloc(1, sizeof *run);
    *run = (held_run){.target = target, .started = ts_seconds()};
    run->worker = start_worker(app, run, &error);
    if (!run->worker) {
        report_failure(app, error.message);
        ts_error_clear(&error);
        run_free(run);
        return;
    }
    run->owns_recording = true;
    app->pending = run;
    take_news(app, run, ts_worker_poll(run->worker));
}

void explorer_wait(explorer *app)
{
    for (held_run *run; (run = working_run(app));)
        take_news(app, run, ts_worker_wait(run->worker));
}

static void set_alarm(explorer *app, alarm_clock *alarm)
{
    const watch *state = feature_state(app, &workers_feature);
    held_run *run = working_run(app);
    if (!run)
        return;
    alarm->at = state->looked_at + PROGRESS_SECONDS;
    if (run == app->pending)
        alarm->descriptor = ts_worker_descriptor(run->worker);
}

static void wake(explorer *app)
{
    watch *state = feature_state(app, &workers_feature);
    held_run *run = working_run(app);
    if (run)
        take_news(app, run, ts_worker_poll(run->worker));
    state->looked_at = ts_seconds();
}

// A target reads its whole file, so of a file's many runs only the one on screen gets its own.
static void lend_target(explorer *app)
{
    watch *state = feature_state(app, &workers_feature);
    held_run *run = app->run;
    if (!app->screen || !run || run->target || !run->file_target)
        return;
    if (state->borrower) {
        ts_target_close(state->borrower->target);
        state->borrower->target = NULL;
    }
    ts_target_options options = run->file_target->options;
    options.run = run->index;
    ts_error ignored = {0};
    run->target = ts_target_with(run->file_target, &options, &ignored);
    ts_error_clear(&ignored);
    state->borrower = run;
}

static bool is_working(explorer *app)
{
    return working_run(app) != NULL;
}

static void interrupt(explorer *app, const request *asked)
{
    (void)asked;
    held_run *run = working_run(app);
    if (run)
        ts_worker_cancel(run->worker);
    else
        app->quitting = true;
}

static style header(explorer *app, ts_buffer *text)
{
    ts_ending ending = ts_timeline_launch(app->timeline)->status.ending;
    uint64_t blocks = ts_volume(app->launch->grid);
    if (ending == TS_END_FINISHED)
        ending = run_record(app->run)->status.ending;
    if (app->run->worker)
        ts_buffer_printf(text, "running");
    else if (ending == TS_END_BUDGET || ending == TS_END_CUT_OFF)
        ts_buffer_printf(text, "cut off");
    else if (ending != TS_END_FINISHED)
        ts_buffer_printf(text, "%s", ts_ending_name(ending));
    else if (ts_recording_damage(app->run->recording))
        ts_buffer_printf(text, "damaged");
    else if (app->launch->traced_count < blocks)
        ts_buffer_printf(text, "%u/%" PRIu64 " blocks traced", app->launch->traced_count, blocks);
    return ROLE_WARNING | STYLE_REVERSE;
}

static const action actions[] = {
    {"cancel", "C-c", "cancel the run, keeping its trace", interrupt, .hint = "Ctrl-C cancel",
     .when = is_working, .anywhere = true},
    {"interrupt", "C-c", NULL, interrupt, .anywhere = true},
};

const feature workers_feature = {
    "Runs",       FEATURE_ACTIONS(actions), .state_size = sizeof(watch), .set_alarm = set_alarm,
    .wake = wake, .header = header,         .run_changed = lend_target,
};
