// "Why this value?": back from a cell or a variable to the write that made it, and on from there.
#include <stdlib.h>
#include <string.h>

#include "explorer/activity.h"
#include "explorer/features/findings.h"
#include "explorer/panes/panes.h"
#include "tiles/explain.h"

// What the current thread's store or assignment was computed from.
typedef struct input_list {
    const ts_launch *launch;
    uint64_t step;
    uint32_t thread;
    ts_thread_step *steps;
    size_t count;
} input_list;

static const pane inputs_pane;

static const input_list *current_inputs(explorer *app)
{
    static const input_list none = {0};
    input_list *inputs = feature_state(app, &why_feature);
    if (!app->timeline)
        return &none;
    if (inputs->launch != app->launch || inputs->step != app->view.step ||
        inputs->thread != app->view.thread) {
        free(inputs->steps);
        *inputs = (input_list){app->launch, app->view.step, .thread = app->view.thread};
        inputs->steps =
            ts_value_inputs(app->timeline, app->view.step, app->view.thread, &inputs->count);
    }
    return inputs;
}

static void go_to_thread_step(explorer *app, uint32_t launch, const ts_thread_step *found)
{
    show_thread_step(app, launch, found->step, found->block, found->thread, found->cell.region,
                     found->cell.offset);
    if (found->cell.region != TS_NONE)
        app->view.focus = &memory_pane;
}

// "a[3] = 7", as the timeline has it now.
static void describe_cell(explorer *app, ts_cell cell, ts_buffer *text)
{
    const ts_region *region = &app->launch->regions[cell.region];
    ts_leaf leaf = ts_part_at(region->type, cell.offset, 1, NULL);
    leaf_value value = cell_value(app, cell.region, cell.block, leaf);
    ts_region_cell_name(region, (int64_t)leaf.offset, leaf.type->size, text);
    ts_buffer_printf(text, " = ");
    describe_value(app, &value, 0, text);
}

static void say_thread_step(explorer *app, const ts_thread_step *found, const char *verb,
                            const char *more)
{
    ts_buffer text = {0};
    describe_lanes(app, found->block, found->thread / TS_WARP_SIZE,
                   1U << found->thread % TS_WARP_SIZE, &text);
    ts_buffer_printf(&text, " %s ", verb);
    describe_cell(app, found->cell, &text);
    explorer_say(app, ROLE_NARRATION, "%s at line %u. %s", text.data,
                 site_location(app, found->origin).line, more);
    free(text.data);
}

static leaf_value value_at(ts_timeline *timeline, ts_cell cell, uint64_t step)
{
    uint8_t bytes[sizeof(uint64_t)] = {0};
    bool written[sizeof bytes];
    uint64_t now = ts_timeline_step(timeline), size = TS_MIN(cell.size, sizeof bytes);
    ts_timeline_seek(timeline, step);
    ts_timeline_read(timeline, cell.region, cell.block, cell.offset, size, bytes, written);
    ts_timeline_seek(timeline, now);
    return make_value(ts_builtin_type(TS_TYPE_UNSIGNED, size), bytes, written);
}

// An earlier launch's write counts only if the host has not replaced its value since.
static ts_thread_step write_in_launch(explorer *app, uint32_t index, ts_cell cell, bool *goes_on)
{
    uint32_t allocation = app->launch->regions[cell.region].allocation;
    leaf_value wanted = value_at(app->timeline, cell, 0);
    const ts_launch *launch = &run_record(app->run)->launches[index]->launch;
    ts_thread_step write = {.step = TS_NO_STEP};
    for (cell.region = 0; cell.region < launch->region_count; cell.region++)
        if (launch->regions[cell.region].allocation == allocation)
            break;
    if (cell.region == launch->region_count)
        return write;
    ts_timeline *timeline = ts_timeline_open(app->run->recording, app->run->index, index);
    leaf_value left = value_at(timeline, cell, TS_NO_STEP);
    *goes_on = !memcmp(left.bytes, wanted.bytes, wanted.type->size);
    if (*goes_on)
        write = ts_last_write(timeline, cell, TS_NO_STEP);
    ts_timeline_close(timeline);
    return write;
}

static bool go_to_write(explorer *app, ts_cell cell, uint64_t step)
{
    uint32_t launch = app->view.launch;
    ts_thread_step write = ts_last_write(app->timeline, cell, step);
    bool goes_on = app->launch->regions[cell.region].space == TS_SPACE_GLOBAL;
    while (write.step == TS_NO_STEP && goes_on && launch)
        write = write_in_launch(app, --launch, cell, &goes_on);
    if (write.step == TS_NO_STEP)
        return false;
    go_to_thread_step(app, launch, &write);
    say_thread_step(app, &write, "wrote", "Press w again for what went into that.");
    return true;
}

static const char *why_no_write(explorer *app, ts_cell cell)
{
    if (!value_at(app->timeline, cell, 0).written)
        return "Nobody had written it.";
    return app->launch->traced_count < ts_volume(app->launch->grid)
               ? "It came from the host, or from a block that is not traced."
               : "It came from the host.";
}

static void follow_input(explorer *app, ts_thread_step source)
{
    if (go_to_write(app, source.cell, source.step - 1))
        return;
    go_to_thread_step(app, app->view.launch, &source);
    say_thread_step(app, &source, "read", why_no_write(app, source.cell));
}

static void follow_inputs(explorer *app)
{
    const input_list *inputs = current_inputs(app);
    if (inputs->count == 1)
        follow_input(app, inputs->steps[0]);
    else if (inputs->count)
        explorer_show_overlay(app, &inputs_pane);
    else
        explorer_say(app, ROLE_NARRATION,
                     "Line %u computes it from constants, indices and arguments, with no load.",
                     current_line(app).line);
}

static void why_cell(explorer *app, ts_cell cell)
{
    ts_thread_step write = ts_last_write(app->timeline, cell, app->view.step);
    if (write.step == app->view.step && write.block == app->view.block &&
        write.thread == app->view.thread)
        follow_inputs(app);
    else if (!go_to_write(app, cell, app->view.step))
        explorer_say(app, ROLE_NARRATION, "No thread has written this cell so far. %s",
                     why_no_write(app, cell));
}

static void why_variable(explorer *app)
{
    uint32_t variable = app->view.variable.variable;
    uint64_t size = app->module->variables[variable].type->size;
    uint8_t *bytes = ts_alloc(size, 1);
    bool *written = ts_alloc(size, sizeof *written);
    uint64_t step = ts_timeline_variable(app->timeline, app->view.block, app->view.thread, variable,
                                         bytes, written);
    free(bytes);
    free(written);
    if (!step) {
        explorer_say(app, ROLE_NARRATION, "This thread has not assigned to %s so far.",
                     app->module->variables[variable].name);
        return;
    }
    show_thread_step(app, app->view.launch, step, app->view.block, app->view.thread, TS_NONE, 0);
    follow_inputs(app);
}

static void why(explorer *app, const request *asked)
{
    (void)asked;
    memory_cell cell;
    ts_event event;
    bool has_cell = selected_cell(app, &cell);
    bool has_variable = app->view.variable.variable != TS_NONE;
    if (has_variable && (!has_cell || app->view.focus == &variables_pane)) {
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

static void draw_inputs(explorer *app, area body, area caption)
{
    enum { LINE_COLUMN = 28 };
    (void)caption;
    const input_list *inputs = current_inputs(app);
    ts_buffer text = {0};
    for (size_t i = 0; i < inputs->count; i++) {
        const ts_thread_step *source = &inputs->steps[i];
        area row = list_row(app, body, i, inputs->count);
        ts_buffer_clear(&text);
        ts_timeline_seek(app->timeline, source->step - 1);
        describe_cell(app, source->cell, &text);
        int x = draw_text(row, 0, 0, i == app->view.row ? ROLE_STRONG : ROLE_TEXT, text.data);
        ts_location line = site_location(app, source->origin);
        x = draw_format(row, TS_MAX(x + 1, LINE_COLUMN), 0, ROLE_FAINT, "%3u" GLYPH_DIVIDER " ",
                        line.line);
        draw_source_line(app, row, x, 0, line);
    }
    if (inputs->count)
        ts_timeline_seek(app->timeline, app->view.step);
    free(text.data);
}

static void move_in_inputs(explorer *app, int across, int down)
{
    (void)across;
    explorer_move_row(app, down, current_inputs(app)->count);
}

static void choose_input(explorer *app)
{
    const input_list *inputs = current_inputs(app);
    if (app->view.row < inputs->count)
        follow_input(app, inputs->steps[app->view.row]);
}

static void measure_inputs(explorer *app, int *width, int *height)
{
    enum { LIST_WIDTH = 96 };
    *width = LIST_WIDTH;
    *height = (int)current_inputs(app)->count;
}

static const pane inputs_pane = {"inputs",       "Computed from", PANE_DIALOG,   draw_inputs,
                                 move_in_inputs, choose_input,    measure_inputs};

static void follow_chosen(explorer *app, const request *asked)
{
    (void)asked;
    choose_input(app);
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
    go_to_thread_step(app, launch - 1, &found);
    ts_buffer text = {0};
    describe_step(app, found.step, &text);
    explorer_say(app, ROLE_WARNING, "The first NaN or infinity: %s", ts_buffer_text(&text));
    free(text.data);
}

static bool has_selection(explorer *app)
{
    return app->view.region != TS_NONE || app->view.variable.variable != TS_NONE;
}

static void close_inputs(explorer *app)
{
    free(((input_list *)feature_state(app, &why_feature))->steps);
}

static const action actions[] = {
    {"why", "w", NULL, why, .hint = "w why", .rank = 35, .when = has_selection},
    {"why", "w", "why this value? Back to the write of a cell or variable", .run = why},
    {"follow-input", "Enter w", NULL, follow_chosen, .hint = "enter follow",
     .only_in = &inputs_pane},
    {"first-not-finite", "i", "jump to the first NaN or infinity", .run = first_not_finite},
};

static const pane *const panes[] = {&inputs_pane, NULL};

const feature why_feature = {"Findings", FEATURE_ACTIONS(actions), .panes = panes,
                             .state_size = sizeof(input_list), .close = close_inputs};
