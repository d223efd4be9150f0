// The sink that checks a run: it follows launches, copies and the host's failed calls.
#include <stdatomic.h>
#include <stdlib.h>

#include "check/event_queue.h"
#include "check/initialization.h"
#include "check/stream_race.h"

static const run_analysis *const run_analyses[] = {&ts_stream_analysis, &ts_heap_analysis, NULL};

// Held until it is known whether the host says where the launch was made.
typedef struct refusal {
    const char *message, *kernel; // NULL if there is none
    uint32_t launch;
    ts_place place;
} refusal;

typedef struct waiting_launch {
    const ts_launch *launch;
    launch_runner *runner;
    bool has_missed_effects;
} waiting_launch;

struct ts_checker {
    finding_list findings;
    written_memory written;
    ts_table aims;
    footprint_cache *footprints;
    follower_list followers;
    launch_runner *runner;
    event_queue *queue; // to the runner, where events come faster than one thread can also check
    TS_VECTOR(waiting_launch) waiting;
    refusal refused;
    bool run_ended;
    atomic_bool is_cancelled;
    ts_report report;
};

static void fall_short(ts_checker *checker, const char *why)
{
    ts_fall_short(&checker->findings, (ts_place){0}, why);
}

static void stop_short(ts_checker *checker, const char *subject, const ts_status *status)
{
    fall_short(checker, ts_words(&checker->findings, "%s did not finish (%s): %s", subject,
                                 ts_ending_name(status->ending), status->message));
}

static ts_finding *count_host_finding(ts_checker *checker, ts_finding_kind kind,
                                      ts_severity severity, ts_place place)
{
    return ts_count_finding_at(&checker->findings, kind, severity, (ts_place[]){place, place}, 1);
}

static void report_refusal(ts_checker *checker)
{
    refusal refused = checker->refused;
    checker->refused = (refusal){0};
    if (!refused.message)
        return;
    ts_finding *finding =
        count_host_finding(checker, TS_FINDING_LAUNCH_ERROR, TS_SEVERITY_ERROR, refused.place);
    if (!finding)
        return;
    finding->message = refused.message;
    finding->kernel = refused.kernel ? refused.kernel : "";
    finding->launch = refused.kernel ? refused.launch : TS_NONE;
    finding->reason = "The kernel never ran, and nothing says so unless the program asks.";
    finding->remedy = "Keep the launch within the device's limits, and call cudaGetLastError() "
                      "after it.";
}

// What the stand-in has judged and put in words.
static void report_host_fault(ts_checker *checker, const ts_host_event *event)
{
    static const struct {
        ts_finding_kind kind;
        const char *remedy;
    } faults[] = {
        [TS_HOST_BAD_COPY] = {TS_FINDING_OUT_OF_BOUNDS,
                              "Check the direction, both pointers, and that the size is in bytes."},
        [TS_HOST_FAILED_CALL] = {TS_FINDING_RUNTIME_ERROR,
                                 "Check the status that every runtime call returns."},
        [TS_HOST_BAD_OPERAND] = {TS_FINDING_OUT_OF_BOUNDS,
                                 "Check the sizes and leading dimensions, which are column-major."},
        [TS_HOST_UNWRITTEN_OPERAND] = {TS_FINDING_UNINITIALIZED_READ,
                                       "Fill it first. C is read too, unless beta is 0."},
        [TS_HOST_OVERRUN] = {TS_FINDING_OUT_OF_BOUNDS,
                             "Check the host buffer's size, in bytes, and how long it lives. CUDA "
                             "would let this pass."},
        [TS_HOST_OVERLAPPING_COPY] = {TS_FINDING_DATA_RACE,
                                      "Copy through a second buffer: CUDA moves the bytes in no "
                                      "fixed order."}};
    if (event->kind >= TS_COUNT(faults) || !faults[event->kind].remedy)
        return;
    finding_list *list = &checker->findings;
    ts_finding_kind kind = faults[event->kind].kind;
    ts_finding *finding = count_host_finding(
        checker, kind, kind == TS_FINDING_RUNTIME_ERROR ? TS_SEVERITY_WARNING : TS_SEVERITY_ERROR,
        ts_host_place(list, event->file, event->line));
    if (!finding)
        return;
    finding->message = ts_arena_copy(&list->arena, event->text, event->size);
    finding->remedy = faults[event->kind].remedy;
}

static void on_host(void *context, const ts_host_event *event)
{
    ts_checker *checker = context;
    if (checker->queue)
        ts_event_queue_drain(checker->queue);
    for (size_t i = 0; i < checker->followers.count; i++)
        if (checker->followers.items[i].analysis->host)
            checker->followers.items[i].analysis->host(checker->followers.items[i].state, event);
    report_host_fault(checker, event);
    if (event->kind == TS_HOST_UNWRITTEN_COPY || event->kind == TS_HOST_PARTLY_WRITTEN_COPY)
        ts_report_unwritten_copy(&checker->written, &checker->findings, event);
    if (event->kind != TS_HOST_BAD_LAUNCH)
        return;
    finding_list *list = &checker->findings;
    ts_place place = ts_host_place(list, event->file, event->line);
    checker->refused.message = ts_arena_copy(&list->arena, event->text, event->size);
    if (place.line || !checker->refused.kernel)
        checker->refused.place = place;
    report_refusal(checker);
    fall_short(checker, "A launch was refused, so its kernel was not checked.");
}

static void on_run_begin(void *context, const ts_run_info *info)
{
    ts_checker *checker = context;
    ts_run_info *run = &checker->report.run;
    *run = *info;
    run->scenario = "";
    const char **texts[] = {&run->device, &run->driver, &run->order, &run->title, &run->variant};
    for (size_t i = 0; i < TS_COUNT(texts); i++)
        *texts[i] = ts_words(&checker->findings, "%s", *texts[i]);
}

static void on_transfer(void *context, const ts_transfer *transfer)
{
    ts_checker *checker = context;
    if (checker->queue)
        ts_event_queue_drain(checker->queue);
    ts_written_transfer(&checker->written, transfer);
    for (size_t i = 0; i < checker->followers.count; i++)
        if (checker->followers.items[i].analysis->transfer)
            checker->followers.items[i].analysis->transfer(checker->followers.items[i].state,
                                                           transfer);
}

static void on_work(void *context, const ts_work *work)
{
    const follower_list *followers = &((ts_checker *)context)->followers;
    for (size_t i = 0; i < followers->count; i++)
        if (followers->items[i].analysis->work)
            followers->items[i].analysis->work(followers->items[i].state, work);
}

static void on_launch_begin(void *context, const ts_launch *launch)
{
    ts_checker *checker = context;
    report_refusal(checker);
    checker->findings.launch = launch;
    checker->findings.has_missed_effects = false;
    const ts_run_info *run = &checker->report.run;
    bool splits_warps = run->backend == TS_BACKEND_SIM && strcmp(run->order, "gpu-like") != 0 &&
                        strcmp(run->order, "reversed") != 0 && strcmp(run->order, "late") != 0;
    launch_check start = {launch,
                          splits_warps,
                          .findings = &checker->findings,
                          .written = &checker->written,
                          .aims = &checker->aims,
                          .footprints = checker->footprints,
                          .traits = ts_kernel_traits(launch)};
    checker->runner = ts_runner_open(&start, checker->followers);
    if (run->backend == TS_BACKEND_GPU)
        checker->queue = ts_event_queue_open(checker->runner, launch->module);
    checker->report.launch_count++;
    checker->report.lacks_locals |=
        !ts_keeps_locals(launch->module) && launch->module->dialect != TS_DIALECT_TRITON;
}

static void on_summary(void *context, const ts_summary *summary)
{
    ts_runner_summary(((ts_checker *)context)->runner, summary);
}

static void on_event(void *context, const ts_event *event)
{
    ts_checker *checker = context;
    if (checker->queue)
        ts_event_queue_push(checker->queue, event);
    else
        ts_runner_event(checker->runner, event);
}

static void on_launch_end(void *context, const ts_status *status)
{
    ts_checker *checker = context;
    finding_list *list = &checker->findings;
    const ts_launch *launch = list->launch;
    if (checker->queue)
        ts_event_queue_close(checker->queue);
    checker->queue = NULL;
    checker->report.event_count += ts_runner_close(checker->runner, status);
    checker->runner = NULL;

    const ts_function *kernel = &launch->module->functions[launch->kernel];
    if (status->ending == TS_END_REFUSED)
        checker->refused = (refusal){ts_words(list, "%s", status->message),
                                     ts_words(list, "%s", kernel->source_name), launch->index,
                                     ts_place_at(list, kernel->location)};
    if (status->ending != TS_END_FINISHED)
        stop_short(checker, kernel->source_name, status);
    else if (!launch->traced_count && !list->shortfall)
        list->shortfall = ts_words(list, "A launch of %s was not traced.", kernel->source_name);
    else if (!traces_all(launch) && !list->shortfall)
        list->shortfall =
            ts_words(list, "Only %u of the %llu blocks of %s were traced.",
                     launch->detail == TS_DETAIL_OUTPUT ? 0 : launch->traced_count,
                     (unsigned long long)ts_volume(launch->grid), kernel->source_name);
    list->launch = NULL;
}

static void on_set_aside(void *context, const ts_launch *launch)
{
    ts_checker *checker = context;
    if (checker->queue)
        ts_event_queue_close(checker->queue);
    checker->queue = NULL;
    ts_runner_set_aside(checker->runner);
    TS_PUSH(checker->waiting,
            (waiting_launch){launch, checker->runner, checker->findings.has_missed_effects});
    checker->runner = NULL;
    checker->findings.launch = NULL;
}

static void on_resume(void *context, const ts_launch *launch)
{
    ts_checker *checker = context;
    waiting_launch *waiting = checker->waiting.items;
    while (waiting->launch != launch)
        waiting++;
    checker->runner = waiting->runner;
    checker->findings.launch = launch;
    checker->findings.has_missed_effects = waiting->has_missed_effects;
    *waiting = checker->waiting.items[--checker->waiting.count];
    ts_runner_resume(checker->runner);
}

static void on_run_end(void *context, const ts_status *status)
{
    ts_checker *checker = context;
    const ts_status cut_off = {TS_END_CUT_OFF, status->message};
    if (checker->runner)
        on_launch_end(checker, &cut_off);
    while (checker->waiting.count) {
        on_resume(checker, checker->waiting.items[0].launch);
        on_launch_end(checker, &cut_off);
    }
    report_refusal(checker);
    for (size_t i = 0; i < checker->followers.count; i++)
        if (checker->followers.items[i].analysis->end)
            checker->followers.items[i].analysis->end(checker->followers.items[i].state, status);
    if (status->ending != TS_END_FINISHED)
        stop_short(checker, "The run", status);
    checker->run_ended = true;
}

static bool on_tick(void *context)
{
    return !((ts_checker *)context)->is_cancelled;
}

void ts_checker_cancel(ts_checker *checker)
{
    checker->is_cancelled = true;
}

ts_checker *ts_checker_open(void)
{
    ts_checker *checker = ts_alloc(1, sizeof *checker);
    checker->footprints = ts_footprints_open();
    for (const run_analysis *const *each = run_analyses; *each; each++)
        TS_PUSH(checker->followers, (follower){*each, .state = (*each)->open(&checker->findings)});
    on_run_begin(checker, &(ts_run_info){TS_BACKEND_SIM, "", "", "", 0, "", "", ""});
    return checker;
}

ts_sink ts_checker_sink(ts_checker *checker)
{
    return (ts_sink){.context = checker,
                     .run_begin = on_run_begin,
                     .transfer = on_transfer,
                     .launch_begin = on_launch_begin,
                     .summary = on_summary,
                     .event = on_event,
                     .launch_end = on_launch_end,
                     .run_end = on_run_end,
                     .tick = on_tick,
                     .host = on_host,
                     .work = on_work,
                     .set_aside = on_set_aside,
                     .resume = on_resume};
}

ts_finding *ts_checker_add(ts_checker *checker, ts_finding_kind kind, ts_severity severity,
                           ts_place place, uint64_t count)
{
    finding_list *list = &checker->findings;
    ts_place kept = ts_host_place(list, place.line ? place.file : "", place.line);
    kept.text = ts_words(list, "%s", place.text ? place.text : "");
    return ts_count_finding_at(list, kind, severity, (ts_place[]){kept, kept}, count);
}

const char *ts_checker_words(ts_checker *checker, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    const char *words = ts_words_from(&checker->findings, format, arguments);
    va_end(arguments);
    return words;
}

void ts_checker_fall_short(ts_checker *checker, ts_place place, const char *why)
{
    ts_fall_short(&checker->findings, place, why);
}

void ts_checker_accept(ts_checker *checker, ts_finding_test *accepts, void *context)
{
    ts_findings_accept(&checker->findings, accepts, context);
}

const ts_report *ts_checker_report(ts_checker *checker)
{
    if (!checker->run_ended)
        fall_short(checker, "The run did not finish.");
    ts_findings_report(&checker->findings, &checker->report);
    return &checker->report;
}

void ts_checker_close(ts_checker *checker)
{
    if (!checker)
        return;
    for (size_t i = 0; i < checker->followers.count; i++)
        checker->followers.items[i].analysis->close(checker->followers.items[i].state);
    free(checker->followers.items);
    free(checker->waiting.items);
    ts_findings_free(&checker->findings);
    ts_written_free(&checker->written);
    ts_table_free(&checker->aims);
    ts_footprints_close(checker->footprints);
    free(checker);
}
