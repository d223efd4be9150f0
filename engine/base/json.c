#include "base/json.h"

#include <float.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

enum { CONTINUATION_MASK = 0xc0, CONTINUATION = 0x80, DELETE = 0x7f, NUMBER_TEXT = 32 };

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

static bool is_plain(uint8_t byte)
{
    return byte >= ' ' && byte < DELETE && byte != '"' && byte != '\\';
}

// Dumps are mostly pieces of a few bytes, for which a call costs more than the copy.
static inline void add(ts_buffer *json, const void *bytes, size_t size)
{
    if (json->size + size >= json->capacity) {
        ts_buffer_add(json, bytes, size);
        return;
    }
    memcpy(json->data + json->size, bytes, size);
    json->data[json->size += size] = '\0';
}

size_t ts_utf8_length(const void *text, size_t size)
{
    return *(const uint8_t *)text <= DELETE ? 1 : sequence_length(text, size);
}

// Returns how many bytes it took.
static size_t add_character(ts_buffer *json, const uint8_t *next, size_t size)
{
    size_t length = ts_utf8_length(next, size);
    if (!length)
        ts_buffer_printf(json, "\\ufffd");
    else if (*next == '"' || *next == '\\' || *next == '\n')
        add(json, (char[]){'\\', *next == '\n' ? 'n' : (char)*next}, 2);
    else if (length == 1 || is_c1_control(next))
        ts_buffer_printf(json, "\\u%04x", next[length - 1]);
    else
        add(json, next, length);
    return TS_MAX(length, 1);
}

void ts_json_next(ts_buffer *json, const char *name)
{
    char last = json->size ? json->data[json->size - 1] : '\n';
    if (last != '{' && last != '[' && last != ' ' && last != '\n')
        add(json, ", ", 2);
    if (name) {
        add(json, "\"", 1);
        add(json, name, strlen(name));
        add(json, "\": ", 3);
    }
}

void ts_json_key(ts_buffer *json, const char *text)
{
    ts_json_text(json, NULL, text);
    add(json, ": ", 2);
}

void ts_json_open(ts_buffer *json, const char *name, char bracket)
{
    ts_json_next(json, name);
    add(json, &bracket, 1);
}

void ts_json_close(ts_buffer *json, char bracket)
{
    add(json, &bracket, 1);
}

static void add_word(ts_buffer *json, const char *name, const char *word)
{
    ts_json_next(json, name);
    add(json, word, strlen(word));
}

void ts_json_null(ts_buffer *json, const char *name)
{
    add_word(json, name, "null");
}

void ts_json_bool(ts_buffer *json, const char *name, bool value)
{
    add_word(json, name, value ? "true" : "false");
}

static void add_digits(ts_buffer *json, uint64_t number)
{
    char digits[NUMBER_TEXT], *end = digits + sizeof digits, *first = end;
    do
        *--first = (char)('0' + number % 10);
    while (number /= 10);
    add(json, first, (size_t)(end - first));
}

void ts_json_number(ts_buffer *json, const char *name, uint64_t number)
{
    ts_json_next(json, name);
    add_digits(json, number);
}

void ts_json_signed(ts_buffer *json, const char *name, int64_t number)
{
    ts_json_next(json, name);
    if (number < 0)
        add(json, "-", 1);
    add_digits(json, number < 0 ? -(uint64_t)number : (uint64_t)number);
}

void ts_json_real(ts_buffer *json, const char *name, double number)
{
    if (!isfinite(number)) {
        ts_json_text(json, name, isnan(number) ? "nan" : number < 0 ? "-inf" : "inf");
        return;
    }
    char text[NUMBER_TEXT];
    int digits = DBL_DIG;
    do
        snprintf(text, sizeof text, "%.*g", digits, number);
    while (strtod(text, NULL) != number && digits++ < DBL_DECIMAL_DIG);
    add_word(json, name, text);
}

void ts_json_sized_text(ts_buffer *json, const char *name, const void *text, size_t size)
{
    const uint8_t *bytes = text;
    ts_json_open(json, name, '"');
    for (size_t at = 0; at < size;) {
        size_t start = at;
        while (at < size && is_plain(bytes[at]))
            at++;
        add(json, bytes + start, at - start);
        if (at < size)
            at += add_character(json, bytes + at, size - at);
    }
    ts_json_close(json, '"');
}

void ts_json_text(ts_buffer *json, const char *name, const char *text)
{
    ts_json_sized_text(json, name, text, text ? strlen(text) : 0);
}

void ts_json_hex(ts_buffer *json, const char *name, const uint8_t *bytes, size_t size)
{
    static const char digits[] = "0123456789abcdef";
    ts_json_open(json, name, '"');
    char *text = ts_buffer_extend(json, 2 * size);
    for (size_t i = 0; i < size; i++) {
        *text++ = digits[bytes[i] / 16];
        *text++ = digits[bytes[i] % 16];
    }
    ts_json_close(json, '"');
}

// The length of a string, of an empty object or of a list of numbers, which stay on one line.
static size_t unbroken_length(const char *at)
{
    size_t length = 1;
    if (*at == '"') {
        while (at[length] != '"')
            length += at[length] == '\\' ? 2 : 1;
        return length + 1;
    }
    if (*at == '[' || *at == '{')
        length += strcspn(at + 1, "\"[]{}");
    return (*at == '[' && at[length] == ']') || (*at == '{' && at[length] == '}') ? length + 1 : 1;
}

void ts_json_print(const ts_buffer *json, FILE *stream)
{
    int indent = 0;
    for (size_t at = 0, length; at < json->size; at += length) {
        length = unbroken_length(json->data + at);
        char mark = length == 1 ? json->data[at] : '"';
        if (mark == ']' || mark == '}')
            fprintf(stream, "\n%*s", indent -= 2, "");
        fwrite(json->data + at, 1, length, stream);
        if (mark == '[' || mark == '{')
            fprintf(stream, "\n%*s", indent += 2, "");
        else if (mark == ',') // the space that follows it is part of the indent
            fprintf(stream, "\n%*s", indent - 1, "");
    }
    fputc('\n', stream);
}
