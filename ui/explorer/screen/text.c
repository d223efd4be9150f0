// Text onto the canvas. Whatever its bytes are, only printable characters get there.
#include <langinfo.h>
#include <locale.h>
#include <stdio.h>
#include <string.h>
#include <wchar.h>

#include "explorer/screen/canvas.h"

enum {
    TAB_STOP = 4,
    DELETE = 0x7f,
    CARET_FLIP = 0x40, // escape shows as ^[
    FIRST_ACCENT = 0x300,
    LAST_ACCENT = 0x36f,
    REPLACEMENT = 0xfffd,
    LONGEST_FORMATTED = 1024,
};

bool canvas_set_locale(void)
{
    setlocale(LC_CTYPE, "");
    if (strcmp(nl_langinfo(CODESET), "UTF-8") == 0)
        return true;
    setlocale(LC_CTYPE, "C.UTF-8");
    return false;
}

static size_t decode(const char *text, size_t size, uint32_t *character)
{
    *character = (unsigned char)*text;
    if (*character <= DELETE)
        return 1;
    wchar_t wide;
    size_t used = mbrtowc(&wide, text, size, &(mbstate_t){0});
    *character = used <= size ? (uint32_t)wide : REPLACEMENT;
    return used <= size ? used : 1;
}

static canvas_cell *cell_in(area place, int x, int y)
{
    if (x < 0 || x >= place.width || y < 0 || y >= place.height)
        return NULL;
    return &place.canvas->cells[(place.y + y) * place.canvas->width + place.x + x];
}

// Half of a wide character cannot stay when the other half is drawn over.
static void overwrite(canvas_cell *cell, canvas_cell with)
{
    if (cell->width != 1) {
        canvas_cell *half = cell->width ? cell + 1 : cell - 1;
        *half = (canvas_cell){.character = ' ', .look = half->look, .width = 1};
    }
    *cell = with;
}

static int put(area place, int x, int y, style look, uint32_t character, int width)
{
    canvas_cell *cell = cell_in(place, x, y);
    if (!cell || !cell_in(place, x + width - 1, y))
        return x + width;
    // NOLINTNEXTLINE(clang-analyzer-core.NullDereference): a cell has a canvas
    if (character > DELETE && place.canvas->ascii)
        character = (uint32_t)ascii_twin(character);
    for (int i = 0; i < width; i++)
        overwrite(cell + i, (canvas_cell){.character = character, .look = look, .width = 1});
    if (width == 2 && character > DELETE) {
        cell[0].width = 2;
        cell[1].width = 0;
    }
    return x + width;
}

static int put_inert(area place, int x, int y, style look, uint32_t character)
{
    if (character < ' ' || character == DELETE)
        return put(place, put(place, x, y, look, '^', 1), y, look, character ^ CARET_FLIP, 1);
    int width = character < DELETE ? 1 : wcwidth((wchar_t)character);
    if (width > 0)
        return put(place, x, y, look, character, width);
    if (character < FIRST_ACCENT || character > LAST_ACCENT)
        return put(place, x, y, look, REPLACEMENT, 1);
    canvas_cell *base = cell_in(place, x - 1, y);
    if (base && base->width == 1 && !place.canvas->ascii)
        base->accent = (uint16_t)character;
    return x;
}

int draw_bytes(area place, int x, int y, style look, const char *text, size_t size)
{
    int start = x;
    for (size_t at = 0; at < size;) {
        uint32_t character;
        at += decode(text + at, size - at, &character);
        if (character == '\t') {
            do
                x = put(place, x, y, look, ' ', 1);
            while ((x - start) % TAB_STOP);
        } else if (character != '\r' || at < size) {
            x = put_inert(place, x, y, look, character);
        }
    }
    return x;
}

int draw_text(area place, int x, int y, style look, const char *text)
{
    return draw_bytes(place, x, y, look, text, strlen(text));
}

int draw_format(area place, int x, int y, style look, const char *format, ...)
{
    char text[LONGEST_FORMATTED];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(text, sizeof text, format, arguments);
    va_end(arguments);
    return draw_text(place, x, y, look, text);
}

int draw_fitted(area place, int x, int y, style look, const char *text)
{
    int end = draw_text(place, x, y, look, text);
    if (end > place.width && x < place.width)
        draw_text(place, place.width - 1, y, look, GLYPH_MORE);
    return end;
}

void draw_right(area place, int end, int y, style look, const char *text)
{
    draw_text(place, end - text_width(text), y, look, text);
}

int text_width(const char *text)
{
    return draw_text((area){0}, 0, 0, ROLE_TEXT, text);
}

// The bytes of `text` that go on one row: whole words, or as much of a long one as fits.
static size_t row_size(const char *text, int width)
{
    size_t size = strcspn(text, "\n"), at = 0, word_end = 0;
    for (int x = 0; at < size;) {
        uint32_t character;
        size_t used = decode(text + at, size - at, &character);
        if (character == ' ')
            word_end = at;
        x = draw_bytes((area){0}, x, 0, ROLE_TEXT, text + at, used);
        if (x > width && at > 0)
            return word_end ? word_end : at;
        at += used;
    }
    return size;
}

int draw_wrapped(area place, int y, style look, const char *text)
{
    int rows = 0;
    for (; *text; rows++) {
        size_t size = row_size(text, place.width);
        draw_bytes(place, 0, y + rows, look, text, size);
        text += size + (text[size] == ' ' || text[size] == '\n');
    }
    return rows;
}

int wrapped_height(const char *text, int width)
{
    return draw_wrapped((area){.width = width}, 0, ROLE_TEXT, text);
}
