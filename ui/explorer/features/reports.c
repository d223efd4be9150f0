// Checks each run on a thread of its own, with its own reader, so that keys never wait for it.
#include <pthread.h>
#include <signal.h>
#include <stdatomic.h>
#include <stdlib.h>

#include "explorer/features/findings.h"

#define LOOK_SECONDS 0.03  // between looks at a check under way
#define QUICK_EVENTS 50000 // a run this short is checked before it is drawn

typedef struct run_check {
    const held_run *run;
    ts_checker *checker;
    const ts_report *report;
    pthread_t thread;
    bool has_thread;
    atomic_bool is_done;
} run_check;

typedef TS_VECTOR(run_check *) run_checks;

static void play(run_check *check, ts_recording *recording)
{
    ts_sink sink = ts_checker_sink(check->checker);
    ts_recording_play(recording, check->run->index, &sink);
}

static void *work(void *context)
{
    run_check *check = context;
    ts_recording *twin = ts_recording_twin(check->run->recording);
    if (twin) {
        play(check, twin);
        ts_recording_close(twin);
    }
    check->is_done = true;
    return NULL;
}

static bool is_quick(const ts_recorded_run *record)
{
    uint64_t events = 0;
    for (uint32_t i = 0; i < record->launch_count; i++)
        events += record->launches[i]->event_count;
    return events <= QUICK_EVENTS;
}

// Signals stay with the thread that owns the terminal.
static bool start_thread(run_check *check)
{
    sigset_t all, before;
    sigfillset(&all);
    pthread_sigmask(SIG_SETMASK, &all, &before);
    check->has_thread = pthread_create(&check->thread, NULL, work, check) == 0;
    pthread_sigmask(SIG_SETMASK, &before, NULL);
    return check->has_thread;
}

static void finish(run_check *check)
{
    if (check->has_thread)
        pthread_join(check->thread, NULL);
    check->has_thread = false;
    if (!check->report)
        check->report = ts_checker_report(check->checker);
}

// With no terminal nobody is kept waiting, and every frame is to be complete.
static run_check *check_of_run(explorer *app)
{
    run_checks *checks = feature_state(app, &reports_feature);
    if (!app->run || app->run->worker)
        return NULL;
    for (size_t i = 0; i < checks->count; i++)
        if (checks->items[i]->run == app->run)
            return checks->items[i];
    run_check *check = ts_alloc(1, sizeof *check);
    check->run = app->run;
    check->checker = ts_checker_open();
    TS_PUSH(*checks, check);
    if (!app->screen || is_quick(run_record(app->run)) || !start_thread(check)) {
        play(check, app->run->recording);
        finish(check);
    }
    return check;
}

const ts_report *run_report(explorer *app)
{
    run_check *check = check_of_run(app);
    if (check && check->is_done)
        finish(check);
    return check ? check->report : NULL;
}

const ts_report *await_report(explorer *app)
{
    run_check *check = check_of_run(app);
    if (check)
        finish(check);
    return check ? check->report : NULL;
}

static void set_alarm(explorer *app, alarm_clock *alarm)
{
    const run_check *check = app->timeline ? check_of_run(app) : NULL;
    if (check && !check->report)
        alarm->at = ts_seconds() + LOOK_SECONDS;
}

static void wake(explorer *app)
{
    run_report(app);
}

static void close_checks(explorer *app)
{
    run_checks *checks = feature_state(app, &reports_feature);
    for (size_t i = 0; i < checks->count; i++) {
        run_check *check = checks->items[i];
        ts_checker_cancel(check->checker);
        finish(check);
        ts_checker_close(check->checker);
        free(check);
    }
    free(checks->items);
}

const feature reports_feature = {"Findings", .state_size = sizeof(run_checks),
                                 .close = close_checks, .set_alarm = set_alarm, .wake = wake};
