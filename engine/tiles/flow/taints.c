// Notes where floating-point results are not finite, and which operations made them so.
#include <math.h>

#include "sim/formats.h"
#include "tiles/flow/follower.h"

static bool is_floating(ts_scalar type)
{
    return type == TS_F16 || type == TS_BF16 || type == TS_F32 || type == TS_F64 ||
           sim_is_pair(type);
}

// Of a pair, the half that is further from finite.
static double number_in(ts_scalar type, uint64_t bits)
{
    if (!is_floating(type))
        return (double)(int64_t)bits;
    if (!sim_is_pair(type))
        return ts_sim_widen(ts_sim_format(type), bits & ts_sim_mode(type).mask);
    double low = ts_sim_widen(ts_sim_format(type), bits & UINT16_MAX);
    double high = ts_sim_widen(ts_sim_format(type), bits >> 16 & UINT16_MAX);
    return isnan(high) || (isinf(high) && !isnan(low)) ? high : low;
}

// Whether the result is worse than every operand.
static bool is_cause(const double *numbers, uint32_t count)
{
    for (uint32_t i = 0; i < count; i++)
        if (isnan(numbers[i]) || (isinf(numbers[i]) && isinf(numbers[FLOW_OPERANDS])))
            return false;
    return true;
}

flow_ref ts_flow_note_taint(flow_follower *self, const sim_op *op, const sim_row *result,
                            flow_ref origin)
{
    if (!is_floating(op->mode.result_type))
        return origin;
    flow_graph *flow = self->flow;
    uint32_t count = self->module->instructions[op->instruction].operand_count - 1;
    flow_taint taint = {.operand_count = (uint8_t)TS_MIN(count, FLOW_OPERANDS)};
    double numbers[TS_WARP_SIZE][FLOW_OPERANDS + 1] = {0};
    TS_EACH_LANE (lane, self->lanes) {
        double number = number_in(op->mode.result_type, result->lane[lane]);
        if (isfinite(number))
            continue;
        *(isnan(number) ? &taint.nan : &taint.infinite) |= 1U << lane;
        numbers[lane][FLOW_OPERANDS] = number;
        for (uint32_t i = 0; i < taint.operand_count; i++)
            numbers[lane][i] = number_in(
                op->mode.type, sim_extend(&op->mode, flow_row(self, op->in[i])->lane[lane]));
        taint.made |= (uint32_t)is_cause(numbers[lane], taint.operand_count) << lane;
    }
    bool is_operation = origin && flow->nodes.items[origin].kind == FLOW_OPERATION &&
                        flow->nodes.items[origin].instruction == op->instruction;
    if (taint.made && !is_operation) { // of constants, or a conversion that overflows
        flow_rule rule;
        memset(&rule, UINT8_MAX, sizeof rule);
        flow_node node = {.kind = FLOW_OPERATION,
                          .in = {origin},
                          .rule = ts_flow_intern_rule(self->code, &rule),
                          .bytes = flow_low_bytes(ts_scalar_size(op->mode.result_type))};
        origin = ts_flow_add_node(self, node);
    } else if (!is_operation) {
        return origin;
    }
    if (taint.made)
        taint.operands = ts_arena_copy(&flow->arena, numbers, sizeof numbers);
    taint.node = origin;
    if (!flow->taints.count || flow->taints.items[flow->taints.count - 1].node < origin)
        TS_PUSH(flow->taints, taint);
    return origin;
}

// The factors are not at hand, so whether a product made them so is left to the reader.
void ts_flow_taint_sums(flow_follower *self, flow_ref node, const sim_row *sums,
                        ts_element_type type)
{
    ts_scalar scalar = type == TS_ELEMENT_F16 ? TS_F16X2 : ts_element_scalar(type);
    flow_taint taint = {.node = node};
    TS_EACH_LANE (lane, self->lanes) {
        double number = number_in(scalar, sums->lane[lane]);
        if (!isfinite(number))
            *(isnan(number) ? &taint.nan : &taint.infinite) |= 1U << lane;
    }
    if (taint.nan | taint.infinite)
        TS_PUSH(self->flow->taints, taint);
}
