// nvcc gives all instructions of an asm statement its last line, which holds only operands. This
// moves each to the line on which the user wrote it.
#include <ctype.h>
#include <stdlib.h>
#include <string.h>

#include "base/table.h"
#include "ptx/stages.h"

enum { MAX_STATEMENT_BYTES = 16384 };

typedef struct statement {
    ts_location last; // the key
    uint32_t first_line;
    const char *start, *end;
} statement;

static bool starts_asm(const char *text, const char *at)
{
    if (at > text && ts_is_word_letter(at[-1]))
        return false;
    at += strspn(at, "_");
    return !strncmp(at, "asm", strlen("asm")) && !isalnum((unsigned char)at[strlen("asm")]);
}

static void list_statements(const ts_module *module, uint32_t source, ts_table *statements)
{
    const char *text = module->sources[source].text;
    statement open = {0};
    uint32_t line = 1;
    for (const char *at = text; *at;) {
        const char *past = ts_skip_comment_or_string(at);
        if (past == at) {
            past++;
            if (!open.start && (*at == 'a' || *at == '_') && starts_asm(text, at))
                open = (statement){.first_line = line, .start = at};
            if (*at == ';' && open.start && line > open.first_line &&
                at - open.start < MAX_STATEMENT_BYTES) {
                open.last = (ts_location){source, line};
                open.end = at;
                *(statement *)ts_table_entry(statements, &open.last, sizeof open.last,
                                             sizeof open) = open;
            }
            if (*at == ';')
                open.start = NULL;
        }
        for (; at < past; at++)
            line += *at == '\n';
    }
}

// The line of the statement whose strings first have `name` as the start of an instruction, or 0.
static uint32_t line_of(const statement *within, const char *name)
{
    size_t length = strlen(name);
    uint32_t line = within->first_line;
    for (const char *at = within->start; at < within->end;) {
        const char *past = ts_skip_comment_or_string(at);
        past += past == at;
        for (bool is_string = *at == '"'; at < past; at++) {
            line += *at == '\n';
            if (is_string && *at == *name && !strncmp(at, name, length) &&
                !ts_is_word_letter(at[length]) && at[-1] != '.' &&
                (!ts_is_word_letter(at[-1]) || at[-2] == '\\'))
                return line;
        }
    }
    return 0;
}

void ts_place_asm_lines(ts_module *module)
{
    ts_table statements = {0};
    for (uint32_t i = 0; i < module->source_count; i++)
        list_statements(module, i, &statements);
    for (uint32_t i = 0; statements.entries.count && i < module->instruction_count; i++) {
        ts_instruction *instruction = &module->instructions[i];
        ts_location *location = &instruction->location;
        const statement *within = ts_table_find(&statements, location, sizeof *location);
        if (!within || !ts_spend(module, (uint64_t)(within->end - within->start) / 64))
            continue;
        uint32_t line = line_of(within, instruction->name);
        line = line ? line : line_of(within, instruction->opcode);
        location->line = line ? line : within->first_line;
    }
    ts_table_free(&statements);
}
