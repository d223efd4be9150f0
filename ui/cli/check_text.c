// A checker's report as compiler-style diagnostics.
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

#include "cli/check_output.h"
#include "cli/command.h"
#include "cli/expectations.h"

static void add_place(ts_buffer *text, const ts_place *place)
{
    if (place->line)
        ts_buffer_printf(text, "%s:%u: ", place->file, place->line);
    else
        ts_buffer_printf(text, "tilestep: ");
}

static void add_quote(ts_buffer *text, const ts_place *place)
{
    if (*place->text)
        ts_buffer_printf(text, "%6u | %s\n", place->line, place->text + strspn(place->text, " \t"));
}

static void add_remark(ts_buffer *text, const char *lead, const char *remark)
{
    if (*remark)
        ts_buffer_printf(text, "%6s: %s\n", lead, remark);
}

// The second line gets a diagnostic of its own, so that an editor can go there too.
static void add_second_place(ts_buffer *text, const ts_finding *finding)
{
    const ts_place *place = &finding->locations[1];
    const char *label = "the other line";
    for (uint32_t i = 0; i < finding->party_count; i++)
        if (finding->parties[i].place.line == place->line &&
            !strcmp(finding->parties[i].place.file, place->file))
            label = finding->parties[i].label;
    add_place(text, place);
    ts_buffer_printf(text, "note: %s\n", label);
    add_quote(text, place);
}

static bool is_same_line(const ts_place *a, const ts_place *b)
{
    return a->line == b->line && (!a->line || !strcmp(a->file, b->file));
}

static void add_calls(ts_buffer *text, const ts_finding *finding)
{
    for (uint32_t i = 0; finding->severity != TS_SEVERITY_NOTE && i < finding->party_count; i++) {
        const ts_party *party = &finding->parties[i];
        if (!party->call.line || (i && is_same_line(&party->call, &finding->parties[0].call)))
            continue;
        add_place(text, &party->call);
        ts_buffer_printf(text, "note: line %u is reached from this call\n", party->place.line);
        add_quote(text, &party->call);
    }
}

// "k.cu:12-15, 20"
static void add_other_lines(ts_buffer *text, const ts_finding *finding)
{
    ts_buffer lines = {0};
    const char *file = NULL;
    const ts_place *end = finding->locations + finding->location_count;
    for (const ts_place *at = finding->locations + finding->example_location_count; at < end;
         at++) {
        if (is_same_line(at, &finding->parties[0].call) ||
            is_same_line(at, &finding->parties[1].call))
            continue;
        bool is_new_file = !file || strcmp(file, at->file) != 0;
        ts_buffer_printf(&lines, "%s%s%s%u", file ? ", " : "", is_new_file ? at->file : "",
                         is_new_file ? ":" : "", at->line);
        file = at->file;
        const ts_place *first = at;
        while (at + 1 < end && is_same_line(at + 1, &(ts_place){file, .line = at->line + 1}))
            at++;
        if (at != first)
            ts_buffer_printf(&lines, "-%u", at->line);
    }
    add_remark(text, "also", ts_buffer_text(&lines));
    free(lines.data);
}

static void add_witness(ts_buffer *text, const char *description)
{
    for (const char *line = description; *line;) {
        size_t length = strcspn(line, "\n");
        ts_buffer_printf(text, "%*s%.*s\n", line == description ? 2 : 4, "", (int)length, line);
        line += length + (line[length] != '\0');
    }
}

static void add_finders(ts_buffer *text, const ts_merged_report *merged, const ts_finders *finders)
{
    enum { MOST_NAMED = 4 };
    ts_buffer_printf(text, "%6s:", "in");
    for (size_t i = 0; i < TS_MIN(finders->count, MOST_NAMED); i++)
        ts_buffer_printf(text, "%s %s", i ? "," : "", merged->processes[finders->items[i]].title);
    if (finders->count > MOST_NAMED)
        ts_buffer_printf(text, " and %zu more", finders->count - MOST_NAMED);
    ts_buffer_printf(text, "\n");
}

// A template's arguments can run to thousands of letters.
static void add_kernel(ts_buffer *text, const char *before, const char *name)
{
    enum { LONGEST_NAME = 80 };
    if (strlen(name) > LONGEST_NAME && strchr(name, '<'))
        ts_buffer_printf(text, "%s%.*s<...>", before, (int)strcspn(name, "<"), name);
    else
        ts_buffer_printf(text, "%s%s", before, name);
}

void check_add_finding_text(const check_output *output, size_t index, ts_buffer *text)
{
    const ts_finding *finding = &output->report->findings[index];
    const ts_finders *finders = &output->merged->finders[index];
    uint32_t launch_count = output->merged->processes[finders->items[0]].launch_count;
    add_place(text, &finding->locations[0]);
    ts_buffer_printf(text, "%s: %s [%s]\n", ts_severity_name(finding->severity), finding->message,
                     ts_finding_kind_name(finding->kind));
    if (finding->location_count)
        add_quote(text, &finding->locations[0]);
    if (finding->example_location_count > 1)
        add_second_place(text, finding);
    add_calls(text, finding);
    add_other_lines(text, finding);
    add_remark(text, "why", finding->reason);
    add_remark(text, "fix", finding->remedy);
    if (finding->launch != TS_NONE || finding->count > 1) {
        ts_buffer_printf(text, "%6s: %" PRIu64 " time%s", "seen", finding->count,
                         finding->count == 1 ? "" : "s");
        if (finding->launch != TS_NONE)
            add_kernel(text, finding->count == 1 ? " in " : ", first in ", finding->kernel);
        if (finding->launch != TS_NONE && launch_count > 1)
            ts_buffer_printf(text, " (launch %u)", finding->launch + 1);
        ts_buffer_printf(text, "\n");
    }
    if (output->merged->process_count > 1 || ts_is_of_child_process(&output->report->run))
        add_finders(text, output->merged, finders);
    ts_buffer_printf(text, "\n");
}

static void add_ratio(ts_buffer *text, int width, uint64_t total, uint64_t requests)
{
    if (requests)
        ts_buffer_printf(text, " %*.1f", width, (double)total / (double)requests);
    else
        ts_buffer_printf(text, " %*s", width, "-");
}

static void add_cost_row(ts_buffer *text, const ts_line_cost *line, const char *before)
{
    const ts_cost *cost = &line->cost;
    ts_buffer_printf(text, "%10" PRIu64, cost->requests);
    add_ratio(text, 9, cost->lanes, cost->requests);
    ts_buffer_printf(text, " %14" PRIu64, cost->conflicts);
    add_ratio(text, 11, cost->sectors, cost->global_requests);
    ts_buffer_printf(text, " %17" PRIu64 "  %s%s:%u\n", cost->contended_lanes, before,
                     line->place.file, line->place.line);
}

static void add_costs(ts_buffer *text, const ts_report *report)
{
    ts_buffer_printf(text, "%10s %9s %14s %11s %17s  line\n", "requests", "lanes/req",
                     "bank conflicts", "sectors/req", "contended atomics");
    for (const ts_line_cost *line = report->costs; line < report->costs + report->cost_count;
         line++) {
        add_cost_row(text, line, "");
        for (uint32_t i = 0; line->call_count > 1 && i < line->call_count; i++)
            add_cost_row(text, &line->calls[i], "  from ");
    }
    ts_buffer_printf(text, "\n");
}

static void add_suppressions(ts_buffer *text, const suppressions *all)
{
    for (const suppression *each = all->known.items; each < all->known.items + all->known.count;
         each++) {
        if (!each->origin.line)
            continue;
        add_place(text, &each->origin);
        if (each->hidden)
            ts_buffer_printf(text, "this suppression hid what was seen %" PRIu64 " time%s\n",
                             each->hidden, each->hidden == 1 ? "" : "s");
        else
            ts_buffer_printf(text, "this suppression hid nothing\n");
    }
}

static void add_summary(ts_buffer *text, const check_output *output)
{
    const ts_report *report = output->report;
    size_t counts[TS_SEVERITY_ERROR + 1] = {0}, accepted = 0;
    for (size_t i = 0; i < report->finding_count; i++)
        *(report->findings[i].accepted ? &accepted : &counts[report->findings[i].severity]) += 1;

    const char *lead = "";
    if (!counts[TS_SEVERITY_ERROR] && !counts[TS_SEVERITY_WARNING]) {
        ts_buffer_printf(text, report->complete ? "no errors or warnings" : "nothing found so far");
        lead = ", ";
    }
    for (int severity = TS_SEVERITY_ERROR; severity >= TS_SEVERITY_NOTE; severity--) {
        if (!counts[severity])
            continue;
        ts_buffer_printf(text, "%s%zu %s%s", lead, counts[severity], ts_severity_name(severity),
                         counts[severity] == 1 ? "" : "s");
        lead = ", ";
    }
    if (accepted)
        ts_buffer_printf(text, ", %zu accepted", accepted);
    ts_buffer_printf(text, " in %u launch%s ", report->launch_count,
                     report->launch_count == 1 ? "" : "es");
    size_t launchers = 0;
    for (size_t i = 0; i < output->merged->process_count; i++)
        launchers += output->merged->processes[i].launch_count != 0;
    if (launchers > 1)
        ts_buffer_printf(text, "of %zu processes ", launchers);
    ts_buffer_printf(text, "(");
    const ts_run_info *run = &report->run;
    if (run->backend == TS_BACKEND_GPU)
        ts_buffer_printf(text, "%s, %s)\n", run->device, output->is_live ? "live" : "recording");
    else if (!strcmp(run->order, "random"))
        ts_buffer_printf(text, "simulator, seed %" PRIu64 ")\n", run->seed);
    else
        ts_buffer_printf(text, "simulator, %s order)\n", run->order);
    if (ts_skipped_others(run))
        ts_buffer_printf(text, "The blocks that were not traced were skipped (--skip-others).\n");
    if (report->lacks_locals)
        ts_buffer_printf(
            text,
            "Local variables and subscripts are judged only in a -G build, which this is not.\n");
    if (!report->complete)
        ts_buffer_printf(text, "The check is incomplete. %s\n", report->shortfall);
}

void check_print_text(const check_output *output, FILE *stream)
{
    const ts_report *report = output->report;
    ts_buffer text = {0};
    for (size_t i = 0; i < report->finding_count; i++) {
        if (!report->findings[i].accepted)
            check_add_finding_text(output, i, &text);
        if (output->witnesses)
            add_witness(&text, ts_buffer_text(&output->witnesses[i].description));
    }
    if (output->comparison)
        cli_add_comparison_text(output->comparison, &text);
    if (output->lists_costs)
        add_costs(&text, report);
    add_suppressions(&text, output->suppressions);
    add_summary(&text, output);
    cli_put_text(ts_buffer_text(&text), stream);
    free(text.data);
}
