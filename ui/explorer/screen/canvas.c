// The canvas and its areas.
#include "explorer/screen/canvas.h"

#include <limits.h>
#include <stdlib.h>
#include <string.h>
#include <wchar.h>

area canvas_reset(canvas *page, int width, int height)
{
    width = TS_MAX(width, 0);
    height = TS_MAX(height, 0);
    size_t count = (size_t)width * (size_t)height;
    page->cells = ts_resize(page->cells, count + 1, sizeof *page->cells);
    page->width = width;
    page->height = height;
    page->hotspots.count = 0;
    for (size_t i = 0; i < count; i++)
        page->cells[i] = (canvas_cell){.character = ' ', .width = 1};
    return (area){page, 0, 0, width, height};
}

void canvas_free(canvas *page)
{
    free(page->cells);
    free(page->hotspots.items);
    *page = (canvas){0};
}

const canvas_cell *canvas_at(const canvas *page, int x, int y)
{
    return &page->cells[y * page->width + x];
}

static void add_character(uint32_t character, ts_buffer *text)
{
    char bytes[MB_LEN_MAX];
    size_t size = wcrtomb(bytes, (wchar_t)character, &(mbstate_t){0});
    if (size <= sizeof bytes)
        ts_buffer_add(text, bytes, size);
}

void canvas_cell_text(const canvas_cell *cell, ts_buffer *text)
{
    if (cell->width)
        add_character(cell->character, text);
    if (cell->accent)
        add_character(cell->accent, text);
}

void canvas_text(const canvas *page, ts_buffer *text)
{
    for (int y = 0; y < page->height; y++) {
        int end = page->width;
        while (end > 0 && canvas_at(page, end - 1, y)->character == ' ')
            end--;
        for (int x = 0; x < end; x++)
            canvas_cell_text(canvas_at(page, x, y), text);
        ts_buffer_add(text, "\n", 1);
    }
}

static int clamp(int value, int low, int high)
{
    return TS_MAX(low, TS_MIN(value, high));
}

area area_part(area whole, int x, int y, int width, int height)
{
    int left = clamp(x, 0, whole.width), right = clamp(x + width, left, whole.width);
    int top = clamp(y, 0, whole.height), bottom = clamp(y + height, top, whole.height);
    return (area){whole.canvas, whole.x + left, whole.y + top, right - left, bottom - top};
}

area area_row(area whole, int y)
{
    return area_part(whole, 0, y, whole.width, 1);
}

area area_from(area whole, int x, int y)
{
    return area_part(whole, x, y, whole.width - x, whole.height - y);
}

bool area_holds(area place, int x, int y)
{
    return x >= place.x && x < place.x + place.width && y >= place.y && y < place.y + place.height;
}

void area_fill(area place, style look, const char *glyph)
{
    for (int y = 0; y < place.height; y++)
        for (int x = 0; x < place.width; x++)
            draw_text(place, x, y, look, glyph);
}

void area_restyle(area place, style look)
{
    for (int y = place.y; y < place.y + place.height; y++)
        for (int x = place.x; x < place.x + place.width; x++)
            place.canvas->cells[y * place.canvas->width + x].look = look;
}

void area_on_click(area place, request click)
{
    if (place.width && place.height)
        TS_PUSH(place.canvas->hotspots, (hotspot){place, click});
}

area draw_box(area place, const char *title)
{
    int right = place.width - 1, bottom = place.height - 1;
    area_fill(place, ROLE_RULE, GLYPH_DIVIDER);
    area_fill(area_row(place, 0), ROLE_RULE, GLYPH_RULE);
    area_fill(area_row(place, bottom), ROLE_RULE, GLYPH_RULE);
    area_fill(area_part(place, 1, 1, right - 1, bottom - 1), ROLE_TEXT, " ");
    draw_text(place, 0, 0, ROLE_RULE, "┌");
    draw_text(place, right, 0, ROLE_RULE, "┐");
    draw_text(place, 0, bottom, ROLE_RULE, "└");
    draw_text(place, right, bottom, ROLE_RULE, "┘");
    draw_format(area_part(place, 2, 0, right - 2, 1), 0, 0, ROLE_FOCUS, " %s ", title);
    return area_part(place, 2, 1, right - 3, bottom - 1);
}

int64_t page_start(int64_t wanted, int64_t count, int64_t room)
{
    if (room <= 0 || count <= room)
        return 0;
    return TS_MAX(0, TS_MIN(wanted / room * room, count - room));
}
