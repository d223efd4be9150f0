// The ASCII twin of each glyph. A twin takes one cell too, so the layout never changes.
#include "explorer/screen/glyphs.h"

#include "base/base.h"
#include "explorer/screen/theme.h"

static const struct {
    uint32_t character;
    char twin;
} twins[] = {
    {U'●', 'o'}, {U'◆', '%'}, {U'■', '#'}, {U'□', '='}, {U'×', 'x'}, {U'·', '.'}, {U'▶', '>'},
    {U'◉', '@'}, {U'…', '~'}, {U'↑', '^'}, {U'↓', 'v'}, {U'←', '<'}, {U'→', '>'}, {U'─', '-'},
    {U'│', '|'}, {U'┬', '+'}, {U'┌', '+'}, {U'┐', '+'}, {U'└', '+'}, {U'┘', '+'}, {U'━', '='},
    {U'╌', '-'}, {U'┃', '|'}, {U'▼', 'V'}, {U'▁', '_'}, {U'▂', ','}, {U'▃', ':'}, {U'▄', '-'},
    {U'▅', '+'}, {U'▆', '*'}, {U'▇', '#'}, {U'█', '@'}, {U'▒', '='}, {U'░', ':'}, {U'◀', '<'},
    {U'≈', '~'}, {U'▸', '+'}, {U'▾', '-'},
};

const char *heat_glyph(int level)
{
    static const char *const bars[HEAT_LEVELS] = {"▁", "▂", "▃", "▄", "▅", "▆", "▇", "█"};
    return bars[level];
}

char ascii_twin(uint32_t character)
{
    for (size_t i = 0; i < TS_COUNT(twins); i++)
        if (twins[i].character == character)
            return twins[i].twin;
    return '?';
}
