// A grid of characters to draw on, with no terminal behind it. All text reaches it through
// draw_bytes, which makes escape codes, control characters and invalid UTF-8 inert.
#ifndef EXPLORER_CANVAS_H
#define EXPLORER_CANVAS_H

#include "base/base.h"
#include "explorer/screen/glyphs.h"
#include "explorer/screen/theme.h"

typedef struct canvas_cell {
    uint32_t character;
    uint16_t accent; // a combining mark, or 0
    style look;
    uint8_t width; // 2 for a wide character, and 0 in the cell that it also covers
} canvas_cell;

// An action by name, with its arguments. Keys, clicks and prompts all become one.
typedef struct request {
    const char *action;
    int64_t numbers[3];
    const char *text; // may be NULL
    int preset;       // filled in from the action's row
    const char *key;  // that was pressed for it, or NULL
} request;

// A rectangle of a canvas. Drawing is relative to it and clipped to it.
typedef struct area {
    struct canvas *canvas;
    int x, y, width, height;
} area;

typedef struct hotspot {
    area place;
    request click;
} hotspot;

// Zeroed it is empty.
typedef struct canvas {
    int width, height;
    bool ascii; // draw each glyph's twin, and '?' for other characters beyond ASCII
    canvas_cell *cells;
    TS_VECTOR(hotspot) hotspots; // later ones lie on top
} canvas;

// Call once before drawing: text is read as UTF-8. Returns whether the user's locale shows it.
bool canvas_set_locale(void);

area canvas_reset(canvas *page, int width, int height); // blanks it, and returns all of it
void canvas_free(canvas *page);
const canvas_cell *canvas_at(const canvas *page, int x, int y);
void canvas_cell_text(const canvas_cell *cell, ts_buffer *text); // appends it as UTF-8
void canvas_text(const canvas *page, ts_buffer *text);           // a line per row, trimmed

area area_part(area whole, int x, int y, int width, int height); // cut to fit
area area_row(area whole, int y);
area area_from(area whole, int x, int y);  // all that lies right of x and below y
bool area_holds(area place, int x, int y); // in the canvas's coordinates
void area_fill(area place, style look, const char *glyph);
void area_restyle(area place, style look);
void area_on_click(area place, request click); // its strings must outlive the frame

// These return the column after the text, whether or not it fitted. Tabs stop every four columns
// from `x`, which may be negative.
int draw_bytes(area place, int x, int y, style look, const char *text, size_t size);
int draw_text(area place, int x, int y, style look, const char *text);
int draw_format(area place, int x, int y, style look, const char *format, ...) TS_PRINTF(5);
// Ends with an ellipsis if it passes the area's edge.
int draw_fitted(area place, int x, int y, style look, const char *text);
void draw_right(area place, int end, int y, style look, const char *text); // up to column `end`
// Breaks at spaces and line ends. Returns the rows that all of it needs.
int draw_wrapped(area place, int y, style look, const char *text);
area draw_box(area place, const char *title); // blanks it and returns the inside

int text_width(const char *text);
int wrapped_height(const char *text, int width);

// The first of `count` items to show in `room` places so that `wanted` is among them. It turns
// whole pages, so that what is shown depends on the view alone and holds still under the mouse.
int64_t page_start(int64_t wanted, int64_t count, int64_t room);

#endif
