// The source, with a column for each thread (or group of threads) marked on the line where it is.
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "explorer/panes/panes.h"

enum { FEW_COLUMNS = 8, MANY_COLUMNS = 16, ROOMY = 100, PAN_COLUMNS = 8, MOST_PAN = 4096 };

// How the threads on screen are dealt into the gutter's columns.
typedef struct gutter {
    uint32_t first_block, blocks;
    uint32_t group;   // threads to a column
    uint32_t columns; // to a block
    int x, width;
} gutter;

typedef struct listing {
    uint32_t source, first_line;
    ts_source rest; // from the first line on, so that a long file is searched only once
    area body;
    gutter lanes;
    int code_x;
} listing;

uint32_t line_count(const ts_source *source)
{
    uint32_t count = source->size && source->text[source->size - 1] != '\n';
    const char *end = source->text + source->size;
    for (const char *at = source->text; (at = memchr(at, '\n', (size_t)(end - at))); at++)
        count++;
    return count;
}

static ts_source from_line(const ts_source *source, uint32_t line)
{
    const char *at = source->text, *end = at + source->size, *next;
    for (; line > 1 && (next = memchr(at, '\n', (size_t)(end - at))); line--)
        at = next + 1;
    return (ts_source){source->path, at, (size_t)(end - at)};
}

static gutter plan_gutter(explorer *app, int x, int room)
{
    gutter lanes = {.group = 1, .x = x};
    lanes.blocks = shown_blocks(app, &lanes.first_block);
    uint32_t threads = block_threads(app);
    uint32_t most =
        room >= ROOMY || threads * lanes.blocks <= MANY_COLUMNS ? MANY_COLUMNS : FEW_COLUMNS;
    if (threads * lanes.blocks > most && threads > TS_WARP_SIZE)
        lanes.group = TS_WARP_SIZE;
    while ((threads + lanes.group - 1) / lanes.group * lanes.blocks > most)
        lanes.group *= 2;
    lanes.columns = (threads + lanes.group - 1) / lanes.group;
    lanes.width = (int)((lanes.columns + 1) * lanes.blocks);
    return lanes;
}

// Marks a block's threads on their lines, and counts those above, on and below each row.
static void draw_block(explorer *app, const listing *shown, uint32_t nth, uint32_t *counts)
{
    const gutter *lanes = &shown->lanes;
    uint32_t block = lanes->first_block + nth;
    int x = lanes->x + (int)(nth * (lanes->columns + 1)), rows = shown->body.height;
    int top = rows, bottom = -1;
    for (uint32_t index = 0; index < block_threads(app); index++) {
        ts_thread thread = ts_timeline_thread(app->timeline, block, index);
        ts_location at = site_location(app, thread.site);
        if (!at.line || at.source != shown->source)
            continue;
        int y = (int)TS_MAX(-1, TS_MIN((int64_t)at.line - shown->first_line, rows));
        counts[y + 1]++;
        if (y < 0 || y == rows)
            continue;
        top = TS_MIN(top, y);
        bottom = TS_MAX(bottom, y);
        mark glyph = thread_glyph(thread);
        draw_text(shown->body, x + (int)(index / lanes->group), y, glyph.look, glyph.glyph);
    }
    if (lanes->blocks > 1 && bottom >= 0)
        draw_format(area_part(shown->body, x, 0, (int)lanes->columns + 1, rows), 0,
                    top ? top - 1 : bottom + 1, ROLE_FAINT, "b%u", block);
}

static void draw_line(explorer *app, const listing *shown, int y, int digits)
{
    ts_location at = {shown->source, shown->first_line + (uint32_t)y}, now = current_line(app);
    area row = area_row(shown->body, y), code = area_from(row, shown->code_x, 0);
    size_t size;
    const char *text = ts_source_line(&shown->rest, (uint32_t)y + 1, &size);
    if (draw_code(code, -(int)app->view.pan, 0, text, size) > code.width)
        draw_text(code, code.width - 1, 0, ROLE_FAINT, GLYPH_MORE);
    bool is_current = now.source == at.source && now.line == at.line;
    style number = is_current ? ROLE_STRONG : ROLE_FAINT;
    if (app->view.line.line == at.line)
        number = ROLE_STRONG | STYLE_REVERSE;
    draw_format(row, 1, 0, number, "%*u", digits, at.line);
    if (is_current) {
        area_restyle(code, ROLE_CURRENT);
        draw_text(row, shown->code_x - 1, 0, ROLE_CURRENT, GLYPH_HERE);
    }
    mark beside = line_mark(app, at);
    if (beside.glyph)
        draw_text(row, 0, 0, beside.look, beside.glyph);
    area_on_click(row, (request){.action = "select-line", .numbers = {at.source, at.line}});
}

// Scrolls from `top` just enough to show where every thread stands, if all those lines fit.
static uint32_t take_in_threads(explorer *app, ts_location wanted, uint32_t top, uint32_t rows)
{
    uint32_t first, blocks = shown_blocks(app, &first), low = wanted.line, high = wanted.line;
    for (uint32_t block = first; block < first + blocks; block++)
        for (uint32_t index = 0; index < block_threads(app); index++) {
            ts_location at =
                site_location(app, ts_timeline_thread(app->timeline, block, index).site);
            if (at.line && at.source == wanted.source) {
                low = TS_MIN(low, at.line);
                high = TS_MAX(high, at.line);
            }
        }
    if (high - low >= rows || !low)
        return top;
    return high >= top + rows ? high - rows + 1 : TS_MIN(top, low);
}

// The view moves in strides, and prefers to begin with the kernel.
static uint32_t first_line(explorer *app, ts_location wanted, uint32_t count, uint32_t rows)
{
    if (count <= rows)
        return 1;
    ts_location kernel = app->program->functions[app->launch->kernel].location;
    uint32_t top = kernel.source == wanted.source && kernel.line <= wanted.line ? kernel.line : 1;
    top = TS_MAX(top, 1);
    uint32_t stride = TS_MAX(1, rows / 3), reach = rows - TS_MAX(1, rows / 4);
    if (wanted.line > top + reach - (rows > 2))
        top += (uint32_t)ts_round_up(wanted.line - top - reach + (rows > 2), stride);
    return TS_MIN(take_in_threads(app, wanted, top, rows), count - rows + 1);
}

static void draw_caption(explorer *app, const listing *shown, area caption, const uint32_t *counts)
{
    const gutter *lanes = &shown->lanes;
    const char *path = app->program->sources[shown->source].path, *name = strrchr(path, '/');
    int x = draw_format(caption, 0, 0, ROLE_TEXT, " %s ", name ? name + 1 : path);
    if (!app->program->is_debug)
        x = draw_text(caption, x, 0, ROLE_WARNING, "optimised ");
    if (lanes->group == TS_WARP_SIZE)
        x = draw_text(caption, x + 1, 0, ROLE_FAINT, " a column per warp ");
    else if (lanes->group > 1)
        x = draw_format(caption, x + 1, 0, ROLE_FAINT, " a column per %u threads ", lanes->group);
    uint32_t above = counts[0], below = counts[shown->body.height + 1];
    if (above)
        x = draw_format(caption, x + 1, 0, ROLE_TEXT, " " GLYPH_ABOVE " %u above ", above);
    if (below)
        draw_format(caption, x + 1, 0, ROLE_TEXT, " " GLYPH_BELOW " %u below ", below);
}

static void draw(explorer *app, area body, area caption)
{
    ts_location wanted = selected_line(app);
    if (wanted.source >= app->program->source_count)
        return;
    const ts_source *file = &app->program->sources[wanted.source];
    uint32_t count = line_count(file);
    int digits = snprintf(NULL, 0, "%u", count);
    listing shown = {wanted.source, first_line(app, wanted, count, (uint32_t)body.height),
                     .body = body, .lanes = plan_gutter(app, digits + 2, body.width)};
    shown.rest = from_line(file, shown.first_line);
    int count_x = shown.lanes.x + shown.lanes.width, count_digits = 0;
    if (shown.lanes.group > 1)
        count_digits = snprintf(NULL, 0, "%u", block_threads(app) * shown.lanes.blocks);
    shown.code_x = count_x + count_digits + (count_digits > 0) + 1;

    uint32_t *counts = ts_alloc((size_t)body.height + 2, sizeof *counts);
    for (uint32_t i = 0; i < shown.lanes.blocks; i++)
        draw_block(app, &shown, i, counts);
    for (int y = 0; y < body.height && shown.first_line + (uint32_t)y <= count; y++) {
        draw_line(app, &shown, y, digits);
        if (count_digits && counts[y + 1])
            draw_format(body, count_x, y, ROLE_TEXT, "%*u", count_digits, counts[y + 1]);
    }
    draw_caption(app, &shown, caption, counts);
    free(counts);
}

static void move(explorer *app, int across, int down)
{
    int pan = (int)app->view.pan + across * PAN_COLUMNS;
    app->view.pan = (uint32_t)TS_MAX(0, TS_MIN(pan, MOST_PAN));
    ts_location at = selected_line(app);
    if (!down || at.source >= app->program->source_count)
        return;
    int64_t line = TS_MIN((int64_t)at.line + down, line_count(&app->program->sources[at.source]));
    app->view.line = (ts_location){at.source, (uint32_t)TS_MAX(line, 1)};
}

static void choose(explorer *app)
{
    explorer_do(app, "run-to-line");
}

static void measure(explorer *app, int *width, int *height)
{
    (void)width;
    if (app->program->source_count == 1)
        *height = (int)line_count(&app->program->sources[0]);
}

const pane source_pane = {"source", "Source", PANE_TILED, draw, move, choose, measure};
