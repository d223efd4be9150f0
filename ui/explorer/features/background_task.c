// Searches and GPU runs in a worker, while the keys go on working.
#include <stdlib.h>
#include <string.h>

#include "explorer/features/schedules.h"

#define WORDS "words"
#define MOMENT "moment"

typedef struct task_state {
    const background_task *current;
    ts_worker *worker;
    ts_recording *output;
} task_state;

static task_state *state_of(explorer *app)
{
    return feature_state(app, &background_task_feature);
}

static bool is_under_way(explorer *app)
{
    return state_of(app)->worker != NULL;
}

bool can_start_background_task(explorer *app)
{
    return app->timeline && !working_run(app) && !is_under_way(app);
}

ts_target *origin_target(const explorer *app)
{
    const char *title = run_record(app->run)->info.title;
    for (size_t i = app->view.run + 1; i--;) {
        const held_run *run = app->runs.items[i];
        if (run->target && strcmp(run_record(run)->info.title, title) == 0)
            return run->target;
    }
    return NULL;
}

static bool work(void *context, int descriptor, const volatile sig_atomic_t *cancel, ts_run *run,
                 ts_error *error)
{
    (void)run;
    ts_writer *output = ts_writer_open(descriptor);
    return state_of(context)->current->work(context, output, cancel, error) &&
           ts_writer_close(output, error);
}

static void drop(explorer *app)
{
    task_state *state = state_of(app);
    ts_worker_close(state->worker);
    ts_recording_close(state->output);
    *state = (task_state){0};
}

static void take_news(explorer *app, ts_worker_status status)
{
    task_state *state = state_of(app);
    if (!status.ended)
        return;
    if (status.error) {
        explorer_say(app, ROLE_WARNING, "%s failed: %s", state->current->doing, status.error);
    } else {
        ts_recording_refresh(state->output);
        state->current->finish(app, state->output);
        state->output = NULL;
    }
    drop(app);
}

void start_background_task(explorer *app, const background_task *wanted)
{
    task_state *state = state_of(app);
    ts_error error = {0};
    state->current = wanted;
    state->worker = ts_worker_start_task(work, app, &state->output, &error);
    if (!state->worker)
        explorer_say(app, ROLE_ERROR, "%s", error.message);
    else if (!app->screen)
        take_news(app, ts_worker_wait(state->worker));
    ts_error_clear(&error);
}

void hand_back_run(ts_writer *output, ts_recording *recording, ts_moment moment, const char *words)
{
    if (recording)
        ts_writer_copy_run(output, recording, 0);
    ts_writer_attach(output, MOMENT, &moment, sizeof moment);
    ts_writer_attach(output, WORDS, words, strlen(words));
}

void show_handed_run(explorer *app, ts_recording *output)
{
    ts_buffer words = {0}, bytes = {0};
    ts_moment moment = {0};
    ts_recording_attachment(output, WORDS, &words);
    if (ts_recording_attachment(output, MOMENT, &bytes) && bytes.size == sizeof moment)
        memcpy(&moment, bytes.data, sizeof moment);
    if (ts_recording_run_count(output)) {
        uint32_t index = explorer_add_run(app, output, 0, true);
        app->runs.items[index]->origin.is_live = true;
        explorer_show_launch(app, index, moment.launch);
        if (app->timeline)
            explorer_go(app, moment.step);
    } else {
        ts_recording_close(output);
    }
    while (words.size && words.data[words.size - 1] == '\n')
        words.data[--words.size] = '\0';
    explorer_say(app, ROLE_NARRATION, "%s", ts_buffer_text(&words));
    free(words.data);
    free(bytes.data);
}

static void set_alarm(explorer *app, alarm_clock *alarm)
{
    if (is_under_way(app))
        alarm->descriptor = ts_worker_descriptor(state_of(app)->worker);
}

static void wake(explorer *app)
{
    if (is_under_way(app))
        take_news(app, ts_worker_poll(state_of(app)->worker));
}

static void cancel(explorer *app, const request *asked)
{
    (void)asked;
    ts_worker_cancel(state_of(app)->worker);
}

static bool status(explorer *app, area place)
{
    if (is_under_way(app))
        draw_format(place, 0, 0, ROLE_WARNING, "%s" GLYPH_MORE, state_of(app)->current->doing);
    return is_under_way(app);
}

static const action actions[] = {
    {"cancel", "C-c", NULL, cancel, .hint = "Ctrl-C cancel", .when = is_under_way,
     .anywhere = true},
};

const feature background_task_feature = {
    "Schedules",      FEATURE_ACTIONS(actions), .state_size = sizeof(task_state),
    .close = drop,    .set_alarm = set_alarm,   .wake = wake,
    .status = status,
};
