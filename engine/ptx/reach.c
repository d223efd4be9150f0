// Which functions and variables a kernel can reach.
#include <stdlib.h>
#include <string.h>

#include "ptx/module.h"

typedef struct reach {
    const ts_module *module;
    bool *functions, *symbols;
    TS_VECTOR(ts_operand) pending;
} reach;

static void mention(reach *reach, const ts_operand *operand)
{
    bool *seen = NULL;
    if (operand->kind == TS_OPERAND_FUNCTION)
        seen = &reach->functions[operand->index];
    else if (operand->kind == TS_OPERAND_SYMBOL)
        seen = &reach->symbols[operand->index];
    if (seen && !*seen) {
        *seen = true;
        TS_PUSH(reach->pending, *operand);
    }
}

// A function pointer may have come from anywhere that takes a function's address.
static void mention_taken_addresses(reach *reach)
{
    const ts_module *module = reach->module;
    for (uint32_t i = 0; i < module->instruction_count; i++) {
        const ts_instruction *instruction = &module->instructions[i];
        if (!strcmp(instruction->opcode, "mov") && instruction->operand_count == 2 &&
            instruction->operands[1].kind == TS_OPERAND_FUNCTION)
            mention(reach, &instruction->operands[1]);
    }
    for (uint32_t i = 0; i < module->symbol_count; i++)
        for (uint32_t k = 0; k < module->symbols[i].relocation_count; k++)
            if (module->symbols[i].relocations[k].target.kind == TS_OPERAND_FUNCTION)
                mention(reach, &module->symbols[i].relocations[k].target);
}

static bool mention_operands(reach *reach, const ts_function *function)
{
    bool calls_a_pointer = false;
    for (uint32_t i = function->first; i < function->end; i++) {
        const ts_instruction *instruction = &reach->module->instructions[i];
        ts_call call;
        calls_a_pointer |=
            ts_call_parts(instruction, &call) && call.callee->kind == TS_OPERAND_REGISTER;
        for (uint32_t k = 0; k < instruction->operand_count; k++)
            mention(reach, &instruction->operands[k]);
    }
    return calls_a_pointer;
}

static reach explore_from(const ts_module *module, uint32_t kernel)
{
    reach reach = {.module = module,
                   .functions = ts_alloc(module->function_count, sizeof(bool)),
                   .symbols = ts_alloc(module->symbol_count, sizeof(bool))};
    mention(&reach, &(ts_operand){.kind = TS_OPERAND_FUNCTION, .index = kernel});
    bool took_addresses = false;
    while (reach.pending.count) {
        ts_operand next = reach.pending.items[--reach.pending.count];
        if (next.kind == TS_OPERAND_SYMBOL) {
            const ts_symbol *symbol = &module->symbols[next.index];
            for (uint32_t i = 0; i < symbol->relocation_count; i++)
                mention(&reach, &symbol->relocations[i].target);
        } else if (mention_operands(&reach, &module->functions[next.index]) && !took_addresses) {
            took_addresses = true;
            mention_taken_addresses(&reach);
        }
    }
    free(reach.pending.items);
    return reach;
}

bool *ts_reachable_functions(const ts_module *module, uint32_t kernel)
{
    reach reach = explore_from(module, kernel);
    free(reach.symbols);
    return reach.functions;
}

bool *ts_reachable_symbols(const ts_module *module, uint32_t kernel)
{
    reach reach = explore_from(module, kernel);
    free(reach.functions);
    return reach.symbols;
}

typedef enum visit { UNSEEN, ON_THE_WAY, HAS_NO_CYCLE } visit;

static bool leads_to_cycle(const ts_module *module, uint32_t index, uint32_t depth, visit *visits)
{
    if (visits[index] != UNSEEN || depth > TS_MAX_CALL_DEPTH)
        return visits[index] != HAS_NO_CYCLE;
    visits[index] = ON_THE_WAY;
    for (uint32_t at = module->functions[index].first; at < module->functions[index].end; at++) {
        ts_call call;
        if (ts_call_parts(&module->instructions[at], &call) &&
            (call.callee->kind != TS_OPERAND_FUNCTION ||
             leads_to_cycle(module, call.callee->index, depth + 1, visits)))
            return true;
    }
    visits[index] = HAS_NO_CYCLE;
    return false;
}

bool ts_may_recurse(const ts_module *module, uint32_t function)
{
    visit *visits = ts_alloc(module->function_count, sizeof *visits);
    bool recurses = false;
    for (uint32_t i = 0; i < module->function_count && !recurses; i++)
        recurses = (function == TS_NONE || function == i) && leads_to_cycle(module, i, 0, visits);
    free(visits);
    return recurses;
}
