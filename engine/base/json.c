// Any bytes as a JSON string.
#include <string.h>

#include "base/base.h"

enum { CONTINUATION_MASK = 0xc0, CONTINUATION = 0x80, DELETE = 0x7f };

// Well-formed UTF-8 beyond ASCII, as the Unicode standard tabulates it.
static const struct {
    uint8_t first_low, first_high, second_low, second_high, length;
} sequences[] = {
    {0xc2, 0xdf, 0x80, 0xbf, 2}, {0xe0, 0xe0, 0xa0, 0xbf, 3}, {0xe1, 0xec, 0x80, 0xbf, 3},
    {0xed, 0xed, 0x80, 0x9f, 3}, {0xee, 0xef, 0x80, 0xbf, 3}, {0xf0, 0xf0, 0x90, 0xbf, 4},
    {0xf1, 0xf3, 0x80, 0xbf, 4}, {0xf4, 0xf4, 0x80, 0x8f, 4},
};

static size_t sequence_length(const uint8_t *bytes, size_t size)
{
    for (size_t i = 0; i < TS_COUNT(sequences); i++) {
        size_t length = sequences[i].length;
        if (length > size || bytes[0] < sequences[i].first_low ||
            bytes[0] > sequences[i].first_high)
            continue;
        for (size_t at = 2; at < length; at++)
            if ((bytes[at] & CONTINUATION_MASK) != CONTINUATION)
                return 0;
        return bytes[1] >= sequences[i].second_low && bytes[1] <= sequences[i].second_high ? length
                                                                                           : 0;
    }
    return 0;
}

static bool is_c1_control(const uint8_t *sequence)
{
    return sequence[0] == 0xc2 && sequence[1] < 0xa0;
}

void ts_buffer_add_json_string(ts_buffer *json, const char *text, size_t size)
{
    ts_buffer_add(json, "\"", 1);
    for (size_t at = 0, length; at < size; at += TS_MAX(length, 1)) {
        const uint8_t *next = (const uint8_t *)text + at;
        length = *next <= DELETE ? 1 : sequence_length(next, size - at);
        if (!length)
            ts_buffer_printf(json, "\\ufffd");
        else if (*next == '"' || *next == '\\' || *next == '\n')
            ts_buffer_printf(json, "\\%c", *next == '\n' ? 'n' : *next);
        else if (*next < ' ' || *next == DELETE || is_c1_control(next))
            ts_buffer_printf(json, "\\u%04x", next[length - 1]);
        else
            ts_buffer_add(json, next, length);
    }
    ts_buffer_add(json, "\"", 1);
}
