// A whole region at a glance: a character for each value, or for each few, as high as it is large.
#include <inttypes.h>
#include <stdlib.h>

#include "explorer/activity.h"
#include "explorer/panes/sheet.h"

enum { MOST_ROWS_SEARCHED = 8 }; // for accesses, of those that one row of the map stands for

// Counted in leaves.
typedef struct scale {
    uint64_t total, row_length, rows;
    uint64_t across, down; // to a character
    int width, height;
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
    return map;
}

static bool leaf_under(const sheet *table, const scale *map, int x, uint64_t row, ts_leaf *leaf)
{
    uint64_t index = row * map->row_length + (uint64_t)x * map->across;
    if (index >= map->total)
        return false;
    *leaf = ts_leaf_by_index(table->element, index % table->fields, NULL);
    leaf->offset += index / table->fields * table->element->size;
    return true;
}

static void draw_accesses(explorer *app, const sheet *table, const scale *map, area row, int y)
{
    uint64_t stride = TS_MAX(1, map->across * table->element->size / table->fields);
    touches *how = ts_alloc((size_t)map->width, sizeof *how);
    ts_leaf leaf;
    for (uint64_t i = 0; i < TS_MIN(map->down, MOST_ROWS_SEARCHED) &&
                         leaf_under(table, map, 0, (uint64_t)y * map->down + i, &leaf);
         i++) {
        cell_touches(app, (memory_cell){table->index, app->view.block, leaf.offset, stride}, stride,
                     (size_t)map->width, how);
        for (int x = 0; x < map->width; x++) {
            // Letters for the whole phase would hide the map.
            mark access = touch_mark(how[x] & TOUCH_SELECTED ? how[x] : how[x] & ~TOUCH_EARLIER);
            if (access.glyph)
                draw_text(row, x, 0, how[x] & TOUCH_SELECTED ? ROLE_LINKED : access.look,
                          access.glyph);
        }
    }
    free(how);
}

static void show_selection(explorer *app, const sheet *table, const scale *map, area place)
{
    if (app->view.region != table->index)
        return;
    uint64_t index = table->interest * table->fields / table->element->size;
    area_emphasise(area_part(place, (int)(index % map->row_length / map->across),
                             (int)(index / map->row_length / map->down), 1, 1),
                   STYLE_REVERSE);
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
            values[y * map.width + x] = cell_value(app, table->index, app->view.block, leaf);
            range_add(&range, &values[y * map.width + x]);
        }
    for (int y = 0; y < map.height; y++) {
        for (int x = 0; x < map.width && leaf_under(table, &map, x, (uint64_t)y * map.down, &leaf);
             x++) {
            mark shown = cell_mark(
                app, (memory_cell){table->index, app->view.block, leaf.offset, leaf.type->size});
            if (!shown.glyph)
                shown = heat_mark(&range, &values[y * map.width + x]);
            draw_text(place, x, y, shown.look, shown.glyph);
            area_on_click(area_part(place, x, y, 1, 1),
                          (request){.action = "select-cell",
                                    .numbers = {table->index, (int64_t)leaf.offset}});
        }
        draw_accesses(app, table, &map, area_row(place, y), y);
    }
    show_selection(app, table, &map, place);
    int x = draw_heat_scale(caption, 0, 0, &range);
    if (map.across * map.down > 1)
        draw_format(caption, x, 0, ROLE_FAINT, "1 in %" PRIu64, map.across * map.down);
    free(values);
}
