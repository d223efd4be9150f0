// A kernel with programmatic stream serialization runs beside the one before it, up to its
// cudaGridDependencySynchronize. That has no event, so the kernel's text says what comes before it.
#include <stdlib.h>

#include "check/stream_uses.h"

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

// No path leads from a wait to an instruction of the kernel's before this one.
uint32_t ts_end_of_early_part(const ts_launch *launch)
{
    const ts_module *module = launch->module;
    bool *reached = ts_reachable_functions(module, launch->kernel);
    bool *waiting = ts_alloc(module->function_count, sizeof *waiting);
    for (bool has_changed = true; has_changed;) {
        has_changed = false;
        for (uint32_t i = 0; i < module->function_count; i++)
            if (reached[i] && !waiting[i] &&
                first_wait(module, i, waiting) < module->functions[i].end)
                has_changed = waiting[i] = true;
    }
    uint32_t end = first_wait(module, launch->kernel, waiting);
    for (uint32_t i = module->functions[launch->kernel].end; i-- > end;) {
        const ts_instruction *jump = &module->instructions[i];
        if (ts_has_opcode(jump, "brx"))
            end = module->functions[launch->kernel].first;
        else if (ts_has_opcode(jump, "bra") && jump->operand_count &&
                 jump->operands->kind == TS_OPERAND_LABEL)
            end = TS_MIN(end, jump->operands->index);
    }
    free(reached);
    free(waiting);
    return end;
}

// A thread that has waited may hand that on, so its first step that could do so ends the search.
// So does an acquire, by which a flag from the earlier kernel may serve in place of the wait.
bool ts_is_before_wait(early_start *early, const launch_check *check, const observation *seen)
{
    const ts_site *sites = check->launch->module->sites;
    const ts_event *event = seen->event;
    uint32_t site = ts_call_to(check, seen->block,
                               event->warp * TS_WARP_SIZE + first_lane(event->mask), event->origin);
    const ts_site *own = &sites[site ? site : event->origin];
    bool is_before = own->function == check->launch->kernel && own->instruction < early->end;
    const ts_site *step = &sites[event->site];
    bool is_plain = seen->accessor && seen->accessor->strength == STRENGTH_PLAIN;
    bool may_see_flag = (event->kind == TS_EVENT_FENCE || acquires(step)) &&
                        step->scope >= TS_SCOPE_GPU && event->kind != TS_EVENT_SYNC;
    if (is_before ? may_see_flag : !is_plain)
        early->end = 0;
    return is_before;
}
