// Makes nodes, and keeps track of which one each lane of a register or a stack byte holds.
#include "tiles/flow/follower.h"

typedef struct known_rule {
    flow_rule rule;
    uint32_t number; // from 1
} known_rule;

uint32_t ts_flow_intern_rule(flow_code *code, const flow_rule *rule)
{
    known_rule *known = ts_table_entry(&code->rules, rule, sizeof *rule, sizeof *known);
    if (!known->number)
        known->number = (uint32_t)code->rules.entries.count;
    return known->number - 1;
}

const flow_rule *ts_flow_rule(const flow_code *code, uint32_t rule)
{
    return code->rules.entries.items[rule];
}

flow_ref ts_flow_add_node(flow_follower *self, flow_node node)
{
    node.step = self->node_step;
    node.statement = self->warp->statement;
    node.instruction = self->instruction;
    node.frame = self->frame;
    node.warp = (uint8_t)self->warp->index;
    TS_PUSH(self->flow->nodes, node);
    return (flow_ref)self->flow->nodes.count - 1;
}

flow_ref ts_flow_add_ruled(flow_follower *self, flow_kind kind, uint32_t rule,
                           const flow_ref in[FLOW_OPERANDS])
{
    const flow_rule *takes = ts_flow_rule(self->code, rule);
    flow_node node = {.rule = rule, .kind = kind};
    bool keeps_first = kind == FLOW_COPY;
    for (uint32_t i = 0; i < FLOW_OPERANDS; i++) {
        uint8_t held = flow_bytes_of(self, in[i]), reached = 0;
        for (uint32_t byte = 0; held && byte < FLOW_VALUE_BYTES; byte++) {
            uint8_t taken = takes->from[i][byte] & held;
            reached |= (taken != 0) << byte;
            keeps_first &= taken == (i ? 0 : held & 1 << byte);
        }
        node.in[i] = reached ? in[i] : 0;
        node.bytes |= reached;
    }
    if (keeps_first)
        return in[0];
    return node.bytes ? ts_flow_add_node(self, node) : 0;
}

flow_ref ts_flow_splice(flow_follower *self, flow_ref into, uint32_t at, flow_ref part,
                        uint32_t from, uint32_t size)
{
    flow_rule rule = {0};
    for (uint32_t byte = 0; byte < FLOW_VALUE_BYTES; byte++) {
        if (byte - at < size)
            rule.from[0][byte] = (uint8_t)(1 << (from + byte - at));
        else
            rule.from[1][byte] = (uint8_t)(1 << byte);
    }
    return ts_flow_add_ruled(self, FLOW_COPY, ts_flow_intern_rule(self->code, &rule),
                             (flow_ref[FLOW_OPERANDS]){part, into});
}

flow_ref ts_flow_gather(flow_follower *self, const flow_origins *origins, const uint8_t *sources)
{
    flow_gather gather = {0};
    flow_node node = {.kind = FLOW_GATHER, .in = {(uint32_t)self->flow->gathers.count}};
    flow_ref first = flow_lane_origin(origins, first_lane(self->lanes));
    bool is_plain = true;
    TS_EACH_LANE (lane, self->lanes) {
        gather.lanes[lane] = sources ? sources[lane] : (uint8_t)lane;
        gather.refs[lane] = flow_lane_origin(origins, gather.lanes[lane]);
        is_plain &= gather.refs[lane] == first && gather.lanes[lane] == lane;
        node.bytes |= flow_bytes_of(self, gather.refs[lane]);
    }
    if (is_plain)
        return first;
    if (!node.bytes)
        return 0;
    TS_PUSH(self->flow->gathers, gather);
    return ts_flow_add_node(self, node);
}

void ts_flow_set_some(flow_follower *self, flow_origins *origins, uint32_t value, uint32_t lanes)
{
    if (!origins->lanes)
        origins->lanes = ts_arena_alloc(&self->arena, TS_WARP_SIZE, sizeof *origins->lanes);
    for (uint32_t lane = 0; lane < TS_WARP_SIZE; lane++)
        origins->lanes[lane] = lanes >> lane & 1 ? value : flow_lane_origin(origins, lane);
    origins->is_mixed = true;
}
