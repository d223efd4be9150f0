// Rewrites an update of a cell as the atomic that does the same.
#include <string.h>

#include "schedule/fix/guesser.h"

typedef struct update {
    const char *function, *cell, *operand;
    const char *start, *end; // of the text that the call replaces
} update;

static bool take(const char **text, const char *token)
{
    if (strncmp(*text, token, strlen(token)) != 0)
        return false;
    *text += strlen(token);
    *text += ts_indent_of(*text);
    return true;
}

static const char *name_in(const ts_guesser *guess, const char *cell)
{
    cell += strspn(cell, "(*");
    size_t length = 0;
    while (ts_is_word_letter(cell[length]))
        length++;
    return ts_arena_copy(&guess->source->arena, cell, length);
}

// Atomics take no volatile pointer. It gives "" for a name that is not declared so.
static const char *cast_for(const ts_guesser *guess, const char *name, uint32_t line)
{
    static const char *const types[] = {"unsigned long long",
                                        "long long",
                                        "unsigned",
                                        "uint32_t",
                                        "int32_t",
                                        "int",
                                        "float",
                                        "double"};
    for (; *name && line; line--) {
        const char *text = ts_text_at(guess, line), *end = ts_find_word(text, name), *start = end;
        while (start && start > text && !strchr("(,;", start[-1]))
            start--;
        const char *words =
            end ? ts_arena_copy(&guess->source->arena, start, (size_t)(end - start)) : "";
        for (size_t i = 0; i < TS_COUNT(types) && !strchr(words, '='); i++)
            if (ts_find_word(words, types[i]))
                return ts_find_word(words, "volatile") ? TS_GUESS_TEXT(guess, "(%s *)", types[i])
                                                       : "";
    }
    return "";
}

static const char *address_of(const ts_guesser *guess, const char *cell)
{
    const size_t length = strlen(cell);
    if (cell[0] == '(' && ts_skip_brackets(cell) == cell + length)
        return ts_arena_copy(&guess->source->arena, cell + 2, length - 3);
    return cell[0] == '*' ? cell + 1 : TS_GUESS_TEXT(guess, "&%s", cell);
}

// Whether `x + TEXT` adds all of it.
static bool is_sum(const char *text)
{
    while (text && *text && !strchr("?<>&|^=,", *text))
        text = strchr("([", *text) ? ts_skip_brackets(text) : text + 1 + !strncmp(text, "->", 2);
    return text && !*text;
}

// What follows `CELL =`: CELL + E, max(CELL, E) or min(CELL, E).
static void read_assignment(const ts_guesser *guess, const char *value, update *found)
{
    const char *call = value;
    const char *function = take(&call, "max(") ? "Max" : take(&call, "min(") ? "Min" : NULL;
    if (function && !*ts_skip_brackets(value + strlen("max")) && take(&call, found->cell) &&
        take(&call, ",")) {
        found->function = function;
        found->operand = ts_arena_copy(&guess->source->arena, call, strlen(call) - 1);
    } else if (take(&value, found->cell) && take(&value, "+") && is_sum(value)) {
        found->function = "Add";
        found->operand = value;
    }
}

// if (E > CELL) CELL = E;
static const char *extreme_of(const ts_guesser *guess, const char *condition, const char *cell,
                              const char *value)
{
    for (int is_greater = 0; is_greater < 2; is_greater++)
        if (!strcmp(condition, TS_GUESS_TEXT(guess, "%s %c %s", value, "<>"[is_greater], cell)) ||
            !strcmp(condition, TS_GUESS_TEXT(guess, "%s %c %s", cell, "><"[is_greater], value)))
            return is_greater ? "Max" : "Min";
    return NULL;
}

static update read_statement(const ts_guesser *guess, const char *line)
{
    static const char *const operators[][2] = {
        {"+=", "Add"}, {"-=", "Sub"}, {"|=", "Or"}, {"&=", "And"}, {"^=", "Xor"}};
    const char *at = line + ts_indent_of(line), *first = at;
    const char *condition = ts_take_condition(guess, &at);
    update found = {.start = at, .end = strchr(at, ';'), .operand = "1"};
    found.function = take(&at, "++") ? "Add" : take(&at, "--") ? "Sub" : NULL;
    found.cell = ts_take_cell(guess, &at);
    if (!found.cell || !found.end || at > found.end || (found.function && at != found.end))
        return (update){0};
    const char *rest = ts_arena_copy(&guess->source->arena, at, (size_t)(found.end - at));
    if (*found.cell != '*' && (!strcmp(rest, "++") || !strcmp(rest, "--")))
        found.function = *rest == '+' ? "Add" : "Sub";
    for (size_t i = 0; !found.function && i < TS_COUNT(operators); i++) {
        if (take(&rest, operators[i][0])) {
            found.function = operators[i][1];
            found.operand = rest;
        }
    }
    if (found.function || !take(&rest, "=") ||
        !ts_skip_brackets(TS_GUESS_TEXT(guess, "(%s)", rest)))
        return found;
    read_assignment(guess, rest, &found);
    if (!found.function && condition &&
        (found.function = extreme_of(guess, condition, found.cell, rest))) {
        found.start = first;
        found.operand = rest;
    }
    return found;
}

// slot = CELL++, where the finding is about that cell.
static update read_ticket(const ts_guesser *guess, const char *line)
{
    const char *name = name_in(guess, guess->finding->cell);
    const char *start = *name ? ts_find_word(line, name) : NULL, *at = start;
    const char *cell =
        start && (start == line || !strchr("*.>", start[-1])) ? ts_take_cell(guess, &at) : NULL;
    return cell && !strncmp(at, "++", 2) ? (update){"Add", cell, "1", start, at + 2} : (update){0};
}

void ts_add_atomic(const ts_guesser *guess, uint32_t line, ts_candidate_fix *fix)
{
    const char *text = ts_text_at(guess, line);
    update found = read_statement(guess, text);
    if (!found.function)
        found = read_ticket(guess, text);
    // An operand from the same array may be what races, which a volatile one would then hide.
    if (found.function && !ts_find_word(found.operand, name_in(guess, found.cell)))
        ts_add_edit(
            fix, (ts_edit){line, false,
                           TS_GUESS_TEXT(guess, "%.*satomic%s(%s%s, %s)%s",
                                         (int)(found.start - text), text, found.function,
                                         cast_for(guess, name_in(guess, found.cell), line),
                                         address_of(guess, found.cell), found.operand, found.end)});
}
