// An instruction whose effects are not known leaves the check incomplete, once a thread gets to it.
#include "check/analysis.h"
#include "ptx/operation.h"

static const char *instruction_words(finding_list *list, const ts_instruction *instruction)
{
    ts_call call;
    if (ts_call_parts(instruction, &call) && call.callee->kind == TS_OPERAND_FUNCTION)
        return ts_words(list, "a call to %s",
                        list->launch->module->functions[call.callee->index].source_name);
    if (ts_is_blackwell_instruction(instruction))
        return ts_words(list, "%s, an instruction of Blackwell (sm_100)", instruction->name);
    return instruction->name;
}

static uint32_t begin(launch_check *check, void *state)
{
    (void)check, (void)state;
    return KIND(WATCH);
}

static void observe(launch_check *check, void *state, void *block_state, const observation *seen)
{
    (void)state, (void)block_state;
    finding_list *list = check->findings;
    const ts_module *module = check->launch->module;
    const ts_site *site = &module->sites[seen->event->site];
    if (!site->watch || site->watch->kind != TS_WATCH_UNKNOWN)
        return;
    const ts_instruction *instruction = &module->instructions[site->instruction];
    if (!list->is_unfinished)
        ts_fall_short_at(list, seen->event->origin,
                         ts_words(list, "%s uses %s, which is not traced.",
                                  module->functions[check->launch->kernel].source_name,
                                  instruction_words(list, instruction)));
    bool only_reads = !strcmp(instruction->opcode, "tex") || !strcmp(instruction->opcode, "tld4") ||
                      !strcmp(instruction->opcode, "suld");
    list->has_missed_effects |= !only_reads;
}

const analysis ts_unknown_analysis = {0, 0, begin, observe, NULL, NULL};
