// Fixes that take more than one new __syncthreads(): several of them, or a statement or a branch
// parted around one.
#include <string.h>

#include "schedule/fix/guesser.h"

#define BARRIER "__syncthreads();"

static const char *code_at(const ts_guesser *guess, uint32_t line)
{
    const char *text = ts_text_at(guess, line);
    return text + ts_indent_of(text);
}

static bool has_code(const char *text, const char *code)
{
    const size_t length = strlen(code);
    return !strncmp(text, code, length) && !ts_last_code(text + length);
}

// The line with the `if`, `else` or loop that governs this one, or 0.
static uint32_t head_of(const ts_guesser *guess, uint32_t line)
{
    const uint32_t head = ts_edge_of_block(guess, line, -1);
    return head && has_code(code_at(guess, head), "{") ? ts_code_before(guess, head) : head;
}

static bool is_branch(const ts_guesser *guess, uint32_t head)
{
    const char *text = ts_text_at(guess, head);
    return ts_find_word(text, "else") || ts_take_condition(guess, &text);
}

// The line after the statement that begins there, with all its branches.
static uint32_t end_of_statement(const ts_guesser *guess, uint32_t first)
{
    const int indent = ts_indent_of(ts_text_at(guess, first));
    uint32_t line = first + 1;
    while (line < guess->source->lines.count &&
           (ts_indent_of(ts_text_at(guess, line)) > indent ||
            !ts_is_between_statements(guess, line) ||
            (ts_indent_of(ts_text_at(guess, line)) == indent && *code_at(guess, line) == '}')))
        line++;
    return line;
}

static void add_optional_barrier(const ts_guesser *guess, uint32_t place, int indent,
                                 ts_candidate_fix *fix)
{
    if (place > guess->source->lines.count || !ts_is_between_statements(guess, place) ||
        has_code(code_at(guess, place), BARRIER) ||
        has_code(code_at(guess, ts_code_before(guess, place)), BARRIER))
        return;
    for (uint32_t i = 0; i < fix->count; i++)
        if (fix->edits[i].line == place && fix->edits[i].is_optional)
            return;
    ts_add_edit(fix, (ts_edit){place, true, TS_GUESS_TEXT(guess, "%*s" BARRIER, indent, ""), true});
}

// The outermost statement around a line that all threads may be expected to reach.
static uint32_t outside_branches(const ts_guesser *guess, uint32_t line)
{
    uint32_t outermost = line;
    for (uint32_t head = head_of(guess, line); head; head = head_of(guess, head))
        if (is_branch(guess, head) ||
            (head_of(guess, outermost) == head && !ts_is_between_statements(guess, outermost)))
            outermost = head;
    while (ts_find_word(code_at(guess, outermost), "else") && ts_code_before(guess, outermost)) {
        const int indent = ts_indent_of(ts_text_at(guess, outermost));
        do
            outermost = ts_code_before(guess, outermost);
        while (outermost > 1 &&
               (ts_indent_of(ts_text_at(guess, outermost)) > indent ||
                has_code(code_at(guess, outermost), "}") ||
                has_code(code_at(guess, outermost), "{")) &&
               ts_code_before(guess, outermost));
    }
    return outermost;
}

void ts_add_barriers_around(const ts_guesser *guess, ts_candidate_fix *fix)
{
    for (uint32_t i = 0; i < guess->place_count; i++) {
        const uint32_t first = outside_branches(guess, guess->places[i]);
        const int indent = ts_indent_of(ts_text_at(guess, first));
        add_optional_barrier(guess, first, indent, fix);
        add_optional_barrier(guess, end_of_statement(guess, first), indent, fix);
    }
}

static bool changes(const char *text, const char *name)
{
    for (const char *at = text; (at = ts_find_word(at, name)); at += strlen(name)) {
        const char *after = at + strlen(name) + ts_indent_of(at + strlen(name));
        const size_t signs = strspn(after, "+-*/%&|^<>");
        const bool compares = signs == 1 && strchr("<>", *after);
        if ((after[signs] == '=' && after[signs + 1] != '=' && !compares) ||
            !strncmp(after, "++", 2) || !strncmp(after, "--", 2) || (at > text && at[-1] == '&') ||
            (at > text + 1 && at[-1] == at[-2] && strchr("+-", at[-1])))
            return true;
    }
    return false;
}

// Whether a condition reads no memory, does nothing, and has no name that those lines change.
static bool can_be_repeated(const ts_guesser *guess, const char *condition, uint32_t first,
                            uint32_t end)
{
    if (strpbrk(condition, "[") || strstr(condition, "->"))
        return false;
    char before = '('; // the latest that is no space
    for (const char *at = condition; *at; at++) {
        if (*at == '*' && !ts_is_word_letter(before) && before != ')')
            return false;
        const char *start = at;
        while (ts_is_word_letter(at[0]) && ts_is_word_letter(at[1]))
            at++;
        before = *at == ' ' ? before : *at;
        if (!ts_is_word_letter(*start))
            continue;
        const char *name = ts_arena_copy(&guess->source->arena, start, (size_t)(at - start) + 1);
        bool may_change = at[1] == '(' || changes(condition, name);
        for (uint32_t line = first; line < end; line++)
            may_change |= changes(ts_text_at(guess, line), name);
        if (may_change)
            return false;
    }
    return true;
}

static void insert(const ts_guesser *guess, uint32_t place, uint32_t like, const char *code,
                   ts_candidate_fix *fix)
{
    const char *model = ts_text_at(guess, like);
    ts_add_edit(fix, (ts_edit){place, true,
                               TS_GUESS_TEXT(guess, "%.*s%s", ts_indent_of(model), model, code)});
}

// [if (C)] CELL op= E; with E read into a variable, and a barrier before the write.
void ts_offer_read_then_write(ts_guesser *guess, uint32_t line)
{
    const char *text = ts_text_at(guess, line), *at = code_at(guess, line);
    const char *condition = ts_take_condition(guess, &at);
    uint32_t first = line;
    if (!condition && head_of(guess, line) && is_branch(guess, head_of(guess, line))) {
        first = head_of(guess, line);
        const char *head = ts_text_at(guess, first);
        condition = ts_take_condition(guess, &head);
        if (!condition || ts_code_before(guess, line) != first ||
            (ts_last_code(head) && !has_code(head, "{")))
            return;
    }
    const char *end = strchr(at, ';');
    if (!ts_take_cell(guess, &at) || !end || !ts_is_between_statements(guess, first) ||
        (condition && !can_be_repeated(guess, condition, line, line)))
        return;
    at += strspn(at, "+-*/|&^");
    if (*at != '=' || at > end)
        return;
    at += 1 + ts_indent_of(at + 1);
    const char *name = TS_GUESS_TEXT(guess, "read_%u", line);
    const char *value = TS_GUESS_TEXT(guess, "%.*s", (int)(end - at), at);
    ts_candidate_fix fix = {"a barrier between the read and the write"};
    insert(guess, first, first,
           condition
               ? TS_GUESS_TEXT(guess, "const auto %s = (%s) ? (%s) : 0;", name, condition, value)
               : TS_GUESS_TEXT(guess, "const auto %s = %s;", name, value),
           &fix);
    insert(guess, first, first, BARRIER, &fix);
    ts_add_edit(&fix,
                (ts_edit){line, false,
                          TS_GUESS_TEXT(guess, "%.*s%s%s", (int)(at - text), text, name, end)});
    add_optional_barrier(guess, end_of_statement(guess, first),
                         ts_indent_of(ts_text_at(guess, first)), &fix);
    ts_offer_fix(guess, &fix);
}

// An `if` with braces, around some line.
typedef struct branch {
    const char *condition; // NULL if there is none that can be asked twice
    uint32_t head;
    uint32_t close; // of its first block
    uint32_t end;   // the line after it all
} branch;

static branch branch_around(const ts_guesser *guess, uint32_t line)
{
    branch found = {.head = head_of(guess, line), .close = ts_edge_of_block(guess, line, 1)};
    if (!found.head || !found.close || *code_at(guess, found.close) != '}' ||
        !ts_is_between_statements(guess, found.head))
        return found;
    const char *text = ts_text_at(guess, found.head);
    const char *condition = ts_take_condition(guess, &text);
    found.end = end_of_statement(guess, found.head);
    if (condition && (!ts_last_code(text) || has_code(text, "{")) &&
        can_be_repeated(guess, condition, found.head + 1, found.end))
        found.condition = condition;
    return found;
}

static bool has_else(const branch *around)
{
    return around->end != around->close + 1;
}

static void reopen(const ts_guesser *guess, const branch *around, uint32_t place,
                   ts_candidate_fix *fix)
{
    insert(guess, place, around->head, "}", fix);
    insert(guess, place, around->head, BARRIER, fix);
    insert(guess, place, around->head, TS_GUESS_TEXT(guess, "if (%s) {", around->condition), fix);
}

void ts_offer_barrier_across_branch(ts_guesser *guess, uint32_t place)
{
    const branch around = place ? branch_around(guess, place) : (branch){0};
    ts_candidate_fix fix = {"a barrier between two halves of the branch"};
    if (around.condition && !has_else(&around) && *code_at(guess, place) != '}')
        reopen(guess, &around, place, &fix);
    ts_offer_fix(guess, &fix);
}

// What an `else` does before its own barrier moves up with the first half.
void ts_offer_barrier_out_of_branch(ts_guesser *guess, uint32_t line)
{
    const branch around = branch_around(guess, line);
    if (!around.condition || !has_code(code_at(guess, line), BARRIER))
        return;
    ts_candidate_fix fix = {"the barrier moved out of the branch"};
    uint32_t twin = around.close + 1;
    while (twin < around.end && !has_code(code_at(guess, twin), BARRIER))
        twin++;
    if (has_else(&around) && twin < around.end) {
        if (!has_code(code_at(guess, around.close), "} else {") ||
            head_of(guess, twin) != around.close)
            return;
        insert(guess, line, around.head, "} else {", &fix);
        for (uint32_t moved = around.close + 1; moved <= twin; moved++) {
            if (moved < twin)
                ts_add_edit(&fix, (ts_edit){line, true, ts_text_at(guess, moved)});
            ts_add_edit(&fix, (ts_edit){moved});
        }
    }
    reopen(guess, &around, line, &fix);
    ts_add_edit(&fix, (ts_edit){line});
    ts_offer_fix(guess, &fix);
}
