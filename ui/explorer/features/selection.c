// Looking around: which pane has the keys, what is selected in it, and how values are shown.
#include <stdlib.h>

#include "explorer/features/features.h"
#include "explorer/panes/panes.h"

enum { PAGE_ROWS = 10 };

static const pane *const tiled[] = {
    &source_pane, &threads_pane, &variables_pane, &memory_pane, &printf_pane, &timeline_pane, NULL};

static const pane *pane_in_place(const explorer *app, int place)
{
    return tiled[place] == &printf_pane && app->view.side ? app->view.side : tiled[place];
}

static void cycle_focus(explorer *app, const request *asked)
{
    int count = (int)TS_COUNT(tiled) - 1, place = 0;
    while (place < count - 1 && pane_in_place(app, place) != app->view.focus)
        place++;
    app->view.focus = pane_in_place(app, (place + count + asked->preset) % count);
}

static void focus(explorer *app, const request *asked)
{
    const pane *wanted = pane_named(asked->text);
    if (wanted && wanted->kind == PANE_TILED)
        app->view.focus = wanted;
}

static void move_by(explorer *app, int across, int down)
{
    const pane *active = active_pane(app);
    if (active->move && (app->timeline || active == app->view.overlay))
        active->move(app, across, down);
}

static void move_down(explorer *app, const request *asked)
{
    move_by(app, 0, asked->preset);
}

static void move_across(explorer *app, const request *asked)
{
    move_by(app, asked->preset, 0);
}

static bool has_grid_in_focus(explorer *app)
{
    const pane *active = active_pane(app);
    return active == &threads_pane || active == &variables_pane || active == &memory_pane ||
           active == &tiles_pane;
}

// h and l step, as the arrows do, except where there is a selection to move sideways.
static void sideways(explorer *app, const request *asked)
{
    if (has_grid_in_focus(app) || app->view.overlay)
        move_across(app, asked);
    else
        explorer_do(app, asked->preset == FORWARDS ? "next-event" : "previous-event");
}

static void choose(explorer *app, const request *asked)
{
    (void)asked;
    const pane *active = active_pane(app);
    if (active->choose && (app->timeline || active == app->view.overlay))
        active->choose(app);
}

static void select_line(explorer *app, const request *asked)
{
    view_state view = app->view;
    view.line = (ts_location){(uint32_t)asked->numbers[0], (uint32_t)asked->numbers[1]};
    explorer_set_view(app, view);
}

static void select_thread(explorer *app, const request *asked)
{
    explorer_select_thread(app, (uint32_t)asked->numbers[0], (uint32_t)asked->numbers[1]);
}

static void select_cell(explorer *app, const request *asked)
{
    explorer_select_cell(app, (uint32_t)asked->numbers[0], (uint64_t)asked->numbers[1]);
}

static void show_block(explorer *app, int64_t block)
{
    int64_t first = app->launch->first_traced;
    app->view.block = (uint32_t)TS_MAX(first, TS_MIN(block, first + traced_blocks(app) - 1));
    app->view.line = (ts_location){0};
}

static void select_block(explorer *app, const request *asked)
{
    show_block(app, asked->numbers[0]);
}

static void change_block(explorer *app, const request *asked)
{
    show_block(app, (int64_t)app->view.block + asked->preset);
}

static void colour_by(explorer *app, const request *asked)
{
    view_state view = app->view;
    variable_part part = {(uint32_t)asked->numbers[0], (uint32_t)asked->numbers[1]};
    bool again = part.variable == view.colour.variable && part.leaf == view.colour.leaf;
    view.colour = again ? (variable_part){TS_NONE, 0} : part;
    explorer_set_view(app, view);
}

// Through the variables that differ from thread to thread, and then back to the threads' states.
static void colour_by_next(explorer *app, const request *asked)
{
    (void)asked;
    variable_parts parts = listed_variables(app);
    variable_part current = app->view.colour, next = {TS_NONE, 0};
    bool passed = current.variable == TS_NONE;
    for (size_t i = 0; i < parts.count && next.variable == TS_NONE; i++) {
        variable_part part = parts.items[i];
        if (passed && app->module->variables[part.variable].kernel_parameter == TS_NONE)
            next = part;
        passed |= part.variable == current.variable && part.leaf == current.leaf;
    }
    if (current.variable == TS_NONE && next.variable == TS_NONE)
        explorer_say(app, ROLE_WARNING, "This thread has no variable to colour by.");
    app->view.colour = next;
    free(parts.items);
}

// In the pane that has the keys if it can zoom, and otherwise in both that can.
static void zoom(explorer *app, const request *asked)
{
    if (app->view.focus != &memory_pane)
        app->view.threads_zoomed_out = asked->preset == BACKWARDS;
    if (app->view.focus != &threads_pane)
        app->view.memory_zoomed_out = asked->preset == BACKWARDS;
}

static void toggle_full_screen(explorer *app, const request *asked)
{
    (void)asked;
    app->view.full_screen = !app->view.full_screen;
}

static void toggle_hex(explorer *app, const request *asked)
{
    (void)asked;
    app->view.hex = !app->view.hex;
}

static bool is_full_screen(explorer *app)
{
    return app->view.full_screen;
}

static const action actions[] = {
    {"next-pane", "Tab", "the next pane", cycle_focus, FORWARDS, .hint = "tab pane", .rank = 46},
    {"previous-pane", "S-Tab", "the previous pane", cycle_focus, .preset = BACKWARDS},
    {"full-screen", "z", NULL, toggle_full_screen, .hint = "z all panes", .rank = 22,
     .when = is_full_screen},
    {"full-screen", "z", "fill the screen with this pane", toggle_full_screen, .hint = "z fill",
     .rank = 60},
    {"down", "Down j", "select the line, thread, variable or cell below", move_down, FORWARDS,
     .anywhere = true},
    {"up", "Up k", "or above", move_down, BACKWARDS, .anywhere = true},
    {"right", "l", NULL, sideways, FORWARDS, .hint = "hjkl select", .rank = 47,
     .when = has_grid_in_focus},
    {"right", "l", "or to the right; else step on", sideways, FORWARDS, .anywhere = true},
    {"left", "h", "or to the left; else step back", sideways, BACKWARDS, .anywhere = true},
    {"pan-right", "S-Right", "select or scroll to the right", move_across, .preset = FORWARDS},
    {"pan-left", "S-Left", "or to the left", move_across, .preset = BACKWARDS},
    {"page-down", "C-d PageDown", "ten rows down", move_down, PAGE_ROWS, .anywhere = true},
    {"page-up", "C-u PageUp", "ten rows up", move_down, -PAGE_ROWS, .anywhere = true},
    {"choose", "Enter",
     "run to the line or the cell's next write; follow the thread; colour by the variable", choose,
     .anywhere = true},
    {"next-block", "J", "the next block", change_block, .preset = FORWARDS},
    {"previous-block", "K", "the previous block", change_block, .preset = BACKWARDS},
    {"colour-by-next", "a", "colour the threads by each variable in turn", colour_by_next,
     .hint = "a colour", .rank = 92},
    {"zoom-out", "-", "zoom out to a heat map", zoom, BACKWARDS, .hint = "-+ zoom", .rank = 88},
    {"zoom-in", "+ =", "zoom in again", zoom, .preset = FORWARDS},
    {"hex", "#", "values as decimal or hex", .run = toggle_hex},
    {"focus", .run = focus},
    {"select-line", .run = select_line},
    {"select-thread", .run = select_thread},
    {"select-block", .run = select_block},
    {"select-cell", .run = select_cell},
    {"colour-by", .run = colour_by},
};

const feature selection_feature = {"Looking around", FEATURE_ACTIONS(actions), .panes = tiled};
