#include "schedule/fix/edits.h"

#include <stdlib.h>
#include <string.h>

enum { CONTEXT_LINES = 3 };

bool ts_same_edit(const ts_edit *a, const ts_edit *b)
{
    return a->line == b->line && a->inserts == b->inserts &&
           (a->text && b->text ? !strcmp(a->text, b->text) : a->text == b->text);
}

void ts_split_lines(const char *text, ts_source_lines *source)
{
    source->line_end = strstr(text, "\r\n") ? "\r\n" : "\n";
    while (*text) {
        size_t length = strcspn(text, "\n");
        source->ends_last_line = text[length];
        bool has_return = *source->line_end == '\r' && length && text[length - 1] == '\r';
        TS_PUSH(source->lines, ts_arena_copy(&source->arena, text, length - has_return));
        text += length + source->ends_last_line;
    }
}

void ts_source_lines_free(ts_source_lines *source)
{
    free(source->lines.items);
    ts_arena_free(&source->arena);
}

static const char *text_of(const ts_source_lines *source, const ts_edits *edits, uint32_t line)
{
    const char *text = source->lines.items[line - 1];
    for (size_t i = 0; i < edits->count; i++)
        if (edits->items[i].line == line && !edits->items[i].inserts)
            text = edits->items[i].text;
    return text;
}

void ts_edited_text(const ts_source_lines *source, const ts_edits *edits, ts_buffer *text)
{
    for (uint32_t line = 1; line <= source->lines.count; line++) {
        for (size_t i = 0; i < edits->count; i++) {
            const ts_edit *edit = &edits->items[i];
            if (edit->line != line || !edit->inserts)
                continue;
            const char *comment = strstr(edit->text, "//"); // of a line that has moved
            ts_buffer_printf(text, "%.*s ",
                             (int)(comment ? (size_t)(comment - edit->text) : strlen(edit->text)),
                             edit->text);
        }
        const char *own = text_of(source, edits, line);
        ts_buffer_printf(text, "%s\n", own ? own : "");
    }
}

static bool has_edit_within(const ts_edits *edits, uint32_t line, uint32_t distance)
{
    for (size_t i = 0; i < edits->count; i++)
        if (edits->items[i].line + distance >= line && edits->items[i].line <= line + distance)
            return true;
    return false;
}

static void add_line(const ts_source_lines *source, char sign, const char *text, bool is_last,
                     ts_buffer *hunk)
{
    ts_buffer_printf(hunk, "%c%s%s", sign, text,
                     is_last && !source->ends_last_line ? "\n\\ No newline at end of file\n"
                                                        : source->line_end);
}

// Returns how many lines it adds.
static int add_to_hunk(const ts_source_lines *source, const ts_edits *edits, uint32_t line,
                       ts_buffer *hunk)
{
    const char *old = source->lines.items[line - 1], *text = text_of(source, edits, line);
    int added = -!text;
    for (size_t i = 0; i < edits->count; i++) {
        if (edits->items[i].line == line && edits->items[i].inserts) {
            add_line(source, '+', edits->items[i].text, false, hunk);
            added++;
        }
    }
    add_line(source, text == old ? ' ' : '-', old, line == source->lines.count, hunk);
    if (text && text != old)
        add_line(source, '+', text, line == source->lines.count, hunk);
    return added;
}

void ts_edits_as_patch(const ts_source_lines *source, const ts_edits *edits, const char *path,
                       ts_buffer *patch)
{
    if (edits->count) // the tab lets a name have spaces
        ts_buffer_printf(patch, "--- %s\t\n+++ %s\t\n", path, path);
    int shift = 0;
    for (uint32_t line = 1; line <= source->lines.count; line++) {
        const uint32_t first = line;
        int added = 0;
        ts_buffer hunk = {0};
        while (line <= source->lines.count && has_edit_within(edits, line, CONTEXT_LINES))
            added += add_to_hunk(source, edits, line++, &hunk);
        if (hunk.size)
            ts_buffer_printf(patch, "@@ -%u,%u +%u,%u @@\n%s", first, line - first, first + shift,
                             line - first + added, hunk.data);
        shift += added;
        free(hunk.data);
    }
}
