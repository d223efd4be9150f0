// When the tile view shows, and its keys.
#include "explorer/tiles/tile_view.h"

#include <string.h>

#include "explorer/features/findings.h"
#include "explorer/features/stops.h"
#include "explorer/panes/panes.h"

enum { SMALLEST_WIDTH = 56, SMALLEST_HEIGHT = 14 };

typedef struct tile_wishes {
    bool is_declined; // the user has left the view, so that other launches do not open in it
} tile_wishes;

static tile_wishes *wishes_of(explorer *app)
{
    return feature_state(app, &tile_view_feature);
}

static bool is_on_screen(explorer *app)
{
    return shows_tiles(app) && !app->view.overlay && tiles_of(app);
}

static bool has_keys(explorer *app)
{
    return is_on_screen(app) && app->view.focus == &tiles_pane;
}

void show_tile_view(explorer *app, bool is_shown)
{
    view_state *view = &app->view;
    view->tile_view = is_shown;
    if (is_shown) {
        view->focus = &tiles_pane;
        view->follow = view->follow == FOLLOW_ALL ? FOLLOW_BLOCK : view->follow;
    } else if (view->focus == &tiles_pane) {
        view->focus = view->region == TS_NONE ? &source_pane : &memory_pane;
    }
}

static bool has_moves(explorer *app)
{
    size_t count = 0;
    if (tiles_of(app))
        ts_block_moves(tiles_of(app), app->launch->first_traced, &count);
    return count > 0;
}

// A lesson opens as its first stop will look.
static bool opens_in_tiles(explorer *app)
{
    stop_list stops = stops_of(app);
    if (stops.count)
        return pane_named(stops.items[0].stop->view.pane) == &tiles_pane;
    return has_moves(app);
}

static void choose_first_screen(explorer *app)
{
    if (app->timeline && !app->view.step && !app->view.overlay && !is_replaying(app))
        show_tile_view(app, !wishes_of(app)->is_declined && opens_in_tiles(app));
}

static bool draw_layout(explorer *app, area place)
{
    if (!shows_tiles(app) || !tiles_of(app) || app->view.full_screen ||
        place.width < SMALLEST_WIDTH || place.height < SMALLEST_HEIGHT)
        return false;
    draw_tile_view(app, place);
    return true;
}

// Findings and printed lines are about threads, which the usual panes show.
static void after_action(explorer *app, const request *asked)
{
    static const char *const leaving[] = {"next-finding", "show-finding", "next-printf",
                                          "previous-printf"};
    for (size_t i = 0; i < TS_COUNT(leaving); i++)
        if (strcmp(asked->action, leaving[i]) == 0 && !app->message.size)
            show_tile_view(app, false);
    const pane *focus = app->view.focus;
    if (focus != &source_pane && focus != &timeline_pane)
        app->view.tile_view = focus == &tiles_pane;
}

void say_why_no_tiles(explorer *app)
{
    explorer_say(app, ROLE_WARNING, "%s",
                 app->launch->traced_count ? "That is shown once the launch has ended."
                                           : "No block of this launch is traced.");
}

static void toggle(explorer *app, const request *asked)
{
    (void)asked;
    if (!tiles_of(app)) {
        say_why_no_tiles(app);
        return;
    }
    bool was_shown = is_on_screen(app);
    wishes_of(app)->is_declined = was_shown;
    explorer_show_overlay(app, NULL);
    show_tile_view(app, !was_shown);
}

static void walk_phase(explorer *app, const request *asked)
{
    show_tile_view(app, true);
    explorer_do(app, asked->preset == FORWARDS ? "next-phase" : "previous-phase");
}

// Blocks run at different times, so the other block is shown as far on as this one is.
static void change_block(explorer *app, const request *asked)
{
    view_state view = app->view;
    ts_block_span own = ts_timeline_block(app->timeline, view.block);
    view.block += (uint32_t)asked->preset;
    if (view.block - app->launch->first_traced >= traced_blocks(app))
        return;
    uint32_t passed = 0;
    while (passed < own.phase_count && own.phase_ends[passed] <= view.step)
        passed++;
    ts_block_span other = ts_timeline_block(app->timeline, view.block);
    passed = TS_MIN(passed, other.phase_count);
    view.step = passed ? other.phase_ends[passed - 1] : TS_MAX(other.first_step, 1) - 1;
    view.line = (ts_location){0};
    explorer_set_view(app, view);
}

static void next_array(explorer *app, const request *asked)
{
    cycle_cursor(app, asked->preset);
}

static void point(explorer *app, const request *asked)
{
    point_at(app, (uint32_t)asked->numbers[0], (uint64_t)asked->numbers[1]);
}

static void next_paint(explorer *app, const request *asked)
{
    (void)asked;
    static const char *const meanings[TS_PAINTS] = {
        "the block's tiles",
        "their values, as heat",
        "the block that writes each cell, by a digit or letter; underlined if it does so again",
        "the warp that writes each cell",
        "the lane that writes each cell",
        "the cells that differ from what was expected"};
    app->view.paint = (app->view.paint + 1) % (has_wrong_cells(app) ? TS_PAINTS : TS_PAINT_WRONG);
    app->view.tile_zoom = app->view.tile_zoom == ZOOM_IN ? ZOOM_USUAL : app->view.tile_zoom;
    explorer_say(app, ROLE_TEXT, "The matrices show %s.", meanings[app->view.paint]);
}

static void zoom(explorer *app, const request *asked)
{
    uint32_t wanted = (uint32_t)asked->preset, now = app->view.tile_zoom;
    app->view.tile_zoom = now == ZOOM_USUAL || now == wanted ? wanted : ZOOM_USUAL;
}

static void toggle_order(explorer *app, const request *asked)
{
    (void)asked;
    show_tile_view(app, true);
    app->view.logical_order = !app->view.logical_order;
    explorer_say(app, ROLE_TEXT, "Shared tiles are in %s.",
                 app->view.logical_order ? "logical order: as they lie in the global matrix"
                                         : "physical order: as they lie in shared memory");
}

static bool has_rearranged_tile(explorer *app)
{
    const patch_list *patches = is_on_screen(app) ? &model_of(app)->patches : &(patch_list){0};
    for (size_t i = 0; i < patches->count; i++)
        if (patches->items[i].layout != TS_LAYOUT_PLAIN)
            return true;
    return false;
}

static bool has_tiles(explorer *app)
{
    return tiles_of(app) != NULL;
}

static bool is_worth_a_hint(explorer *app)
{
    return wishes_of(app)->is_declined && !is_on_screen(app);
}

static const action actions[] = {
    {"tile-view", "m", NULL, toggle, .hint = "m threads", .rank = 31, .when = is_on_screen},
    {"tile-view", "m", NULL, toggle, .hint = "m tiles", .rank = 31, .when = is_worth_a_hint},
    {"tile-view", "m", "the tile view: matrices, shared tiles and registers", .run = toggle},
    {"walk-on", "]", NULL, walk_phase, FORWARDS, "[] phase", .rank = 19, .when = has_keys},
    {"walk-back", "[", NULL, walk_phase, BACKWARDS, .when = has_keys},
    {"next-array", "Tab", "the next array", next_array, FORWARDS, "tab array", .rank = 21,
     .when = is_on_screen},
    {"previous-array", "S-Tab", NULL, next_array, BACKWARDS, .when = is_on_screen},
    {"next-tile-block", "J", "the next block, in the same phase", change_block, FORWARDS,
     "JK block", .rank = 33, .when = is_on_screen},
    {"previous-tile-block", "K", NULL, change_block, BACKWARDS, .when = is_on_screen},
    {"next-paint", "a", "matrices as tiles, values, or the owner of each cell", next_paint,
     .hint = "a owners", .rank = 32, .when = is_on_screen},
    {"tiles-zoom-in", "+ =", "matrices as numbers", zoom, ZOOM_IN, "-+ zoom", .rank = 52,
     .when = is_on_screen},
    {"tiles-zoom-out", "-", "tiles as heat maps", zoom, ZOOM_OUT, .when = is_on_screen},
    {"tile-order", "~", NULL, toggle_order, .hint = "~ order", .rank = 31,
     .when = has_rearranged_tile},
    {"tile-order", "~", "swizzled or transposed tiles in logical or physical order", toggle_order,
     .when = has_tiles},
    {"point-at", .run = point},
};

static const pane *const panes[] = {&tiles_pane, NULL};

const feature tile_view_feature = {
    "Tiles",
    FEATURE_ACTIONS(actions),
    .panes = panes,
    .state_size = sizeof(tile_wishes),
    .run_changed = choose_first_screen,
    .after_action = after_action,
    .layout = draw_layout,
};
