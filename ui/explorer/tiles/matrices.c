// The global matrices side by side, each scaled to fit or as a window of values.
#include <inttypes.h>
#include <stdlib.h>

#include "explorer/panes/panes.h"
#include "explorer/tiles/tile_view.h"

enum { MOST_SLOTS = 16, NARROWEST_SLOT = 12, NARROWEST_VALUES = 24, MARGIN = 1, TALL = 4 };

area draw_panel_title(area place, const char *name, style look, bool has_cursor)
{
    area title = area_row(place, 0);
    area_fill(title, ROLE_RULE, GLYPH_RULE);
    int end = draw_format(title, 0, 0, has_cursor ? ROLE_FOCUS : look | STYLE_BOLD,
                          has_cursor ? "[%s]" : " %s ", name);
    return area_from(title, end, 0);
}

// A batch of matrices is one very tall matrix, of which a block keeps to a band.
static box window_on(explorer *app, const matrix *of, bool is_painted)
{
    box window = matrix_box(of);
    const matrix_list *all = &model_of(app)->globals;
    uint64_t widest = 0;
    for (size_t i = 0; i < all->count; i++)
        widest = TS_MAX(widest, all->items[i].pitch);
    if ((!is_painted && app->view.paint != TS_PAINT_TILES) || window.rows.end <= TALL * widest)
        return window;
    const patch_list *patches = &model_of(app)->patches;
    span band = {0};
    for (size_t i = 0; i < patches->count; i++)
        if (patches->items[i].global == of->array)
            band = span_hull(band, bounds_of(&patches->items[i].boxes).rows);
    if (span_length(band) && array_is_selected(app, of->array))
        band = span_hull(band, element_box(of, app->view.offset).rows);
    if (span_length(band) >= of->pitch / TALL && span_length(band) * 2 <= window.rows.end)
        window.rows = band;
    return window;
}

// "a 64×64", or "q[64:128] 1024×32" for a band of rows.
static void describe_window(const matrix *of, box window, ts_buffer *name, ts_buffer *shape)
{
    ts_buffer_printf(name, "%s", of->array->memory.name);
    if (span_length(window.rows) < matrix_box(of).rows.end)
        ts_buffer_printf(name, "[%" PRIu64 ":%" PRIu64 "]", window.rows.begin, window.rows.end);
    describe_matrix_shape(of, shape);
}

static area draw_title(explorer *app, const matrix *of, box window, area place)
{
    ts_buffer name = {0}, shape = {0};
    describe_window(of, window, &name, &shape);
    area rest =
        draw_panel_title(place, name.data, matrix_hue(app, of->array->region),
                         app->view.focus == &tiles_pane && array_is_selected(app, of->array));
    if (text_width(shape.data) <= rest.width)
        rest = area_from(rest, draw_format(rest, 0, 0, ROLE_TEXT, "%s ", shape.data), 0);
    free(name.data);
    free(shape.data);
    return rest;
}

static void mark_cell(const matrix *of, const matrix_map *map, memory_cell cell, mark shown)
{
    if (cell.region == of->array->region &&
        cell.offset - of->array->offset < of->array->memory.size)
        area_fill(map_cover(map, element_box(of, cell.offset)), shown.look, shown.glyph);
}

static void draw_map(explorer *app, const matrix *of, area place, area room, map_painter *painter)
{
    matrix_map map = map_fit(window_on(app, of, painter != NULL),
                             area_part(place, MARGIN, 1, room.width, room.height));
    draw_title(app, of, map.window, place);
    area_fill(map.place, ROLE_RULE, GLYPH_UNLIT);
    (painter ? painter : paint_matrix)(app, of, &map);
    if (!painter)
        mark_cell(of, &map, cursor_link(app).other, (mark){GLYPH_LINKED, ROLE_LINKED});
    mark_cell(of, &map, (memory_cell){app->view.region, .offset = app->view.offset},
              (mark){GLYPH_CURSOR, ROLE_STRONG | STYLE_REVERSE});
    *stride_in(app, of) = (stride){map.across * of->fields, map.down};
    for (int y = 0; y < map.rows && !painter; y++)
        for (int x = 0; x < map.columns; x++) {
            box spot = map_spot_elements(&map, x, y);
            uint64_t element = spot.rows.begin * of->pitch + spot.columns.begin;
            area_on_click(
                map_spot(&map, x, y),
                (request){.action = "point-at",
                          .numbers = {of->array->region, (int64_t)element_offset(of, element)}});
        }
}

static void draw_values(explorer *app, const matrix *of, area place, bool is_heat)
{
    matrix_reader reader = {app, *of, .linked = cursor_link(app).other};
    uint64_t offset;
    byte_of_interest(app, of->array, &offset);
    value_grid grid = matrix_grid(&reader, offset);
    area title = draw_title(app, of, matrix_box(of), place), body = area_from(place, MARGIN, 1);
    *stride_in(app, of) = (stride){1, 1};
    if (is_heat) {
        matrix_map map = draw_grid_heat(&grid, body, title);
        *stride_in(app, of) = (stride){map.across, map.down};
    } else {
        draw_grid(app, &grid, body, title);
    }
}

void draw_global(explorer *app, const matrix *of, area place)
{
    if (app->view.tile_zoom == ZOOM_IN || app->view.paint == TS_PAINT_VALUES)
        draw_values(app, of, place, app->view.tile_zoom != ZOOM_IN);
    else
        draw_map(app, of, place, place, NULL);
}

static bool shows_values(const explorer *app, bool is_painted)
{
    return !is_painted && app->view.tile_zoom == ZOOM_IN;
}

// The matrices that fit, which include the one with the cursor or its counterpart.
static span choose_page(explorer *app, int width, bool is_painted)
{
    const matrix_list *all = &model_of(app)->globals;
    uint32_t linked = cursor_link(app).other.region;
    int64_t wanted = 0, count = (int64_t)all->count;
    for (int64_t i = 0; i < count; i++)
        if (array_is_selected(app, all->items[i].array) || all->items[i].array->region == linked)
            wanted = i;
    int slot = shows_values(app, is_painted) ? NARROWEST_VALUES : NARROWEST_SLOT;
    int64_t room = TS_MAX(1, TS_MIN((width + 1) / (slot + 1), MOST_SLOTS)),
            first = page_start(wanted, count, room);
    return (span){(uint64_t)first, (uint64_t)TS_MIN(first + room, count)};
}

// The matrices on screen, all at the finest scale at which they fit.
typedef struct slots {
    span page;
    area maps[MOST_SLOTS];
    int widths[MOST_SLOTS], width, height; // with titles, margins and dividers
} slots;

static int title_width(const matrix *of, box window)
{
    ts_buffer name = {0}, shape = {0};
    describe_window(of, window, &name, &shape);
    int width = text_width(name.data) + 1 + text_width(shape.data);
    free(name.data);
    free(shape.data);
    return width;
}

static slots plan_slots(explorer *app, area room, bool is_painted)
{
    slots plan = {choose_page(app, room.width, is_painted)};
    int count = (int)span_length(plan.page), titles[MOST_SLOTS];
    box windows[MOST_SLOTS];
    for (int i = 0; i < count; i++) {
        const matrix *of = &model_of(app)->globals.items[plan.page.begin + (uint64_t)i];
        windows[i] = window_on(app, of, is_painted);
        titles[i] = TS_MIN(title_width(of, windows[i]), (room.width + 1) / count - 1 - 2 * MARGIN);
    }
    for (int scale = FINEST_SCALE; count && scale <= COARSEST_SCALE; scale++) {
        plan.width = -1, plan.height = 0;
        for (int i = 0; i < count; i++) {
            plan.maps[i] = map_room(windows[i], scale);
            plan.widths[i] =
                TS_MAX(NARROWEST_SLOT, TS_MAX(plan.maps[i].width, titles[i]) + 2 * MARGIN);
            plan.width += plan.widths[i] + 1;
            plan.height = TS_MAX(plan.height, plan.maps[i].height + 1);
        }
        if (plan.width <= room.width && plan.height <= room.height)
            break;
    }
    return plan;
}

area matrices_extent(explorer *app, area room, bool is_painted)
{
    slots plan = plan_slots(app, room, is_painted);
    return shows_values(app, is_painted) ? room : area_part(room, 0, 0, plan.width, plan.height);
}

void draw_matrices(explorer *app, area place, map_painter *painter)
{
    const matrix_list *all = &model_of(app)->globals;
    slots plan = plan_slots(app, place, painter != NULL);
    int count = (int)span_length(plan.page);
    area rest = place;
    for (int i = 0; i < count && place.height > 1; i++) {
        const matrix *of = &all->items[plan.page.begin + (uint64_t)i];
        int width = shows_values(app, painter != NULL)
                        ? (place.width + 1) / count - 1
                        : plan.widths[i] + (place.width - plan.width) / count;
        area slot = i + 1 < count ? take_column(&rest, width) : rest;
        if (painter || (app->view.tile_zoom != ZOOM_IN && app->view.paint != TS_PAINT_VALUES))
            draw_map(app, of, slot, plan.maps[i], painter);
        else
            draw_global(app, of, slot);
    }
    if (plan.page.begin)
        draw_text(place, 0, 0, ROLE_STRONG, GLYPH_LEFT);
    if (plan.page.end < all->count)
        draw_text(place, place.width - 1, 0, ROLE_STRONG, GLYPH_RIGHT);
}
