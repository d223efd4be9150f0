// Light colouring of a line of CUDA: enough to make the synchronisation stand out.
#include <ctype.h>
#include <string.h>

#include "explorer/panes/panes.h"

static const char *const keywords[] = {
    "if",     "else",     "for",       "while",      "do",         "switch",     "case",
    "break",  "continue", "return",    "struct",     "template",   "volatile",   "extern",
    "static", "const",    "constexpr", "__global__", "__device__", "__shared__", "__constant__",
};
static const char *const sync_prefixes[] = {"__sync", "__threadfence", "atomic",
                                            "__shfl", "__ballot",      "sync"};

static bool is_word_byte(char byte)
{
    return isalnum((unsigned char)byte) || byte == '_';
}

static style word_look(const char *word, size_t size)
{
    for (size_t i = 0; i < TS_COUNT(keywords); i++)
        if (strlen(keywords[i]) == size && memcmp(word, keywords[i], size) == 0)
            return ROLE_KEYWORD;
    for (size_t i = 0; i < TS_COUNT(sync_prefixes); i++) {
        size_t length = strlen(sync_prefixes[i]);
        if (length <= size && memcmp(word, sync_prefixes[i], length) == 0)
            return ROLE_SYNC;
    }
    return ROLE_TEXT;
}

static size_t token_size(const char *text, size_t size, style *look)
{
    size_t end = 1;
    *look = ROLE_TEXT;
    if (size > 1 && text[0] == '/' && text[1] == '/') {
        *look = ROLE_COMMENT;
        return size;
    }
    if (text[0] == '"') {
        while (end < size && text[end] != '"')
            end += text[end] == '\\' ? 2 : 1;
        return TS_MIN(end + 1, size);
    }
    if (is_word_byte(text[0])) {
        while (end < size && is_word_byte(text[end]))
            end++;
        *look = word_look(text, end);
        return end;
    }
    while (end < size && !is_word_byte(text[end]) && text[end] != '"' && text[end] != '/')
        end++;
    return end;
}

int draw_code(area place, int x, int y, const char *text, size_t size)
{
    for (size_t at = 0; at < size && x <= place.width;) {
        style look;
        size_t used = token_size(text + at, size - at, &look);
        x = draw_bytes(place, x, y, look, text + at, used);
        at += used;
    }
    return x;
}
