// The source's own words, for what compiles alike and means something else: `tile[0][i]` and
// `(&tile[0][0])[i]`, or a variable with and without an initialiser.
#include <ctype.h>
#include <stdlib.h>
#include <string.h>

#include "ptx/watching.h"

enum { MAX_STATEMENT_BYTES = 2048 };

struct ts_line_starts {
    TS_VECTOR(size_t) offsets;
    ts_names macros; // to the offsets of their bodies
};

static size_t word_length(const char *text)
{
    size_t length = 0;
    while (ts_is_word_letter(text[length]))
        length++;
    return length;
}

static void note_macro(struct ts_line_starts *lines, const char *text, size_t offset)
{
    const char *line = text + offset + strspn(text + offset, " \t");
    if (strncmp(line, "#define", strlen("#define")) != 0)
        return;
    const char *name = line + strlen("#define");
    name += strspn(name, " \t");
    const char *body = name + word_length(name);
    if (*body == '(')
        body += strcspn(body, ")\n");
    ts_names_set(&lines->macros, name, word_length(name), (uint32_t)(body - text));
}

const char *ts_line_start(ts_statement_reader *reader, ts_location location)
{
    const ts_source *source = &reader->module->sources[location.source];
    if (!reader->lines)
        reader->lines = ts_alloc(reader->module->source_count, sizeof *reader->lines);
    struct ts_line_starts *lines = &reader->lines[location.source];
    for (size_t at = 0; at <= source->size && (at || !lines->offsets.count); at++) {
        if (at && source->text[at - 1] != '\n')
            continue;
        TS_PUSH(lines->offsets, at);
        note_macro(lines, source->text, at);
    }
    return location.line - 1 < lines->offsets.count
               ? source->text + lines->offsets.items[location.line - 1]
               : "";
}

static void add_macro_bodies(ts_statement_reader *reader)
{
    uint32_t source = reader->location.source;
    for (size_t at = 0, end = reader->text.size; at < end && reader->lines[source].macros.count;
         at++) {
        size_t length = word_length(reader->text.data + at);
        uint32_t offset =
            length ? ts_names_get(&reader->lines[source].macros, reader->text.data + at, length)
                   : TS_NONE;
        at += length;
        if (offset == TS_NONE || reader->text.size > 2 * (size_t)MAX_STATEMENT_BYTES)
            continue;
        const char *body = reader->module->sources[source].text + offset;
        ts_buffer_printf(&reader->text, " %.*s",
                         (int)TS_MIN(strcspn(body, "\n"), (size_t)MAX_STATEMENT_BYTES), body);
    }
}

const char *ts_statement_at(ts_statement_reader *reader, ts_location location)
{
    if (!memcmp(&location, &reader->location, sizeof location))
        return ts_buffer_text(&reader->text);
    reader->location = location;
    ts_buffer_clear(&reader->text);
    bool has_ended = false;
    char text[MAX_STATEMENT_BYTES];
    size_t size = 0;
    for (const char *at = ts_line_start(reader, location), *start = at;
         *at && at - start < MAX_STATEMENT_BYTES && !(has_ended && *at == '\n');) {
        const char *past = ts_skip_comment_or_string(at);
        has_ended |= *at == ';' || *at == '{';
        text[size++] = (char)(past != at || isspace((unsigned char)*at) ? ' ' : *at);
        at = past != at ? past : at + 1;
    }
    ts_buffer_add(&reader->text, text, size);
    add_macro_bodies(reader);
    return ts_buffer_text(&reader->text);
}

void ts_statement_reader_close(ts_statement_reader *reader)
{
    for (uint32_t i = 0; reader->lines && i < reader->module->source_count; i++) {
        free(reader->lines[i].offsets.items);
        ts_names_free(&reader->lines[i].macros);
    }
    free(reader->lines);
    free(reader->text.data);
}

const char *ts_after_word(const char *text, const char *word)
{
    const char *found = ts_find_word(text, word);
    return found ? found + strlen(word) : NULL;
}

const char *ts_after_subscript(const char *text)
{
    text += strspn(text, " ");
    if (*text != '[')
        return NULL;
    for (int depth = 0; *text; text++) {
        depth += (*text == '[') - (*text == ']');
        if (!depth)
            return text + 1;
    }
    return NULL;
}

// A class's constructor may leave members out, so its arguments do not count.
bool ts_has_initializer(ts_watcher *watcher, const ts_variable *variable)
{
    if (variable->is_parameter || variable->constant)
        return true;
    const char *statement =
        ts_statement_at(&watcher->statements, (ts_location){variable->source, variable->line});
    const char *rest = ts_after_word(statement, variable->name);
    if (!rest)
        return false;
    while (ts_after_subscript(rest))
        rest = ts_after_subscript(rest);
    rest += strspn(rest, " ");
    return *rest && strchr(variable->type->kind == TS_TYPE_STRUCT ? "={:" : "={:(", *rest);
}
