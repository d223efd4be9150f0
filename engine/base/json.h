// Writes JSON from left to right, at the end of a buffer. Commas see to themselves. `name` is the
// member's, as plain ASCII, or NULL for an array's item or a whole document.
#ifndef TILESTEP_BASE_JSON_H
#define TILESTEP_BASE_JSON_H

#include <stdio.h>

#include "base/base.h"

void ts_json_open(ts_buffer *json, const char *name, char bracket); // '{' or '['
void ts_json_close(ts_buffer *json, char bracket);
void ts_json_null(ts_buffer *json, const char *name);
void ts_json_bool(ts_buffer *json, const char *name, bool value);
void ts_json_number(ts_buffer *json, const char *name, uint64_t number);
void ts_json_signed(ts_buffer *json, const char *name, int64_t number);
// What JSON has no number for becomes a string: "nan", "inf", "-inf".
void ts_json_real(ts_buffer *json, const char *name, double number);
// Control codes are escaped, and each byte that is not UTF-8 becomes U+FFFD. NULL is "".
void ts_json_text(ts_buffer *json, const char *name, const char *text);
void ts_json_sized_text(ts_buffer *json, const char *name, const void *text, size_t size);
void ts_json_hex(ts_buffer *json, const char *name, const uint8_t *bytes, size_t size);
// Starts a member or an item whose value the caller appends.
void ts_json_next(ts_buffer *json, const char *name);
// Makes the next value a member whose name may be any text. Write that value with a NULL name.
void ts_json_key(ts_buffer *json, const char *text);

// The bytes of the first character, or 0 if they are not UTF-8.
size_t ts_utf8_length(const void *text, size_t size);

// Prints a document indented for people to read, and ends the line.
void ts_json_print(const ts_buffer *json, FILE *stream);

#endif
