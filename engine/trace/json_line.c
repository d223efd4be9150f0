// Builds one line of JSON from left to right.
#include "trace/json_line.h"

#include <inttypes.h>
#include <math.h>
#include <string.h>

void ts_json_next(ts_buffer *line, const char *name)
{
    if (line->size && !strchr("{[", line->data[line->size - 1]))
        ts_buffer_add(line, ", ", 2);
    if (name)
        ts_buffer_printf(line, "\"%s\": ", name);
}

void ts_json_open(ts_buffer *line, const char *name, char bracket)
{
    ts_json_next(line, name);
    ts_buffer_add(line, &bracket, 1);
}

void ts_json_close(ts_buffer *line, char bracket)
{
    ts_buffer_add(line, &bracket, 1);
}

void ts_json_literal(ts_buffer *line, const char *name, const char *literal)
{
    ts_json_next(line, name);
    ts_buffer_add(line, literal, strlen(literal));
}

void ts_json_number(ts_buffer *line, const char *name, uint64_t number)
{
    ts_json_next(line, name);
    ts_buffer_printf(line, "%" PRIu64, number);
}

void ts_json_signed(ts_buffer *line, const char *name, int64_t number)
{
    ts_json_next(line, name);
    ts_buffer_printf(line, "%" PRId64, number);
}

void ts_json_sized_text(ts_buffer *line, const char *name, const void *text, size_t size)
{
    ts_json_next(line, name);
    ts_buffer_add_json_string(line, text, size);
}

void ts_json_text(ts_buffer *line, const char *name, const char *text)
{
    ts_json_sized_text(line, name, text, text ? strlen(text) : 0);
}

void ts_json_hex(ts_buffer *line, const char *name, const uint8_t *bytes, size_t size)
{
    static const char digits[] = "0123456789abcdef";
    ts_json_open(line, name, '"');
    char *text = ts_buffer_extend(line, 2 * size);
    for (size_t i = 0; i < size; i++) {
        *text++ = digits[bytes[i] / 16];
        *text++ = digits[bytes[i] % 16];
    }
    ts_json_close(line, '"');
}

void ts_json_value(ts_buffer *line, const ts_type *leaf, const uint8_t *bytes)
{
    double number = ts_value_number(leaf, bytes);
    if (isnan(number)) {
        ts_json_text(line, NULL, "nan");
    } else if (isinf(number)) {
        ts_json_text(line, NULL, number < 0 ? "-inf" : "inf");
    } else {
        ts_json_next(line, NULL);
        ts_value_text(leaf, bytes, false, line);
    }
}
