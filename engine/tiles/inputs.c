// Which loads a stored value was computed from: a backward slice over its function's registers.
#include <stdlib.h>
#include <string.h>

#include "tiles/explain.h"

typedef struct slice {
    const ts_module *module;
    const ts_function *function;
    bool *registers;    // that feed the value
    bool *instructions; // likewise, from the function's first
    bool grew;
} slice;

typedef struct collection {
    const slice *cut;
    bool *found; // per instruction
    const ts_launch *launch;
} collection;

static void want(slice *cut, const ts_operand *operand)
{
    if (operand->kind == TS_OPERAND_REGISTER && operand->index < cut->function->register_count) {
        cut->grew |= !cut->registers[operand->index];
        cut->registers[operand->index] = true;
    }
    for (uint32_t i = 0; operand->items && i < operand->count; i++)
        want(cut, &operand->items[i]);
}

static bool is_wanted(const slice *cut, const ts_operand *operand)
{
    if (operand->kind == TS_OPERAND_REGISTER)
        return !operand->is_address && operand->index < cut->function->register_count &&
               cut->registers[operand->index];
    for (uint32_t i = 0; operand->items && i < operand->count; i++)
        if (is_wanted(cut, &operand->items[i]))
            return true;
    return false;
}

static bool is_opcode(const ts_instruction *instruction, const char *opcode)
{
    return instruction->operand_count >= 2 && !strcmp(instruction->opcode, opcode);
}

static bool reports_access(const ts_module *module, const ts_instruction *instruction)
{
    for (uint32_t i = 0; i < instruction->site_count; i++)
        if (ACCESS_KINDS >> module->sites[instruction->first_site + i].kind & 1)
            return true;
    return false;
}

// A value that waits on the stack or in a call's argument comes from what was stored there.
static void follow_stores(slice *cut, const ts_operand *slot, bool any_offset)
{
    for (uint32_t i = cut->function->first; i < cut->function->end; i++) {
        const ts_instruction *store = &cut->module->instructions[i];
        if (is_opcode(store, "st") && store->operands[0].kind == slot->kind &&
            store->operands[0].index == slot->index &&
            (any_offset || store->operands[0].value == slot->value))
            want(cut, &store->operands[1]);
    }
}

// A call's result comes from its arguments, and from what a library function reads.
static void follow_call(slice *cut, uint32_t load, const ts_operand *result)
{
    for (uint32_t i = load; i-- > cut->function->first;) {
        ts_call call;
        if (!ts_call_parts(&cut->module->instructions[i], &call))
            continue;
        if (call.result_count && call.results[0].index == result->index) {
            cut->instructions[i - cut->function->first] = true;
            for (uint32_t k = 0; k < call.argument_count; k++)
                follow_stores(cut, &call.arguments[k], true);
        }
        return;
    }
}

static void take_instruction(slice *cut, uint32_t index)
{
    const ts_instruction *instruction = &cut->module->instructions[index];
    cut->instructions[index - cut->function->first] = true;
    if (reports_access(cut->module, instruction))
        return; // an input; its address is not part of the value
    if (is_opcode(instruction, "ld")) {
        follow_stores(cut, &instruction->operands[1], false);
        if (instruction->operands[1].kind == TS_OPERAND_SYMBOL)
            follow_call(cut, index, &instruction->operands[1]);
        return;
    }
    for (uint32_t i = 1; i < instruction->operand_count; i++)
        want(cut, &instruction->operands[i]);
}

// The value of an access inside a library function, such as atomicAdd, is that call's arguments.
static void seed(slice *cut, const ts_site *site, const ts_site *origin)
{
    const ts_instruction *instruction = &cut->module->instructions[origin->instruction];
    ts_call call;
    if (site->kind == TS_EVENT_VARIABLE)
        want(cut, &(ts_operand){.kind = TS_OPERAND_REGISTER, .index = site->source_register});
    else if (ts_call_parts(instruction, &call))
        for (uint32_t i = 1; i < call.argument_count; i++)
            follow_stores(cut, &call.arguments[i], true);
    else if (instruction->operand_count)
        want(cut, &instruction->operands[instruction->operand_count - 1]);
}

static void grow(slice *cut)
{
    while (cut->grew) {
        cut->grew = false;
        for (uint32_t i = cut->function->end; i-- > cut->function->first;) {
            const ts_instruction *instruction = &cut->module->instructions[i];
            if (!cut->instructions[i - cut->function->first] && instruction->operand_count &&
                is_wanted(cut, &instruction->operands[0]))
                take_instruction(cut, i);
        }
    }
}

static bool is_new_input(void *context, const ts_event *event)
{
    const collection *inputs = context;
    const ts_function *function = inputs->cut->function;
    uint32_t at = inputs->cut->module->sites[event->origin].instruction - function->first;
    return at < function->end - function->first && inputs->cut->instructions[at] &&
           !inputs->found[at] && event->region < inputs->launch->region_count;
}

ts_thread_step *ts_value_inputs(ts_timeline *timeline, uint64_t step, uint32_t thread,
                                size_t *count)
{
    const ts_launch *launch = &ts_timeline_launch(timeline)->launch;
    const ts_module *module = launch->module;
    ts_event event;
    *count = 0;
    if (!ts_timeline_event(timeline, step, &event) ||
        !((KIND(STORE) | KIND(ATOMIC) | KIND(VARIABLE)) >> event.kind & 1))
        return NULL;
    const ts_site *origin = &module->sites[event.origin];
    const ts_function *function = &module->functions[origin->function];
    uint32_t length = function->end - function->first;
    slice cut = {module, function, ts_alloc(function->register_count, sizeof(bool)),
                 ts_alloc(length, sizeof(bool)), false};
    seed(&cut, &module->sites[event.site], origin);
    grow(&cut);

    collection inputs = {&cut, ts_alloc(length, sizeof(bool)), launch};
    ts_search search = {true,         event.block, thread, KIND(LOAD) | KIND(ATOMIC),
                        is_new_input, &inputs};
    ts_thread_step *steps = ts_alloc(length, sizeof *steps), *first = steps + length;
    while ((step = ts_timeline_find(timeline, step, &search)) != TS_NO_STEP &&
           ts_timeline_event(timeline, step, &event)) {
        inputs.found[module->sites[event.origin].instruction - function->first] = true;
        ts_cell cell = {event.region, event.block,
                        (uint64_t)ts_lane_offset(&event.offsets, thread % TS_WARP_SIZE),
                        module->sites[event.site].width};
        *--first = (ts_thread_step){step, event.block, thread, event.origin, cell};
        ++*count;
    }
    free(inputs.found);
    free(cut.registers);
    free(cut.instructions);
    return memmove(steps, first, *count * sizeof *steps);
}
