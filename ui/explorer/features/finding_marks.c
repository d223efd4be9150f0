// Marks findings in the header, the source, memory, the threads and the timeline.
#include <string.h>

#include "explorer/features/findings.h"

typedef struct spot {
    ts_location line;
    memory_cell cell;
    uint32_t block;
    uint64_t first_step, last_step;
} spot;

typedef bool (*finding_test)(const explorer *app, const ts_finding *finding, const spot *where);

// Notes would crowd the rest out, so only the source has them.
static mark first_mark(explorer *app, ts_severity least, finding_test test, const spot *where)
{
    static const char *const glyphs[] = {"i", "?", "!"};
    const ts_report *report = run_report(app);
    const ts_finding *shown = report && report->finding_count ? shown_finding(app) : NULL;
    if (shown && test(app, shown, where))
        return (mark){glyphs[shown->severity], finding_look(shown) | STYLE_REVERSE};
    for (size_t i = 0; report && i < report->finding_count; i++) {
        const ts_finding *finding = &report->findings[i];
        if (finding->severity < least)
            break;
        if (!finding->accepted && test(app, finding, where))
            return (mark){glyphs[finding->severity], finding_look(finding)};
    }
    return (mark){0};
}

static bool is_at_line(const explorer *app, const ts_finding *finding, const spot *where)
{
    for (uint32_t i = 0; i < finding->location_count; i++)
        if (finding->locations[i].line == where->line.line &&
            !strcmp(finding->locations[i].file, app->module->sources[where->line.source].path))
            return true;
    return false;
}

static bool is_at_cell(const explorer *app, const ts_finding *finding, const spot *where)
{
    const memory_cell *cell = &where->cell;
    bool is_shared = app->launch->regions[cell->region].space == TS_SPACE_SHARED;
    for (uint32_t i = 0; finding->launch == app->view.launch && i < finding->party_count; i++) {
        const ts_party *party = &finding->parties[i];
        if (party->region == cell->region && (!is_shared || party->block == cell->block) &&
            party->offset < (int64_t)(cell->offset + cell->size) &&
            party->offset > (int64_t)cell->offset - party->size)
            return true;
    }
    return false;
}

static bool is_in_steps(const explorer *app, const ts_finding *finding, const spot *where)
{
    for (uint32_t i = 0; finding->launch == app->view.launch && i < finding->party_count; i++) {
        const ts_party *party = &finding->parties[i];
        if (party->block == where->block && party->step >= where->first_step &&
            party->step <= where->last_step)
            return true;
    }
    return false;
}

static mark mark_line(explorer *app, ts_location line)
{
    return first_mark(app, TS_SEVERITY_NOTE, is_at_line, &(spot){.line = line});
}

static mark mark_cell(explorer *app, memory_cell cell)
{
    return first_mark(app, TS_SEVERITY_WARNING, is_at_cell, &(spot){.cell = cell});
}

static mark mark_steps(explorer *app, uint32_t block, uint64_t first, uint64_t last)
{
    return first_mark(app, TS_SEVERITY_WARNING, is_in_steps,
                      &(spot){.block = block, .first_step = first, .last_step = last});
}

static mark mark_thread(explorer *app, uint32_t block, uint32_t thread)
{
    const ts_finding *finding = app->view.thread_selected ? shown_finding(app) : NULL;
    for (uint32_t i = 0; finding && i < finding->party_count; i++)
        if (finding->parties[i].block == block && finding->parties[i].thread == thread)
            return (mark){"!", finding_look(finding) | STYLE_BOLD};
    return (mark){0};
}

static style header(explorer *app, ts_buffer *text)
{
    const ts_report *report = run_report(app);
    if (!report && !app->run->worker)
        ts_buffer_printf(text, "checking" GLYPH_MORE);
    const ts_finding *worst = NULL;
    size_t count = 0;
    for (size_t i = 0; report && i < report->finding_count; i++) {
        const ts_finding *finding = &report->findings[i];
        if (finding->accepted || (worst && finding->severity != worst->severity))
            continue;
        worst = finding;
        count++;
    }
    if (!worst)
        return ROLE_BAR;
    ts_buffer_printf(text, "%zu %s%s", count, ts_severity_name(worst->severity),
                     count == 1 ? "" : "s");
    return worst->severity == TS_SEVERITY_NOTE ? ROLE_BAR : finding_look(worst) | STYLE_REVERSE;
}

const feature finding_marks_feature = {
    "Findings",
    .mark_line = mark_line,
    .mark_cell = mark_cell,
    .mark_thread = mark_thread,
    .mark_steps = mark_steps,
    .header = header,
};
