// A recursion that outgrows cudaLimitStackSize. A GPU makes room for all that does not recurse, and
// the probe's own needs hide the overflow there.
#include <stdlib.h>

#include "check/analysis.h"

enum { FRAME_ALIGNMENT = 16, RETURN_ADDRESS_BYTES = 8 };

typedef struct open_call {
    uint32_t function;
    uint64_t bottom, top; // of its frame, at the least
    bool has_overflowed;  // this call, or one that it is inside
} open_call;

typedef TS_VECTOR(open_call) call_stack;

static void report(launch_check *check, const observation *seen, uint32_t lane,
                   const ts_function *callee, size_t depth)
{
    finding_list *list = check->findings;
    ts_finding *finding = ts_count_finding(list, TS_FINDING_OUT_OF_BOUNDS, TS_SEVERITY_ERROR,
                                           seen->event->origin, TS_NONE, 1);
    if (!finding)
        return;
    ts_add_party(list, finding, ts_party_of(check, seen, lane),
                 ts_words(list, "overflows its stack in the recursion of %s", callee->source_name));
    finding->message = finding->parties[0].label;
    finding->reason = ts_words(list, "%zu nested calls need more than a thread's %u bytes.", depth,
                               check->launch->stack_limit);
    finding->remedy = "Raise the limit with cudaDeviceSetLimit(cudaLimitStackSize, ...), or turn "
                      "the recursion into a loop.";
}

static void follow_call(launch_check *check, const observation *seen, uint32_t lane,
                        call_stack *stack)
{
    const ts_module *module = check->launch->module;
    open_call entered = {TS_NONE, .bottom = stack->count ? stack->items[stack->count - 1].top : 0};
    entered.top = entered.bottom + RETURN_ADDRESS_BYTES;
    entered.has_overflowed = stack->count && stack->items[stack->count - 1].has_overflowed;
    ts_call call;
    if (ts_call_parts(&module->instructions[module->sites[seen->event->site].instruction], &call) &&
        call.callee->kind == TS_OPERAND_FUNCTION) {
        entered.function = call.callee->index;
        const ts_function *callee = &module->functions[entered.function];
        if (callee->frame != TS_NONE)
            entered.top += ts_round_up(module->symbols[callee->frame].size - callee->gap_bytes,
                                       FRAME_ALIGNMENT);
        size_t first = 0;
        while (first < stack->count && stack->items[first].function != entered.function)
            first++;
        if (!entered.has_overflowed && first < stack->count &&
            entered.top - stack->items[first].bottom > check->launch->stack_limit) {
            report(check, seen, lane, callee, stack->count - first + 1);
            entered.has_overflowed = true;
        }
    }
    TS_PUSH(*stack, entered);
}

static uint32_t begin(launch_check *check, void *state)
{
    (void)state;
    const ts_launch *launch = check->launch;
    bool is_limited = launch->stack_limit && ts_may_recurse(launch->module, launch->kernel);
    return is_limited ? KIND(CALL) | KIND(RETURN) : 0;
}

static void observe(launch_check *check, void *state, void *block_state, const observation *seen)
{
    (void)state;
    const ts_module *module = check->launch->module;
    ts_call call;
    if (ts_call_parts(&module->instructions[module->sites[seen->event->site].instruction], &call) &&
        call.callee->kind == TS_OPERAND_FUNCTION && !ts_may_recurse(module, call.callee->index))
        return;
    call_stack **stacks = block_state;
    if (!*stacks)
        *stacks = ts_alloc((size_t)check->warps * TS_WARP_SIZE, sizeof **stacks);
    TS_EACH_LANE (lane, seen->event->mask) {
        call_stack *stack = &(*stacks)[seen->event->warp * TS_WARP_SIZE + lane];
        if (seen->event->kind == TS_EVENT_CALL)
            follow_call(check, seen, lane, stack);
        else
            stack->count -= stack->count > 0;
    }
}

static void end_block(launch_check *check, void *block_state, block_check *block,
                      const ts_status *cut_short)
{
    (void)block, (void)cut_short;
    call_stack *stacks = *(call_stack **)block_state;
    for (uint32_t i = 0; stacks && i < check->warps * TS_WARP_SIZE; i++)
        free(stacks[i].items);
    free(stacks);
}

const analysis ts_recursion_analysis = {0, sizeof(call_stack *), begin, observe, end_block, NULL};
