// What a matrix's map can show: the block's tiles in time, or who writes each cell.
#include <inttypes.h>

#include "explorer/activity.h"
#include "explorer/features/findings.h"
#include "explorer/tiles/tile_view.h"

typedef enum tense { TO_COME, DONE, NOW, TENSES } tense;

static const mark unwritten = {GLYPH_EXITED, ROLE_ERROR};
static const mark contested = {"!", ROLE_ERROR | STYLE_REVERSE};
static const mark all_wrong = {"x", ROLE_ERROR | STYLE_REVERSE}, partly_wrong = {"x", ROLE_ERROR};
static const style rewritten = STYLE_UNDERLINE;

static mark tense_mark(tense when, style hue)
{
    static const char *const glyphs[TENSES] = {GLYPH_TO_COME, GLYPH_DONE, GLYPH_LIT};
    return (mark){glyphs[when], hue | (when == TO_COME ? STYLE_DIM : 0)};
}

static tense tense_of(const patch *each, uint64_t step)
{
    return step < each->first_step ? TO_COME : step < each->until ? NOW : DONE;
}

// The lanes of this step, where they go to the matrix itself.
static void paint_access(explorer *app, const matrix *of, const matrix_map *map)
{
    ts_event event;
    if (!app->view.step || !ts_timeline_event(app->timeline, app->view.step, &event) ||
        !((1U << event.kind) & ACCESS_KINDS) || event.region != of->array->region)
        return;
    touches how = event.kind == TS_EVENT_LOAD    ? TOUCH_READ
                  : event.kind == TS_EVENT_STORE ? TOUCH_WRITE
                                                 : TOUCH_ATOMIC;
    span_list elements = {0};
    TS_EACH_LANE (lane, event.mask)
        add_elements(of, (uint64_t)ts_lane_offset(&event.offsets, lane),
                     app->module->sites[event.site].width, &elements);
    map_paint_spans(map, &elements, of->pitch, touch_mark(how << TOUCH_KINDS));
}

static void paint_tiles(explorer *app, const matrix *of, const matrix_map *map)
{
    const patch_list *patches = &model_of(app)->patches;
    style hue = matrix_hue(app, of->array->region);
    for (tense when = TO_COME; when < TENSES; when++)
        for (const patch *each = patches->items; each < patches->items + patches->count; each++)
            if (each->global == of->array && tense_of(each, app->view.step) == when)
                map_paint(map, &each->boxes, tense_mark(when, hue));
    paint_access(app, of, map);
}

static mark owner_mark(const explorer *app, const ts_owner *owner)
{
    static const char names[][2] = {"0", "1", "2", "3", "4", "5", "6", "7", "8", "9", "a",
                                    "b", "c", "d", "e", "f", "g", "h", "i", "j", "k", "l",
                                    "m", "n", "o", "p", "q", "r", "s", "t", "u", "v"};
    enum { HUE_STRIDE = 3 }; // so that neighbours differ clearly
    uint32_t number = app->view.paint == TS_PAINT_BLOCKS  ? owner->block
                      : app->view.paint == TS_PAINT_WARPS ? owner->thread / TS_WARP_SIZE
                                                          : owner->thread;
    uint32_t hue = (number + number / HEAT_LEVELS) * HUE_STRIDE % HEAT_LEVELS;
    bool is_current = owner->block == app->view.block;
    style look = is_current || app->view.paint == TS_PAINT_BLOCKS ? ROLE_HEAT + hue : ROLE_FAINT;
    return (mark){names[number % TS_COUNT(names)],
                  look | (is_current ? STYLE_BOLD : 0) |
                      (owner->is_rewritten || owner->is_contested ? rewritten : 0)};
}

static bool is_traced_whole(const explorer *app)
{
    return app->launch->traced_count == ts_volume(app->launch->grid);
}

// A spot shows the owner of its first element, unless any of its elements stands out.
static void paint_owners(explorer *app, const matrix *of, const matrix_map *map)
{
    const ownership *found = ownership_of(app, of);
    if (!found->owners)
        return;
    for (int y = 0; y < map->rows; y++)
        for (int x = 0; x < map->columns; x++) {
            box spot = map_spot_elements(map, x, y);
            uint64_t element = spot.rows.begin * of->pitch + spot.columns.begin;
            const ts_owner *owner = owner_of(app, of->array->region, element_offset(of, element));
            mark shown = owner && owner->step ? owner_mark(app, owner) : (mark){0};
            if (shown.glyph)
                area_fill(map_spot(map, x, y), shown.look, shown.glyph);
        }
    if (is_traced_whole(app))
        map_paint(map, &found->unwritten, unwritten);
    map_paint(map, &found->contested, contested);
}

static bool paints_owners(const explorer *app)
{
    return app->view.paint >= TS_PAINT_BLOCKS && app->view.paint <= TS_PAINT_THREADS;
}

static bool paints_wrong_cells(explorer *app)
{
    return app->view.paint == TS_PAINT_WRONG && has_wrong_cells(app);
}

void paint_matrix(explorer *app, const matrix *of, const matrix_map *map)
{
    if (paints_wrong_cells(app) && mismatch_in(app, of->array->region))
        map_paint_shares(map, wrong_cells_of(app, of), all_wrong, partly_wrong);
    else if (paints_owners(app) && ownership_of(app, of)->owners)
        paint_owners(app, of, map);
    else
        paint_tiles(app, of, map);
}

static void add_count(uint64_t count, const char *what, const char **before, ts_buffer *text)
{
    if (count)
        ts_buffer_printf(text, "%s%" PRIu64 " %s", *before, count, what);
    *before = count ? ", " : *before;
}

static void describe_owners(explorer *app, ts_buffer *text)
{
    const matrix_list *globals = &model_of(app)->globals;
    size_t start = text->size;
    for (size_t i = 0; i < globals->count; i++) {
        const ownership *found = ownership_of(app, &globals->items[i]);
        const char *before = "";
        if (!found->owners)
            continue;
        ts_buffer_printf(text, "%s%s: ", text->size > start ? "; " : "",
                         globals->items[i].array->memory.name);
        add_count(found->unwritten_count,
                  is_traced_whole(app) ? "cells unwritten" : "cells not traced", &before, text);
        add_count(found->contested_count, "written by several threads", &before, text);
        add_count(found->rewritten_count, "written again", &before, text);
        ts_buffer_printf(text, "%s", *before ? "" : "each cell written once");
    }
    if (text->size == start)
        ts_buffer_printf(text, "this launch writes no buffer");
}

// The loads are counted in the matrix that was loaded last. Its tiles may take turns in arrays.
static void describe_tiles(explorer *app, ts_buffer *text)
{
    const tile_model *model = model_of(app);
    ts_dim3 grid = app->launch->grid;
    uint32_t block = app->view.block, most = 0, loaded = 0;
    if (grid.z > 1)
        ts_buffer_printf(text, "block (%u,%u,%u)", block % grid.x, block / grid.x % grid.y,
                         block / grid.x / grid.y);
    else if (grid.y > 1)
        ts_buffer_printf(text, "block (%u,%u)", block % grid.x, block / grid.x);
    else
        ts_buffer_printf(text, "block %u", block);
    const patch *first = model->patches.items, *end = first + model->patches.count;
    const shown_array *latest = NULL;
    for (const patch *each = first; each < end; each++)
        if (each->shared && each->is_load && (!latest || each->first_step <= app->view.step))
            latest = each->global;
    for (const patch *each = first; latest && each < end; each++) {
        bool counts = each->shared && each->global == latest && each->is_load;
        most += counts;
        loaded += counts && each->first_step <= app->view.step;
    }
    if (most && loaded)
        ts_buffer_printf(text, ", tile %u of %u", loaded, most);
    else if (most)
        ts_buffer_printf(text, ", %u tile%s to come", most, most > 1 ? "s" : "");
    else if (ts_tiles_obstacle(tiles_of(app)))
        ts_buffer_printf(text, ": %s", ts_tiles_obstacle(tiles_of(app)));
    else
        ts_buffer_printf(text, " keeps no tile in shared memory");
}

void describe_paint(explorer *app, ts_buffer *text)
{
    if (paints_wrong_cells(app))
        describe_wrong_cells(app, text);
    else if (paints_owners(app))
        describe_owners(app, text);
    else
        describe_tiles(app, text);
}

int draw_legend_entry(area row, int x, mark shown, const char *meaning)
{
    x = draw_text(row, x + 2, 0, shown.look, shown.glyph);
    return draw_format(row, x, 0, ROLE_FAINT, " %s", meaning);
}

static bool has_inferred_shape(explorer *app)
{
    const shown_arrays *all = arrays_of(app);
    for (size_t i = 0; i < all->count; i++)
        if (all->items[i].origin == SHAPE_INFERRED && !matrix_of(&all->items[i]).is_flat)
            return true;
    return false;
}

int draw_legend(explorer *app, area row, int x)
{
    static const char *const owners[] = {"block", "warp", "thread"};
    if (paints_wrong_cells(app))
        return draw_legend_entry(row, x, all_wrong, "wrong");
    if (paints_owners(app)) {
        x = draw_legend_entry(row, x, (mark){"0-v", ROLE_STRONG},
                              owners[app->view.paint - TS_PAINT_BLOCKS]);
        x = draw_legend_entry(row, x, unwritten, "none");
        return draw_legend_entry(row, x, contested, "several");
    }
    if (app->view.paint == TS_PAINT_TILES && app->view.tile_zoom != ZOOM_IN) {
        x = draw_legend_entry(row, x, tense_mark(NOW, ROLE_TEXT), "now");
        x = draw_legend_entry(row, x, tense_mark(DONE, ROLE_TEXT), "done");
        x = draw_legend_entry(row, x, tense_mark(TO_COME, ROLE_TEXT), "to come");
    }
    if (has_inferred_shape(app))
        x = draw_legend_entry(row, x, (mark){GLYPH_INFERRED, ROLE_TEXT}, "inferred");
    return x;
}
