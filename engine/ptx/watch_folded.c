// Finds uses of a variable that nothing can have set. The compiler folds these away, even with -G,
// so only the source shows them.
#include <ctype.h>
#include <math.h>
#include <string.h>

#include "ptx/watching.h"

enum { MAX_SCANNED_BYTES = 16384 };

typedef enum mention { NOT_THE_VARIABLE, READS, MAY_SET } mention;

typedef struct scan {
    const char *at, *end;
    const char *word; // the one before, if nothing but space has come since
    char before;      // the last character that was no space
    uint32_t line;
    int depth; // in braces
    bool has_passed_loop;
} scan;

static bool is_word(const char *text, const char *word)
{
    return text && !strncmp(text, word, strlen(word)) && !ts_is_word_letter(text[strlen(word)]);
}

// A whole argument may be a reference, a macro's result or an operand of sizeof.
static mention judge_mention(const scan *scan, const char *after)
{
    after += strspn(after, " \t\r\n");
    if (scan->before == '.' || (scan->before == '>' && scan->at[-2] == '-'))
        return NOT_THE_VARIABLE;
    bool is_declared = scan->word && !is_word(scan->word, "return") && !is_word(scan->word, "else");
    bool stands_alone = strchr("(,{)*:", scan->before) && strchr("),};", *after);
    bool is_product = scan->before == '*' && *after != ',' && scan->at[-2] != '(';
    if (is_declared || scan->before == '&' || (stands_alone && !is_product) ||
        (after[0] == '=' && after[1] != '='))
        return MAY_SET;
    return READS;
}

// Goes on to the variable's next mention within its scope.
static mention next_mention(scan *scan, const char *name)
{
    mention found = NOT_THE_VARIABLE;
    while (!found && scan->at < scan->end && scan->depth >= 0) {
        const char *at = scan->at, *past = ts_skip_comment_or_string(at);
        if (past == at && ts_is_word_letter(*at)) {
            while (ts_is_word_letter(*past))
                past++;
            found = is_word(at, name) ? judge_mention(scan, past) : NOT_THE_VARIABLE;
            scan->has_passed_loop |=
                is_word(at, "for") || is_word(at, "while") || is_word(at, "do");
            scan->word = at;
            scan->before = *at;
        } else if (past == at && !isspace((unsigned char)*past++)) {
            scan->depth += (*at == '{') - (*at == '}');
            scan->word = NULL;
            scan->before = *at;
        }
        for (; scan->at < past; scan->at++)
            scan->line += *scan->at == '\n';
    }
    return found;
}

// The line of a use that comes before anything can have set the variable, or 0.
static uint32_t line_of_early_use(ts_watcher *watcher, const ts_variable *variable)
{
    const char *start =
        ts_line_start(&watcher->statements, (ts_location){variable->source, variable->line});
    const char *declared = ts_after_word(start, variable->name);
    if (!declared || memchr(start, '\n', (size_t)(declared - start)) ||
        !strchr(",;", declared[strspn(declared, " \t")]))
        return 0;
    scan scan = {declared, declared + strnlen(declared, MAX_SCANNED_BYTES), .before = ';',
                 .line = variable->line};
    if (next_mention(&scan, variable->name) != READS)
        return 0;
    uint32_t line = scan.line;
    if (!scan.has_passed_loop)
        return line;
    mention later;
    while ((later = next_mention(&scan, variable->name)) == READS)
        continue;
    return later != MAY_SET && scan.depth < 0 ? line : 0;
}

// A macro may set it without showing its name.
static bool has_value_by(const ts_watcher *watcher, const ts_variable *variable, uint32_t first)
{
    const ts_register_map *map = &watcher->map;
    if (variable->constant)
        return !isnan(ts_value_number(variable->type, variable->constant));
    for (uint32_t i = variable->scope_first; i < first; i++) {
        uint32_t count;
        const ts_operand *written = ts_destinations(&map->module->instructions[i], &count);
        if (count && written->kind == TS_OPERAND_REGISTER)
            TS_EACH_HOLDING (holding, watcher->reading, map, written->index)
                if (&map->module->variables[holding->variable] == variable)
                    return true;
    }
    return false;
}

static bool is_watched_already(const ts_watcher *watcher, const ts_variable *variable)
{
    const ts_ptx_reading *reading = watcher->reading;
    for (size_t i = reading->watches.count;
         i-- && reading->watches.items[i].instruction >= watcher->map.function->first;)
        if (reading->watches.items[i].name == variable->name)
            return true;
    return false;
}

// The line's last instruction is the likeliest to share the use's conditions.
static void watch_variable(ts_watcher *watcher, const ts_variable *variable)
{
    ts_module *module = watcher->reading->module;
    if (variable->is_parameter || variable->frame_offset != TS_NONE ||
        variable->type->kind >= TS_TYPE_ARRAY)
        return;
    uint32_t line = line_of_early_use(watcher, variable), first = TS_NONE, last = TS_NONE;
    if (!line || !ts_spend(module, variable->scope_end - variable->scope_first))
        return;
    for (uint32_t i = variable->scope_first; i < variable->scope_end; i++) {
        const ts_instruction *instruction = &module->instructions[i];
        if (instruction->location.line == line &&
            instruction->location.source == variable->source) {
            first = TS_MIN(first, i);
            last = i;
        }
    }
    if (last != TS_NONE && !has_value_by(watcher, variable, first) &&
        !is_watched_already(watcher, variable))
        TS_PUSH(watcher->reading->watches,
                (ts_watch){TS_WATCH_NEVER_SET, last, TS_NONE, .name = variable->name});
}

static bool declares_numbers(const char *statement)
{
    static const char *const types[] = {"int",     "unsigned", "long",    "short",
                                        "bool",    "float",    "double",  "size_t",
                                        "int32_t", "uint32_t", "int64_t", "uint64_t"};
    for (size_t i = 0; i < TS_COUNT(types); i++)
        if (is_word(statement, types[i]))
            return true;
    return false;
}

static bool is_described(const ts_register_map *map, const ts_variable *wanted)
{
    for (uint32_t i = 0; i < map->function->variable_count; i++) {
        const ts_variable *known = &map->module->variables[map->function->first_variable + i];
        if (known->line == wanted->line && !strcmp(known->name, wanted->name))
            return true;
    }
    return false;
}

// The debug information leaves out a variable that is never set at all.
static void watch_undescribed(ts_watcher *watcher, ts_location location)
{
    const char *at = ts_line_start(&watcher->statements, location);
    at += strspn(at, " \t");
    if (!declares_numbers(at))
        return;
    ts_module *module = watcher->reading->module;
    ts_variable variable = {.type = ts_builtin_type(TS_TYPE_SIGNED, sizeof(int)),
                            .scope_first = watcher->map.function->first,
                            .scope_end = watcher->map.function->end,
                            .source = location.source,
                            .line = location.line,
                            .frame_offset = TS_NONE};
    const char *name = NULL;
    int depth = 0;
    for (bool has_value = false; *at && *at != '\n' && at[-1] != ';' && ts_spend(module, 1); at++) {
        depth += !!strchr("([{", *at) - !!strchr(")]}", *at);
        has_value |= strchr("=([{/", *at) != NULL;
        if (ts_is_word_letter(*at) && !ts_is_word_letter(at[-1]))
            name = at;
        if (depth || !strchr(",;", *at))
            continue;
        if (name && !has_value) {
            variable.name = ts_arena_copy(&module->arena, name, strcspn(name, ",; \t"));
            if (!is_described(&watcher->map, &variable))
                watch_variable(watcher, &variable);
        }
        has_value = false;
    }
}

void ts_watch_folded_uses(ts_watcher *watcher)
{
    const ts_function *function = watcher->map.function;
    ts_module *module = watcher->reading->module;
    for (uint32_t i = 0; i < function->variable_count; i++)
        watch_variable(watcher, &module->variables[function->first_variable + i]);
    ts_location at = function->location;
    uint32_t last_line = 0;
    for (uint32_t i = function->first; i < function->end; i++)
        if (!module->instructions[i].inlined &&
            module->instructions[i].location.source == at.source)
            last_line = TS_MAX(last_line, module->instructions[i].location.line);
    last_line = (uint32_t)TS_MIN(last_line, module->sources[at.source].size);
    for (at.line++; at.line < last_line && ts_spend(module, 1); at.line++)
        watch_undescribed(watcher, at);
}
