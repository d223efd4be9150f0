// Reported loads, stores, atomics and assignments: where values enter and leave the registers.
#include "sim/computations.h"
#include "tiles/flow/follower.h"

static const uint8_t *keep_lanes(flow_follower *self, const uint8_t *data, uint32_t width)
{
    uint32_t lanes_used = TS_WARP_SIZE - (uint32_t)__builtin_clz(self->lanes);
    static const uint8_t unreported[TS_WARP_SIZE * TS_MAX_ACCESS_BYTES];
    return data ? ts_arena_copy(&self->flow->arena, data, (size_t)lanes_used * width) : unreported;
}

static const uint8_t *held_before(flow_follower *self, const flow_access *access)
{
    uint8_t *found = ts_arena_alloc(&self->flow->arena, TS_WARP_SIZE, access->width);
    bool written[TS_MAX_ACCESS_BYTES];
    ts_timeline_seek(self->timeline, self->step - 1);
    TS_EACH_LANE (lane, access->mask)
        ts_timeline_read(self->timeline, access->region, access->block,
                         flow_lane_offset(access, lane), access->width,
                         found + (size_t)lane * access->width, written);
    return found;
}

uint32_t ts_flow_add_access(flow_follower *self, uint32_t element_size)
{
    const ts_event *event = self->event;
    const ts_site *site = &self->module->sites[event->site];
    flow_graph *flow = self->flow;
    flow_access access = {.offsets = event->offsets,
                          .step = self->step,
                          .origin = event->origin,
                          .region = event->region,
                          .mask = self->lanes,
                          .phase = (uint32_t)flow->releases.count,
                          .block = ts_owning_block(event),
                          .issue = self->warp->tensor_copy ? self->warp->issue : 0,
                          .values = (uint32_t)flow->stored.count,
                          .warp = (uint8_t)event->warp,
                          .width = (uint8_t)site->width,
                          .element_size = (uint8_t)element_size,
                          .scalar = site->scalar,
                          .is_bulk = site->agent == TS_AGENT_BULK};
    if (event->offsets.list)
        access.offsets.list =
            ts_arena_copy(&flow->arena, event->offsets.list, TS_WARP_SIZE * sizeof(int64_t));
    *(event->kind == TS_EVENT_STORE ? &access.left : &access.found) =
        keep_lanes(self, event->data, site->width);
    // A GPU cannot report what wgmma reads, and a reduction reports only what it leaves.
    if (flow->code && site->agent &&
        (event->kind == TS_EVENT_LOAD ? !event->data : site->operation != NULL))
        access.found = held_before(self, &access);
    if (event->kind == TS_EVENT_ATOMIC)
        access.left = keep_lanes(self, event->after, site->width);
    TS_PUSH(flow->accesses, access);
    return (uint32_t)flow->accesses.count - 1;
}

flow_ref ts_flow_add_load(flow_follower *self, uint32_t access, uint32_t element)
{
    uint32_t size = self->flow->accesses.items[access].element_size;
    flow_node node = {
        .kind = FLOW_LOAD, .in = {access, element * size}, .bytes = flow_low_bytes(size)};
    return ts_flow_add_node(self, node);
}

flow_ref ts_flow_add_update(flow_follower *self, flow_ref found, flow_ref offered, uint32_t size,
                            uint32_t part)
{
    flow_rule rule = {0};
    for (uint32_t byte = 0; byte < size; byte++)
        rule.from[0][byte] = rule.from[1][byte] =
            (uint8_t)(flow_low_bytes(part) << byte / part * part);
    return ts_flow_add_ruled(self, FLOW_OPERATION, ts_flow_intern_rule(self->code, &rule),
                             (flow_ref[FLOW_OPERANDS]){found, offered});
}

static flow_ref after_compare_and_swap(flow_follower *self, const sim_op *op, flow_ref found,
                                       uint32_t element)
{
    uint32_t size = op->mode.bits / 8, refs[TS_WARP_SIZE] = {0};
    flow_ref offered = flow_origin(self, op->in[SIM_VALUES + op->element_count + element]);
    TS_EACH_LANE (lane, self->lanes) {
        bool swaps = true;
        for (uint32_t i = 0; i < op->element_count; i++)
            swaps &= !memcmp(self->event->data + lane * op->width + i * size,
                             &flow_row(self, op->in[SIM_VALUES + i])->lane[lane], size);
        refs[lane] = swaps ? offered : found;
    }
    return ts_flow_gather(self, &(flow_origins){.is_mixed = true, .lanes = refs}, NULL);
}

static flow_ref after_atomic(flow_follower *self, const sim_op *op, flow_ref found,
                             uint32_t element)
{
    if (op->compute == ts_op_compare_and_swap)
        return after_compare_and_swap(self, op, found, element);
    flow_ref offered = flow_origin(self, op->in[SIM_VALUES + element]);
    if (op->compute == ts_op_exchange)
        return offered;
    uint32_t size = op->mode.bits / 8;
    uint32_t part = op->mode.type == TS_F16X2 || op->mode.type == TS_BF16X2 ? size / 2 : size;
    return ts_flow_add_update(self, found, offered, size, part);
}

// A skipped load yields zeros.
static void skip_access(flow_follower *self, const sim_op *op)
{
    for (uint32_t i = 0; i < op->out_count; i++) {
        ts_sim_fill(flow_row(self, op->out[i]), 0, self->lanes);
        flow_set_origin(self, op->out[i], 0);
    }
}

void ts_flow_access(flow_follower *self, const sim_op *op)
{
    const ts_event *event = self->event;
    if (event->region == TS_REGION_LOCAL && event->kind != TS_EVENT_BAD_ACCESS) {
        if (event->kind == TS_EVENT_STORE)
            ts_flow_note_assignment(self, flow_origin(self, op->in[SIM_VALUES]));
        ts_flow_access_privately(self, op);
        return;
    }
    if (event->kind == TS_EVENT_BAD_ACCESS || !event->data) {
        skip_access(self, op);
        return;
    }
    uint32_t access = ts_flow_add_access(self, op->mode.bits / 8);
    flow_ref found[FLOW_MAX_ELEMENTS] = {0};
    for (uint32_t i = 0; i < op->element_count; i++) {
        if (event->kind != TS_EVENT_STORE)
            found[i] = ts_flow_add_load(self, access, i);
        if (event->kind == TS_EVENT_LOAD)
            continue;
        flow_ref left = found[i] ? after_atomic(self, op, found[i], i)
                                 : flow_origin(self, op->in[SIM_VALUES + i]);
        TS_PUSH(self->flow->stored, left);
    }
    // A library's tables are no inputs.
    bool is_internal = self->flow->launch->regions[event->region].is_internal;
    for (uint32_t i = 0; i < op->out_count; i++) {
        ts_sim_unpack(&op->mode, flow_row(self, op->out[i]), event->data + i * op->mode.bits / 8,
                      op->width, self->lanes);
        flow_set_origin(self, op->out[i], is_internal ? 0 : found[i]);
    }
}

void ts_flow_note_assignment(flow_follower *self, flow_ref value)
{
    if (value)
        TS_PUSH(self->flow->assignments, (flow_assignment){self->step, self->lanes, value});
}

static uint32_t shared_region_at(const ts_launch *launch, uint64_t address)
{
    for (uint32_t i = 0; i < launch->region_count && launch->regions[i].space == TS_SPACE_SHARED;
         i++)
        if (address - ts_flow_shared_address(&launch->regions[i]) < launch->regions[i].size)
            return i;
    return TS_NONE;
}

static void note_pointer(flow_follower *self, flow_pointer *pointer, const sim_row *addresses)
{
    const ts_launch *launch = self->flow->launch;
    uint64_t held = addresses->lane[first_lane(self->lanes)], address = sim_without_rank(held);
    uint32_t region = shared_region_at(launch, address), warp = 1U << self->warp->index;
    pointer->roams = region == TS_NONE || (pointer->count && region != pointer->region);
    TS_EACH_LANE (lane, self->lanes)
        pointer->roams |= addresses->lane[lane] != held;
    if (pointer->roams)
        return;
    uint32_t offset = (uint32_t)(address - ts_flow_shared_address(&launch->regions[region]));
    uint32_t at = 0;
    while (at < pointer->count && pointer->offsets[at] != offset)
        at++;
    pointer->roams = at == FLOW_MAX_POINTER_VALUES || (at && !(pointer->warps & warp));
    pointer->region = region;
    pointer->step = pointer->warps ? pointer->step : self->step;
    pointer->warps |= warp;
    if (!pointer->roams && at == pointer->count)
        pointer->offsets[pointer->count++] = offset;
}

void ts_flow_note_variable(flow_follower *self, const sim_op *op)
{
    const ts_site *site = &self->module->sites[op->site];
    const ts_variable *variable = &self->module->variables[site->variable];
    flow_pointer *pointer = &self->flow->pointers[site->variable];
    if (variable->type->kind != TS_TYPE_POINTER)
        ts_flow_note_assignment(self, flow_origin(self, op->in[0]));
    else if (!variable->is_parameter && !pointer->roams)
        note_pointer(self, pointer, flow_row(self, op->in[0]));
}
