// The values of local variables, call by call. Those in registers and those on the stack are kept
// alike. Nothing is cleared when a call ends: what was written before a call began is not its own.
#include "trace/state.h"

enum { SLICE_BYTES = 16, MAX_SLICES = TS_MAX_LOCAL_BYTES / SLICE_BYTES };

// One slice of a variable, for each lane of a warp.
typedef struct variable_page {
    uint64_t changed[TS_WARP_SIZE]; // the step
    uint16_t written[TS_WARP_SIZE]; // a bit per byte
    uint8_t bytes[TS_WARP_SIZE][SLICE_BYTES];
} variable_page;

// Some lanes of a warp write the same bytes of a variable, in their calls at one depth.
typedef struct assignment {
    uint32_t warp, lanes, depth;
    uint32_t variable, offset, size;
    const uint8_t *values; // indexed by lane
    uint32_t stride;
    uint64_t step;
} assignment;

static uint64_t slice_key(uint32_t warp, uint32_t depth, uint32_t variable, uint64_t offset)
{
    return ts_page_key(TS_PAGE_VARIABLE, warp, depth,
                       (uint64_t)variable * MAX_SLICES + offset / SLICE_BYTES);
}

static const ts_call_page *call_at(const ts_state *block, uint32_t warp, uint32_t depth)
{
    return ts_page(&block->pages, ts_page_key(TS_PAGE_CALL, warp, depth, 0));
}

static void assign(ts_state *block, const assignment *change)
{
    const ts_call_page *call = call_at(block, change->warp, change->depth);
    uint64_t end = TS_MIN((uint64_t)change->offset + change->size, TS_MAX_LOCAL_BYTES);
    for (uint64_t offset = change->offset, count; offset < end; offset += count) {
        variable_page *page = ts_page_to_write(
            &block->pages, slice_key(change->warp, change->depth, change->variable, offset),
            sizeof *page);
        const uint8_t *values = change->values + (offset - change->offset);
        uint32_t at = offset % SLICE_BYTES;
        count = TS_MIN(end - offset, SLICE_BYTES - at);
        uint16_t flags = (uint16_t)(((1U << count) - 1) << at);
        TS_EACH_LANE (lane, change->lanes) {
            bool is_own = page->changed[lane] >= call->entered[lane];
            page->written[lane] = (is_own ? page->written[lane] : 0) | flags;
            page->changed[lane] = change->step;
            ts_copy_value(page->bytes[lane] + at, values + lane * change->stride, count);
        }
    }
}

void ts_apply_variable(ts_state *block, const ts_warp_page *warp, const ts_event *event,
                       uint64_t step)
{
    const ts_site *site = &block->launch->module->sites[event->site];
    assignment change = {.warp = event->warp,
                         .variable = site->variable,
                         .offset = site->variable_offset,
                         .size = site->width,
                         .values = event->data,
                         .stride = site->width,
                         .step = step};
    for (uint32_t left = event->mask; left; left &= ~change.lanes) {
        change.lanes = ts_lanes_at_first_depth(warp, left);
        change.depth = warp->depth[__builtin_ctz(left)];
        if (change.depth)
            assign(block, &change);
    }
}

// Gives a store at `offset` in a function's frame to each variable that it overlaps.
static void store_in_frame(ts_state *block, const ts_function *function, uint64_t offset,
                           assignment store)
{
    for (uint32_t i = 0; i < function->variable_count; i++) {
        const ts_variable *variable =
            &block->launch->module->variables[function->first_variable + i];
        uint64_t begin = TS_MAX(offset, variable->frame_offset);
        uint64_t end = TS_MIN(offset + store.size, variable->frame_offset + variable->type->size);
        if (variable->frame_offset == TS_NONE || begin >= end)
            continue;
        assignment change = store;
        change.variable = function->first_variable + i;
        change.offset = (uint32_t)(begin - variable->frame_offset);
        change.size = (uint32_t)(end - begin);
        change.values += begin - offset;
        assign(block, &change);
    }
}

// The lanes of `store` that hit the same place of the same function's frame as its first does.
static uint32_t lanes_alike(const ts_call_page *call, const ts_offsets *addresses, uint32_t lanes)
{
    uint32_t first = (uint32_t)__builtin_ctz(lanes), alike = 0;
    uint64_t offset = (uint64_t)ts_lane_offset(addresses, first) - call->frame[first];
    TS_EACH_LANE (lane, lanes) {
        bool same = (uint64_t)ts_lane_offset(addresses, lane) - call->frame[lane] == offset &&
                    call->function[lane] == call->function[first];
        alike |= (uint32_t)same << lane;
    }
    return alike;
}

// A store may go through a pointer into the frame of any caller. Library frames hold no variables.
void ts_apply_stack_store(ts_state *block, const ts_warp_page *warp, const ts_event *event,
                          uint64_t step)
{
    const ts_module *module = block->launch->module;
    uint32_t width = module->sites[event->site].width;
    assignment store = {
        .warp = event->warp, .size = width, .values = event->data, .stride = width, .step = step};
    for (uint32_t left = event->mask; left; left &= ~store.lanes) {
        uint32_t first = (uint32_t)__builtin_ctz(left);
        store.lanes = ts_lanes_at_first_depth(warp, left);
        for (store.depth = warp->depth[first]; store.depth; store.depth--) {
            const ts_call_page *call = call_at(block, event->warp, store.depth);
            const ts_function *function = &module->functions[call->function[first]];
            uint64_t offset = (uint64_t)ts_lane_offset(&event->offsets, first) - call->frame[first];
            store.lanes = lanes_alike(call, &event->offsets, store.lanes);
            if (function->frame != TS_NONE && offset < module->symbols[function->frame].size) {
                store_in_frame(block, function, offset, store);
                break;
            }
        }
    }
}

static void read_first_value(const ts_launch *launch, const ts_variable *variable, uint8_t *bytes,
                             bool *written)
{
    const uint8_t *value = variable->constant;
    uint64_t size = variable->type->size;
    if (variable->kernel_parameter != TS_NONE && variable->function == launch->kernel) {
        const ts_symbol *parameter = &launch->module->symbols[variable->kernel_parameter];
        size = TS_MIN(size, parameter->size);
        if (parameter->offset + size <= launch->module->functions[launch->kernel].parameter_bytes)
            value = launch->parameters + parameter->offset;
    }
    if (value) {
        memcpy(bytes, value, size);
        memset(written, true, size);
    }
}

// The depth of a thread's innermost call of `function`, or 0.
static uint32_t depth_of(const ts_state *block, uint32_t thread, uint32_t function)
{
    uint32_t index = thread / TS_WARP_SIZE, lane = thread % TS_WARP_SIZE;
    const ts_warp_page *warp = ts_page(&block->pages, ts_page_key(TS_PAGE_WARP, index, 0, 0));
    uint32_t depth = warp ? warp->depth[lane] : 0;
    while (depth && call_at(block, index, depth)->function[lane] != function)
        depth--;
    return depth;
}

uint32_t ts_state_local_at(const ts_state *block, uint32_t thread, uint64_t address,
                           uint64_t *offset)
{
    const ts_module *module = block->launch->module;
    uint32_t lane = thread % TS_WARP_SIZE;
    for (uint32_t depth = ts_state_thread(block, thread).depth; depth; depth--) {
        const ts_call_page *call = call_at(block, thread / TS_WARP_SIZE, depth);
        const ts_variable *variable = ts_variable_in_frame(&module->functions[call->function[lane]],
                                                           address - call->frame[lane]);
        if (variable) {
            *offset = address - call->frame[lane] - variable->frame_offset;
            return (uint32_t)(variable - module->variables);
        }
    }
    return TS_NONE;
}

uint64_t ts_state_variable(const ts_state *block, uint32_t thread, uint32_t variable,
                           uint8_t *bytes, bool *written)
{
    const ts_variable *described = &block->launch->module->variables[variable];
    uint32_t warp = thread / TS_WARP_SIZE, lane = thread % TS_WARP_SIZE;
    uint32_t depth = depth_of(block, thread, described->function);
    if (!depth)
        return 0;
    read_first_value(block->launch, described, bytes, written);
    uint64_t entered = call_at(block, warp, depth)->entered[lane], changed = 0;
    uint64_t size = TS_MIN(described->type->size, TS_MAX_LOCAL_BYTES);
    for (uint64_t offset = 0; offset < size; offset += SLICE_BYTES) {
        const variable_page *page =
            ts_page(&block->pages, slice_key(warp, depth, variable, offset));
        if (!page || page->changed[lane] < entered)
            continue;
        changed = TS_MAX(changed, page->changed[lane]);
        for (uint32_t at = 0; at < TS_MIN(size - offset, SLICE_BYTES); at++) {
            if (page->written[lane] >> at & 1) {
                bytes[offset + at] = page->bytes[lane][at];
                written[offset + at] = true;
            }
        }
    }
    return changed;
}
