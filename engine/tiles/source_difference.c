// A reference is often the same kernel before a change. Then the change is the best lead there is.
#include <ctype.h>
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

#include "tiles/sides.h"

enum { MOST_LINES = 2048, MOST_CHANGED = 3, LEAST_KEPT_PER_CHANGE = 2 };

typedef struct code_line {
    ts_location location;
    const char *text; // with no blanks and no comment
    bool is_changed;
    size_t match; // of a line that is kept: its place in the other kernel
} code_line;
typedef TS_VECTOR(code_line) code_lines;

static const char *bare_text(const ts_module *module, ts_location location, ts_arena *arena)
{
    size_t length, kept = 0;
    const char *line = ts_source_line(&module->sources[location.source], location.line, &length);
    char *text = ts_arena_alloc(arena, length + 1, 1);
    for (size_t i = 0; i < length && !(line[i] == '/' && i + 1 < length && line[i + 1] == '/'); i++)
        if (!isspace((unsigned char)line[i]) && !strchr("{}", line[i]))
            text[kept++] = line[i];
    return text;
}

// The lines of a function after its head, which has its name.
static void add_body(const ts_module *module, const ts_function *function, code_lines *lines,
                     ts_arena *arena)
{
    ts_location at = function->location;
    uint32_t last = 0;
    for (uint32_t i = function->first; i < function->end; i++)
        if (module->instructions[i].location.source == at.source)
            last = TS_MAX(last, module->instructions[i].location.line);
    for (bool is_in_body = false; at.line && at.line <= last && lines->count <= MOST_LINES;
         at.line++) {
        const char *text = bare_text(module, at, arena);
        if (is_in_body && *text)
            TS_PUSH(*lines, (code_line){at, text, true, 0});
        size_t length;
        const char *line = ts_source_line(&module->sources[at.source], at.line, &length);
        is_in_body |= memchr(line, '{', length) != NULL;
    }
}

static code_lines lines_of(const ts_launch *launch, ts_arena *arena)
{
    const ts_module *module = launch->module;
    bool *reachable = ts_reachable_functions(module, launch->kernel);
    code_lines lines = {0};
    for (uint32_t i = 0; i < module->function_count; i++)
        if (reachable[i] && module->functions[i].is_user)
            add_body(module, &module->functions[i], &lines, arena);
    free(reachable);
    return lines;
}

// Marks the longest subsequence that they share, and returns its length.
static size_t align(code_lines *own, code_lines *other)
{
    size_t width = other->count + 1, kept = 0;
    uint16_t *longest = ts_alloc((own->count + 1) * width, sizeof *longest);
    for (size_t i = own->count; i--;)
        for (size_t k = other->count; k--;)
            longest[i * width + k] =
                strcmp(own->items[i].text, other->items[k].text)
                    ? (uint16_t)TS_MAX(longest[(i + 1) * width + k], longest[i * width + k + 1])
                    : longest[(i + 1) * width + k + 1] + 1;
    for (size_t i = 0, k = 0; i < own->count && k < other->count;) {
        if (!strcmp(own->items[i].text, other->items[k].text)) {
            own->items[i].is_changed = other->items[k].is_changed = false;
            other->items[k++].match = i++;
            kept++;
        } else if (longest[(i + 1) * width + k] >= longest[i * width + k + 1]) {
            i++;
        } else {
            k++;
        }
    }
    free(longest);
    return kept;
}

static void blame_changed(const code_lines *own, size_t count, ts_blame *blame, ts_buffer *text)
{
    const code_line *first = NULL;
    for (const code_line *line = own->items; line < own->items + own->count; line++) {
        if (line->is_changed && !memcmp(&line->location, &blame->location, sizeof blame->location))
            return;
        first = first || !line->is_changed ? first : line;
    }
    if (!first)
        return;
    blame->location = first->location;
    ts_buffer_printf(text, "line %" PRIu32 " is the %s that differs from the reference's source\n",
                     first->location.line, count == 1 ? "only one" : "first");
}

static void blame_dropped(const code_lines *own, const code_lines *other, ts_blame *blame,
                          ts_buffer *text)
{
    const code_line *dropped = other->items, *end = other->items + other->count;
    while (!dropped->is_changed)
        dropped++;
    const code_line *next = dropped;
    while (next < end && next->is_changed)
        next++;
    blame->location = own->items[next < end ? next->match : own->count - 1].location;
    ts_buffer_printf(text,
                     "its source lacks the reference's line %" PRIu32 ", %s line %" PRIu32 "\n",
                     dropped->location.line, next < end ? "before" : "after", blame->location.line);
}

void ts_blame_source(const ts_launch *reference, ts_blame *blame, ts_buffer *text)
{
    ts_arena arena = {0};
    code_lines own = lines_of(blame->launch, &arena), other = lines_of(reference, &arena);
    size_t most = TS_MAX(own.count, other.count);
    size_t kept = own.count && other.count && most <= MOST_LINES ? align(&own, &other) : 0;
    if (kept && kept < most && most - kept <= MOST_CHANGED &&
        kept >= (most - kept) * LEAST_KEPT_PER_CHANGE) {
        if (kept < own.count)
            blame_changed(&own, own.count - kept, blame, text);
        else
            blame_dropped(&own, &other, blame, text);
    }
    free(own.items);
    free(other.items);
    ts_arena_free(&arena);
}
