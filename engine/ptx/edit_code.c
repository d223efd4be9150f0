// Changes the text of a module that has been read, without reading it again.
#include <stdlib.h>
#include <string.h>

#include "ptx/stages.h"

typedef struct movement {
    const ts_code_edit *edits;
    size_t count;
    uint32_t *growth; // of the text by the edits before each one, and by all
    size_t passed;    // edits before the latest offset, which the next is mostly near
} movement;

static int compare_edits(const void *one, const void *other)
{
    uint32_t a = ((const ts_code_edit *)one)->span.begin;
    uint32_t b = ((const ts_code_edit *)other)->span.begin;
    return (a > b) - (a < b);
}

static uint32_t moved(movement *by, uint32_t offset)
{
    const ts_code_edit *edits = by->edits;
    if ((by->passed && edits[by->passed - 1].span.end > offset) ||
        (by->passed < by->count && edits[by->passed].span.end <= offset))
        by->passed = TS_LOWER_BOUND(i, by->count, edits[i].span.end <= offset);
    return offset + by->growth[by->passed];
}

static void move_span(movement *by, ts_span *span)
{
    *span = (ts_span){moved(by, span->begin), moved(by, span->end)};
}

// A branch table's labels stand elsewhere, and several instructions may share them.
static void move_operands(movement *by, const ts_operand *operands, uint32_t count)
{
    for (ts_operand *operand = (ts_operand *)operands; count--; operand++) {
        move_span(by, &operand->span);
        if (operand->items && operand->count && operand->items->kind != TS_OPERAND_LABEL)
            move_operands(by, operand->items, operand->count);
    }
}

static void move_spans(movement *by, ts_module *module)
{
    for (uint32_t i = 0; i < module->instruction_count; i++) {
        ts_instruction *instruction = &module->instructions[i];
        move_span(by, &instruction->span);
        move_operands(by, instruction->operands, instruction->operand_count);
    }
    for (uint32_t i = 0; i < module->symbol_count; i++)
        move_span(by, &module->symbols[i].span);
    for (uint32_t i = 0; i < module->function_count; i++) {
        move_span(by, &module->functions[i].span);
        move_span(by, &module->functions[i].body);
    }
}

void ts_edit_code(ts_module *module, ts_code_edit *edits, size_t count)
{
    qsort(edits, count, sizeof *edits, compare_edits);
    movement by = {edits, count, ts_alloc(count + 1, sizeof(uint32_t))};
    for (size_t i = 0; i < count; i++)
        by.growth[i + 1] = by.growth[i] + (uint32_t)strlen(edits[i].text) -
                           (edits[i].span.end - edits[i].span.begin);
    size_t size = (uint32_t)(module->code_size + by.growth[count]), copied = 0;
    char *code = ts_arena_alloc(&module->arena, size + 1, 1), *end = code;
    for (const ts_code_edit *edit = edits; edit < edits + count; copied = edit++->span.end) {
        memcpy(end, module->code + copied, edit->span.begin - copied);
        end = stpcpy(end + (edit->span.begin - copied), edit->text);
    }
    memcpy(end, module->code + copied, module->code_size - copied);
    module->code = code;
    module->code_size = size;
    move_spans(&by, module);
    free(by.growth);
}
