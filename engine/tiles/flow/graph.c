// Reads a block's data flow backwards.
#include <stdlib.h>

#include "tiles/flow/flow.h"

void ts_flow_push_live(const flow_graph *flow, flow_value value, flow_values *values)
{
    value.bytes &= flow->nodes.items[value.node].bytes;
    if (value.bytes)
        TS_PUSH(*values, value);
}

void ts_flow_operands(const flow_graph *flow, flow_value value, flow_values *operands)
{
    const flow_node *node = &flow->nodes.items[value.node];
    if (node->kind == FLOW_GATHER) {
        const flow_gather *gather = &flow->gathers.items[node->in[0]];
        ts_flow_push_live(
            flow, (flow_value){gather->refs[value.lane], gather->lanes[value.lane], value.bytes},
            operands);
    } else if (node->kind == FLOW_FRAGMENT || node->kind == FLOW_PRODUCT) {
        ts_flow_matrix_operands(flow, value, operands);
    } else if (node->kind == FLOW_REDUCTION) {
        TS_EACH_LANE (lane, node->in[1])
            ts_flow_push_live(flow, (flow_value){node->in[0], (uint8_t)lane, UINT8_MAX}, operands);
    } else {
        const flow_rule *rule = ts_flow_rule(flow->code, node->rule);
        for (uint32_t i = 0; i < FLOW_OPERANDS; i++) {
            uint8_t bytes = 0;
            TS_EACH_LANE (byte, node->in[i] ? value.bytes : 0)
                bytes |= rule->from[i][byte];
            ts_flow_push_live(flow, (flow_value){node->in[i], value.lane, bytes}, operands);
        }
    }
}

// Each byte of a copy has one source, so the list stays short however long the chain is.
void ts_flow_sources(const flow_graph *flow, flow_value value, flow_values *sources)
{
    size_t at = sources->count;
    ts_flow_push_live(flow, value, sources);
    while (at < sources->count) {
        flow_value next = sources->items[at];
        if (!flow_is_copy(flow->nodes.items[next.node].kind)) {
            at++;
            continue;
        }
        sources->items[at] = sources->items[--sources->count];
        ts_flow_operands(flow, next, sources);
    }
}

flow_value ts_flow_stored(const flow_graph *flow, const flow_access *access, uint32_t lane,
                          uint32_t element, uint8_t bytes)
{
    return (flow_value){flow->stored.items[access->values + element], (uint8_t)lane, bytes};
}

size_t ts_flow_first_access(const flow_graph *flow, uint64_t step)
{
    return TS_LOWER_BOUND(i, flow->accesses.count, flow->accesses.items[i].step < step);
}

uint32_t ts_flow_phase(const flow_graph *flow, uint64_t step)
{
    return (uint32_t)TS_LOWER_BOUND(i, flow->releases.count, flow->releases.items[i] < step);
}

ts_location ts_flow_location(const flow_graph *flow, const flow_node *node)
{
    const ts_instruction *instructions = flow->launch->module->instructions;
    uint32_t call = flow->frames.items[node->frame].user_call;
    bool is_own = instructions[node->instruction].location.line || call == TS_NONE;
    return instructions[is_own ? node->instruction : call].location;
}

static int compare_taint(const void *node, const void *taint)
{
    flow_ref wanted = *(const flow_ref *)node, held = ((const flow_taint *)taint)->node;
    return (wanted > held) - (wanted < held);
}

const flow_taint *ts_flow_taint(const flow_graph *flow, flow_ref node)
{
    return flow->taints.count ? bsearch(&node, flow->taints.items, flow->taints.count,
                                        sizeof(flow_taint), compare_taint)
                              : NULL;
}

size_t ts_flow_bytes(const flow_graph *flow)
{
    return sizeof *flow + flow->nodes.capacity * sizeof(flow_node) +
           flow->gathers.capacity * sizeof(flow_gather) +
           flow->accesses.capacity * sizeof(flow_access) +
           flow->assignments.capacity * sizeof(flow_assignment) + flow->arena.bytes;
}

void ts_flow_free(flow_graph *flow)
{
    free(flow->nodes.items);
    free(flow->gathers.items);
    free(flow->matrix_steps.items);
    free(flow->frames.items);
    free(flow->accesses.items);
    free(flow->stored.items);
    free(flow->assignments.items);
    free(flow->taints.items);
    free(flow->releases.items);
    ts_arena_free(&flow->arena);
    free(flow);
}
