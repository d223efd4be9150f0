#include "ptx/line_steps.h"

#include <stdlib.h>
#include <string.h>

// The line that a thread last stepped onto, when it reaches an instruction.
typedef uint64_t line_state;
static const line_state unreached = 0, undecided = UINT64_MAX;

typedef struct flow {
    const ts_instruction *instructions; // the function's
    uint32_t first, count;
    line_state *states;
    TS_VECTOR(uint32_t) pending;
} flow;

static line_state line_of(const ts_instruction *instruction)
{
    return (uint64_t)instruction->location.source << 32 | instruction->location.line;
}

// The compiler's own copies and jumps merely inherit the line of the text above them.
static bool is_source_code(const ts_instruction *instruction)
{
    bool is_glue = ts_has_opcode(instruction, "mov") || ts_has_opcode(instruction, "bra");
    return instruction->location.line && (instruction->starts_line || !is_glue);
}

static void reach(flow *flow, uint32_t index, line_state state)
{
    if (index >= flow->count || flow->states[index] == state || flow->states[index] == undecided)
        return;
    flow->states[index] = flow->states[index] == unreached ? state : undecided;
    TS_PUSH(flow->pending, index);
}

static bool loops_on_one_line(const flow *flow, uint32_t first, uint32_t last)
{
    for (uint32_t i = first; i < last; i++)
        if (line_of(&flow->instructions[i]) != line_of(&flow->instructions[last]))
            return false;
    return first <= last;
}

static void jump(flow *flow, uint32_t from, const ts_operand *label, line_state state)
{
    if (label->kind != TS_OPERAND_LABEL)
        return;
    uint32_t target = label->index - flow->first;
    // Such a loop still takes a step each time round.
    reach(flow, target, loops_on_one_line(flow, target, from) ? undecided : state);
}

static void follow(flow *flow, uint32_t index)
{
    const ts_instruction *instruction = &flow->instructions[index];
    line_state state = is_source_code(instruction) ? line_of(instruction) : flow->states[index];
    bool jumps = ts_has_opcode(instruction, "bra") || ts_has_opcode(instruction, "brx");
    if (jumps && instruction->operand_count) {
        const ts_operand *target = &instruction->operands[instruction->operand_count - 1];
        jump(flow, index, target, state);
        for (uint32_t i = 0; i < target->count; i++)
            jump(flow, index, &target->items[i], state);
    }
    if (instruction->guard != TS_NONE || !(jumps || ts_has_opcode(instruction, "ret")))
        reach(flow, index + 1, state);
}

bool *ts_find_line_steps(const ts_module *module, const ts_function *function)
{
    flow flow = {.instructions = module->instructions + function->first,
                 .first = function->first,
                 .count = function->end - function->first};
    flow.states = ts_alloc(flow.count, sizeof *flow.states);
    // Entering the function is the step onto its first line.
    if (flow.count)
        reach(&flow, 0, flow.instructions->location.line ? line_of(flow.instructions) : undecided);
    while (flow.pending.count)
        follow(&flow, flow.pending.items[--flow.pending.count]);

    bool *steps = ts_alloc(flow.count, sizeof *steps);
    for (uint32_t i = 0; i < flow.count; i++)
        steps[i] = is_source_code(&flow.instructions[i]) && flow.states[i] != unreached &&
                   flow.states[i] != line_of(&flow.instructions[i]);
    free(flow.states);
    free(flow.pending.items);
    return steps;
}
