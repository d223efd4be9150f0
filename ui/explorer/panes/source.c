// The source, with a column for each thread (or group of threads) marked on the line where it is.
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "explorer/panes/panes.h"

enum {
    FEW_COLUMNS = 8,
    MANY_COLUMNS = 16,
    ROOMY = 100,
    FEWEST_TO_FOLD = 5,
    PAN_COLUMNS = 8,
    MOST_PAN = 4096
};

// How the threads on screen are dealt into the gutter's columns.
typedef struct gutter {
    uint32_t first_block, blocks;
    uint32_t group;   // threads to a column
    uint32_t columns; // to a block
    int label_width;  // before each block's columns; 0 for no labels
    int x, width;
} gutter;

typedef struct listing {
    uint32_t source;
    uint32_t *lines;       // of each row; 0 past the end of the file
    uint32_t *counts;      // of the threads on each row
    uint32_t above, below; // threads out of sight
    const bool *inactive;  // per line of the source
    area body;
    gutter lanes;
    int digits, code_x;
} listing;

// Where the threads on screen stand, in one source.
typedef struct spread {
    uint32_t low, high;
    uint32_t before, after; // the nearest lines outside a window, or 0
} spread;

uint32_t line_count(const ts_source *source)
{
    uint32_t count = source->size && source->text[source->size - 1] != '\n';
    const char *end = source->text + source->size;
    for (const char *at = source->text; (at = memchr(at, '\n', (size_t)(end - at))); at++)
        count++;
    return count;
}

// The source from `line` on.
static ts_source from_line(ts_source source, uint32_t line)
{
    const char *at = source.text, *end = at + source.size, *next;
    for (; line > 1 && (next = memchr(at, '\n', (size_t)(end - at))); line--)
        at = next + 1;
    return (ts_source){source.path, at, (size_t)(end - at)};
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
    if (lanes.blocks == 2 || (lanes.blocks > 2 && room >= ROOMY))
        lanes.label_width = snprintf(NULL, 0, "b%u", lanes.first_block + lanes.blocks - 1);
    lanes.width = ((int)lanes.columns + lanes.label_width + 1) * (int)lanes.blocks;
    return lanes;
}

static int row_of(const listing *shown, uint32_t line)
{
    for (int y = 0; y < shown->body.height; y++)
        if (shown->lines[y] == line)
            return y;
    return -1;
}

// Marks a block's threads on their lines, and counts them.
static void draw_block(explorer *app, listing *shown, uint32_t nth)
{
    const gutter *lanes = &shown->lanes;
    uint32_t block = lanes->first_block + nth, now = selected_line(app).line;
    int x = lanes->x + (int)nth * (lanes->width / (int)lanes->blocks);
    for (uint32_t index = 0; index < block_threads(app); index++) {
        ts_thread thread = ts_timeline_thread(app->timeline, block, index);
        ts_location at = site_location(app, thread.site);
        if (!at.line || at.source != shown->source)
            continue;
        int y = row_of(shown, at.line);
        (*(y >= 0 ? &shown->counts[y] : at.line < now ? &shown->above : &shown->below))++;
        mark glyph = thread_glyph(thread);
        if (lanes->label_width)
            draw_format(shown->body, x, y, ROLE_FAINT, "b%u", block);
        draw_text(shown->body, x + lanes->label_width + (int)(index / lanes->group), y, glyph.look,
                  glyph.glyph);
    }
}

static void draw_line(explorer *app, const listing *shown, int y, const ts_source *rest)
{
    ts_location at = {shown->source, shown->lines[y]}, now = current_line(app);
    area row = area_row(shown->body, y), code = area_from(row, shown->code_x, 0);
    size_t size;
    const char *text = ts_source_line(rest, 1, &size);
    int end = draw_code(code, -(int)app->view.pan, 0, text, size);
    if (shown->inactive[at.line])
        draw_bytes(code, -(int)app->view.pan, 0, ROLE_FAINT, text, size);
    if (end > code.width)
        draw_text(code, code.width - 1, 0, ROLE_FAINT, GLYPH_MORE);
    if (shown->inactive[at.line])
        draw_text(row, shown->code_x - 1, 0, ROLE_FAINT, "-");
    bool is_current = now.source == at.source && now.line == at.line;
    style number = is_current ? ROLE_STRONG : ROLE_FAINT;
    if (app->view.line.line == at.line)
        number = ROLE_STRONG | STYLE_REVERSE;
    draw_format(row, 1, 0, number, "%*u", shown->digits, at.line);
    if (y + 1 < shown->body.height && shown->lines[y + 1] > at.line + 1 &&
        end + 1 + (int)sizeof " +100 lines" <= code.width)
        draw_format(code, end + 1, 0, ROLE_FAINT, " " GLYPH_MORE "+%u lines",
                    shown->lines[y + 1] - at.line - 1);
    if (is_current) {
        area_restyle(code, ROLE_CURRENT);
        draw_text(row, shown->code_x - 1, 0, ROLE_CURRENT, GLYPH_HERE);
    }
    mark beside = line_mark(app, at);
    if (beside.glyph)
        draw_text(row, 0, 0, beside.look, beside.glyph);
    area_on_click(row, (request){.action = "select-line", .numbers = {at.source, at.line}});
}

static spread find_spread(explorer *app, ts_location wanted, uint32_t top, uint32_t bottom)
{
    spread found = {wanted.line, wanted.line, 0, 0};
    uint32_t first, blocks = shown_blocks(app, &first);
    for (uint32_t block = first; block < first + blocks; block++)
        for (uint32_t index = 0; index < block_threads(app); index++) {
            ts_location at =
                site_location(app, ts_timeline_thread(app->timeline, block, index).site);
            if (!at.line || at.source != wanted.source)
                continue;
            found.low = TS_MIN(found.low, at.line);
            found.high = TS_MAX(found.high, at.line);
            if (at.line <= top)
                found.before = TS_MAX(found.before, at.line);
            if (at.line >= bottom && (!found.after || at.line < found.after))
                found.after = at.line;
        }
    return found;
}

// The view moves in strides. It prefers to begin with the kernel, and to take in every thread.
static uint32_t first_line(explorer *app, ts_location wanted, uint32_t count, uint32_t rows)
{
    if (count <= rows)
        return 1;
    ts_location kernel = app->module->functions[app->launch->kernel].location;
    uint32_t top = kernel.source == wanted.source && kernel.line <= wanted.line ? kernel.line : 1;
    top = TS_MAX(top, 1);
    uint32_t stride = TS_MAX(1, rows / 3), reach = rows - TS_MAX(1, rows / 4);
    if (wanted.line > top + reach - (rows > 2))
        top += (uint32_t)ts_round_up(wanted.line - top - reach + (rows > 2), stride);
    spread threads = find_spread(app, wanted, 0, 0);
    if (threads.low && threads.high - threads.low < rows)
        top = threads.high >= top + rows ? threads.high - rows + 1 : TS_MIN(top, threads.low);
    return TS_MIN(top, count - rows + 1);
}

// Where threads stand out of sight, the first or last row shows the nearest such line instead.
static void choose_lines(explorer *app, listing *shown, ts_location wanted, uint32_t count)
{
    uint32_t rows = (uint32_t)shown->body.height, top = first_line(app, wanted, count, rows);
    for (uint32_t y = 0; y < rows && top + y <= count; y++)
        shown->lines[y] = top + y;
    if (rows < FEWEST_TO_FOLD || count <= rows)
        return;
    spread threads = find_spread(app, wanted, top, top + rows - 1);
    if (threads.before && top != wanted.line)
        shown->lines[0] = threads.before;
    if (threads.after && threads.after <= count && top + rows - 1 != wanted.line)
        shown->lines[rows - 1] = threads.after;
}

static void draw_caption(explorer *app, const listing *shown, area caption)
{
    const gutter *lanes = &shown->lanes;
    const char *path = app->module->sources[shown->source].path, *name = strrchr(path, '/');
    int x = draw_format(caption, 0, 0, ROLE_TEXT, " %s ", name ? name + 1 : path);
    if (!app->module->is_debug)
        x = draw_text(caption, x, 0, ROLE_WARNING, "optimised ");
    if (lanes->group == TS_WARP_SIZE)
        x = draw_text(caption, x + 1, 0, ROLE_FAINT, " a column per warp ");
    else if (lanes->group > 1)
        x = draw_format(caption, x + 1, 0, ROLE_FAINT, " a column per %u threads ", lanes->group);
    uint32_t above = shown->above, below = shown->below;
    if (above)
        x = draw_format(caption, x + 1, 0, ROLE_TEXT, " " GLYPH_ABOVE " %u above ", above);
    if (below)
        draw_format(caption, x + 1, 0, ROLE_TEXT, " " GLYPH_BELOW " %u below ", below);
}

static void draw(explorer *app, area body, area caption)
{
    ts_location wanted = selected_line(app);
    if (wanted.source >= app->module->source_count)
        return;
    ts_source rest = app->module->sources[wanted.source];
    uint32_t count = line_count(&rest);
    listing shown = {wanted.source, ts_alloc((size_t)body.height, sizeof *shown.lines),
                     ts_alloc((size_t)body.height, sizeof *shown.counts), .body = body,
                     .digits = snprintf(NULL, 0, "%u", count)};
    shown.lanes = plan_gutter(app, shown.digits + 2, body.width);
    int count_x = shown.lanes.x + shown.lanes.width, count_digits = 0;
    if (shown.lanes.group > 1)
        count_digits = snprintf(NULL, 0, "%u", block_threads(app) * shown.lanes.blocks);
    shown.code_x = count_x + count_digits + (count_digits > 0) + 1;

    shown.inactive = inactive_lines(app, wanted.source);
    choose_lines(app, &shown, wanted, count);
    for (uint32_t i = 0; i < shown.lanes.blocks; i++)
        draw_block(app, &shown, i);
    for (int y = 0; y < body.height && shown.lines[y]; y++) {
        rest = from_line(rest, y ? shown.lines[y] - shown.lines[y - 1] + 1 : shown.lines[y]);
        draw_line(app, &shown, y, &rest);
        if (count_digits && shown.counts[y])
            draw_format(body, count_x, y, ROLE_TEXT, "%*u", count_digits, shown.counts[y]);
    }
    draw_caption(app, &shown, caption);
    free(shown.lines);
    free(shown.counts);
}

static void move(explorer *app, int across, int down)
{
    int pan = (int)app->view.pan + across * PAN_COLUMNS;
    app->view.pan = (uint32_t)TS_MAX(0, TS_MIN(pan, MOST_PAN));
    ts_location at = selected_line(app);
    if (!down || at.source >= app->module->source_count)
        return;
    int64_t line = TS_MIN((int64_t)at.line + down, line_count(&app->module->sources[at.source]));
    app->view.line = (ts_location){at.source, (uint32_t)TS_MAX(line, 1)};
}

static void choose(explorer *app)
{
    explorer_do(app, "run-to-line");
}

static void measure(explorer *app, int *width, int *height)
{
    (void)width;
    if (app->module->source_count == 1)
        *height = (int)line_count(&app->module->sources[0]);
}

const pane source_pane = {"source", "Source", PANE_TILED, draw, move, choose, measure};
