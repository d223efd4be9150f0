#include "run/process_checks.h"

#include <stdlib.h>
#include <string.h>

#include "check/findings.h"
#include "run/run.h"

typedef struct merged_finding {
    ts_finding finding;
    ts_finders finders;
    size_t arrival;
} merged_finding;

struct ts_process_checks {
    ts_finding_test *accepts;
    void *context;
    ts_checker *latest;
    ts_sink next;                 // the latest's
    const char *title;            // the latest's; NULL until it has begun
    const char *file;             // from which runs now come; may be NULL
    const char *stopped_early;    // the latest run, as its user asked; or NULL
    TS_VECTOR(ts_checker *) kept; // those whose findings are in the report
    TS_VECTOR(ts_checked_process) processes;
    TS_VECTOR(merged_finding) findings;
    TS_VECTOR(ts_line_cost) costs;
    ts_names finding_keys, cost_keys;
    ts_merged_report merged;
    ts_arena arena;
};

static const char *keep(ts_process_checks *checks, const char *text)
{
    return ts_arena_copy(&checks->arena, text, strlen(text));
}

// Which of two lines comes first in an example depends on the order of the threads.
static const char *key_of(ts_process_checks *checks, const ts_finding *finding)
{
    const char *places[2] = {finding->message, ""};
    for (uint32_t i = 0; i < finding->example_location_count; i++)
        places[i] = ts_arena_format(&checks->arena, "%s:%u", finding->locations[i].file,
                                    finding->locations[i].line);
    int low = strcmp(places[0], places[1]) > 0;
    return ts_arena_format(&checks->arena, "%d %d %d %s\n%s", finding->kind, finding->severity,
                           finding->accepted, places[low], places[!low]);
}

// Returns whether the report now points into this one's checker.
static bool merge_findings(ts_process_checks *checks, const ts_report *report)
{
    size_t before = checks->findings.count;
    uint32_t process = (uint32_t)checks->processes.count;
    for (const ts_finding *each = report->findings; each < report->findings + report->finding_count;
         each++) {
        const char *key = key_of(checks, each);
        uint32_t index = ts_names_get(&checks->finding_keys, key, strlen(key));
        if (index < before) {
            checks->findings.items[index].finding.count += each->count;
        } else {
            index = (uint32_t)checks->findings.count;
            TS_PUSH(checks->findings, (merged_finding){*each, .arrival = index});
            ts_names_set(&checks->finding_keys, key, strlen(key), index);
        }
        ts_finders *finders = &checks->findings.items[index].finders;
        if (!finders->count || finders->items[finders->count - 1] != process)
            TS_PUSH(*finders, process);
    }
    return checks->findings.count > before;
}

static bool merge_costs(ts_process_checks *checks, const ts_report *report)
{
    size_t before = checks->costs.count;
    for (const ts_line_cost *each = report->costs; each < report->costs + report->cost_count;
         each++) {
        const char *key =
            ts_arena_format(&checks->arena, "%s:%u", each->place.file, each->place.line);
        uint32_t index = ts_names_get(&checks->cost_keys, key, strlen(key));
        if (index < before) {
            add_cost(&checks->costs.items[index].cost, &each->cost);
            checks->costs.items[index].call_count = 0; // they are of one process alone
        } else {
            ts_names_set(&checks->cost_keys, key, strlen(key), (uint32_t)checks->costs.count);
            TS_PUSH(checks->costs, *each);
        }
    }
    return checks->costs.count > before;
}

// What went wrong outranks what the user left out.
static void merge_shortfall(ts_process_checks *checks, const ts_report *report)
{
    ts_report *all = &checks->merged.report;
    const char *why = report->complete ? checks->stopped_early : report->shortfall;
    if (why && !all->finished && ts_has_suffix(checks->title, TS_PROCESS_TREE)) {
        all->shortfall = ts_arena_format(&checks->arena, "%s\n%s", all->shortfall, why);
    } else if (why && (all->complete || (all->finished && !report->finished))) {
        bool names_it =
            (checks->file || ts_is_of_child_process(&report->run)) && report->launch_count;
        all->shortfall = ts_arena_format(&checks->arena, "%s%s%s", names_it ? checks->title : "",
                                         names_it ? ": " : "", why);
    }
    all->complete &= !why;
    all->finished &= report->finished;
}

static void merge_latest(ts_process_checks *checks)
{
    ts_checker_accept(checks->latest, checks->accepts, checks->context);
    const ts_report *report = ts_checker_report(checks->latest);
    ts_report *all = &checks->merged.report;
    bool is_needed = !checks->processes.count;
    if (is_needed)
        *all = (ts_report){.complete = true, .finished = true, .shortfall = "", .run = report->run};
    is_needed |= merge_findings(checks, report);
    is_needed |= merge_costs(checks, report);
    merge_shortfall(checks, report);
    all->lacks_locals |= report->lacks_locals;
    all->launch_count += report->launch_count;
    all->event_count += report->event_count;
    TS_PUSH(checks->processes, (ts_checked_process){checks->title, report->launch_count,
                                                    report->complete && !checks->stopped_early});
    if (is_needed)
        TS_PUSH(checks->kept, checks->latest);
    else
        ts_checker_close(checks->latest);
    checks->latest = NULL;
}

static void open_checker(ts_process_checks *checks)
{
    checks->latest = ts_checker_open();
    checks->next = ts_checker_sink(checks->latest);
    checks->stopped_early = NULL;
}

static void on_run_begin(void *context, const ts_run_info *info)
{
    ts_process_checks *checks = context;
    if (checks->title) {
        merge_latest(checks);
        open_checker(checks);
    }
    checks->title = checks->file
                        ? ts_arena_format(&checks->arena, "%s in %s", info->title, checks->file)
                        : keep(checks, info->title);
    checks->next.run_begin(checks->next.context, info);
}

static void on_run_end(void *context, const ts_status *status)
{
    ts_process_checks *checks = context;
    if (status->ending == TS_END_FINISHED && *status->message)
        checks->stopped_early = keep(checks, status->message);
    checks->next.run_end(checks->next.context, status);
}

#define FORWARD(function, type)                                                                    \
    static void on_##function(void *context, const type *argument)                                 \
    {                                                                                              \
        const ts_sink *next = &((ts_process_checks *)context)->next;                               \
        if (next->function)                                                                        \
            next->function(next->context, argument);                                               \
    }
FORWARD(module, ts_module)
FORWARD(transfer, ts_transfer)
FORWARD(launch_begin, ts_launch)
FORWARD(event, ts_event)
FORWARD(launch_end, ts_status)
FORWARD(host, ts_host_event)
FORWARD(work, ts_work)
FORWARD(summary, ts_summary)
FORWARD(set_aside, ts_launch)
FORWARD(resume, ts_launch)

ts_process_checks *ts_process_checks_open(ts_finding_test *accepts, void *context)
{
    ts_process_checks *checks = ts_copy(&(ts_process_checks){accepts, context}, sizeof *checks);
    open_checker(checks);
    return checks;
}

ts_sink ts_process_checks_sink(ts_process_checks *checks)
{
    return (ts_sink){checks,   on_run_begin,  on_module,    on_transfer, on_launch_begin,
                     on_event, on_launch_end, on_run_end,   NULL,        on_host,
                     on_work,  on_summary,    on_set_aside, on_resume};
}

void ts_process_checks_read_from(ts_process_checks *checks, const char *file)
{
    checks->file = file;
}

ts_checker *ts_latest_checker(ts_process_checks *checks)
{
    return checks->latest;
}

static int most_severe_first(const void *left, const void *right)
{
    const merged_finding *a = left, *b = right;
    if (a->finding.severity != b->finding.severity)
        return a->finding.severity > b->finding.severity ? -1 : 1;
    return (a->arrival > b->arrival) - (a->arrival < b->arrival);
}

const ts_merged_report *ts_process_checks_report(ts_process_checks *checks)
{
    if (!checks->title)
        checks->title = "";
    merge_latest(checks);
    size_t count = checks->findings.count;
    if (count)
        qsort(checks->findings.items, count, sizeof(merged_finding), most_severe_first);
    ts_merged_report *merged = &checks->merged;
    ts_finders *finders = ts_arena_alloc(&checks->arena, count, sizeof *finders);
    merged->report.findings = ts_arena_alloc(&checks->arena, count, sizeof(ts_finding));
    for (size_t i = 0; i < count; i++) {
        merged->report.findings[i] = checks->findings.items[i].finding;
        finders[i] = checks->findings.items[i].finders;
    }
    merged->finders = finders;
    merged->report.finding_count = count;
    merged->report.costs = checks->costs.items;
    merged->report.cost_count = checks->costs.count;
    merged->processes = checks->processes.items;
    merged->process_count = checks->processes.count;
    return merged;
}

void ts_process_checks_close(ts_process_checks *checks)
{
    ts_checker_close(checks->latest);
    for (size_t i = 0; i < checks->kept.count; i++)
        ts_checker_close(checks->kept.items[i]);
    for (size_t i = 0; i < checks->findings.count; i++)
        free(checks->findings.items[i].finders.items);
    free(checks->kept.items);
    free(checks->processes.items);
    free(checks->findings.items);
    free(checks->costs.items);
    ts_names_free(&checks->finding_keys);
    ts_names_free(&checks->cost_keys);
    ts_arena_free(&checks->arena);
    free(checks);
}
