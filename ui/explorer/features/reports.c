// Checks each run on a thread of its own, with its own reader, so that keys never wait for it.
// Results that are to be compared need further runs, which a worker makes.
#include <pthread.h>
#include <signal.h>
#include <stdatomic.h>
#include <stdlib.h>

#include "explorer/features/findings.h"
#include "explorer/features/schedules.h"

#define LOOK_SECONDS 0.03  // between looks at a check under way
#define QUICK_EVENTS 50000 // a run this short is checked before it is drawn

typedef struct run_check {
    const held_run *run;
    ts_checker *checker;
    const ts_report *report;
    pthread_t thread;
    bool has_thread;
    atomic_bool is_done;
    bool precedes_frame; // a report that came in the middle of a frame needs another
    ts_target *target;   // if it has expectations
    ts_worker *worker;
    ts_recording *evidence;
    ts_comparison *comparison;
    ts_error failure; // of comparing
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

static bool gather(void *context, int descriptor, const volatile sig_atomic_t *cancel, ts_run *run,
                   ts_error *error)
{
    (void)run;
    const run_check *check = context;
    ts_run_spec spec = ts_run_spec_of(check->target, cancel);
    ts_writer *output = ts_writer_open(descriptor);
    return ts_gather_evidence(&spec, (ts_run_ref){check->run->recording, check->run->index}, output,
                              error) &&
           ts_writer_close(output, error);
}

static void fall_short(run_check *check, const char *why)
{
    char *sentence = ts_format("The results were not compared: %s", why);
    ts_checker_fall_short(check->checker, (ts_place){"", "", 0}, sentence);
    free(sentence);
}

static void start_comparing(run_check *check, const ts_target *origin)
{
    if (!origin || !ts_has_expectations(&origin->options.expectations))
        return;
    check->target = ts_target_with(origin, &origin->options, &check->failure);
    if (check->target)
        check->worker = ts_worker_start_task(gather, check, &check->evidence, &check->failure);
}

static void stop_comparing(run_check *check)
{
    ts_worker_close(check->worker);
    ts_recording_close(check->evidence);
    check->worker = NULL;
    check->evidence = NULL;
}

static void compare(run_check *check)
{
    ts_worker_status status = ts_worker_wait(check->worker);
    if (status.error) {
        ts_error_set(&check->failure, "%s", status.error);
    } else {
        ts_recording_refresh(check->evidence);
        check->comparison = ts_judge_by_evidence(
            check->target, (ts_run_ref){check->run->recording, check->run->index}, check->evidence,
            check->checker, &check->failure);
        check->evidence = NULL;
    }
    stop_comparing(check);
}

static void finish(run_check *check)
{
    if (check->has_thread)
        pthread_join(check->thread, NULL);
    check->has_thread = false;
    if (check->worker)
        compare(check);
    if (check->failure.message)
        fall_short(check, check->failure.message);
    ts_error_clear(&check->failure);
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
    start_comparing(check, origin_target(app));
    if (!app->screen || is_quick(run_record(app->run)) || !start_thread(check)) {
        play(check, app->run->recording);
        check->is_done = true;
    }
    if (!app->screen)
        finish(check);
    return check;
}

const ts_report *run_report(explorer *app)
{
    run_check *check = check_of_run(app);
    if (check && check->is_done && (!check->worker || ts_worker_poll(check->worker).ended))
        finish(check);
    return check ? check->report : NULL;
}

const ts_comparison *run_comparison(explorer *app)
{
    return run_report(app) ? check_of_run(app)->comparison : NULL;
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
    if (check && !check->precedes_frame)
        alarm->at = ts_seconds() + LOOK_SECONDS;
}

static void wake(explorer *app)
{
    if (run_report(app))
        check_of_run(app)->precedes_frame = true;
}

static void close_checks(explorer *app)
{
    run_checks *checks = feature_state(app, &reports_feature);
    for (size_t i = 0; i < checks->count; i++) {
        run_check *check = checks->items[i];
        ts_checker_cancel(check->checker);
        stop_comparing(check);
        finish(check);
        ts_comparison_free(check->comparison);
        ts_target_close(check->target);
        ts_checker_close(check->checker);
        free(check);
    }
    free(checks->items);
}

const feature reports_feature = {"Findings", .state_size = sizeof(run_checks),
                                 .close = close_checks, .set_alarm = set_alarm, .wake = wake};
