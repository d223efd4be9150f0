// The threads: a row for each warp or each threadIdx.y, or, zoomed out, a character for each warp.
#include <stdio.h>
#include <stdlib.h>

#include "explorer/activity.h"
#include "explorer/panes/panes.h"

enum {
    LONG_NOTE = 17, // "waits at line 12"
    SHORT_NOTE = 4, // "L12"
    LABEL_BYTES = 64,
    LONGEST_LABEL = 11,
    TYPICAL_WARPS = 8,
    MOST_ZOOMED_BLOCKS = 8, // the state of each block on screen has to be worked out
    STATUS_COUNT = TS_THREAD_ABORTED + 1,
};

typedef struct grid {
    uint32_t warps, rows, lanes; // of a block, and threads to a row
    bool is_by_index;            // a row is one threadIdx.y
    uint32_t first_block, blocks;
    int label_width;
    value_range range; // of the variable by which it is coloured
} grid;

static const char *const status_names[STATUS_COUNT] = {"to start",   "running", "waiting",
                                                       "at warp op", "exited",  "aborted"};

mark thread_glyph(ts_thread thread)
{
    static const mark glyphs[STATUS_COUNT] = {
        [TS_THREAD_NOT_STARTED] = {GLYPH_NOT_STARTED, ROLE_FAINT},
        [TS_THREAD_RUNNING] = {GLYPH_RUNNING, ROLE_RUNNING},
        [TS_THREAD_AT_BARRIER] = {GLYPH_BARRIER, ROLE_WAITING},
        [TS_THREAD_AT_WARP_SYNC] = {GLYPH_WARP_SYNC, ROLE_WAITING},
        [TS_THREAD_EXITED] = {GLYPH_EXITED, ROLE_EXITED},
        [TS_THREAD_ABORTED] = {GLYPH_ABORTED, ROLE_ERROR},
    };
    if (thread.status == TS_THREAD_RUNNING && thread.diverged)
        return (mark){GLYPH_DIVERGED, ROLE_DIVERGED};
    return glyphs[thread.status];
}

// "b1 w0 y3", less the parts that go without saying.
static int row_label(const explorer *app, const grid *shape, uint32_t block, uint32_t row,
                     char label[LABEL_BYTES])
{
    ts_dim3 size = app->launch->block;
    int end = shape->blocks > 1 ? snprintf(label, LABEL_BYTES, "b%u ", block) : 0;
    if (shape->warps > 1 || (!end && !shape->is_by_index))
        end += snprintf(label + end, LABEL_BYTES - end, "w%u ", row * shape->lanes / TS_WARP_SIZE);
    if (shape->is_by_index && size.z > 1)
        end += snprintf(label + end, LABEL_BYTES - end, "z%u ", row / size.y);
    if (shape->is_by_index)
        end += snprintf(label + end, LABEL_BYTES - end, "y%u ", row % size.y);
    return end;
}

// Rows of the block that would not fit in `width` give way to warps.
static grid plan_grid(explorer *app, int width)
{
    uint32_t threads = block_threads(app), across = app->launch->block.x;
    grid shape = {.warps = (threads + TS_WARP_SIZE - 1) / TS_WARP_SIZE,
                  .is_by_index = across && across < threads &&
                                 (int)across <= TS_MAX(TS_WARP_SIZE, width - LONGEST_LABEL)};
    shape.lanes = shape.is_by_index ? across : TS_MIN(threads, TS_WARP_SIZE);
    shape.rows = (threads + shape.lanes - 1) / shape.lanes;
    shape.blocks = shown_blocks(app, &shape.first_block);
    char label[LABEL_BYTES];
    shape.label_width =
        row_label(app, &shape, shape.first_block + shape.blocks - 1, shape.rows - 1, label);
    return shape;
}

static bool is_coloured(const explorer *app)
{
    return app->view.colour.variable != TS_NONE;
}

static void find_range(explorer *app, grid *shape, uint32_t stride)
{
    for (uint32_t i = 0; is_coloured(app) && i < shape->blocks; i++)
        for (uint32_t thread = 0; thread < block_threads(app); thread += stride) {
            leaf_value value =
                variable_value(app, shape->first_block + i, thread, app->view.colour);
            range_add(&shape->range, &value);
        }
}

// Single digits show as themselves.
static mark value_glyph(explorer *app, const grid *shape, uint32_t block, uint32_t thread)
{
    static const char *const digits[] = {"0", "1", "2", "3", "4", "5", "6", "7", "8", "9"};
    leaf_value value = variable_value(app, block, thread, app->view.colour);
    mark heat = heat_mark(&shape->range, &value);
    ts_type_kind kind = value.type->kind;
    bool whole = kind == TS_TYPE_SIGNED || kind == TS_TYPE_UNSIGNED || kind == TS_TYPE_BOOL;
    size_t digit_count = TS_COUNT(digits);
    if (value.written && whole && shape->range.least >= 0 &&
        shape->range.greatest < (double)digit_count)
        heat.glyph = digits[(int)ts_value_number(value.type, value.bytes)];
    return heat;
}

// Where a row stands: its one line, or the two furthest apart.
static void draw_note(explorer *app, area place, const ts_thread *lanes, uint32_t count)
{
    uint32_t low = TS_NONE, high = 0, waiting = 0, live = 0, barrier = 0;
    for (uint32_t i = 0; i < count; i++) {
        uint32_t line = site_location(app, lanes[i].site).line;
        if (!line || lanes[i].status == TS_THREAD_EXITED)
            continue;
        low = TS_MIN(low, line);
        high = TS_MAX(high, line);
        live++;
        waiting += lanes[i].status == TS_THREAD_AT_BARRIER;
        barrier = lanes[i].status == TS_THREAD_AT_BARRIER ? lanes[i].barrier : barrier;
    }
    bool roomy = place.width >= LONG_NOTE - 1;
    style look = waiting == live ? ROLE_WAITING : ROLE_FAINT;
    if (!live) {
        if (roomy && lanes[0].status == TS_THREAD_EXITED)
            draw_text(place, 0, 0, ROLE_FAINT, "exited");
        return;
    }
    const char *before = !roomy ? "L" : waiting == live ? "waits at line " : "line ";
    int x = draw_format(place, 0, 0, look, "%s%u", roomy && low != high ? "lines " : before, low);
    if (low != high)
        x = draw_format(place, x, 0, look, place.width > SHORT_NOTE + 1 ? ",%u" : "+", high);
    if (barrier)
        draw_format(place, x, 0, look, " #%u", barrier);
}

static void draw_row(explorer *app, const grid *shape, area row, uint32_t block, uint32_t number)
{
    char label[LABEL_BYTES];
    row_label(app, shape, block, number, label);
    bool holds_current = block == app->view.block && number == app->view.thread / shape->lanes;
    draw_text(row, 0, 0, holds_current ? ROLE_STRONG : ROLE_FAINT, label);
    touches touched[TS_WARP_SIZE] = {0};
    memory_cell cell;
    bool has_cell = selected_cell(app, &cell);
    uint32_t first = number * shape->lanes,
             count = TS_MIN(shape->lanes, block_threads(app) - first);
    ts_thread *threads = ts_alloc(shape->lanes, sizeof *threads);
    for (uint32_t i = 0; i < count; i++) {
        uint32_t thread = first + i, lane = thread % TS_WARP_SIZE;
        if (has_cell && (!i || !lane))
            lane_touches(app, cell, block, thread / TS_WARP_SIZE, touched);
        threads[i] = ts_timeline_thread(app->timeline, block, thread);
        mark shown = thread_mark(app, block, thread);
        if (!shown.glyph && touched[lane])
            shown = (mark){touch_mark(touched[lane]).glyph, ROLE_LINKED};
        if (!shown.glyph)
            shown = is_coloured(app) ? value_glyph(app, shape, block, thread)
                                     : thread_glyph(threads[i]);
        if (holds_current && thread == app->view.thread)
            shown.look |= app->view.thread_selected ? STYLE_REVERSE : STYLE_UNDERLINE;
        area spot = area_part(row, shape->label_width + (int)i, 0, 1, 1);
        draw_text(spot, 0, 0, shown.look, shown.glyph);
        area_on_click(spot, (request){.action = "select-thread", .numbers = {block, thread}});
    }
    area note = area_from(row, shape->label_width + (int)shape->lanes + 1, 0);
    if (count && note.width >= SHORT_NOTE - 1)
        draw_note(app, note, threads, count);
    free(threads);
}

// Doubles as the key to the glyphs.
static void draw_totals(explorer *app, const grid *shape, area place)
{
    uint32_t totals[STATUS_COUNT] = {0}, diverged = 0;
    for (uint32_t i = 0; i < shape->blocks; i++)
        for (uint32_t index = 0; index < block_threads(app); index++) {
            ts_thread thread = ts_timeline_thread(app->timeline, shape->first_block + i, index);
            if (thread.status == TS_THREAD_RUNNING && thread.diverged)
                diverged++;
            else
                totals[thread.status]++;
        }
    int kinds = diverged > 0, x = 0, y = 0, item_width = (int)sizeof "* 1024 running";
    for (int status = 0; status < STATUS_COUNT; status++)
        kinds += totals[status] > 0;
    bool named = kinds * (item_width - 2) <= place.width * place.height;
    for (int status = 0; status <= STATUS_COUNT; status++) {
        bool last = status == STATUS_COUNT;
        uint32_t count = last ? diverged : totals[status];
        if (!count)
            continue;
        if (x + item_width > place.width && y + 1 < place.height)
            x = 0, y++;
        mark glyph = thread_glyph((ts_thread){last ? TS_THREAD_RUNNING : status, .diverged = last});
        x = draw_format(place, x, y, glyph.look, " %s", glyph.glyph);
        const char *name = last ? "diverged" : status_names[status];
        x = named ? draw_format(place, x, y, ROLE_TEXT, " %u %s", count, name)
                  : draw_format(place, x, y, ROLE_TEXT, "%u", count);
    }
    draw_text(place, x, y, ROLE_TEXT, " ");
}

static int draw_coordinates(area place, int x, const char *name, uint32_t index, ts_dim3 size)
{
    if (!size.x || !size.y || (size.y == 1 && size.z == 1))
        return x;
    x = draw_format(place, x, 0, ROLE_FAINT, " %s (%u,%u", name, index % size.x,
                    index / size.x % size.y);
    if (size.z > 1)
        x = draw_format(place, x, 0, ROLE_FAINT, ",%u", index / size.x / size.y);
    return draw_text(place, x, 0, ROLE_FAINT, ")");
}

// Blocks and threads are numbered in one dimension, so in more the current one's indices help.
static void draw_indices(explorer *app, area row)
{
    int x = draw_coordinates(row, 0, "blockIdx", app->view.block, app->launch->grid);
    draw_coordinates(row, x, "threadIdx", app->view.thread, app->launch->block);
}

static void draw_caption(explorer *app, const grid *shape, area caption, area spare)
{
    int x = 0;
    if (spare.height > 3) {
        draw_indices(app, area_row(spare, spare.height - 1));
        spare.height--;
    }
    if (shape->blocks == 1 && ts_volume(app->launch->grid) > 1)
        x = draw_format(caption, 0, 0, ROLE_TEXT, " b%u", app->view.block);
    if (is_coloured(app)) {
        ts_buffer name = {0};
        describe_part(app, app->view.colour, &name);
        x = draw_format(caption, x, 0, ROLE_TEXT, " by %s ", name.data);
        draw_heat_scale(caption, x, 0, &shape->range);
        free(name.data);
    } else if (app->view.region != TS_NONE && activity_is_partial(app)) {
        draw_text(caption, x, 0, ROLE_WARNING, " recent accesses only ");
    } else if (!app->view.threads_zoomed_out) {
        draw_text(caption, x, 0, ROLE_TEXT, x ? " " : "");
        draw_totals(app, shape,
                    spare.height > 1 ? area_from(spare, 0, 1) : area_from(caption, x, 0));
    }
}

static mark warp_glyph(explorer *app, const grid *shape, uint32_t block, uint32_t warp)
{
    uint32_t first = warp * TS_WARP_SIZE, end = TS_MIN(first + TS_WARP_SIZE, block_threads(app));
    if (is_coloured(app))
        return value_glyph(app, shape, block, first);
    ts_thread lead = ts_timeline_thread(app->timeline, block, first);
    for (uint32_t index = first + 1; index < end; index++) {
        ts_thread other = ts_timeline_thread(app->timeline, block, index);
        if (other.status != lead.status || other.diverged)
            return (mark){GLYPH_DIVERGED, ROLE_DIVERGED};
    }
    return thread_glyph(lead);
}

static void draw_zoomed_out(explorer *app, grid *shape, area body, area caption)
{
    uint32_t all = traced_blocks(app), first = app->launch->first_traced;
    int label = snprintf(NULL, 0, "b%u ", first + all - 1), width = label + (int)shape->warps + 1;
    int across = TS_MAX(1, (body.width + 1) / width);
    int64_t room = TS_MIN(across * body.height,
                          MOST_ZOOMED_BLOCKS * TS_MAX(1, TYPICAL_WARPS / (int)shape->warps));
    uint32_t start = (uint32_t)page_start(app->view.block - first, all, room);
    shape->first_block = first + start;
    shape->blocks = (uint32_t)TS_MIN(room, all - start);
    find_range(app, shape, TS_WARP_SIZE);
    for (uint32_t i = 0; i < shape->blocks; i++) {
        uint32_t block = shape->first_block + i;
        area place = area_part(body, (int)i % across * width, (int)i / across, width, 1);
        style look = block == app->view.block ? ROLE_STRONG | STYLE_REVERSE : ROLE_FAINT;
        draw_format(place, 0, 0, look, "b%u", block);
        for (uint32_t warp = 0; warp < shape->warps; warp++) {
            mark glyph = warp_glyph(app, shape, block, warp);
            area spot = area_part(place, label + (int)warp, 0, 1, 1);
            draw_text(spot, 0, 0, glyph.look, glyph.glyph);
            area_on_click(spot, (request){.action = "select-thread",
                                          .numbers = {block, warp * TS_WARP_SIZE}});
        }
    }
    int x = draw_text(caption, 0, 0, ROLE_FAINT, " by warp ");
    draw_caption(app, shape, area_from(caption, x, 0), (area){0});
    draw_scroll_marks(caption, start > 0, start + shape->blocks < all);
}

static bool shows_block_map(const explorer *app)
{
    return app->view.threads_zoomed_out && traced_blocks(app) > FEW_BLOCKS && !is_coloured(app);
}

static void draw(explorer *app, area body, area caption)
{
    grid shape = plan_grid(app, body.width);
    if (shows_block_map(app)) {
        draw_block_map(app, body, caption);
        return;
    }
    if (app->view.threads_zoomed_out) {
        draw_zoomed_out(app, &shape, body, caption);
        return;
    }
    find_range(app, &shape, 1);
    int64_t rows = shape.blocks * shape.rows;
    int64_t current =
        (app->view.block - shape.first_block) * shape.rows + app->view.thread / shape.lanes;
    int64_t first = page_start(current, rows, body.height);
    for (int y = 0; y < body.height && first + y < rows; y++) {
        uint32_t row = (uint32_t)(first + y);
        draw_row(app, &shape, area_row(body, y), shape.first_block + row / shape.rows,
                 row % shape.rows);
    }
    draw_caption(app, &shape, caption, area_from(body, 0, (int)TS_MIN(rows, body.height)));
    draw_scroll_marks(caption, first > 0, first + body.height < rows);
}

void move_thread(explorer *app, int64_t by)
{
    int64_t threads = block_threads(app), first = app->launch->first_traced;
    int64_t at = (app->view.block - first) * threads + app->view.thread + by;
    at = TS_MAX(0, TS_MIN(at, traced_blocks(app) * threads - 1));
    explorer_select_thread(app, (uint32_t)(first + at / threads), (uint32_t)(at % threads));
}

static void move(explorer *app, int across, int down)
{
    int64_t threads = block_threads(app), row = TS_MIN(threads, TS_WARP_SIZE);
    int width = placed_body(app, &threads_pane).width;
    int64_t columns = block_map_columns(app, width);
    if (shows_block_map(app))
        explorer_request(app, (request){.action = "select-block",
                                        .numbers = {app->view.block + across + down * columns}});
    else if (app->view.threads_zoomed_out)
        move_thread(app, across * row + down * threads);
    else
        move_thread(app, across + down * (int64_t)plan_grid(app, width).lanes);
}

static void choose(explorer *app)
{
    explorer_do(app, "follow-thread");
}

static void measure(explorer *app, int *width, int *height)
{
    grid shape = plan_grid(app, *width);
    int lanes = shape.label_width + (int)shape.lanes + 1;
    *width = lanes + (lanes + LONG_NOTE <= *width * 3 / 4 ? LONG_NOTE : SHORT_NOTE - 1);
    if (!app->view.threads_zoomed_out)
        *height = (int)(shape.blocks * shape.rows);
}

const pane threads_pane = {"threads", "Threads", PANE_TILED, draw, move, choose, measure};
