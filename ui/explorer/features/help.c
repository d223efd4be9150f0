// The help page: a key to the glyphs, then every action that has keys, straight from the tables.
#include <stdlib.h>
#include <string.h>

#include "explorer/features/features.h"
#include "explorer/panes/panes.h"

enum { COLUMN_WIDTH = 52, KEYS_WIDTH = 13 };

// Rows flow down one column and on into the next; with an empty area they are only counted.
typedef struct flow {
    area body;
    int width, column_rows, scroll;
    int row;
} flow;

static area take_flow_rows(flow *page, int rows, int *y)
{
    if (page->row % page->column_rows + rows > page->column_rows)
        page->row = (int)ts_round_up((uint64_t)page->row, (uint64_t)page->column_rows);
    int column = page->row / page->column_rows;
    *y = page->row % page->column_rows - page->scroll;
    page->row += rows;
    return area_part(page->body, column * page->width + 1, 0, page->width - 2, page->body.height);
}

static void add_heading(flow *page, const char *title)
{
    int y;
    page->row += page->row % page->column_rows > 0;
    area column = take_flow_rows(page, 2, &y);
    page->row--;
    draw_text(column, 0, y, ROLE_STRONG | STYLE_UNDERLINE, title);
}

static void add_entry(flow *page, style look, const char *keys, const char *meaning)
{
    int y, indent = TS_MAX(KEYS_WIDTH, text_width(keys) + 1);
    int width = TS_MAX(page->width - 2 - indent, 1);
    area column = take_flow_rows(page, wrapped_height(meaning, width), &y);
    draw_text(column, 0, y, look, keys);
    draw_wrapped(area_from(column, indent, 0), y, ROLE_TEXT, meaning);
}

static void add_legend(flow *page)
{
    static const struct {
        mark shown;
        const char *meaning;
    } legend[] = {
        {{GLYPH_RUNNING, ROLE_RUNNING}, "a running thread"},
        {{GLYPH_DIVERGED, ROLE_DIVERGED}, "diverged from most of its warp"},
        {{GLYPH_BARRIER " " GLYPH_WARP_SYNC, ROLE_WAITING}, "waits at a barrier; for its warp"},
        {{GLYPH_EXITED, ROLE_EXITED}, "exited"},
        {{GLYPH_UNWRITTEN, ROLE_FAINT}, "not started; memory nobody wrote"},
        {{"R W A", ROLE_WRITTEN}, "just read, written, updated atomically"},
        {{"r w a", ROLE_WRITTEN}, "the same, earlier in this phase"},
        {{"X x", ROLE_ERROR}, "a bad access, skipped"},
        {{GLYPH_PHASE_END, ROLE_WAITING}, "a barrier opens, ending a phase"},
        {{GLYPH_LIT " " GLYPH_DONE " " GLYPH_TO_COME, ROLE_READ},
         "a block's tiles: now, done, to come"},
    };
    add_heading(page, "What the marks mean");
    for (size_t i = 0; i < TS_COUNT(legend); i++)
        add_entry(page, legend[i].shown.look, legend[i].shown.glyph, legend[i].meaning);
}

static void add_actions(flow *page, const feature *owner, bool *headed)
{
    for (size_t i = 0; i < owner->action_count; i++) {
        const action *row = &owner->actions[i];
        if (!row->keys || !row->help)
            continue;
        if (!*headed)
            add_heading(page, owner->title);
        *headed = true;
        add_entry(page, ROLE_KEY, row->keys, row->help);
    }
}

// Features with one title share a section, which stands where the first of them comes.
static void add_section(flow *page, const char *title, ts_names *done)
{
    if (!title || ts_names_get(done, title, strlen(title)) != TS_NONE)
        return;
    ts_names_set(done, title, strlen(title), 0);
    bool headed = false;
    for (size_t i = 0; i < feature_count; i++)
        if (features[i]->title && strcmp(features[i]->title, title) == 0)
            add_actions(page, features[i], &headed);
}

// Returns the rows used. The registry is in order of precedence, not of what to learn first.
static int fill(flow page)
{
    static const char *const first_sections[] = {"Lessons",     "Stepping", "Looking around",
                                                 "Breakpoints", "Findings", "Runs"};
    ts_names done = {0};
    add_legend(&page);
    for (size_t i = 0; i < TS_COUNT(first_sections); i++)
        add_section(&page, first_sections[i], &done);
    for (size_t i = 0; i < feature_count; i++)
        add_section(&page, features[i]->title, &done);
    ts_names_free(&done);
    return page.row;
}

static flow plan_flow(area body)
{
    int columns = TS_MAX(1, body.width / COLUMN_WIDTH);
    flow page = {.width = body.width / columns, .column_rows = INT16_MAX};
    page.column_rows = (fill(page) + columns - 1) / columns;
    while (fill(page) > page.column_rows * columns)
        page.column_rows++;
    return page;
}

static void draw(explorer *app, area body, area caption)
{
    flow page = plan_flow(body);
    int most = TS_MAX(0, page.column_rows - body.height);
    page.body = body;
    page.scroll = (int)TS_MIN(app->view.row, (uint32_t)most);
    fill(page);
    draw_text(caption, 0, 0, ROLE_FAINT,
              " C- is Ctrl, S- is Shift. The mouse clicks, drags and scrolls. ");
    draw_scroll_marks(caption, page.scroll > 0, page.scroll < most);
}

static void move(explorer *app, int across, int down)
{
    (void)across;
    area body = placed_body(app, &help_pane);
    explorer_move_row(app, down, (size_t)TS_MAX(0, plan_flow(body).column_rows - body.height) + 1);
}

const pane help_pane = {"help", "Help", PANE_PAGE, draw, .move = move};
