// Which functions and variables a kernel can reach.
#include <stdlib.h>
#include <string.h>

#include "ptx/stages.h"

typedef struct reach {
    const ts_module *module;
    bool *functions, *symbols;
    TS_VECTOR(ts_operand) pending;
} reach;

// A kernel that another names runs as a launch of its own.
static bool is_callable(const ts_module *module, const ts_operand *operand)
{
    return operand->kind == TS_OPERAND_FUNCTION && !module->functions[operand->index].is_kernel;
}

static void mention(reach *reach, const ts_operand *operand)
{
    bool *seen = NULL;
    if (is_callable(reach->module, operand))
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
        if (ts_has_opcode(instruction, "mov") && instruction->operand_count == 2 &&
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
    for (uint32_t i = 0; i < function->mention_count; i++)
        mention(reach, function->mentions[i]);
    return function->calls_pointer;
}

static reach explore_from(const ts_module *module, uint32_t kernel)
{
    reach reach = {.module = module,
                   .functions = ts_alloc(module->function_count, sizeof(bool)),
                   .symbols = ts_alloc(module->symbol_count, sizeof(bool))};
    reach.functions[kernel] = true;
    TS_PUSH(reach.pending, (ts_operand){.kind = TS_OPERAND_FUNCTION, .index = kernel});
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

static void list_mentions(ts_module *module, ts_function *function)
{
    TS_VECTOR(const ts_operand *) mentions = {0};
    for (uint32_t i = function->first; i < function->end; i++) {
        const ts_instruction *instruction = &module->instructions[i];
        ts_call call;
        function->calls_pointer |=
            ts_call_parts(instruction, &call) && call.callee->kind == TS_OPERAND_REGISTER;
        for (uint32_t k = 0; k < instruction->operand_count; k++)
            if (instruction->operands[k].kind == TS_OPERAND_FUNCTION ||
                instruction->operands[k].kind == TS_OPERAND_SYMBOL)
                TS_PUSH(mentions, &instruction->operands[k]);
    }
    function->mentions =
        ts_arena_copy(&module->arena, mentions.items, mentions.count * sizeof(ts_operand *));
    function->mention_count = (uint32_t)mentions.count;
    free(mentions.items);
}

typedef enum visit { UNSEEN, ON_THE_WAY, HAS_NO_CYCLE } visit;

// A function whose address is taken counts as called.
static bool leads_to_cycle(const ts_module *module, uint32_t index, uint32_t depth, visit *visits)
{
    const ts_function *function = &module->functions[index];
    if (visits[index] != UNSEEN || depth > TS_MAX_CALL_DEPTH)
        return visits[index] != HAS_NO_CYCLE;
    visits[index] = ON_THE_WAY;
    if (function->calls_pointer)
        return true;
    for (uint32_t i = 0; i < function->mention_count; i++)
        if (is_callable(module, function->mentions[i]) &&
            leads_to_cycle(module, function->mentions[i]->index, depth + 1, visits))
            return true;
    visits[index] = HAS_NO_CYCLE;
    return false;
}

void ts_survey_calls(ts_module *module)
{
    for (uint32_t i = 0; i < module->function_count; i++)
        list_mentions(module, &module->functions[i]);
    visit *visits = ts_alloc(module->function_count, sizeof *visits);
    for (uint32_t i = 0; i < module->function_count; i++)
        module->functions[i].may_recurse = leads_to_cycle(module, i, 0, visits);
    free(visits);
}

bool ts_may_recurse(const ts_module *module, uint32_t function)
{
    if (function != TS_NONE)
        return module->functions[function].may_recurse;
    for (uint32_t i = 0; i < module->function_count; i++)
        if (module->functions[i].may_recurse)
            return true;
    return false;
}

bool ts_may_poll(const ts_module *module, const bool *functions)
{
    for (const ts_site *site = module->sites; site < module->sites + module->site_count; site++)
        if ((site->kind == TS_EVENT_LOAD || site->kind == TS_EVENT_ATOMIC) &&
            site->memory_order != TS_MEMORY_PLAIN && site->space != TS_SPACE_SHARED &&
            (!functions || functions[site->function]))
            return true;
    return false;
}
