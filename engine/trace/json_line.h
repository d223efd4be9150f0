// Builds one line of JSON from left to right. Values pass through as text, so that every 64-bit
// number and every float keeps its digits.
#ifndef TILESTEP_TRACE_JSON_LINE_H
#define TILESTEP_TRACE_JSON_LINE_H

#include "event/event.h"

// Starts a member, or an array's item if `name` is NULL. The functions below do it first.
void ts_json_next(ts_buffer *line, const char *name);
void ts_json_open(ts_buffer *line, const char *name, char bracket);
void ts_json_close(ts_buffer *line, char bracket);
void ts_json_literal(ts_buffer *line, const char *name, const char *literal);
void ts_json_number(ts_buffer *line, const char *name, uint64_t number);
void ts_json_signed(ts_buffer *line, const char *name, int64_t number);
void ts_json_text(ts_buffer *line, const char *name, const char *text);
void ts_json_sized_text(ts_buffer *line, const char *name, const void *text, size_t size);
void ts_json_hex(ts_buffer *line, const char *name, const uint8_t *bytes, size_t size);
// A number, or a string for what JSON has no number for: "nan", "inf".
void ts_json_value(ts_buffer *line, const ts_type *leaf, const uint8_t *bytes);

// The members of an event's line.
void ts_json_event(ts_buffer *line, const ts_launch *launch, const ts_event *event);

#endif
