// Every character beyond ASCII that the explorer draws. Each has a twin for other terminals.
#ifndef EXPLORER_GLYPHS_H
#define EXPLORER_GLYPHS_H

#include <stdint.h>

#define GLYPH_RUNNING "●"
#define GLYPH_DIVERGED "◆"
#define GLYPH_BARRIER "■"
#define GLYPH_WARP_SYNC "□"
#define GLYPH_EXITED "×"
#define GLYPH_NOT_STARTED "·"
#define GLYPH_ABORTED "!"
#define GLYPH_UNWRITTEN "·"
#define GLYPH_HERE "▶"
#define GLYPH_BREAKPOINT "◉"
#define GLYPH_MORE "…"
#define GLYPH_ABOVE "↑"
#define GLYPH_BELOW "↓"
#define GLYPH_LEFT "←"
#define GLYPH_RIGHT "→"
#define GLYPH_TIMES "×"
#define GLYPH_RULE "─"
#define GLYPH_DIVIDER "│"
#define GLYPH_JOINT "┬"
#define GLYPH_PAST "━"
#define GLYPH_FUTURE "╌"
#define GLYPH_PHASE_END "┃"
#define GLYPH_NOW "▼"
#define GLYPH_LIT "█"
#define GLYPH_DONE "▒"
#define GLYPH_TO_COME "░"
#define GLYPH_UNLIT "·"
#define GLYPH_CURSOR "+"
#define GLYPH_LINKED "◆"
#define GLYPH_FROM "◀"
#define GLYPH_TO "▶"
#define GLYPH_INFERRED "≈"
#define GLYPH_FOLDED "▸"
#define GLYPH_UNFOLDED "▾"

const char *heat_glyph(int level);   // a bar that grows with the level
char ascii_twin(uint32_t character); // '?' for a character that has none

#endif
