// Choosing a map's scale, and painting boxes on it.
#include "explorer/tiles/map.h"

#include <stdlib.h>

enum { TALLEST_SPOT = -1, LEGIBLE_WIDTH = 8, LEGIBLE_HEIGHT = 4 };

static uint64_t power_of_two(int exponent)
{
    return exponent <= 0 ? 1 : 1ULL << exponent % 64;
}

static uint64_t characters(uint64_t elements, int scale)
{
    return (elements * power_of_two(-scale) + power_of_two(scale) - 1) / power_of_two(scale);
}

static int finest_scale(uint64_t elements, int room, int scale)
{
    while (characters(elements, scale) > (uint64_t)TS_MAX(room, 1))
        scale++;
    return scale;
}

matrix_map map_fit(box window, area room)
{
    uint64_t width = span_length(window.columns), height = span_length(window.rows);
    int across = finest_scale(width, room.width, FINEST_SCALE);
    int down = finest_scale(height, room.height, TALLEST_SPOT);
    // A character is twice as high as it is wide.
    while (across + 1 < down && (across < 0 || characters(width, across + 1) >= LEGIBLE_WIDTH))
        across++;
    while (down < across + 1 && (down < 0 || characters(height, down + 1) >= LEGIBLE_HEIGHT))
        down++;
    matrix_map map = {.window = window,
                      .across = power_of_two(across),
                      .down = power_of_two(down),
                      .spot_width = (int)power_of_two(-across),
                      .spot_height = (int)power_of_two(-down),
                      .columns = (int)characters(width, TS_MAX(across, 0)),
                      .rows = (int)characters(height, TS_MAX(down, 0))};
    map.place = area_part(room, 0, 0, map.columns * map.spot_width, map.rows * map.spot_height);
    return map;
}

area map_room(box window, int scale)
{
    uint64_t width = span_length(window.columns), height = span_length(window.rows);
    width = TS_MAX(characters(width, scale), TS_MIN(characters(width, -1), LEGIBLE_WIDTH));
    height = TS_MAX(characters(height, scale + 1), TS_MIN(height, LEGIBLE_HEIGHT));
    return (area){.width = (int)TS_MIN(width, INT16_MAX), .height = (int)TS_MIN(height, INT16_MAX)};
}

area map_spot(const matrix_map *map, int x, int y)
{
    return area_part(map->place, x * map->spot_width, y * map->spot_height, map->spot_width,
                     map->spot_height);
}

static span spot_span(span window, uint64_t each, int index)
{
    uint64_t begin = window.begin + (uint64_t)index * each;
    return (span){begin, TS_MIN(begin + each, window.end)};
}

box map_spot_elements(const matrix_map *map, int x, int y)
{
    return (box){spot_span(map->window.rows, map->down, y),
                 spot_span(map->window.columns, map->across, x)};
}

static span overlap(span a, span b)
{
    return spans_meet(a, b) ? (span){TS_MAX(a.begin, b.begin), TS_MIN(a.end, b.end)} : (span){0};
}

static span spots_of(span elements, span window, uint64_t each)
{
    span seen = overlap(elements, window);
    if (!span_length(seen))
        return seen;
    return (span){(seen.begin - window.begin) / each, (seen.end - 1 - window.begin) / each + 1};
}

static box spots_under(const matrix_map *map, box elements)
{
    return (box){spots_of(elements.rows, map->window.rows, map->down),
                 spots_of(elements.columns, map->window.columns, map->across)};
}

area map_cover(const matrix_map *map, box elements)
{
    box spots = spots_under(map, elements);
    return area_part(map->place, (int)spots.columns.begin * map->spot_width,
                     (int)spots.rows.begin * map->spot_height,
                     (int)span_length(spots.columns) * map->spot_width,
                     (int)span_length(spots.rows) * map->spot_height);
}

void map_paint(const matrix_map *map, const box_list *boxes, mark shown)
{
    area before = {0};
    for (size_t i = 0; i < boxes->count; i++) {
        area cover = map_cover(map, boxes->items[i]);
        if (cover.x != before.x || cover.y != before.y || cover.width != before.width ||
            cover.height != before.height)
            area_fill(cover, shown.look, shown.glyph);
        before = cover;
    }
}

void map_paint_spans(const matrix_map *map, span_list *elements, uint64_t pitch, mark shown)
{
    box_list boxes = boxes_of(elements, pitch);
    map_paint(map, &boxes, shown);
    free(boxes.items);
}

static uint64_t shared_elements(box a, box b)
{
    return span_length(overlap(a.rows, b.rows)) * span_length(overlap(a.columns, b.columns));
}

void map_paint_shares(const matrix_map *map, const box_list *boxes, mark whole, mark part)
{
    uint64_t *counts = ts_alloc((size_t)map->columns * (size_t)map->rows + 1, sizeof *counts);
    for (size_t i = 0; i < boxes->count; i++) {
        box spots = spots_under(map, boxes->items[i]);
        for (int y = (int)spots.rows.begin; y < (int)spots.rows.end; y++)
            for (int x = (int)spots.columns.begin; x < (int)spots.columns.end; x++)
                counts[y * map->columns + x] +=
                    shared_elements(boxes->items[i], map_spot_elements(map, x, y));
    }
    for (int y = 0; y < map->rows; y++)
        for (int x = 0; x < map->columns; x++) {
            box all = map_spot_elements(map, x, y);
            uint64_t count = counts[y * map->columns + x];
            mark shown = count == shared_elements(all, all) ? whole : part;
            if (count)
                area_fill(map_spot(map, x, y), shown.look, shown.glyph);
        }
    free(counts);
}
