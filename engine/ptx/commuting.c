#include "ptx/commuting.h"

#include <stdlib.h>
#include <string.h>

// A -G build hands an atomic's result up through a few calls.
enum { MOST_STEPS = 12 };

static bool names(const ts_operand *operand, const ts_operand *wanted)
{
    for (uint32_t i = 0; operand->items && i < operand->count; i++)
        if (names(&operand->items[i], wanted))
            return true;
    return operand->kind == wanted->kind && operand->index == wanted->index;
}

static bool mentions(const ts_instruction *instruction, const ts_operand *wanted)
{
    for (uint32_t i = 0; i < instruction->operand_count; i++)
        if (names(&instruction->operands[i], wanted))
            return true;
    return false;
}

static bool is_used(const ts_module *module, const bool *reached, const ts_instruction *writer,
                    const ts_operand *place, unsigned steps);

static bool is_result_used(const ts_module *module, const bool *reached, uint32_t function,
                           unsigned steps)
{
    for (uint32_t i = 0; i < module->instruction_count; i++) {
        ts_call call;
        if (!reached[module->instructions[i].function] ||
            !ts_call_parts(&module->instructions[i], &call))
            continue;
        if (call.callee->kind != TS_OPERAND_FUNCTION ||
            (call.callee->index == function && call.result_count &&
             is_used(module, reached, &module->instructions[i], call.results, steps)))
            return true;
    }
    return false;
}

// Whether a register's or a parameter's value goes anywhere but into copies that are not used.
static bool is_used(const ts_module *module, const bool *reached, const ts_instruction *writer,
                    const ts_operand *place, unsigned steps)
{
    const ts_function *function = &module->functions[writer->function];
    if (steps == MOST_STEPS || function->result_count > 1 || place->items)
        return true;
    if (function->result_count && names(function->results, place))
        return is_result_used(module, reached, writer->function, steps + 1);
    for (const ts_instruction *reader = module->instructions + function->first;
         reader < module->instructions + function->end; reader++) {
        if (reader == writer || !mentions(reader, place))
            continue;
        bool copies = reader->operand_count == 2 &&
                      (ts_has_opcode(reader, "mov") || ts_has_modifier(reader, "param"));
        if (!copies || is_used(module, reached, reader, reader->operands, steps + 1))
            return true;
    }
    return false;
}

uint32_t ts_commuting_class(const ts_module *module, uint32_t kernel, const ts_site *site)
{
    static const char *const operations[] = {"add", "min", "max", "and", "or", "xor"};
    const ts_type_kind kind = ts_scalar_kind(site->scalar);
    if (site->kind != TS_EVENT_ATOMIC || site->memory_order != TS_MEMORY_RELAXED ||
        site->width != ts_scalar_size(site->scalar) || site->scalar == TS_F16X2 ||
        site->scalar == TS_BF16X2 || (kind != TS_TYPE_SIGNED && kind != TS_TYPE_UNSIGNED))
        return 0;
    uint32_t operation = 0;
    while (operation < TS_COUNT(operations) && strcmp(site->operation, operations[operation]) != 0)
        operation++;
    bool *reached = ts_reachable_functions(module, kernel);
    bool commutes =
        operation < TS_COUNT(operations) &&
        !(site->value &&
          is_used(module, reached, &module->instructions[site->instruction], site->value, 0));
    free(reached);
    return commutes ? (uint32_t)(site->scalar * TS_COUNT(operations) + operation) : 0;
}
