// What things on the screen mean (roles), and how a theme makes each one look.
#ifndef EXPLORER_THEME_H
#define EXPLORER_THEME_H

#include <stddef.h>
#include <stdint.h>

#define HEAT_LEVELS 8

typedef enum role {
    ROLE_TEXT,
    ROLE_FAINT,
    ROLE_STRONG,
    ROLE_RULE,
    ROLE_FOCUS, // the title of the pane that has the keys
    ROLE_BAR,   // the header
    ROLE_BADGE, // where the run came from
    ROLE_KEY,
    ROLE_NARRATION,
    ROLE_GOOD,
    ROLE_WARNING,
    ROLE_ERROR,
    ROLE_CURRENT, // the line that runs
    ROLE_KEYWORD,
    ROLE_SYNC, // a barrier, fence or atomic in the source
    ROLE_COMMENT,
    ROLE_RUNNING,
    ROLE_WAITING,
    ROLE_DIVERGED,
    ROLE_EXITED,
    ROLE_READ, // earlier in this phase
    ROLE_WRITTEN,
    ROLE_JUST_READ,
    ROLE_JUST_WRITTEN,
    ROLE_LINKED, // a cell of the selected thread, or a thread of the selected cell
    ROLE_HEAT,   // the lowest of HEAT_LEVELS
    ROLE_COUNT = ROLE_HEAT + HEAT_LEVELS,
} role;

// A role, with any of the attributes below added to it.
typedef uint16_t style;
enum {
    STYLE_ROLE = 0xff,
    STYLE_BOLD = 1 << 8,
    STYLE_DIM = 1 << 9,
    STYLE_UNDERLINE = 1 << 10,
    STYLE_REVERSE = 1 << 11,
};

#define COLOUR_DEFAULT (-1) // the terminal's own

typedef struct appearance {
    int16_t foreground, background; // of xterm's 256
    style attributes;
} appearance;

typedef struct theme {
    const char *name;
    appearance looks[ROLE_COUNT];
    int16_t ink, paper; // what COLOUR_DEFAULT stands for in the looks
} theme;

extern const theme terminal_theme; // keeps the terminal's background, dark or light
extern const theme plain_theme;    // no colour at all

#define THEME_NAMES "terminal, dark, light, colour-blind, colour-blind-light or plain"
#define THEME_COLOURS 256

const theme *theme_named(const char *name); // or NULL
const theme *theme_after(const theme *palette);
uint32_t colour_rgb(int colour); // 0xRRGGBB, of one past the 16 that each terminal chooses

// With fewer `colours` than it needs, a role looks as in the terminal theme, or else the plain one.
appearance theme_look(const theme *palette, role meaning, int colours);

#endif
