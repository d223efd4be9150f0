// A canvas in forms that need no terminal.
#ifndef EXPLORER_PICTURE_H
#define EXPLORER_PICTURE_H

#include "explorer/screen/canvas.h"

// How a cell looks in a theme, with the attributes of its style worked in.
static inline appearance cell_appearance(const canvas_cell *cell, const theme *palette)
{
    appearance look = theme_look(palette, (role)(cell->look & STYLE_ROLE), THEME_COLOURS);
    style reverse = (look.attributes ^ cell->look) & STYLE_REVERSE;
    look.attributes = ((look.attributes | cell->look) & ~(STYLE_ROLE | STYLE_REVERSE)) | reverse;
    return look;
}

static inline bool same_appearance(appearance a, appearance b)
{
    return a.foreground == b.foreground && a.background == b.background &&
           a.attributes == b.attributes;
}

// A picture has no terminal to take colours from, so the terminal theme becomes the dark one.
static inline const theme *picture_theme(const theme *palette)
{
    return palette == &terminal_theme ? theme_named("dark") : palette;
}

uint32_t picture_colour(appearance look, bool is_ink); // 0xRRGGBB
void canvas_svg(const canvas *page, const theme *palette, ts_buffer *svg);

// An asciicast, version 2. Set `output` and `palette`, and zero the rest.
typedef struct asciicast {
    ts_buffer *output;
    const theme *palette;
    TS_VECTOR(ts_buffer) rows; // as they were last sent
} asciicast;

void asciicast_begin(asciicast *cast, int width, int height, const char *title);
void asciicast_frame(asciicast *cast, double time, const canvas *page);
void asciicast_marker(asciicast *cast, double time, const char *label);
void asciicast_end(asciicast *cast, double time);

#endif
