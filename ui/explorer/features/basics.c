// What works everywhere: help, going back, lists, reports, suspending and quitting.
#include "explorer/features/features.h"
#include "explorer/panes/panes.h"

area list_row(explorer *app, area body, size_t index, size_t count)
{
    int64_t y = (int64_t)index - page_start(app->view.row, (int64_t)count, body.height);
    if (y < 0 || y >= body.height)
        return area_part(body, 0, 0, 0, 0);
    area row = area_row(body, (int)y);
    if (index == app->view.row)
        draw_text(row, 0, 0, ROLE_KEY, GLYPH_HERE);
    area_on_click(row, (request){.action = "choose-row", .numbers = {(int64_t)index}});
    return area_from(row, 2, 0);
}

static void choose_row(explorer *app, const request *asked)
{
    app->view.row = (uint32_t)asked->numbers[0];
    explorer_do(app, "choose");
}

static int hidden_report_rows(const explorer *app, area body)
{
    return TS_MAX(0, wrapped_height(ts_buffer_text(&app->report), body.width - 1) - body.height);
}

static void draw_report(explorer *app, area body, area caption)
{
    int hidden = hidden_report_rows(app, body),
        scroll = (int)TS_MIN(app->view.row, (uint32_t)hidden);
    draw_wrapped(area_from(body, 1, 0), -scroll, ROLE_TEXT, ts_buffer_text(&app->report));
    draw_scroll_marks(caption, scroll > 0, scroll < hidden);
}

static void scroll_report(explorer *app, int across, int down)
{
    (void)across;
    area body = placed_body(app, app->view.overlay);
    explorer_move_row(app, down, (size_t)hidden_report_rows(app, body) + 1);
}

static const pane report_pane = {"report", "It did not run", PANE_PAGE, draw_report,
                                 .move = scroll_report};

void explorer_report(explorer *app, const char *text)
{
    ts_buffer_clear(&app->report);
    ts_buffer_printf(&app->report, "%s", text);
    explorer_show_overlay(app, &report_pane);
}

// One layer at a time.
static void go_back(explorer *app, const request *asked)
{
    (void)asked;
    view_state *view = &app->view;
    if (!app->runs.count && !app->options.target) {
        explorer_do(app, "gallery");
    } else if (view->overlay) {
        explorer_show_overlay(app, NULL);
    } else if (view->full_screen) {
        view->full_screen = false;
    } else {
        view->thread_selected = false;
        view->region = view->variable.variable = view->colour.variable = TS_NONE;
        view->line = (ts_location){0};
        view->pan = 0;
        if (view->follow == FOLLOW_THREAD)
            explorer_do(app, "follow-thread");
    }
}

static bool can_close_overlay(explorer *app)
{
    return app->view.overlay && (app->runs.count || app->view.overlay != pane_named("gallery"));
}

static bool is_reading(explorer *app)
{
    return app->view.overlay == &help_pane || app->view.overlay == &report_pane;
}

static void scroll(explorer *app, const request *asked)
{
    (void)asked;
    explorer_do(app, "page-down");
}

static void toggle_help(explorer *app, const request *asked)
{
    if (app->view.overlay == &help_pane)
        go_back(app, asked);
    else
        explorer_show_overlay(app, &help_pane);
}

static void use_terminal(explorer *app, const request *asked)
{
    if (app->screen && asked->preset)
        terminal_suspend(app->screen);
    else if (app->screen)
        terminal_repaint(app->screen);
}

static void quit(explorer *app, const request *asked)
{
    if (is_reading(app))
        go_back(app, asked);
    else
        app->quitting = true;
}

static const action actions[] = {
    {"scroll", "Space", NULL, scroll, .hint = "space more", .rank = 1, .when = is_reading,
     .anywhere = true},
    {"back", "Escape", NULL, go_back, .hint = "esc back", .rank = 8, .when = can_close_overlay,
     .anywhere = true},
    {"back", "Escape", "close this, or drop the selection", go_back, .anywhere = true},
    {"help", "? F1", "this help", toggle_help, .hint = "? help", .rank = 1000, .anywhere = true},
    {"redraw", "C-l", "draw the screen afresh", use_terminal, .anywhere = true},
    {"suspend", "C-z", "suspend", use_terminal, true, .anywhere = true},
    {"quit", "q", "quit", quit, .hint = "q quit", .rank = 1001, .anywhere = true},
    {"choose-row", .run = choose_row, .anywhere = true},
};

static const pane *const panes[] = {&help_pane, &report_pane, NULL};

const feature basics_feature = {"Anywhere", FEATURE_ACTIONS(actions), .panes = panes};
