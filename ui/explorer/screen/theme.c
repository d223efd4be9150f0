// The look of each role in each theme.
#include "explorer/screen/theme.h"

#include <string.h>

#include "base/base.h"

enum { OWN = COLOUR_DEFAULT, BLACK, RED, GREEN, YELLOW, BLUE, MAGENTA, CYAN, WHITE };

const theme terminal_theme = {
    "terminal",
    {
        [ROLE_TEXT] = {OWN, OWN, 0},
        [ROLE_FAINT] = {244, OWN, 0},
        [ROLE_STRONG] = {OWN, OWN, STYLE_BOLD},
        [ROLE_RULE] = {241, OWN, 0},
        [ROLE_FOCUS] = {BLACK, CYAN, 0},
        [ROLE_BAR] = {255, 237, 0},
        [ROLE_BADGE] = {231, 25, STYLE_BOLD},
        [ROLE_KEY] = {CYAN, OWN, STYLE_BOLD},
        [ROLE_NARRATION] = {OWN, OWN, STYLE_BOLD},
        [ROLE_GOOD] = {GREEN, OWN, STYLE_BOLD},
        [ROLE_WARNING] = {YELLOW, OWN, STYLE_BOLD},
        [ROLE_ERROR] = {RED, OWN, STYLE_BOLD},
        [ROLE_CURRENT] = {231, 238, STYLE_BOLD},
        [ROLE_KEYWORD] = {68, OWN, 0},
        [ROLE_SYNC] = {YELLOW, OWN, STYLE_BOLD},
        [ROLE_COMMENT] = {244, OWN, 0},
        [ROLE_RUNNING] = {GREEN, OWN, 0},
        [ROLE_WAITING] = {YELLOW, OWN, 0},
        [ROLE_DIVERGED] = {MAGENTA, OWN, 0},
        [ROLE_EXITED] = {244, OWN, 0},
        [ROLE_READ] = {CYAN, OWN, 0},
        [ROLE_WRITTEN] = {208, OWN, 0},
        [ROLE_JUST_READ] = {16, 80, STYLE_BOLD},
        [ROLE_JUST_WRITTEN] = {16, 214, STYLE_BOLD},
        [ROLE_LINKED] = {231, 91, STYLE_BOLD | STYLE_UNDERLINE},
        [ROLE_HEAT] = {62, OWN, 0},
        {33, OWN, 0},
        {38, OWN, 0},
        {36, OWN, 0},
        {106, OWN, 0},
        {178, OWN, 0},
        {208, OWN, 0},
        {203, OWN, 0},
    },
    OWN,
    OWN,
};

// Only its attributes count.
const theme plain_theme = {
    "plain",
    {
        [ROLE_FAINT].attributes = STYLE_DIM,
        [ROLE_STRONG].attributes = STYLE_BOLD,
        [ROLE_RULE].attributes = STYLE_DIM,
        [ROLE_FOCUS].attributes = STYLE_REVERSE,
        [ROLE_BAR].attributes = STYLE_REVERSE,
        [ROLE_BADGE].attributes = STYLE_BOLD,
        [ROLE_KEY].attributes = STYLE_BOLD,
        [ROLE_NARRATION].attributes = STYLE_BOLD,
        [ROLE_WARNING].attributes = STYLE_BOLD,
        [ROLE_ERROR].attributes = STYLE_BOLD,
        [ROLE_CURRENT].attributes = STYLE_BOLD,
        [ROLE_COMMENT].attributes = STYLE_DIM,
        [ROLE_EXITED].attributes = STYLE_DIM,
        [ROLE_JUST_READ].attributes = STYLE_BOLD,
        [ROLE_JUST_WRITTEN].attributes = STYLE_BOLD,
        [ROLE_LINKED].attributes = STYLE_BOLD | STYLE_UNDERLINE,
    },
    OWN,
    OWN,
};

// Themes that bring their own paper differ only in these colours. The last are the heat levels.
#define LOOKS(paper, faint, rule, shade, accent, good, warning, error, odd, read, written, ...)    \
    {                                                                                              \
        [ROLE_TEXT] = {OWN, OWN, 0}, [ROLE_FAINT] = {faint, OWN, 0},                               \
        [ROLE_STRONG] = {OWN, OWN, STYLE_BOLD}, [ROLE_RULE] = {rule, OWN, 0},                      \
        [ROLE_FOCUS] = {paper, accent, STYLE_BOLD}, [ROLE_BAR] = {OWN, shade, 0},                  \
        [ROLE_BADGE] = {231, 25, STYLE_BOLD}, [ROLE_KEY] = {accent, OWN, STYLE_BOLD},              \
        [ROLE_NARRATION] = {OWN, OWN, STYLE_BOLD}, [ROLE_GOOD] = {good, OWN, STYLE_BOLD},          \
        [ROLE_WARNING] = {warning, OWN, STYLE_BOLD}, [ROLE_ERROR] = {error, OWN, STYLE_BOLD},      \
        [ROLE_CURRENT] = {OWN, shade, STYLE_BOLD}, [ROLE_KEYWORD] = {accent, OWN, 0},              \
        [ROLE_SYNC] = {warning, OWN, STYLE_BOLD}, [ROLE_COMMENT] = {faint, OWN, 0},                \
        [ROLE_RUNNING] = {good, OWN, 0}, [ROLE_WAITING] = {warning, OWN, 0},                       \
        [ROLE_DIVERGED] = {odd, OWN, 0}, [ROLE_EXITED] = {faint, OWN, 0},                          \
        [ROLE_READ] = {read, OWN, 0}, [ROLE_WRITTEN] = {written, OWN, 0},                          \
        [ROLE_JUST_READ] = {paper, read, STYLE_BOLD},                                              \
        [ROLE_JUST_WRITTEN] = {paper, written, STYLE_BOLD},                                        \
        [ROLE_LINKED] = {paper, odd, STYLE_BOLD | STYLE_UNDERLINE}, HEAT(__VA_ARGS__)              \
    }
#define HEAT(a, b, c, d, e, f, g, h)                                                               \
    [ROLE_HEAT] = {a, OWN}, {b, OWN}, {c, OWN}, {d, OWN}, {e, OWN}, {f, OWN}, {g, OWN},            \
    {                                                                                              \
        h, OWN                                                                                     \
    }

enum { NIGHT = 234, CHALK = 254, SNOW = 231, SOOT = 16 };

// The colour-blind ones set blue against yellow and orange, never red against green.
// clang-format off
static const theme painted[] = {
    //           faint rule shade accent good warning error odd read written
    {"dark",
     LOOKS(NIGHT, 247, 241, 237, 75, 78, 221, 203, 177, 80, 215,
           69, 39, 44, 42, 148, 220, 208, 203), CHALK, NIGHT},
    {"light",
     LOOKS(SNOW, 242, 247, 254, 25, 28, 94, 160, 91, 24, 130,
           20, 26, 30, 28, 64, 130, 166, 160), SOOT, SNOW},
    {"colour-blind",
     LOOKS(NIGHT, 247, 241, 237, 117, 33, 227, 208, 225, 117, 214,
           69, 75, 117, 153, 230, 228, 220, 208), CHALK, NIGHT},
    {"colour-blind-light",
     LOOKS(SNOW, 242, 247, 254, 25, 26, 130, 88, 54, 26, 130,
           18, 20, 26, 60, 242, 130, 94, 52), SOOT, SNOW},
};
// clang-format on

static const theme *const themes[] = {&terminal_theme, &painted[0], &painted[1],
                                      &painted[2],     &painted[3], &plain_theme};

const theme *theme_named(const char *name)
{
    for (size_t i = 0; i < TS_COUNT(themes); i++)
        if (strcmp(themes[i]->name, name) == 0)
            return themes[i];
    return NULL;
}

const theme *theme_after(const theme *palette)
{
    size_t index = 0;
    while (themes[index] != palette)
        index++;
    return themes[(index + 1) % TS_COUNT(themes)];
}

uint32_t colour_rgb(int colour)
{
    enum { FIRST_OF_CUBE = 16, SIDE = 6, FIRST_GREY = 232, DARKEST_GREY = 8, GREY_STEP = 10 };
    static const uint32_t levels[SIDE] = {0x00, 0x5f, 0x87, 0xaf, 0xd7, 0xff};
    if (colour >= FIRST_GREY)
        return (uint32_t)(DARKEST_GREY + GREY_STEP * (colour - FIRST_GREY)) * 0x010101;
    int cube = colour - FIRST_OF_CUBE;
    return levels[cube / SIDE / SIDE] << 16 | levels[cube / SIDE % SIDE] << 8 | levels[cube % SIDE];
}

appearance theme_look(const theme *palette, role meaning, int colours)
{
    if (palette->paper != OWN && colours < THEME_COLOURS)
        palette = &terminal_theme;
    appearance wanted = palette->looks[meaning];
    if (palette == &plain_theme || colours <= 0 || wanted.foreground >= colours ||
        wanted.background >= colours)
        return (appearance){OWN, OWN, plain_theme.looks[meaning].attributes};
    if (wanted.foreground == OWN)
        wanted.foreground = palette->ink;
    if (wanted.background == OWN)
        wanted.background = palette->paper;
    return wanted;
}
