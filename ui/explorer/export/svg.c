// A canvas as SVG. Every word is placed by itself, so that the grid holds in any monospaced font.
#include <string.h>

#include "explorer/export/picture.h"

enum { CELL_WIDTH = 9, CELL_HEIGHT = 18, FONT_SIZE = 15, BASELINE = 14, MARGIN = 10 };
enum { LAST_ASCII = 0x7f, PLAIN_INK = 0x000000, PLAIN_PAPER = 0xffffff };

typedef struct drawing {
    const canvas *page;
    const theme *palette;
    ts_buffer *svg;
} drawing;

// Box-drawing characters and shades are drawn as rectangles, since a font's would not join up.
static const struct stroke {
    uint32_t character;
    int x, y, width, height;
} strokes[] = {
    {U'─', 0, 9, 9, 1},  {U'━', 0, 8, 9, 3},  {U'│', 4, 0, 1, 18}, {U'┃', 3, 2, 3, 15},
    {U'┬', 0, 9, 9, 1},  {U'┬', 4, 9, 1, 9},  {U'┌', 4, 9, 5, 1},  {U'┌', 4, 9, 1, 9},
    {U'┐', 0, 9, 5, 1},  {U'┐', 4, 9, 1, 9},  {U'└', 4, 9, 5, 1},  {U'└', 4, 0, 1, 9},
    {U'█', 0, 0, 9, 18}, {U'▒', 0, 0, 9, 18}, {U'░', 0, 0, 9, 18}, {U'┘', 0, 9, 5, 1},
    {U'┘', 4, 0, 1, 9},  {U'╌', 2, 9, 5, 1},
};

uint32_t picture_colour(appearance look, bool is_ink)
{
    bool is_foreground = is_ink != ((look.attributes & STYLE_REVERSE) != 0);
    int colour = is_foreground ? look.foreground : look.background;
    if (colour == COLOUR_DEFAULT)
        return is_foreground ? PLAIN_INK : PLAIN_PAPER;
    return colour_rgb(colour);
}

static double ink_share(uint32_t character)
{
    return character == U'▒' ? 0.5 : character == U'░' ? 0.2 : 1;
}

static uint32_t blend(uint32_t ink, uint32_t paper, double share)
{
    uint32_t mixed = 0;
    for (int shift = 0; shift < 24; shift += 8)
        mixed |= (uint32_t)((ink >> shift & 0xff) * share + (paper >> shift & 0xff) * (1 - share))
                 << shift;
    return mixed;
}

static appearance look_at(const drawing *picture, int x, int y)
{
    return cell_appearance(canvas_at(picture->page, x, y), picture->palette);
}

static void add_rectangle(const drawing *picture, int x, int y, struct stroke part, uint32_t colour)
{
    ts_buffer_printf(
        picture->svg, "<rect x=\"%d\" y=\"%d\" width=\"%d\" height=\"%d\" fill=\"#%06x\"/>",
        x * CELL_WIDTH + part.x, y * CELL_HEIGHT + part.y, part.width, part.height, colour);
}

static void add_backgrounds(const drawing *picture, int y, uint32_t paper)
{
    for (int x = 0, end; x < picture->page->width; x = end) {
        uint32_t colour = picture_colour(look_at(picture, x, y), false);
        for (end = x + 1; end < picture->page->width &&
                          picture_colour(look_at(picture, end, y), false) == colour;)
            end++;
        if (colour != paper)
            add_rectangle(picture, x, y,
                          (struct stroke){.width = (end - x) * CELL_WIDTH, .height = CELL_HEIGHT},
                          colour);
    }
}

// The column after the cells that go with this one: the rest of its word or of its rule.
static int end_of_piece(const drawing *picture, int x, int y)
{
    const canvas_cell *first = canvas_at(picture->page, x, y);
    bool is_rule = first->character == U'─' || first->character == U'━' ||
                   ink_share(first->character) < 1 || first->character == U'█';
    int end = x + TS_MAX(first->width, 1);
    for (; end < picture->page->width && (is_rule || first->character <= LAST_ASCII); end++) {
        const canvas_cell *cell = canvas_at(picture->page, end, y);
        bool belongs = is_rule ? cell->character == first->character
                               : cell->character > ' ' && cell->character <= LAST_ASCII;
        if (!belongs || cell->look != first->look)
            break;
    }
    return end;
}

static bool add_strokes(const drawing *picture, int x, int end, int y)
{
    bool found = false;
    for (size_t i = 0; i < TS_COUNT(strokes); i++) {
        struct stroke part = strokes[i];
        if (part.character != canvas_at(picture->page, x, y)->character)
            continue;
        part.width += (end - x - 1) * CELL_WIDTH;
        appearance look = look_at(picture, x, y);
        add_rectangle(picture, x, y, part,
                      blend(picture_colour(look, true), picture_colour(look, false),
                            ink_share(part.character)));
        found = true;
    }
    return found;
}

static void add_word(const drawing *picture, int x, int end, int y)
{
    appearance look = look_at(picture, x, y);
    ts_buffer_printf(picture->svg, "<text x=\"%d\" y=\"%d\" fill=\"#%06x\"%s%s%s", x * CELL_WIDTH,
                     y * CELL_HEIGHT + BASELINE, picture_colour(look, true),
                     look.attributes & STYLE_BOLD ? " font-weight=\"bold\"" : "",
                     look.attributes & STYLE_DIM ? " opacity=\"0.6\"" : "",
                     look.attributes & STYLE_UNDERLINE ? " text-decoration=\"underline\"" : "");
    if (end - x > 2)
        ts_buffer_printf(picture->svg, " textLength=\"%d\"", (end - x) * CELL_WIDTH);
    ts_buffer_printf(picture->svg, ">");
    for (; x < end; x++) {
        const canvas_cell *cell = canvas_at(picture->page, x, y);
        if (cell->character <= LAST_ASCII && strchr("<>&", (int)cell->character))
            ts_buffer_printf(picture->svg, "&#%u;", cell->character);
        else
            canvas_cell_text(cell, picture->svg);
    }
    ts_buffer_printf(picture->svg, "</text>");
}

static void add_characters(const drawing *picture, int y)
{
    for (int x = 0, end; x < picture->page->width; x = end) {
        bool is_blank = canvas_at(picture->page, x, y)->character == ' ';
        end = is_blank ? x + 1 : end_of_piece(picture, x, y);
        if (!is_blank && !add_strokes(picture, x, end, y))
            add_word(picture, x, end, y);
    }
    ts_buffer_printf(picture->svg, "\n");
}

void canvas_svg(const canvas *page, const theme *palette, ts_buffer *svg)
{
    drawing picture = {page, picture_theme(palette), svg};
    int width = page->width * CELL_WIDTH + 2 * MARGIN;
    int height = page->height * CELL_HEIGHT + 2 * MARGIN;
    uint32_t paper = picture_colour(theme_look(picture.palette, ROLE_TEXT, THEME_COLOURS), false);
    ts_buffer_printf(svg,
                     "<svg xmlns=\"http://www.w3.org/2000/svg\" width=\"%d\" height=\"%d\" "
                     "viewBox=\"0 0 %d %d\" font-size=\"%d\" font-family=\"'DejaVu Sans Mono', "
                     "Menlo, Consolas, 'Liberation Mono', monospace\">\n"
                     "<rect width=\"%d\" height=\"%d\" rx=\"%d\" fill=\"#%06x\"/>\n"
                     "<g transform=\"translate(%d %d)\" shape-rendering=\"crispEdges\">\n",
                     width, height, width, height, FONT_SIZE, width, height, MARGIN / 2, paper,
                     MARGIN, MARGIN);
    for (int y = 0; y < page->height; y++)
        add_backgrounds(&picture, y, paper);
    for (int y = 0; y < page->height; y++)
        add_characters(&picture, y);
    ts_buffer_printf(svg, "</g>\n</svg>\n");
}
