// A checker's report as one JSON object. docs/checking.md lists the fields.
#include <stdlib.h>

#include "base/json.h"
#include "cli/check_output.h"
#include "cli/expectations.h"

static void add_place(ts_buffer *json, const ts_place *place)
{
    ts_json_text(json, "file", place->file);
    ts_json_number(json, "line", place->line);
}

static void add_party(ts_buffer *json, const ts_party *party)
{
    ts_json_open(json, NULL, '{');
    ts_json_number(json, "step", party->step);
    ts_json_text(json, "event", ts_event_kind_name(party->kind));
    ts_json_number(json, "block", party->block);
    ts_json_number(json, "thread", party->thread);
    ts_json_text(json, "text", party->label);
    add_place(json, &party->place);
    ts_json_close(json, '}');
}

static void add_example(ts_buffer *json, const ts_finding *finding)
{
    if (finding->launch == TS_NONE) {
        ts_json_null(json, "example");
        return;
    }
    ts_json_open(json, "example", '{');
    ts_json_number(json, "launch", finding->launch);
    ts_json_text(json, "kernel", finding->kernel);
    ts_json_text(json, "cell", finding->cell);
    ts_json_open(json, "threads", '[');
    for (uint32_t i = 0; i < finding->party_count; i++)
        add_party(json, &finding->parties[i]);
    ts_json_close(json, ']');
    ts_json_close(json, '}');
}

static void add_witness(ts_buffer *json, const ts_witness *witness)
{
    ts_json_open(json, "witness", '{');
    ts_json_bool(json, "found", witness->recording != NULL);
    ts_json_bool(json, "harmless", witness->is_harmless);
    ts_json_number(json, "tried", witness->tried);
    ts_json_number(json, "switches", witness->switches);
    ts_json_text(json, "description", witness->description.data);
    ts_json_close(json, '}');
}

static void add_finding(ts_buffer *json, const check_output *output, size_t index)
{
    const ts_finding *finding = &output->report->findings[index];
    const ts_witness *witness = output->witnesses ? &output->witnesses[index] : NULL;
    const ts_finders *finders = &output->merged->finders[index];
    ts_json_open(json, NULL, '{');
    ts_json_text(json, "kind", ts_finding_kind_name(finding->kind));
    ts_json_text(json, "severity", ts_severity_name(finding->severity));
    ts_json_text(json, "message", finding->message);
    ts_json_open(json, "locations", '[');
    for (uint32_t i = 0; i < finding->location_count; i++) {
        ts_json_open(json, NULL, '{');
        add_place(json, &finding->locations[i]);
        ts_json_close(json, '}');
    }
    ts_json_close(json, ']');
    ts_json_text(json, "reason", finding->reason);
    ts_json_text(json, "remedy", finding->remedy);
    ts_json_number(json, "count", finding->count);
    add_example(json, finding);
    ts_json_open(json, "processes", '[');
    for (size_t i = 0; i < finders->count; i++)
        ts_json_number(json, NULL, finders->items[i]);
    ts_json_close(json, ']');
    if (witness && witness->description.size)
        add_witness(json, witness);
    ts_json_close(json, '}');
}

static void add_findings(ts_buffer *json, const char *name, const check_output *output,
                         bool accepted)
{
    const ts_report *report = output->report;
    ts_json_open(json, name, '[');
    for (size_t i = 0; i < report->finding_count; i++)
        if (report->findings[i].accepted == accepted)
            add_finding(json, output, i);
    ts_json_close(json, ']');
}

static void add_cost(ts_buffer *json, const ts_line_cost *line)
{
    const ts_cost *cost = &line->cost;
    ts_json_open(json, NULL, '{');
    add_place(json, &line->place);
    ts_json_number(json, "requests", cost->requests);
    ts_json_number(json, "lanes", cost->lanes);
    ts_json_number(json, "shared_requests", cost->shared_requests);
    ts_json_number(json, "passes", cost->passes);
    ts_json_number(json, "conflicts", cost->conflicts);
    ts_json_number(json, "global_requests", cost->global_requests);
    ts_json_number(json, "sectors", cost->sectors);
    ts_json_number(json, "ideal_sectors", cost->ideal_sectors);
    ts_json_number(json, "atomic_lanes", cost->atomic_lanes);
    ts_json_number(json, "contended_lanes", cost->contended_lanes);
    if (line->call_count) {
        ts_json_open(json, "calls", '[');
        for (uint32_t i = 0; i < line->call_count; i++)
            add_cost(json, &line->calls[i]);
        ts_json_close(json, ']');
    }
    ts_json_close(json, '}');
}

static void add_processes(ts_buffer *json, const ts_merged_report *merged)
{
    ts_json_open(json, "processes", '[');
    for (size_t i = 0; i < merged->process_count; i++) {
        ts_json_open(json, NULL, '{');
        ts_json_text(json, "title", merged->processes[i].title);
        ts_json_number(json, "launches", merged->processes[i].launch_count);
        ts_json_bool(json, "complete", merged->processes[i].complete);
        ts_json_close(json, '}');
    }
    ts_json_close(json, ']');
}

static void add_suppressions(ts_buffer *json, const suppressions *all)
{
    ts_json_open(json, "suppressions", '[');
    for (const suppression *each = all->known.items; each < all->known.items + all->known.count;
         each++) {
        if (!each->origin.line)
            continue;
        ts_json_open(json, NULL, '{');
        add_place(json, &each->origin);
        ts_json_number(json, "hidden", each->hidden);
        ts_json_close(json, '}');
    }
    ts_json_close(json, ']');
}

void check_print_json(const check_output *output, FILE *stream)
{
    const ts_report *report = output->report;
    ts_buffer json = {0};
    ts_json_open(&json, NULL, '{');
    ts_json_bool(&json, "complete", report->complete);
    ts_json_bool(&json, "locals_judged", !report->lacks_locals);
    add_findings(&json, "findings", output, false);
    add_findings(&json, "accepted", output, true);
    ts_json_text(&json, "shortfall", report->shortfall);
    ts_json_text(&json, "backend", report->run.backend == TS_BACKEND_GPU ? "gpu" : "sim");
    ts_json_text(&json, "device", report->run.device);
    ts_json_bool(&json, "live", output->is_live);
    ts_json_bool(&json, "skipped_others", ts_skipped_others(&report->run));
    ts_json_number(&json, "launches", report->launch_count);
    ts_json_number(&json, "events", report->event_count);
    add_processes(&json, output->merged);
    add_suppressions(&json, output->suppressions);
    if (output->comparison)
        cli_add_comparison_json(output->comparison, &json);
    ts_json_open(&json, "costs", '[');
    for (size_t i = 0; i < report->cost_count; i++)
        add_cost(&json, &report->costs[i]);
    ts_json_close(&json, ']');
    ts_json_close(&json, '}');
    ts_json_print(&json, stream);
    free(json.data);
}
