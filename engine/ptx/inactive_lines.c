#include "ptx/inactive_lines.h"

#include <stdlib.h>
#include <string.h>

enum { WAS_COMPILED = 1, IS_IN_FUNCTION = 2 };

typedef struct branch {
    uint32_t first, end; // its lines, less the directives round them
    bool is_taken, is_false;
    bool would_show; // in the program, had it been taken
} branch;

typedef struct reading {
    uint8_t *evidence; // per line
    bool *inactive;
    uint32_t line_count;
    TS_VECTOR(branch) branches; // of the #ifs that are open
    TS_VECTOR(size_t) chains;   // where each one's branches begin
} reading;

static void note_compiled(reading *reading, uint32_t source, ts_location location)
{
    if (location.source == source && location.line <= reading->line_count)
        reading->evidence[location.line] |= WAS_COMPILED;
}

static void gather_evidence(reading *reading, const ts_module *module, uint32_t source)
{
    for (uint32_t i = 0; i < module->symbol_count; i++)
        note_compiled(reading, source, module->symbols[i].declared);
    for (uint32_t i = 0; i < module->variable_count; i++)
        note_compiled(reading, source,
                      (ts_location){module->variables[i].source, module->variables[i].line});
    for (uint32_t i = 0; i < module->function_count; i++) {
        const ts_function *function = &module->functions[i];
        uint32_t last = 0;
        for (uint32_t at = function->first; at < function->end; at++) {
            const ts_instruction *instruction = &module->instructions[at];
            note_compiled(reading, source, instruction->location);
            for (const ts_inlined_call *call = instruction->inlined; call; call = call->outer)
                note_compiled(reading, source, call->call);
            if (!instruction->inlined && instruction->location.source == source)
                last = TS_MAX(last, TS_MIN(instruction->location.line, reading->line_count));
        }
        for (uint32_t line = function->location.line;
             module->is_debug && function->location.source == source && line < last; line++)
            reading->evidence[line] |= IS_IN_FUNCTION;
    }
}

static bool begins_with(const char *text, const char *word)
{
    return !strncmp(text, word, strlen(word));
}

static bool makes_code(const char *text, size_t length)
{
    static const char *const declaring[] = {"/",      "*",     "using",     "typedef",
                                            "static", "const", "__shared__"};
    for (size_t i = 0; i < TS_COUNT(declaring); i++)
        if (begins_with(text, declaring[i]))
            return false;
    return memchr(text, ';', length) && strcspn(text, "=(") < length;
}

static void close_chain(reading *reading)
{
    size_t first = reading->chains.items[--reading->chains.count];
    bool has_taken = false;
    for (size_t i = first; i < reading->branches.count; i++)
        has_taken |= reading->branches.items[i].is_taken;
    for (size_t i = first; i < reading->branches.count; i++) {
        const branch *each = &reading->branches.items[i];
        if (!each->is_taken && (has_taken || each->is_false || each->would_show))
            memset(reading->inactive + each->first, true, each->end - each->first);
    }
    reading->branches.count = first;
    if (first)
        reading->branches.items[first - 1].is_taken |= has_taken;
}

static bool is_literal(const char *condition, char digit)
{
    condition += strspn(condition, " \t");
    return *condition == digit && strchr("\r\n/", condition[1 + strspn(condition + 1, " \t")]);
}

static void take_directive(reading *reading, const char *word, uint32_t line)
{
    bool opens = begins_with(word, "if"), closes = begins_with(word, "endif");
    if (opens)
        TS_PUSH(reading->chains, reading->branches.count);
    else if (reading->chains.count && (closes || begins_with(word, "el")))
        reading->branches.items[reading->branches.count - 1].end = line;
    else
        return;
    if (closes)
        close_chain(reading);
    else
        TS_PUSH(reading->branches, (branch){line + 1, line + 1,
                                            .is_taken = reading->chains.count == 1 && opens &&
                                                        is_literal(word + 2, '1'),
                                            .is_false = opens && is_literal(word + 2, '0')});
}

bool *ts_inactive_lines(const ts_module *module, uint32_t source)
{
    const char *start = module->sources[source].text;
    reading reading = {.line_count = 1};
    for (size_t i = 0; i < module->sources[source].size; i++)
        reading.line_count += start[i] == '\n';
    reading.evidence = ts_alloc(reading.line_count + 1ULL, sizeof *reading.evidence);
    reading.inactive = ts_alloc(reading.line_count + 1ULL, sizeof *reading.inactive);
    gather_evidence(&reading, module, source);
    for (uint32_t line = 1; *start; line++) {
        const char *text = start + strspn(start, " \t");
        size_t length = strcspn(text, "\n");
        start = text + length + (text[length] == '\n');
        if (*text == '#') {
            take_directive(&reading, text + 1 + strspn(text + 1, " \t"), line);
        } else if (reading.branches.count) {
            branch *open = &reading.branches.items[reading.branches.count - 1];
            open->is_taken |= reading.evidence[line] & WAS_COMPILED;
            open->would_show |= reading.evidence[line] & IS_IN_FUNCTION && makes_code(text, length);
        }
    }
    free(reading.evidence);
    free(reading.branches.items);
    free(reading.chains.items);
    return reading.inactive;
}
