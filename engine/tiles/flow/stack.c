// A thread's stack and the kernel's parameters, whose loads no event reports. The simulator keeps
// the stack's values; this keeps their origins.
#include "sim/locate.h"
#include "tiles/flow/follower.h"

SIM_VECTORISED static uint32_t lanes_within(const sim_row *addresses, uint64_t first, uint64_t size)
{
    uint64_t within = 0;
    SIM_ALL (lane)
        within |= -(uint64_t)(addresses->lane[lane] - first < size) & ts_sim_lane_bits.lane[lane];
    return (uint32_t)within;
}

uint32_t ts_flow_private_lanes(const flow_follower *self, const sim_op *op)
{
    if (op->site == TS_NONE || op->space == TS_SPACE_LOCAL || op->in[SIM_STACK_BASE])
        return self->lanes;
    if (op->space != TS_SPACE_GENERIC)
        return 0;
    return self->lanes & lanes_within(flow_row(self, op->in[SIM_ADDRESS]),
                                      SIM_LOCAL_BASE - op->offset, SIM_CONST_BASE - SIM_LOCAL_BASE);
}

// NULL beyond the stack.
static flow_origins *origins_at(flow_warp *warp, uint64_t height, uint32_t width)
{
    size_t had = warp->stack_bytes, size = warp->simulated.stacks.capacity * sizeof(uint64_t);
    if (height >= size || height + width > size)
        return NULL;
    if (size > had) {
        warp->stack_origins = ts_resize(warp->stack_origins, size, sizeof(flow_origins));
        memset(warp->stack_origins + had, 0, (size - had) * sizeof(flow_origins));
        warp->stack_bytes = size;
    }
    return warp->stack_origins + height;
}

// Narrows `lanes` to those whose bytes have the same origins as the first one's.
static uint32_t lanes_alike(const flow_origins *bytes, uint32_t size, uint32_t lanes)
{
    unsigned first = first_lane(lanes);
    for (uint32_t i = 0; i < size; i++)
        TS_EACH_LANE (lane, bytes[i].is_mixed ? lanes : 0)
            lanes &= ~((uint32_t)(bytes[i].lanes[lane] != bytes[i].lanes[first]) << lane);
    return lanes;
}

static flow_ref origin_of_bytes(flow_follower *self, const flow_origins *bytes, uint32_t size,
                                unsigned lane)
{
    flow_ref whole = 0;
    for (uint32_t at = 0, run; at < size; at += run) {
        uint32_t first = flow_lane_origin(&bytes[at], lane);
        for (run = 1; first && at + run < size && (first + run) % FLOW_VALUE_BYTES &&
                      flow_lane_origin(&bytes[at + run], lane) == first + run;)
            run++;
        flow_ref part = first / FLOW_VALUE_BYTES;
        if (!at && !(first % FLOW_VALUE_BYTES) && flow_bytes_of(self, part) == flow_low_bytes(run))
            whole = part;
        else if (part)
            whole = ts_flow_splice(self, whole, at, part, first % FLOW_VALUE_BYTES, run);
    }
    return whole;
}

static void load_origins(flow_follower *self, const sim_op *op, const flow_origins *bytes,
                         uint32_t lanes)
{
    uint32_t size = op->mode.bits / 8;
    for (uint32_t i = 0; i < op->out_count; i++, bytes = bytes ? bytes + size : NULL) {
        for (uint32_t left = lanes, alike; left; left &= ~alike) {
            alike = bytes ? lanes_alike(bytes, size, left) : left;
            flow_ref origin = bytes ? origin_of_bytes(self, bytes, size, first_lane(alike)) : 0;
            flow_set(self, flow_origins_of(self, op->out[i]), origin, alike);
        }
    }
}

static void store_origins(flow_follower *self, const sim_op *op, flow_origins *bytes,
                          uint32_t lanes)
{
    uint32_t size = op->mode.bits / 8;
    for (uint32_t i = 0; i < op->element_count; i++) {
        flow_ref origin = flow_origin(self, op->in[SIM_VALUES + i]);
        uint8_t held = flow_bytes_of(self, origin);
        for (uint32_t byte = 0; byte < size; byte++)
            flow_set(self, bytes++, held >> byte & 1 ? origin * FLOW_VALUE_BYTES + byte : 0, lanes);
    }
}

// A bad load yields zeros.
static void load_parameter(flow_follower *self, const sim_op *op, uint64_t offset, uint32_t lanes)
{
    const ts_launch *launch = self->flow->launch;
    uint32_t size = op->mode.bits / 8,
             end = self->module->functions[launch->kernel].parameter_bytes;
    for (size_t i = 0; i < op->out_count; i++) {
        uint64_t value = 0;
        if (offset < end && offset + op->width <= end)
            memcpy(&value, launch->parameters + offset + i * size, size);
        ts_sim_fill(flow_row(self, op->out[i]), sim_extend(&op->mode, value), lanes);
    }
    load_origins(self, op, NULL, lanes);
}

void ts_flow_access_privately(flow_follower *self, const sim_op *op)
{
    const sim_row *addresses = flow_row(self, op->in[SIM_ADDRESS]);
    sim_turn turn = ts_flow_turn(self);
    for (uint32_t left = self->lanes; left; left &= ~turn.lanes) {
        uint64_t address = addresses->lane[first_lane(left)];
        turn.lanes = left & ts_sim_lanes_holding(addresses, address);
        address += op->offset;
        flow_origins *bytes = origins_at(self->warp, address - SIM_LOCAL_BASE, op->width);
        if (op->action == ts_do_store) {
            if (bytes && ts_sim_store_stack_row(&turn, op))
                store_origins(self, op, bytes, turn.lanes);
        } else if (bytes && ts_sim_load_stack_row(&turn, op)) {
            load_origins(self, op, bytes, turn.lanes);
        } else {
            load_parameter(self, op, address - SIM_PARAM_BASE, turn.lanes);
        }
    }
}
