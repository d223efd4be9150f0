// Buffers, formatted strings and errors.
#include <ctype.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>

#include "base/base.h"

void *ts_buffer_extend(ts_buffer *buffer, size_t size)
{
    buffer->data = ts_grow(buffer->data, &buffer->capacity, buffer->size + size + 1, 1);
    buffer->size += size;
    buffer->data[buffer->size] = '\0';
    return buffer->data + buffer->size - size;
}

void ts_buffer_add(ts_buffer *buffer, const void *bytes, size_t size)
{
    void *end = ts_buffer_extend(buffer, size);
    if (size)
        memcpy(end, bytes, size);
}

void ts_buffer_vprintf(ts_buffer *buffer, const char *format, va_list arguments)
{
    char short_text[256]; // most texts fit, and are formatted only once
    va_list copy;
    va_copy(copy, arguments);
    int length = vsnprintf(short_text, sizeof short_text, format, copy);
    va_end(copy);
    size_t size = length > 0 ? (size_t)length : 0;
    if (size < sizeof short_text)
        ts_buffer_add(buffer, short_text, size);
    else
        vsnprintf(ts_buffer_extend(buffer, size), size + 1, format, arguments);
}

#define FORMAT_INTO(buffer, format)                                                                \
    do {                                                                                           \
        va_list arguments;                                                                         \
        va_start(arguments, format);                                                               \
        ts_buffer_vprintf(buffer, format, arguments);                                              \
        va_end(arguments);                                                                         \
    } while (0)

void ts_buffer_printf(ts_buffer *buffer, const char *format, ...)
{
    FORMAT_INTO(buffer, format);
}

void ts_buffer_clear(ts_buffer *buffer)
{
    buffer->size = 0;
    if (buffer->data)
        buffer->data[0] = '\0';
}

const char *ts_buffer_text(const ts_buffer *buffer)
{
    return buffer->data ? buffer->data : "";
}

char *ts_format(const char *format, ...)
{
    ts_buffer text = {0};
    FORMAT_INTO(&text, format);
    return text.data;
}

bool ts_has_suffix(const char *text, const char *suffix)
{
    size_t length = strlen(text), suffix_length = strlen(suffix);
    return length >= suffix_length && !strcasecmp(text + length - suffix_length, suffix);
}

const char *ts_without_bom(const char *text)
{
    const char *bom = "\xef\xbb\xbf";
    return strncmp(text, bom, strlen(bom)) ? text : text + strlen(bom);
}

char *ts_arena_format(ts_arena *arena, const char *format, ...)
{
    ts_buffer text = {0};
    FORMAT_INTO(&text, format);
    char *copy = ts_arena_copy(arena, text.data, text.size);
    free(text.data);
    return copy;
}

void ts_error_set(ts_error *error, const char *format, ...)
{
    ts_buffer text = {0};
    FORMAT_INTO(&text, format);
    free(error->message);
    error->message = text.data;
}

void ts_error_clear(ts_error *error)
{
    free(error->message);
    error->message = NULL;
}

void ts_buffer_replace(ts_buffer *text, const char *old, const char *fresh)
{
    ts_buffer changed = {0};
    const char *rest = ts_buffer_text(text);
    for (const char *at; (at = strstr(rest, old)); rest = at + strlen(old))
        ts_buffer_printf(&changed, "%.*s%s", (int)(at - rest), rest, fresh);
    ts_buffer_printf(&changed, "%s", rest);
    free(text->data);
    *text = changed;
}

const char *ts_find_word(const char *text, const char *word)
{
    for (const char *at = text; *word && (at = strstr(at, word)); at++)
        if ((at == text || !ts_is_word_letter(at[-1])) && !ts_is_word_letter(at[strlen(word)]))
            return at;
    return NULL;
}

bool ts_is_word_letter(char letter)
{
    return isalnum((unsigned char)letter) || letter == '_';
}

const char *ts_skip_comment_or_string(const char *at)
{
    if (at[0] == '/' && at[1] == '/')
        return at + strcspn(at, "\n");
    if (at[0] == '/' && at[1] == '*') {
        const char *end = strstr(at + 2, "*/");
        return end ? end + 2 : at + strlen(at);
    }
    if (*at != '"')
        return at;
    for (at++; *at && *at != '"' && *at != '\n'; at++)
        at += at[0] == '\\' && at[1];
    return at + (*at == '"');
}

bool ts_text_holds(const char *text, size_t length, const char *word)
{
    for (size_t at = 0; at + strlen(word) <= length; at++)
        if (!memcmp(text + at, word, strlen(word)))
            return true;
    return false;
}
