// Every access to the selected cell, in order, with the lost updates marked.
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

#include "explorer/arrays.h"
#include "explorer/features/findings.h"
#include "explorer/panes/panes.h"
#include "tiles/explain.h"

enum { STEP_END = 8, THREAD_COLUMN = 10, DEED_COLUMN = 21, VALUE_COLUMN = 28, VALUE_WIDTH = 11 };
enum { LOST_COLUMN = VALUE_COLUMN + VALUE_WIDTH + 1, LINE_COLUMN = LOST_COLUMN + 5 };

typedef struct cell_story {
    const ts_launch *launch;
    uint64_t last_step;
    ts_cell cell;
    ts_history_entry *entries;
    size_t count, writes, lost;
} cell_story;

static const cell_story *current_story(explorer *app)
{
    static const cell_story none = {0};
    cell_story *story = feature_state(app, &history_feature);
    memory_cell chosen;
    if (!selected_cell(app, &chosen))
        return &none;
    ts_cell cell = {chosen.region, chosen.block, chosen.offset,
                    TS_MIN(chosen.size, sizeof(uint64_t))};
    uint64_t last_step = ts_timeline_last_step(app->timeline);
    if (story->launch == app->launch && story->last_step == last_step &&
        !memcmp(&story->cell, &cell, sizeof cell))
        return story;
    free(story->entries);
    *story = (cell_story){app->launch, last_step, .cell = cell};
    story->entries = ts_cell_history(app->timeline, cell, &story->count);
    for (size_t i = 0; i < story->count; i++) {
        ts_event_kind kind = story->entries[i].touch.kind;
        story->writes += kind == TS_EVENT_STORE || kind == TS_EVENT_ATOMIC;
        story->lost += story->entries[i].is_lost;
    }
    return story;
}

static void draw_entry(explorer *app, area row, const ts_type *type, const ts_history_entry *entry)
{
    const ts_touch *touch = &entry->touch;
    style look = touch->step > app->view.step ? ROLE_FAINT : ROLE_TEXT;
    ts_buffer text = {0};
    draw_format(row, 0, 0, ROLE_FAINT, "%*" PRIu64, STEP_END, touch->step);
    describe_lanes(app, touch->block, touch->thread / TS_WARP_SIZE,
                   1U << touch->thread % TS_WARP_SIZE, &text);
    draw_text(row, THREAD_COLUMN, 0, look, text.data);
    if (touch->kind == TS_EVENT_LOAD)
        draw_text(row, DEED_COLUMN, 0, ROLE_READ, "reads");
    else if (touch->kind == TS_EVENT_BAD_ACCESS)
        draw_text(row, DEED_COLUMN, 0, ROLE_ERROR, "skipped");
    else
        draw_text(row, DEED_COLUMN, 0, ROLE_WRITTEN,
                  touch->kind == TS_EVENT_STORE ? "writes" : "atomic");

    leaf_value value = {.type = type, .written = true};
    memcpy(value.bytes, touch->value, sizeof touch->value);
    ts_buffer_clear(&text);
    if (touch->kind != TS_EVENT_BAD_ACCESS)
        describe_value(app, &value, VALUE_WIDTH, &text);
    draw_right(row, VALUE_COLUMN + VALUE_WIDTH, 0, look, ts_buffer_text(&text));
    free(text.data);
    draw_text(row, LOST_COLUMN, 0, ROLE_ERROR | STYLE_BOLD, entry->is_lost ? "lost" : "");
    ts_location line = site_location(app, touch->origin);
    int x = draw_format(row, LINE_COLUMN, 0, ROLE_FAINT, "%3u" GLYPH_DIVIDER " ", line.line);
    draw_source_line(app, row, x, 0, line);
}

static void draw_history(explorer *app, area body, area caption)
{
    const cell_story *story = current_story(app);
    if (!story->launch)
        return;
    ts_buffer name = {0};
    const ts_type *type =
        part_of_array(app, story->cell.region, (int64_t)story->cell.offset, 1, &name).type;
    int x = draw_format(caption, 0, 0, ROLE_STRONG, " %s: %zu accesses, %zu writes ", name.data,
                        story->count, story->writes);
    free(name.data);
    if (story->lost) {
        draw_format(caption, x, 0, ROLE_ERROR | STYLE_BOLD, "(%zu lost) ", story->lost);
        draw_fitted(body, 1, body.height - 1, ROLE_NARRATION,
                    "lost: a thread that had read the cell before this write then stored over it.");
        body = area_part(body, 0, 0, body.width, TS_MAX(body.height - 1, 1));
    }
    if (!story->count)
        draw_text(body, 1, 0, ROLE_TEXT, "No thread touches this cell in this launch.");
    size_t first = (size_t)page_start(app->view.row, (int64_t)story->count, body.height);
    for (size_t i = first; i < TS_MIN(story->count, first + (size_t)body.height); i++)
        draw_entry(app, list_row(app, body, i, story->count), type, &story->entries[i]);
    draw_scroll_marks(caption, first > 0, first + (size_t)body.height < story->count);
}

static void move_in_history(explorer *app, int across, int down)
{
    (void)across;
    explorer_move_row(app, down, current_story(app)->count);
}

static void choose_entry(explorer *app)
{
    const cell_story *story = current_story(app);
    if (app->view.row >= story->count)
        return;
    const ts_touch *touch = &story->entries[app->view.row].touch;
    show_thread_step(app, app->view.launch, touch->step, touch->block, touch->thread,
                     story->cell.region, story->cell.offset);
}

static const pane history_pane = {"history",    "History",       PANE_PAGE,
                                  draw_history, move_in_history, .choose = choose_entry};

static void show_history(explorer *app, const request *asked)
{
    (void)asked;
    const cell_story *story = current_story(app);
    if (!story->launch) {
        explorer_say(app, ROLE_WARNING, "Select a cell first, with Tab and the arrows.");
        return;
    }
    explorer_show_overlay(app, &history_pane);
    while (app->view.row + 1 < story->count &&
           story->entries[app->view.row].touch.step < app->view.step)
        app->view.row++;
}

static void show_chosen(explorer *app, const request *asked)
{
    (void)asked;
    choose_entry(app);
}

static bool has_cell(explorer *app)
{
    return app->view.region != TS_NONE;
}

static void close_story(explorer *app)
{
    free(((cell_story *)feature_state(app, &history_feature))->entries);
}

static const action actions[] = {
    {"history", "y", NULL, show_history, .hint = "y history", .rank = 40, .when = has_cell},
    {"history", "y", "the selected cell's history, with lost updates", .run = show_history},
    {"show-access", "Enter", NULL, show_chosen, .hint = "enter jump there",
     .only_in = &history_pane},
};

static const pane *const panes[] = {&history_pane, NULL};

const feature history_feature = {"Findings", FEATURE_ACTIONS(actions), .panes = panes,
                                 .state_size = sizeof(cell_story), .close = close_story};
