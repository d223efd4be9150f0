// "Why this value?": the page of its computation, and the ways from there into the run.
#include <stdlib.h>

#include "explorer/activity.h"
#include "explorer/features/findings.h"
#include "explorer/features/schedules.h"
#include "explorer/panes/panes.h"
#include "explorer/tiles/computation.h"

typedef TS_VECTOR(view_state) view_trail; // the pages that have been left, to go back to

static view_trail *trail_of(explorer *app)
{
    return feature_state(app, &why_feature);
}

static void go_to_cell(explorer *app, uint32_t launch, uint64_t step, uint32_t block,
                       uint32_t thread, ts_cell cell)
{
    show_thread_step(app, launch, step, block, thread, cell.region, cell.offset);
    if (cell.region != TS_NONE && !shows_tiles(app))
        app->view.focus = &memory_pane;
}

// False, with the view as it was, if this launch has nothing to say of the selected value.
static bool open_page(explorer *app)
{
    view_state before = app->view;
    explorer_show_overlay(app, &computation_pane);
    const ts_computation *found = computation_of(app);
    if (!found->result.step) {
        app->view = before;
        return false;
    }
    app->view.open_fold = TS_NONE;
    app->view.operand = 0;
    app->view.row = found->not_finite_count > 0;
    if (found->result.step)
        explorer_select_thread(app, found->result.block, found->result.thread);
    return true;
}

static const char *why_no_write(explorer *app, ts_cell cell)
{
    uint8_t byte;
    bool was_written;
    ts_timeline_seek(app->timeline, 0);
    ts_timeline_read(app->timeline, cell.region, cell.block, cell.offset, 1, &byte, &was_written);
    ts_timeline_seek(app->timeline, app->view.step);
    if (!was_written)
        return "was never written";
    return app->launch->traced_count < ts_volume(app->launch->grid)
               ? "came from the host, or from a block that is not traced"
               : "came from the host";
}

// To what made a cell as it was before this launch. False if no kernel did.
static bool follow_into_earlier_launch(explorer *app, ts_cell cell)
{
    ts_cell there = cell;
    view_state before = app->view;
    uint32_t launch =
        app->launch->regions[cell.region].space == TS_SPACE_SHARED
            ? TS_NONE
            : ts_launch_that_wrote(run_reference(app->run), before.launch, before.launch, &there);
    if (launch != TS_NONE) {
        go_to_cell(app, launch, TS_NO_STEP, 0, 0, there);
        if (tiles_of(app) && open_page(app))
            return true;
        explorer_set_view(app, before);
    }
    ts_buffer name = {0};
    part_of_array(app, cell.region, (int64_t)cell.offset, 1, &name);
    explorer_say(app, ROLE_NARRATION, "%s %s.", name.data, why_no_write(app, cell));
    free(name.data);
    return false;
}

static void why_cell(explorer *app, ts_cell cell)
{
    explorer_select_cell(app, cell.region, cell.offset);
    if (!open_page(app))
        follow_into_earlier_launch(app, cell);
}

static void why_variable(explorer *app)
{
    const ts_variable *variable = &app->module->variables[app->view.variable.variable];
    uint64_t step = last_assignment(app, app->view.variable);
    if (step)
        show_thread_step(app, app->view.launch, step, app->view.block, app->view.thread, TS_NONE,
                         0);
    if (!step)
        explorer_say(app, ROLE_NARRATION, "This thread has not assigned to %s so far.",
                     variable->name);
    else if (!open_page(app))
        explorer_say(app, ROLE_NARRATION, "%s is set here, from no value in memory.",
                     variable->name);
}

static void why(explorer *app, const request *asked)
{
    (void)asked;
    memory_cell cell;
    ts_event event;
    bool has_cell = selected_cell(app, &cell);
    bool has_variable = app->view.variable.variable != TS_NONE;
    if (!tiles_of(app)) {
        say_why_no_tiles(app);
    } else if (has_variable && (!has_cell || app->view.focus == &variables_pane)) {
        why_variable(app);
    } else if (has_cell) {
        why_cell(app, (ts_cell){cell.region, cell.block, cell.offset, cell.size});
    } else if (app->view.step && ts_timeline_event(app->timeline, app->view.step, &event) &&
               event_is_access(&event) && event.kind != TS_EVENT_BAD_ACCESS &&
               event.region < app->launch->region_count &&
               event_has_thread(&event, app->view.thread)) {
        int64_t offset = ts_lane_offset(&event.offsets, app->view.thread % TS_WARP_SIZE);
        why_cell(app, (ts_cell){event.region, event.block, (uint64_t)offset,
                                app->module->sites[event.site].width});
    } else {
        explorer_say(app, ROLE_WARNING,
                     "Select a cell or a variable first, with Tab and the arrows.");
    }
}

static void move(explorer *app, int across, int down)
{
    if (!computation_of(app))
        return;
    explorer_move_row(app, down, computation_rows(app));
    computation_row row = computation_row_at(app, app->view.row);
    int64_t last = (int64_t)operand_count(&row) - 1;
    app->view.operand =
        down ? 0 : (uint32_t)TS_MAX(0, TS_MIN((int64_t)app->view.operand + across, last));
}

static void move_across(explorer *app, const request *asked)
{
    move(app, asked->preset, 0);
}

static void follow_operand(explorer *app, const request *asked)
{
    (void)asked;
    view_state before = app->view;
    computation_row row = computation_row_at(app, app->view.row);
    operand chosen = operand_at(app, &row, app->view.operand);
    if (chosen.cell.region == TS_NONE)
        return;
    if (chosen.step) {
        go_to_cell(app, before.launch, chosen.step - 1, row.block, row.thread, chosen.cell);
        if (open_page(app) && computation_of(app)->result.step < chosen.step) {
            TS_PUSH(*trail_of(app), before);
            return;
        }
        explorer_set_view(app, before);
    }
    if (follow_into_earlier_launch(app, chosen.cell))
        TS_PUSH(*trail_of(app), before);
}

static void choose(explorer *app)
{
    if (!computation_of(app))
        return;
    view_state *view = &app->view;
    computation_row row = computation_row_at(app, view->row);
    ts_cell cell = {row.kind == ROW_RESULT ? view->region : TS_NONE, .offset = view->offset};
    if (row.kind == ROW_FOLD) {
        uint32_t fold = (uint32_t)(row.fold - computation_of(app)->folds);
        view->open_fold = view->open_fold == fold ? TS_NONE : fold;
        view->row = (uint32_t)row_of_fold(app, row.fold);
    } else if (row.kind == ROW_INPUTS) {
        follow_operand(app, NULL);
    } else if (row.step) {
        TS_PUSH(*trail_of(app), *view);
        if (row.terms && view->operand < row.terms->read_count)
            cell = row.terms->reads[view->operand].load.cell;
        go_to_cell(app, view->launch, row.step, row.block, row.thread, cell);
    }
}

const pane computation_pane = {"why", "Why", PANE_PAGE, draw_why_page, move, choose};

static void choose_row(explorer *app, const request *asked)
{
    (void)asked;
    choose(app);
}

static void go_back(explorer *app, const request *asked)
{
    (void)asked;
    explorer_set_view(app, trail_of(app)->items[--trail_of(app)->count]);
}

static bool can_go_back(explorer *app)
{
    const view_trail *trail = trail_of(app);
    return trail->count && trail->items[trail->count - 1].run == app->view.run &&
           (!app->view.overlay || app->view.overlay == &computation_pane);
}

static bool has_operand(explorer *app)
{
    computation_row row =
        computation_of(app) ? computation_row_at(app, app->view.row) : (computation_row){0};
    return operand_count(&row) > 0;
}

static bool is_on_fold(explorer *app)
{
    return computation_of(app) && computation_row_at(app, app->view.row).kind == ROW_FOLD;
}

static void first_not_finite(explorer *app, const request *asked)
{
    (void)asked;
    ts_thread_step found = {.step = TS_NO_STEP};
    uint32_t launch = 0;
    for (; found.step == TS_NO_STEP && launch < run_record(app->run)->launch_count; launch++) {
        ts_timeline *timeline = ts_timeline_open(app->run->recording, app->run->index, launch);
        found = ts_first_not_finite(timeline, 0);
        ts_timeline_close(timeline);
    }
    if (found.step == TS_NO_STEP) {
        explorer_say(app, ROLE_TEXT,
                     "No traced thread loads, stores or assigns a NaN or infinity.");
        return;
    }
    go_to_cell(app, launch - 1, found.step, found.block, found.thread, found.cell);
    ts_buffer text = {0};
    describe_step(app, found.step, &text);
    explorer_say(app, ROLE_WARNING, "The first NaN or infinity: %s", ts_buffer_text(&text));
    free(text.data);
}

static bool has_selection(explorer *app)
{
    return app->view.region != TS_NONE || app->view.variable.variable != TS_NONE;
}

static void close_trail(explorer *app)
{
    free(trail_of(app)->items);
}

static const action actions[] = {
    {"why", "w", NULL, why, .hint = "w why", .rank = 35, .when = has_selection},
    {"why", "w", "why this value? All that a cell or variable was computed from", .run = why},
    {"unfold", "Enter", NULL, choose_row, .hint = "enter terms", .rank = 11,
     .only_in = &computation_pane, .when = is_on_fold},
    {"go-to-term", "Enter", NULL, choose_row, .hint = "enter go there", .rank = 11,
     .only_in = &computation_pane},
    {"next-operand", "Right", NULL, move_across, FORWARDS, GLYPH_LEFT GLYPH_RIGHT " input",
     .rank = 12, .only_in = &computation_pane, .when = has_operand},
    {"previous-operand", "Left", NULL, move_across, BACKWARDS, .only_in = &computation_pane},
    {"follow-input", "w", NULL, follow_operand, .hint = "w why that", .rank = 13,
     .only_in = &computation_pane, .when = has_operand},
    {"back-to-why", "Backspace C-h", "back to the computation that you came from", go_back,
     .hint = "bksp return", .rank = 14, .when = can_go_back, .anywhere = true},
    {"first-not-finite", "i", "jump to the first NaN or infinity", .run = first_not_finite},
};

static const pane *const panes[] = {&computation_pane, NULL};

const feature why_feature = {"Findings", FEATURE_ACTIONS(actions), .panes = panes,
                             .state_size = sizeof(view_trail), .close = close_trail};
