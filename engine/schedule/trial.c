// Runs a subject once, and takes its result from the back end after each launch.
#include "schedule/trial.h"

#include <string.h>

#include "schedule/collect.h"

typedef struct observer {
    ts_trial *trial;
    ts_backend *backend;
    ts_sink next;
    const ts_launch *launch;
    ts_result *result;
    ts_error *error;
    bool lost_result;
} observer;

#define PASS_ON(watching, function, argument)                                                      \
    ((watching)->next.function ? (watching)->next.function((watching)->next.context, argument)     \
                               : (void)0)

static void run_begin(void *context, const ts_run_info *info)
{
    observer *watching = context;
    ts_run_info labelled = *info;
    if (watching->trial->order)
        labelled.order = watching->trial->order;
    PASS_ON(watching, run_begin, &labelled);
}

static void take_program(void *context, const ts_program *program)
{
    PASS_ON((observer *)context, program, program);
}

static void take_transfer(void *context, const ts_transfer *transfer)
{
    PASS_ON((observer *)context, transfer, transfer);
}

static void launch_begin(void *context, const ts_launch *launch)
{
    observer *watching = context;
    watching->launch = launch;
    watching->trial->steps = 0;
    PASS_ON(watching, launch_begin, launch);
}

static void take_event(void *context, const ts_event *event)
{
    observer *watching = context;
    watching->trial->steps++;
    if (event->kind == TS_EVENT_PRINT)
        ts_result_add_print(watching->result, event);
    PASS_ON(watching, event, event);
}

static void launch_end(void *context, const ts_outcome *outcome)
{
    observer *watching = context;
    ts_backend *backend = watching->backend;
    for (uint32_t i = 0; !outcome->ending && i < watching->launch->region_count; i++) {
        const ts_region *region = &watching->launch->regions[i];
        uint8_t *bytes = ts_result_place(watching->result, region);
        if (bytes && !backend->read(backend, region->address, bytes, region->size, watching->error))
            watching->lost_result = true;
    }
    PASS_ON(watching, launch_end, outcome);
}

static void run_end(void *context, const ts_outcome *outcome)
{
    observer *watching = context;
    ts_result_end(watching->result, outcome);
    PASS_ON(watching, run_end, outcome);
}

ts_result *ts_trial_on(ts_trial *trial, ts_backend *backend, ts_error *error)
{
    observer watching = {.trial = trial,
                         .backend = backend,
                         .next = trial->sink ? *trial->sink : (ts_sink){0},
                         .result = ts_result_begin(),
                         .error = error};
    ts_sink sink = {&watching,    run_begin,  take_program, take_transfer,
                    launch_begin, take_event, launch_end,   run_end};
    ts_session_options options = trial->subject->session;
    options.detail = trial->detail;
    ts_session *session = ts_session_open(backend, &options, &sink);
    bool ran = ts_job_run(trial->subject->job, session, NULL, error);
    ts_session_close(session);
    if (ran && !watching.lost_result)
        return watching.result;
    ts_result_free(watching.result);
    return NULL;
}

ts_result *ts_trial_simulate(ts_trial *trial, const ts_sim_options *options, ts_error *error)
{
    ts_backend *simulator = ts_sim_open(options);
    ts_result *result = ts_trial_on(trial, simulator, error);
    simulator->close(simulator);
    return result;
}

bool ts_subject_is_cancelled(const ts_subject *subject)
{
    return subject->session.cancel && *subject->session.cancel;
}

bool ts_subject_calls_malloc(const ts_subject *subject)
{
    for (size_t i = 0; i < subject->job->programs.count; i++) {
        const ts_program *program = subject->job->programs.items[i];
        for (uint32_t function = 0; function < program->function_count; function++)
            if (strcmp(program->functions[function].name, "malloc") == 0)
                return true;
    }
    return false;
}
