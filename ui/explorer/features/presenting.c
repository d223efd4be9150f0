// Presenting: a layout with only what the moment is about, and the choice of theme.
#include <jansson.h>

#include "explorer/features/features.h"
#include "explorer/panes/panes.h"

enum { FEWEST_PANE_ROWS = 6, FEWEST_ROWS = 10, NARROWEST_PANE = 30 };

// What the view points at, most telling first. Returns how many.
static int choose_panes(const explorer *app, const pane *chosen[2])
{
    const view_state *view = &app->view;
    const pane *candidates[] = {
        view->focus != &source_pane && view->focus != &timeline_pane ? view->focus : NULL,
        view->side,
        view->region != TS_NONE ? &memory_pane : NULL,
        view->colour.variable != TS_NONE ? &threads_pane : NULL,
        view->thread_selected ? &variables_pane : NULL,
    };
    int count = 0;
    for (size_t i = 0; i < TS_COUNT(candidates) && count < 2; i++)
        if (candidates[i] && (!count || candidates[i] != chosen[0]))
            chosen[count++] = candidates[i];
    if (!count && view->focus == &timeline_pane) {
        chosen[count++] = &timeline_pane;
    } else if (!count) {
        chosen[count++] = &threads_pane;
        chosen[count++] = &memory_pane;
    }
    return count;
}

static area wished_size(explorer *app, const pane *which, area room)
{
    int width = room.width, height = room.height - 1;
    if (which->measure)
        which->measure(app, &width, &height);
    return area_part(room, 0, 0, width, height + 1);
}

// Its share, and whatever the panes below it have no use for.
static int source_rows(explorer *app, const pane *const *chosen, int count, area place)
{
    area column = area_part(place, 0, 0, place.width / count, place.height);
    int below = FEWEST_PANE_ROWS;
    for (int i = 0; i < count; i++) {
        int wished = wished_size(app, chosen[i], column).height;
        below = TS_MAX(below, wished);
    }
    int share = TS_MAX(place.height * 9 / 20, place.height - below);
    int wished = wished_size(app, &source_pane, place).height;
    return TS_MIN(wished, TS_MAX(share, FEWEST_PANE_ROWS));
}

static bool draw_sparse(explorer *app, area place)
{
    if (!app->is_presenting || app->view.full_screen || place.height < FEWEST_ROWS ||
        place.width <= 2 * NARROWEST_PANE || !app->launch->traced_count)
        return false;
    const pane *chosen[2];
    int count = choose_panes(app, chosen);
    int source = source_rows(app, chosen, count, place);
    draw_pane(app, &source_pane, area_part(place, 0, 0, place.width, source));
    area below = area_from(place, 0, source), first = below;
    if (count == 2) {
        int wanted = wished_size(app, chosen[0], area_from(below, NARROWEST_PANE, 0)).width;
        first = take_column(&below, TS_MAX(wanted, place.width / 2));
        draw_pane(app, chosen[1], below);
    }
    draw_pane(app, chosen[0], first);
    return true;
}

// A rule sets the narration apart, and says what the absent timeline would.
static int draw_rule(explorer *app, area place)
{
    if (!app->is_presenting || place.height <= FEWEST_ROWS)
        return 0;
    area rule = area_row(place, place.height - 1);
    area_fill(rule, ROLE_RULE, GLYPH_RULE);
    if (app->timeline && app->view.step && !app->view.overlay && app->view.focus != &timeline_pane)
        draw_step_sentence(app, area_from(rule, 1, 0));
    return 1;
}

static void toggle(explorer *app, const request *asked)
{
    (void)asked;
    app->is_presenting = !app->is_presenting;
}

static bool is_presenting(explorer *app)
{
    return app->is_presenting;
}

static void next_theme(explorer *app, const request *asked)
{
    (void)asked;
    app->palette = theme_after(app->palette);
    explorer_say(app, ROLE_TEXT, "Theme: %s. --theme %s starts with it.", app->palette->name,
                 app->palette->name);
}

static void take_options(explorer *app)
{
    app->is_presenting = app->options.present;
    const theme *wanted = app->options.theme ? theme_named(app->options.theme) : app->palette;
    if (wanted)
        app->palette = wanted;
    else
        ts_error_set(&app->failure, "there is no theme '%s'; choose " THEME_NAMES,
                     app->options.theme);
}

// The theme is not saved: it is the viewer's eyes and screen that it has to suit.
static json_t *save(explorer *app)
{
    return app->is_presenting ? json_true() : NULL;
}

static void restore(explorer *app, const json_t *saved)
{
    app->is_presenting = json_is_true(saved) || app->options.present;
}

static const action actions[] = {
    {"present", "P F5", NULL, toggle, .hint = "P all panes", .rank = 30, .when = is_presenting},
    {"present", "P F5", "present: fewer panes, and Space for the next stop", .run = toggle},
    {"theme", "M", "the next theme: dark, light, colour-blind...", next_theme, .anywhere = true},
};

const feature presenting_feature = {
    "Presenting", FEATURE_ACTIONS(actions), .open = take_options, .saved_as = "presenting",
    .save = save, .restore = restore,       .banner = draw_rule,  .layout = draw_sparse,
};
