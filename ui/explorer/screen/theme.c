// The default look of each role, with colour and without.
#include "explorer/screen/theme.h"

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
};

appearance theme_look(const theme *palette, role meaning, int colours)
{
    appearance wanted = palette->looks[meaning];
    if (palette != &plain_theme && colours > 0 && wanted.foreground < colours &&
        wanted.background < colours)
        return wanted;
    return (appearance){OWN, OWN, plain_theme.looks[meaning].attributes};
}
