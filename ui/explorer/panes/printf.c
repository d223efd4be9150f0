// What the kernel printed, in order, with a column for each block.
#include <stdio.h>
#include <stdlib.h>

#include "explorer/panes/panes.h"

enum { NARROWEST_COLUMN = 9, MOST_COLUMNS = 8, MEASURED_LINES = 64, PAN_COLUMNS = 8 };

typedef struct columns {
    uint32_t first_block, count;
    int stride; // narrow columns overlap: a row holds one line, so only its indent tells the block
} columns;

// How many of the lines had been printed by that step.
static size_t printed_by(const ts_printed *lines, size_t count, uint64_t step)
{
    return TS_LOWER_BOUND(i, count, lines[i].step <= step);
}

static int draw_printed(area row, int x, const ts_printed *line, bool with_block, style look)
{
    if (with_block)
        x = draw_format(row, x, 0, ROLE_FAINT, "b%u ", line->block);
    x = draw_format(row, x, 0, ROLE_FAINT, "t%u ", line->thread);
    size_t size = line->size - (line->size && line->text[line->size - 1] == '\n');
    return draw_bytes(row, x, 0, look, line->text, size);
}

static int widest(const ts_printed *lines, size_t count)
{
    int width = 0;
    for (size_t i = 0; i < TS_MIN(count, MEASURED_LINES); i++) {
        int end = draw_printed((area){0}, 0, &lines[i], false, ROLE_TEXT);
        width = TS_MAX(width, end);
    }
    return width;
}

static columns plan_columns(explorer *app, int text, int room)
{
    enum { SMALLEST_STRIDE = 3 };
    uint64_t blocks = ts_volume(app->launch->grid);
    int spare = TS_MAX(room - text, room / 4);
    columns plan = {.count = (uint32_t)TS_MIN(blocks, (uint64_t)spare / SMALLEST_STRIDE + 1)};
    plan.count = TS_MAX(1, TS_MIN(plan.count, MOST_COLUMNS));
    plan.stride = plan.count > 1 ? TS_MIN(text + 1, spare / (int)(plan.count - 1)) : 0;
    plan.first_block = (uint32_t)page_start(app->view.block, (int64_t)blocks, plan.count);
    return plan;
}

static void draw(explorer *app, area body, area caption)
{
    size_t count;
    const ts_printed *lines = ts_timeline_printed(app->timeline, &count);
    if (!count) {
        draw_wrapped(body, 0, ROLE_FAINT, "nothing printed");
        return;
    }
    size_t done = printed_by(lines, count, app->view.step);
    draw_format(caption, 0, 0, ROLE_TEXT, " %zu of %zu ", done, count);
    columns plan = plan_columns(app, widest(lines, count), body.width);
    bool several = ts_volume(app->launch->grid) > 1;
    for (uint32_t i = 0; several && i < plan.count; i++)
        draw_format(body, (int)i * plan.stride, 0, ROLE_STRONG,
                    plan.stride >= NARROWEST_COLUMN ? "block %u" : "b%u", plan.first_block + i);
    body = area_from(body, 0, several && body.height > 1);
    // The latest line stands low, with a glimpse of what is still to come.
    int64_t first = TS_MIN((int64_t)done + (body.height > 2), (int64_t)count) - body.height;
    first = TS_MAX(first, 0);
    for (int y = 0; y < body.height && (size_t)(first + y) < count; y++) {
        const ts_printed *line = &lines[first + y];
        area row = area_row(body, y);
        uint32_t column = line->block - plan.first_block;
        int x = column < plan.count ? (int)column * plan.stride : 0;
        style look = line->step == app->view.step ? ROLE_CURRENT : ROLE_TEXT;
        if (line->step > app->view.step)
            draw_text(row, x, 0, ROLE_FAINT, GLYPH_UNWRITTEN);
        else if (draw_printed(row, x - (int)app->view.pan, line, column >= plan.count, look) >
                 row.width)
            draw_text(row, row.width - 1, 0, ROLE_FAINT, GLYPH_MORE);
        area_on_click(row, (request){.action = "seek", .numbers = {(int64_t)line->step, -1}});
    }
    draw_scroll_marks(caption, first > 0, (size_t)(first + body.height) < count);
}

static void move(explorer *app, int across, int down)
{
    int pan = (int)app->view.pan + across * PAN_COLUMNS;
    app->view.pan = (uint32_t)TS_MAX(0, TS_MIN(pan, TS_MAX_PRINTF_STRING));
    size_t count;
    const ts_printed *lines = ts_timeline_printed(app->timeline, &count);
    if (!count || !down)
        return;
    int64_t done = (int64_t)printed_by(lines, count, app->view.step);
    bool between = !done || lines[done - 1].step != app->view.step;
    int64_t wanted = done - 1 + down + (between && down < 0);
    explorer_go(app, lines[TS_MAX(0, TS_MIN(wanted, (int64_t)count - 1))].step);
}

static void measure(explorer *app, int *width, int *height)
{
    (void)height;
    size_t count;
    const ts_printed *lines = ts_timeline_printed(app->timeline, &count);
    *width = (widest(lines, count) + 2) * (int)TS_MIN(ts_volume(app->launch->grid), MOST_COLUMNS);
    if (count)
        *width = TS_MAX(*width, (int)sizeof "- printf 100 of 100 ^v");
    else
        *width = 0;
}

const pane printf_pane = {"printf", "printf", PANE_TILED, draw, move, NULL, measure};
