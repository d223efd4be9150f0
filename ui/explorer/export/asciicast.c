// Canvases as an asciicast, version 2. A frame sends only the rows that have changed.
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "base/json.h"
#include "explorer/export/picture.h"

#define CLEAR_AND_HIDE_CURSOR "\033[0m\033[2J\033[?25l"

static void add_event(asciicast *cast, double time, const char *kind, const char *text)
{
    ts_json_open(cast->output, NULL, '[');
    ts_json_real(cast->output, NULL, round(time * 1e3) / 1e3);
    ts_json_text(cast->output, NULL, kind);
    ts_json_text(cast->output, NULL, text);
    ts_json_close(cast->output, ']');
    ts_buffer_add(cast->output, "\n", 1);
}

void asciicast_begin(asciicast *cast, int width, int height, const char *title)
{
    ts_json_open(cast->output, NULL, '{');
    ts_json_number(cast->output, "version", 2);
    ts_json_signed(cast->output, "width", width);
    ts_json_signed(cast->output, "height", height);
    ts_json_open(cast->output, "env", '{');
    ts_json_text(cast->output, "TERM", "xterm-256color");
    ts_json_close(cast->output, '}');
    ts_json_text(cast->output, "title", title);
    ts_json_close(cast->output, '}');
    ts_buffer_add(cast->output, "\n", 1);
    add_event(cast, 0, "o", CLEAR_AND_HIDE_CURSOR);
    for (int y = 0; y < height; y++)
        TS_PUSH(cast->rows, (ts_buffer){0});
}

static void add_look(appearance look, ts_buffer *codes)
{
    ts_buffer_printf(codes, "\033[0%s%s%s%s", look.attributes & STYLE_BOLD ? ";1" : "",
                     look.attributes & STYLE_DIM ? ";2" : "",
                     look.attributes & STYLE_UNDERLINE ? ";4" : "",
                     look.attributes & STYLE_REVERSE ? ";7" : "");
    if (look.foreground != COLOUR_DEFAULT)
        ts_buffer_printf(codes, ";38;5;%d", look.foreground);
    if (look.background != COLOUR_DEFAULT)
        ts_buffer_printf(codes, ";48;5;%d", look.background);
    ts_buffer_printf(codes, "m");
}

static ts_buffer row_codes(const canvas *page, const theme *palette, int y)
{
    ts_buffer codes = {0};
    ts_buffer_printf(&codes, "\033[%d;1H", y + 1);
    appearance before = {0};
    for (int x = 0; x < page->width; x++) {
        appearance look = cell_appearance(canvas_at(page, x, y), palette);
        if (!x || !same_appearance(look, before))
            add_look(look, &codes);
        before = look;
        canvas_cell_text(canvas_at(page, x, y), &codes);
    }
    return codes;
}

void asciicast_frame(asciicast *cast, double time, const canvas *page)
{
    ts_buffer changes = {0};
    for (int y = 0; y < page->height; y++) {
        ts_buffer row = row_codes(page, cast->palette, y), *sent = &cast->rows.items[y];
        if (strcmp(row.data, ts_buffer_text(sent)) != 0)
            ts_buffer_add(&changes, row.data, row.size);
        free(sent->data);
        *sent = row;
    }
    if (changes.size)
        add_event(cast, time, "o", changes.data);
    free(changes.data);
}

void asciicast_marker(asciicast *cast, double time, const char *label)
{
    add_event(cast, time, "m", label);
}

// The cursor is left below the last frame, where a shell's prompt will come.
void asciicast_end(asciicast *cast, double time)
{
    char *codes = ts_format("\033[0m\033[%zu;1H\r\n\033[?25h", cast->rows.count);
    add_event(cast, time, "o", codes);
    free(codes);
    while (cast->rows.count)
        free(cast->rows.items[--cast->rows.count].data);
    free(cast->rows.items);
}
