// The event loop: draw, sleep until something happens, and hand it out.
#include <limits.h>
#include <math.h>
#include <poll.h>
#include <signal.h>
#include <stdlib.h>

#include "explorer/features/schedules.h"

enum { KEYS_SLOT, SIGNALS_SLOT, FEATURE_SLOTS };

typedef struct event_loop {
    explorer *app;
    input *keys;
    double force_at; // when half an escape sequence is taken for keys
    struct pollfd *watched;
    alarm_clock *alarms;
} event_loop;

static void draw(explorer *app)
{
    for (size_t i = 0; i < feature_count; i++)
        if (features[i]->settled)
            features[i]->settled(app);
    int width, height;
    terminal_size(app->screen, &width, &height);
    explorer_draw(app, width, height);
    terminal_show(app->screen, &app->page, app->palette);
}

static void sleep_until_needed(event_loop *loop)
{
    double until = loop->force_at;
    for (size_t i = 0; i < feature_count; i++) {
        alarm_clock *alarm = &loop->alarms[i];
        *alarm = (alarm_clock){INFINITY, -1};
        if (features[i]->set_alarm)
            features[i]->set_alarm(loop->app, alarm);
        until = fmin(until, alarm->at);
        loop->watched[FEATURE_SLOTS + i] = (struct pollfd){alarm->descriptor, POLLIN, 0};
    }
    terminal *screen = loop->app->screen;
    loop->watched[KEYS_SLOT] = (struct pollfd){terminal_key_descriptor(screen), POLLIN, 0};
    loop->watched[SIGNALS_SLOT] = (struct pollfd){terminal_signal_descriptor(screen), POLLIN, 0};
    double milliseconds = fmin(fmax(ceil((until - ts_seconds()) * 1000), 0), INT_MAX);
    poll(loop->watched, FEATURE_SLOTS + feature_count, isinf(until) ? -1 : (int)milliseconds);
}

static void take_signals(explorer *app)
{
    for (int number; (number = terminal_next_signal(app->screen));) {
        if (number == SIGTSTP)
            terminal_suspend(app->screen);
        else if (number == SIGINT)
            explorer_do(app, "interrupt");
        else
            terminal_repaint(app->screen);
    }
}

static void take_input(event_loop *loop)
{
    explorer *app = loop->app;
    short happened = loop->watched[KEYS_SLOT].revents;
    bool force = !happened && ts_seconds() >= loop->force_at;
    if (!happened && !force)
        return;
    if (happened)
        input_read(loop->keys);
    loop->force_at = INFINITY;
    for (bool stale = false; !app->quitting; stale = true) {
        input_event event = input_next(loop->keys, force);
        if (event.kind == INPUT_PARTIAL)
            loop->force_at = ts_seconds() + ESCAPE_WAIT_SECONDS;
        app->quitting = event.kind == INPUT_CLOSED;
        if (event.kind < INPUT_KEY)
            return;
        // Clicks and moves depend on the layout, which the event before may have changed.
        if (stale)
            explorer_draw(app, app->page.width, app->page.height);
        explorer_input(app, &event);
    }
}

static void wake_features(event_loop *loop)
{
    double now = ts_seconds();
    for (size_t i = 0; i < feature_count; i++)
        if (loop->watched[FEATURE_SLOTS + i].revents || now >= loop->alarms[i].at)
            features[i]->wake(loop->app);
}

static void run_loop(explorer *app, input *keys)
{
    event_loop loop = {app, keys, INFINITY,
                       ts_alloc(FEATURE_SLOTS + feature_count, sizeof *loop.watched),
                       ts_alloc(feature_count, sizeof *loop.alarms)};
    while (!app->quitting) {
        draw(app);
        sleep_until_needed(&loop);
        take_signals(app);
        wake_features(&loop);
        take_input(&loop);
    }
    free(loop.watched);
    free(loop.alarms);
}

static void open_first_screen(explorer *app)
{
    const ts_target *given = app->options.target;
    ts_target *target = given ? ts_target_with(given, &given->options, &app->failure) : NULL;
    if (target && app->options.hold)
        start_held(app, target);
    else if (target)
        explorer_start(app, target);
    else if (!given)
        explorer_do(app, "gallery");
    app->quitting |= app->failure.message != NULL;
}

static void use_terminal(explorer *app)
{
    app->screen = terminal_open(&app->failure);
    if (!app->screen)
        return;
    input *keys = input_open(terminal_key_descriptor(app->screen));
    if (keys) {
        run_loop(app, keys);
        input_close(keys);
    } else {
        ts_error_set(&app->failure, "cannot read keys from this terminal; check TERM");
    }
    terminal_close(app->screen);
    app->screen = NULL;
}

bool explorer_run(const explorer_options *options, ts_error *error)
{
    bool has_utf8 = canvas_set_locale();
    explorer *app = explorer_new(options);
    app->page.ascii = !has_utf8;
    if (!app->failure.message)
        open_first_screen(app);
    if (!app->quitting && !app->failure.message)
        use_terminal(app);
    bool succeeded = !app->failure.message || ts_fail(error, "%s", app->failure.message);
    explorer_free(app);
    return succeeded;
}
