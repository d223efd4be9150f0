#include "check/activations.h"

#include <stdlib.h>

static uint64_t pair_count(const activation *call)
{
    return (call->size + 1) / 2;
}

static uint64_t set_count(const ts_function *function, const activation *call)
{
    return pair_count(call) + function->variable_count + 2ULL * function->watched_slots;
}

static activation *find_or_add(warp_calls *warp, const ts_function *function, activation wanted)
{
    for (size_t i = 0; i < warp->activations.count; i++) {
        activation *call = &warp->activations.items[i];
        if (call->function == wanted.function && call->depth == wanted.depth &&
            call->address == wanted.address)
            return call;
    }
    wanted.written = ts_alloc(set_count(function, &wanted), sizeof(uint32_t));
    wanted.has_value = wanted.written + pair_count(&wanted);
    wanted.has_passed = wanted.has_value + function->watched_slots;
    TS_PUSH(warp->activations, wanted);
    return &warp->activations.items[warp->activations.count - 1];
}

static void enter(warp_calls *warp, const ts_module *module, const ts_event *event)
{
    uint32_t index = module->sites[event->site].function;
    const ts_function *function = &module->functions[index];
    uint64_t size = function->frame == TS_NONE ? 0 : module->symbols[function->frame].size;
    for (uint32_t left = event->mask, alike; left; left &= ~alike) {
        activation wanted = {index, warp->depths[first_lane(left)],
                             (uint64_t)ts_lane_offset(&event->offsets, first_lane(left)),
                             .size = TS_MIN(size, TS_MAX_LOCAL_BYTES)};
        alike = 0;
        TS_EACH_LANE (lane, left)
            if (warp->depths[lane] == wanted.depth &&
                (uint64_t)ts_lane_offset(&event->offsets, lane) == wanted.address)
                alike |= 1U << lane;
        activation *call = find_or_add(warp, function, wanted);
        call->live |= alike;
        call->ended &= ~alike;
        for (uint64_t i = 0, count = set_count(function, call); i < count; i++)
            call->written[i] &= ~alike;
    }
}

// A function's larger parameters may be copied to the stack too.
static bool may_take_stack(const ts_module *module, const ts_site *site)
{
    ts_call call;
    if (!ts_call_parts(&module->instructions[site->instruction], &call) ||
        call.callee->kind != TS_OPERAND_FUNCTION)
        return true;
    const ts_function *callee = &module->functions[call.callee->index];
    for (uint32_t i = 0; i < callee->parameter_count; i++)
        if (callee->parameters[i].kind == TS_OPERAND_SYMBOL &&
            module->symbols[callee->parameters[i].index].size > sizeof(uint64_t))
            return true;
    return callee->frame != TS_NONE;
}

static void call_down(warp_calls *warp, const ts_module *module, const ts_event *event)
{
    TS_EACH_LANE (lane, event->mask)
        warp->depths[lane]++;
    for (size_t i = 0; i < warp->activations.count; i++) {
        activation *call = &warp->activations.items[i];
        const ts_site *site = &module->sites[event->site];
        if (!(call->ended & event->mask) || (site->location.line && !may_take_stack(module, site)))
            continue;
        TS_EACH_LANE (lane, call->ended & event->mask)
            if (!call->covered_at[lane])
                call->covered_at[lane] = warp->depths[lane];
    }
}

static void come_back(warp_calls *warp, const ts_module *module, const ts_event *event)
{
    for (size_t i = 0; i < warp->activations.count; i++) {
        activation *call = &warp->activations.items[i];
        TS_EACH_LANE (lane, call->ended & event->mask)
            if (call->covered_at[lane] == warp->depths[lane])
                call->covered_at[lane] = 0;
        uint32_t leaving = ts_lanes_running(warp, call, event->mask);
        call->live &= ~leaving;
        if (!leaving || !module->functions[call->function].may_leak_frame)
            continue;
        call->ended |= leaving;
        call->return_origin = event->origin;
        TS_EACH_LANE (lane, leaving)
            call->covered_at[lane] = 0;
    }
    TS_EACH_LANE (lane, event->mask)
        warp->depths[lane] -= warp->depths[lane] > 0;
}

void ts_follow_calls(warp_calls *warp, const ts_module *module, const ts_event *event)
{
    if (event->kind == TS_EVENT_CALL)
        call_down(warp, module, event);
    else if (event->kind == TS_EVENT_RETURN)
        come_back(warp, module, event);
    else if (!module->sites[event->site].full_only)
        enter(warp, module, event);
}

uint32_t ts_lanes_running(const warp_calls *warp, const activation *call, uint32_t mask)
{
    uint32_t lanes = 0;
    TS_EACH_LANE (lane, call->live & mask)
        lanes |= (uint32_t)(warp->depths[lane] == call->depth) << lane;
    return lanes;
}

void ts_warp_calls_free(warp_calls *warp)
{
    for (size_t i = 0; i < warp->activations.count; i++)
        free(warp->activations.items[i].written);
    free(warp->activations.items);
}
