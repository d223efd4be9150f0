// --expect, --reference and exercises: the map of wrong cells, and opening at what is wrong.
#include <stdlib.h>
#include <string.h>

#include "explorer/features/findings.h"
#include "explorer/panes/panes.h"
#include "explorer/tiles/tile_view.h"
#include "run/marking.h"

typedef struct wrong_cells {
    const held_run *opened; // the latest run whose verdict has been shown
} wrong_cells;

const ts_mismatch *mismatch_in(explorer *app, uint32_t region)
{
    const ts_comparison *comparison = run_comparison(app);
    if (!comparison || region >= app->launch->region_count ||
        app->launch->regions[region].space == TS_SPACE_SHARED)
        return NULL;
    return ts_mismatch_of(comparison, app->launch->regions[region].allocation);
}

bool has_wrong_cells(explorer *app)
{
    for (uint32_t i = 0; app->launch && i < app->launch->region_count; i++)
        if (mismatch_in(app, i))
            return true;
    return false;
}

static uint64_t selected_index(const explorer *app, const ts_mismatch *mismatch)
{
    return app->view.offset / mismatch->actual.element->size;
}

static bool is_on_wrong_cell(explorer *app)
{
    const ts_mismatch *mismatch = app->timeline ? mismatch_in(app, app->view.region) : NULL;
    return mismatch && ts_verdict_at(mismatch, app->view.offset) == TS_CELL_WRONG;
}

void describe_wrong_cells(explorer *app, ts_buffer *text)
{
    if (is_on_wrong_cell(app)) {
        const ts_mismatch *mismatch = mismatch_in(app, app->view.region);
        ts_buffer_printf(text, "at the end, ");
        ts_mismatch_cell_text(mismatch, selected_index(app, mismatch), text);
        return;
    }
    size_t start = text->size;
    for (uint32_t i = 0; i < app->launch->region_count; i++) {
        const ts_mismatch *mismatch = mismatch_in(app, i);
        if (mismatch)
            ts_buffer_printf(text, "%s%s is wrong in %s", text->size > start ? "; " : "",
                             mismatch->name, mismatch->pattern);
    }
}

static void show_on_map(explorer *app, const ts_mismatch *mismatch, uint64_t cell)
{
    explorer_show_overlay(app, NULL);
    show_tile_view(app, true);
    app->view.paint = TS_PAINT_WRONG;
    app->view.tile_zoom = ZOOM_USUAL;
    for (uint32_t i = 0; i < app->launch->region_count; i++)
        if (mismatch_in(app, i) == mismatch)
            explorer_select_cell(app, i, cell * mismatch->actual.element->size);
}

// A cell that no traced thread wrote has no moment, so it is shown as the run ends.
static void show_example(explorer *app)
{
    const ts_finding *finding = shown_finding(app);
    const ts_comparison *comparison = run_comparison(app);
    for (size_t i = 0; finding && comparison && i < comparison->mismatches.count; i++) {
        const ts_mismatch *mismatch = &comparison->mismatches.items[i];
        if (finding->kind != TS_FINDING_WRONG_RESULT || mismatch->finding_cell != finding->cell)
            continue;
        if (!finding->party_count) {
            explorer_show_launch(app, app->view.run,
                                 TS_MIN(finding->launch, run_record(app->run)->launch_count - 1));
            explorer_go(app, ts_timeline_launch(app->timeline)->event_count);
        }
        show_on_map(app, mismatch, mismatch->example);
        if (!finding->party_count)
            explorer_say(app, ROLE_ERROR, "%s. %s", finding->message, finding->reason);
    }
}

static void after_action(explorer *app, const request *asked)
{
    if (!strcmp(asked->action, "next-finding") || !strcmp(asked->action, "show-finding"))
        show_example(app);
}

static void explain_cell(explorer *app, const request *asked)
{
    (void)asked;
    const ts_mismatch *mismatch = mismatch_in(app, app->view.region);
    uint64_t cell = selected_index(app, mismatch);
    ts_run_ref run = {app->run->recording, app->run->index};
    if (!ts_run_is_detailed(run)) {
        explorer_say(app, ROLE_WARNING, "That needs every block traced: give --blocks all.");
        return;
    }
    ts_cause cause = ts_find_cause(mismatch, cell, run, run_comparison(app)->detailed_reference);
    if (cause.step) {
        show_thread_step(app, cause.launch, cause.step, cause.block, cause.thread, TS_NONE, 0);
        show_on_map(app, mismatch, cell);
    }
    ts_buffer text = {0};
    ts_mismatch_cell_text(mismatch, cell, &text);
    explorer_say(app, ROLE_NARRATION, "%s: %s.", text.data, ts_buffer_text(&cause.text));
    free(text.data);
    free(cause.text.data);
}

static bool is_clean(const ts_report *report)
{
    for (size_t i = 0; i < report->finding_count; i++)
        if (report->findings[i].severity != TS_SEVERITY_NOTE)
            return false;
    return report->complete;
}

static void trace_instead(explorer *app, const ts_focus *owner)
{
    ts_target_options options = app->run->target->options;
    options.blocks = owner->blocks;
    if (ts_target_is_program(app->run->target))
        options.launches = (ts_range){owner->launch, 1};
    ts_error error = {0};
    ts_target *target = ts_target_with(app->run->target, &options, &error);
    if (target)
        explorer_start(app, target);
    ts_error_clear(&error);
}

static void tell_verdict(explorer *app, const ts_report *report)
{
    const ts_exercise *exercise = app->run->target->exercise;
    if (report->finding_count && report->findings[0].severity != TS_SEVERITY_NOTE)
        explorer_do(app, "next-finding");
    else if (exercise && is_clean(report))
        explorer_say(app, ROLE_GOOD,
                     "Passed: right on all %zu cases, with no fault, and within budget.",
                     exercise->cases.count);
    else if (!report->complete)
        explorer_say(app, ROLE_WARNING, "%s", report->shortfall);
    else
        explorer_say(app, ROLE_GOOD, "The results are as expected.");
}

// Once a run has been compared, it opens at its first fault, unless the user has moved on.
static void open_at_fault(explorer *app)
{
    wrong_cells *state = feature_state(app, &wrong_cells_feature);
    const ts_target *target = app->timeline && !app->pending ? app->run->target : NULL;
    if (!target || state->opened == app->run ||
        !ts_has_expectations(&target->options.expectations) || !run_report(app))
        return;
    state->opened = app->run;
    if (app->view.step || app->view.overlay || is_replaying(app))
        return;
    const ts_comparison *comparison = run_comparison(app);
    if (comparison && comparison->untraced_owner.blocks.count && !target->options.blocks.count &&
        !target->options.launches.count && app->screen)
        trace_instead(app, &comparison->untraced_owner);
    else
        tell_verdict(app, run_report(app));
}

static mark mark_cell(explorer *app, memory_cell cell)
{
    const ts_mismatch *mismatch =
        app->view.paint == TS_PAINT_WRONG ? mismatch_in(app, cell.region) : NULL;
    return mismatch && ts_verdict_at(mismatch, cell.offset) == TS_CELL_WRONG
               ? (mark){"x", ROLE_ERROR}
               : (mark){0};
}

static style header(explorer *app, ts_buffer *text)
{
    const ts_exercise_case *tried =
        ts_case_of_run(app->run->target, (ts_run_ref){app->run->recording, app->run->index});
    const ts_report *report = tried ? run_report(app) : NULL;
    if (!report)
        return ROLE_BAR;
    if (is_clean(report))
        ts_buffer_printf(text, "passed");
    else
        ts_buffer_printf(text, "fails %s", tried->name);
    return (is_clean(report) ? ROLE_GOOD : ROLE_ERROR) | STYLE_REVERSE;
}

static const action actions[] = {
    {"why-wrong", "D", "where this wrong cell parts from the reference's", explain_cell,
     .hint = "D why wrong", .rank = 22, .when = is_on_wrong_cell},
};

const feature wrong_cells_feature = {
    "Findings",
    FEATURE_ACTIONS(actions),
    .state_size = sizeof(wrong_cells),
    .after_action = after_action,
    .settled = open_at_fault,
    .mark_cell = mark_cell,
    .header = header,
};
