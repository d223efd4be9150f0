#include "schedule/fix/guesser.h"

#include <ctype.h>
#include <string.h>

enum { FARTHEST_LINES = 12 };

const char *ts_text_at(const ts_guesser *guess, uint32_t line)
{
    return guess->source->lines.items[line - 1];
}

int ts_indent_of(const char *text)
{
    return (int)strspn(text, " \t");
}

char ts_last_code(const char *text)
{
    const char *end = strstr(text, "//");
    for (end = end ? end : text + strlen(text); end > text && isspace((unsigned char)end[-1]);)
        end--;
    return end > text ? end[-1] : '\0';
}

uint32_t ts_code_before(const ts_guesser *guess, uint32_t line)
{
    while (--line && !ts_last_code(ts_text_at(guess, line)))
        continue;
    return line;
}

static int open_parentheses(const char *text)
{
    int depth = 0;
    for (; *text; text++)
        depth += (*text == '(') - (*text == ')');
    return depth;
}

bool ts_is_between_statements(const ts_guesser *guess, uint32_t line)
{
    const uint32_t before = line <= guess->source->lines.count ? ts_code_before(guess, line) : 0;
    if (!before)
        return false;
    const char *earlier = ts_text_at(guess, before), *text = ts_text_at(guess, line);
    text += ts_indent_of(text);
    return strchr(";{}", ts_last_code(earlier)) && *earlier != '}' &&
           open_parentheses(earlier) <= 0 && *text != '#' &&
           strncmp(text, "else", strlen("else")) != 0;
}

uint32_t ts_place_before(const ts_guesser *guess, uint32_t line)
{
    for (uint32_t place = line; place && place + FARTHEST_LINES > line; place--)
        if (ts_is_between_statements(guess, place))
            return place;
    return 0;
}

uint32_t ts_place_after(const ts_guesser *guess, uint32_t line)
{
    for (uint32_t place = line + 1; place < line + FARTHEST_LINES; place++)
        if (ts_is_between_statements(guess, place))
            return place;
    return 0;
}

uint32_t ts_edge_of_block(const ts_guesser *guess, uint32_t line, int direction)
{
    for (uint32_t at = line + direction; at && at <= guess->source->lines.count; at += direction) {
        const int indent = ts_indent_of(ts_text_at(guess, at));
        if (ts_last_code(ts_text_at(guess, at)) && indent < ts_indent_of(ts_text_at(guess, line)))
            return indent ? at : 0;
    }
    return 0;
}

ts_edit ts_insertion(const ts_guesser *guess, uint32_t line, const char *statement)
{
    const char *text = ts_text_at(guess, line);
    if (!ts_last_code(text) || text[ts_indent_of(text)] == '}') {
        uint32_t start = ts_place_before(guess, ts_code_before(guess, line));
        text = ts_text_at(guess, start ? start : line);
    }
    return (ts_edit){
        line, true,
        ts_arena_format(&guess->source->arena, "%.*s%s", ts_indent_of(text), text, statement)};
}

static bool same_edits(const ts_candidate_fix *a, const ts_candidate_fix *b)
{
    bool same = a->count == b->count;
    for (uint32_t i = 0; same && i < a->count; i++)
        same = ts_same_edit(&a->edits[i], &b->edits[i]);
    return same;
}

void ts_offer_fix(ts_guesser *guess, const ts_candidate_fix *fix)
{
    for (size_t i = 0; i < guess->found.count; i++)
        if (same_edits(&guess->found.items[i], fix))
            return;
    if (fix->count && fix->count < TS_MAX_CANDIDATE_EDITS)
        TS_PUSH(guess->found, *fix);
}

void ts_offer_at(ts_guesser *guess, const char *name, const char *statement, uint32_t line,
                 uint32_t other_line)
{
    ts_candidate_fix fix = {name};
    if (line)
        fix.edits[fix.count++] = ts_insertion(guess, line, statement);
    if (other_line && other_line != line)
        fix.edits[fix.count++] = ts_insertion(guess, other_line, statement);
    ts_offer_fix(guess, &fix);
}

const char *ts_skip_brackets(const char *text)
{
    int depth = 0;
    do
        depth += (*text == '(' || *text == '[') - (*text == ')' || *text == ']');
    while (*text && *++text && depth > 0);
    return depth ? NULL : text;
}

const char *ts_take_condition(const ts_guesser *guess, const char **text)
{
    const char *start = *text + ts_indent_of(*text);
    if (strncmp(start, "if", strlen("if")) != 0)
        return NULL;
    start += strlen("if");
    start += ts_indent_of(start);
    const char *end = *start == '(' ? ts_skip_brackets(start) : NULL;
    if (!end)
        return NULL;
    *text = end + ts_indent_of(end);
    return ts_arena_copy(&guess->source->arena, start + 1, (size_t)(end - start) - 2);
}

static const char *skip_name(const char *text)
{
    while (ts_is_word_letter(*text))
        text++;
    return text;
}

const char *ts_take_cell(const ts_guesser *guess, const char **text)
{
    const char *start = *text, *end = start + (*start == '*');
    if (start[0] == '(' && start[1] == '*')
        end = ts_skip_brackets(start);
    else
        end = isalpha((unsigned char)*end) || *end == '_' ? skip_name(end) : NULL;
    while (end && (*end == '[' || *end == '.' || !strncmp(end, "->", 2)))
        end = *end == '[' ? ts_skip_brackets(end) : skip_name(end + 1 + (*end == '-'));
    if (!end)
        return NULL;
    *text = end + ts_indent_of(end);
    return ts_arena_copy(&guess->source->arena, start, (size_t)(end - start));
}

void ts_add_edit(ts_candidate_fix *fix, ts_edit edit)
{
    if (fix->count < TS_MAX_CANDIDATE_EDITS)
        fix->edits[fix->count++] = edit;
}
