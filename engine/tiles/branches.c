// The loops and guards round a line, from the branches of the PTX.
#include <string.h>

#include "tiles/sides.h"

// TS_NONE if it is no branch.
static uint32_t target_of(const ts_instruction *instruction)
{
    bool is_branch = !strcmp(instruction->opcode, "bra") && instruction->operand_count == 1 &&
                     instruction->operands->kind == TS_OPERAND_LABEL;
    return is_branch ? instruction->operands->index : TS_NONE;
}

static bool is_same_line(ts_location a, ts_location b)
{
    return a.line == b.line && a.source == b.source;
}

static bool has_line(const ts_module *module, uint32_t first, uint32_t last, ts_location line)
{
    while (first <= last && !is_same_line(module->instructions[first].location, line))
        first++;
    return first <= last;
}

ts_location ts_loop_round(const ts_launch *launch, ts_location one, ts_location other)
{
    const ts_module *module = launch->module;
    ts_location head = {0};
    uint32_t shortest = TS_NONE;
    for (uint32_t i = 0; i < module->instruction_count; i++) {
        uint32_t target = target_of(&module->instructions[i]);
        if (target > i || i - target >= shortest || !has_line(module, target, i, one) ||
            !has_line(module, target, i, other))
            continue;
        shortest = i - target;
        // -G tests at the top of a loop, and an optimised build at the bottom.
        while (target < i && !module->instructions[target].location.line)
            target++;
        head = module->instructions[module->is_debug ? target : i].location;
    }
    return head;
}

ts_location ts_guard_of(const ts_module *module, uint32_t instruction)
{
    uint32_t first = module->functions[module->instructions[instruction].function].first;
    for (uint32_t i = instruction; i-- > first;) {
        const ts_instruction *branch = &module->instructions[i];
        if (branch->guard == TS_NONE || target_of(branch) == TS_NONE)
            continue;
        // -G follows a test with a jump for the other way.
        bool skips = target_of(branch) > instruction ||
                     (target_of(branch + 1) != TS_NONE && target_of(branch + 1) > instruction);
        if (skips)
            return branch->location;
    }
    return (ts_location){0};
}
