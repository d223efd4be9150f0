#include "ptx/early_part.h"

#include <stdlib.h>

static bool is_wait(const ts_instruction *instruction, const bool *waiting_functions)
{
    ts_call call;
    if (ts_call_parts(instruction, &call))
        return call.callee->kind != TS_OPERAND_FUNCTION || waiting_functions[call.callee->index];
    return ts_has_opcode(instruction, "griddepcontrol") && ts_has_modifier(instruction, "wait");
}

static uint32_t first_wait(const ts_module *module, uint32_t function, const bool *waiting)
{
    uint32_t at = module->functions[function].first;
    while (at < module->functions[function].end && !is_wait(&module->instructions[at], waiting))
        at++;
    return at;
}

uint32_t ts_end_of_early_part(const ts_module *module, uint32_t kernel)
{
    bool *reached = ts_reachable_functions(module, kernel);
    bool *waiting = ts_alloc(module->function_count, sizeof *waiting);
    for (bool has_changed = true; has_changed;) {
        has_changed = false;
        for (uint32_t i = 0; i < module->function_count; i++)
            if (reached[i] && !waiting[i] &&
                first_wait(module, i, waiting) < module->functions[i].end)
                has_changed = waiting[i] = true;
    }
    uint32_t end = first_wait(module, kernel, waiting);
    for (uint32_t i = module->functions[kernel].end; i-- > end;) {
        const ts_instruction *jump = &module->instructions[i];
        if (ts_has_opcode(jump, "brx"))
            end = module->functions[kernel].first;
        else if (ts_has_opcode(jump, "bra") && jump->operand_count &&
                 jump->operands->kind == TS_OPERAND_LABEL)
            end = TS_MIN(end, jump->operands->index);
    }
    free(reached);
    free(waiting);
    return end;
}

bool ts_may_touch_global_early(const ts_module *module, uint32_t kernel)
{
    uint32_t end = ts_end_of_early_part(module, kernel);
    for (uint32_t i = module->functions[kernel].first; i < end; i++) {
        const ts_instruction *instruction = &module->instructions[i];
        if (ts_has_opcode(instruction, "call"))
            return true;
        for (uint32_t k = 0; k < instruction->site_count; k++) {
            const ts_site *site = &module->sites[instruction->first_site + k];
            if (site->address && !site->base_size && site->space != TS_SPACE_SHARED)
                return true;
        }
    }
    return false;
}
