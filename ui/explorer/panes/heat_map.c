// A whole array at a glance: a character for each value, or for each few, as high as it is large.
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>

#include "explorer/activity.h"
#include "explorer/panes/sheet.h"

enum { MOST_ROWS_SEARCHED = 8 }; // for accesses, of those that one row of the map stands for

// Counted in leaves.
typedef struct scale {
    uint64_t total, row_length, rows;
    uint64_t across, down; // to a character
    int width, height;
    int cell_width; // two columns make a cell about square
} scale;

static uint64_t divide_up(uint64_t amount, uint64_t parts)
{
    return (amount + parts - 1) / parts;
}

static scale fit_scale(const sheet *table, int width, int height)
{
    scale map = {.total = table->elements * table->fields,
                 .row_length = table->row_length * table->fields};
    uint64_t room = (uint64_t)TS_MAX(width, 1);
    if (!map.row_length) {
        uint64_t even = 1;
        while (even * 2 <= room)
            even *= 2;
        map.row_length = TS_MIN(map.total, even * divide_up(map.total, even * (uint64_t)height));
    }
    map.rows = divide_up(map.total, map.row_length);
    map.across = divide_up(map.row_length, room);
    map.down = divide_up(map.rows, (uint64_t)height);
    map.width = (int)divide_up(map.row_length, map.across);
    map.height = (int)divide_up(map.rows, map.down);
    map.cell_width = map.width * 2 <= width ? 2 : 1;
    return map;
}

static bool leaf_under(const sheet *table, const scale *map, int x, uint64_t row, ts_leaf *leaf)
{
    uint64_t index = row * map->row_length + (uint64_t)x * map->across;
    if (index >= map->total)
        return false;
    *leaf = ts_leaf_by_index(table->element, index % table->fields, NULL);
    leaf->offset += table->array->offset + index / table->fields * table->element->size;
    return true;
}

static area cell_place(const scale *map, area place, int x, int y)
{
    return area_part(place, x * map->cell_width, y, map->cell_width, 1);
}

static void draw_accesses(explorer *app, const sheet *table, const scale *map, area row, int y)
{
    uint64_t stride = TS_MAX(1, map->across * table->element->size / table->fields);
    touches *how = ts_alloc((size_t)map->width, sizeof *how);
    ts_leaf leaf;
    for (uint64_t i = 0; i < TS_MIN(map->down, MOST_ROWS_SEARCHED) &&
                         leaf_under(table, map, 0, (uint64_t)y * map->down + i, &leaf);
         i++) {
        cell_touches(app, (memory_cell){table->array->region, app->view.block, leaf.offset, stride},
                     stride, (size_t)map->width, how);
        for (int x = 0; x < map->width; x++) {
            // Letters for the whole phase would hide the map.
            mark access = touch_mark(how[x] & TOUCH_SELECTED ? how[x] : how[x] & ~TOUCH_EARLIER);
            if (access.glyph)
                area_fill(cell_place(map, row, x, 0),
                          how[x] & TOUCH_SELECTED ? ROLE_LINKED : access.look, access.glyph);
        }
    }
    free(how);
}

static void show_selection(explorer *app, const sheet *table, const scale *map, area place)
{
    if (!array_is_selected(app, table->array))
        return;
    uint64_t index = table->interest * table->fields / table->element->size;
    area cell = cell_place(map, place, (int)(index % map->row_length / map->across),
                           (int)(index / map->row_length / map->down));
    area_fill(cell, ROLE_STRONG | STYLE_REVERSE, "+");
}

static void draw_sample(explorer *app, const sheet *table, area place, ts_leaf leaf, mark heat)
{
    mark shown = cell_mark(
        app, (memory_cell){table->array->region, app->view.block, leaf.offset, leaf.type->size});
    area_fill(place, heat.look, heat.glyph);
    if (shown.glyph)
        draw_text(place, 0, 0, shown.look, shown.glyph);
    area_on_click(place, (request){.action = "select-cell",
                                   .numbers = {table->array->region, (int64_t)leaf.offset}});
}

void draw_heat_map(explorer *app, const sheet *table, area place, area caption)
{
    if (place.height < 1 || place.width < 1)
        return;
    scale map = fit_scale(table, place.width, place.height);
    leaf_value *values = ts_alloc((size_t)map.width * (size_t)map.height, sizeof *values);
    value_range range = {0};
    ts_leaf leaf;
    for (int y = 0; y < map.height; y++)
        for (int x = 0; x < map.width && leaf_under(table, &map, x, (uint64_t)y * map.down, &leaf);
             x++) {
            values[y * map.width + x] =
                cell_value(app, table->array->region, app->view.block, leaf);
            range_add(&range, &values[y * map.width + x]);
        }
    for (int y = 0; y < map.height; y++) {
        for (int x = 0; x < map.width && leaf_under(table, &map, x, (uint64_t)y * map.down, &leaf);
             x++)
            draw_sample(app, table, cell_place(&map, place, x, y), leaf,
                        heat_mark(&range, &values[y * map.width + x]));
        draw_accesses(app, table, &map, area_row(place, y), y);
    }
    show_selection(app, table, &map, place);
    char note[sizeof "1 in 18446744073709551615 "] = "";
    if (map.across * map.down > 1)
        snprintf(note, sizeof note, "1 in %" PRIu64 " ", map.across * map.down);
    if (text_width(note) - 1 <= caption.width)
        draw_heat_scale(caption, draw_text(caption, 0, 0, ROLE_TEXT, note), 0, &range);
    free(values);
}
