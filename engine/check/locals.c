// Local variables that are used before they have a value.
#include <stdlib.h>

#include "check/stack_faults.h"

typedef struct unwritten_read {
    uint64_t count;
    ts_party example;
    uint32_t variable, offset; // in the frame; or TS_NONE, for the register of the example's site
    // An unwritten value that is only passed on may be one that nothing looks at, as where one lane
    // sets it for a shuffle to hand round. It is a fault if no thread ever set it first.
    bool is_excused;
} unwritten_read;

typedef struct locals {
    unwritten_read *passed; // per variable, then per group of registers
} locals;

static const char *cell_words(launch_check *check, const unwritten_read *read)
{
    const ts_module *module = check->launch->module;
    const ts_site *site = &module->sites[read->example.site];
    if (read->variable == TS_NONE)
        return site->watch->name ? site->watch->name : "a local variable";
    ts_buffer path = {0};
    ts_part_at(module->variables[read->variable].type, read->offset, site->width, &path);
    const char *words = ts_words(check->findings, "%s%s", module->variables[read->variable].name,
                                 ts_buffer_text(&path));
    free(path.data);
    return words;
}

static void report_unwritten(launch_check *check, const unwritten_read *read)
{
    finding_list *list = check->findings;
    ts_finding *finding = ts_count_finding(list, TS_FINDING_UNINITIALIZED_READ, TS_SEVERITY_ERROR,
                                           read->example.origin, TS_NONE, read->count);
    if (!finding)
        return;
    finding->cell = cell_words(check, read);
    ts_add_party(list, finding, read->example, ts_words(list, "reads %s", finding->cell));
    finding->message = ts_words(list, "%s, which has no value yet", finding->parties[0].label);
    finding->reason = "A local variable starts with whatever its register or the stack last held.";
    finding->remedy = "Set it on every path that leads here, or where it is declared: `= 0`, or "
                      "`= {}` for an array or a struct.";
}

static void note_read(launch_check *check, unwritten_read *passed, ts_value_use use,
                      unwritten_read read)
{
    read.example.region = TS_NONE;
    if (use >= TS_USE_STORED) {
        report_unwritten(check, &read);
        passed->is_excused = true;
    } else if (passed->count) {
        passed->count += read.count;
    } else {
        read.is_excused = passed->is_excused;
        *passed = read;
    }
}

static void observe_register(launch_check *check, locals *state, activation *call,
                             const observation *seen, uint32_t lanes)
{
    const ts_module *module = check->launch->module;
    const ts_watch *watch = module->sites[seen->event->site].watch;
    const ts_function *function = &module->functions[call->function];
    unwritten_read *passed = &state->passed[module->variable_count + watch->group];
    uint32_t *has_value = &call->has_value[watch->slot];
    uint32_t *has_passed = &call->has_passed[function->variable_count + watch->group_slot];
    if (watch->kind == TS_WATCH_UNSET) {
        *has_value &= ~lanes;
    } else if (watch->kind == TS_WATCH_SET) {
        uint32_t given =
            watch->copied_slot == TS_NONE ? lanes : call->has_value[watch->copied_slot];
        *has_value = (*has_value & ~lanes) | (given & lanes);
        passed->is_excused |= (given & lanes & ~*has_passed) != 0;
    } else if ((lanes &= ~*has_value)) {
        *has_passed |= lanes;
        note_read(check, passed, watch->use,
                  (unwritten_read){lane_count(lanes), ts_party_of(check, seen, first_lane(lanes)),
                                   .variable = TS_NONE});
    }
}

// The lanes for which some grain of a load is unwritten, and belongs to its variable's value.
static uint32_t lanes_lacking(const activation *call, const ts_variable *variable, uint64_t offset,
                              uint32_t width, uint32_t grain, uint32_t lanes)
{
    uint32_t lacking = 0;
    uint64_t end = TS_MIN(offset + width, variable->frame_offset + variable->type->size);
    for (uint64_t at = offset; at < end; at += grain) {
        uint32_t written = call->written[at / 2] | call->written[(TS_MIN(at + grain, end) - 1) / 2];
        uint32_t unwritten = lanes & ~written & ~lacking;
        if (unwritten && !ts_is_padding(variable->type, at - variable->frame_offset))
            lacking |= unwritten;
    }
    return lacking;
}

static bool is_shuffled(const ts_module *module, const ts_event *event)
{
    ts_location at = module->sites[event->origin].location;
    size_t length;
    const char *line = ts_source_line(&module->sources[at.source], at.line, &length);
    return ts_text_holds(line, length, "shfl");
}

static bool is_within_library(const ts_module *module, const ts_event *event)
{
    const ts_instruction *origin = &module->instructions[module->sites[event->origin].instruction];
    ts_call call;
    if (origin->author != TS_BY_LIBRARY && ts_call_parts(origin, &call) &&
        call.callee->kind == TS_OPERAND_FUNCTION &&
        module->functions[call.callee->index].is_defined)
        origin = &module->instructions[module->functions[call.callee->index].first];
    return origin->author == TS_BY_LIBRARY;
}

// A struct is copied whole, with the members that have no value yet. All that is done with a half
// is done by passing it to a function.
static ts_value_use use_of_load(const ts_module *module, const ts_event *event,
                                const ts_variable *variable)
{
    const ts_instruction *load = &module->instructions[module->sites[event->site].instruction];
    const ts_type *element = ts_innermost_element(variable->type);
    if (load->loaded_use == TS_USE_COPIED)
        return element->kind == TS_TYPE_STRUCT ? TS_USE_PASSED : TS_USE_STORED;
    bool is_half =
        (element->size == 2 && element->kind >= TS_TYPE_FLOAT && element->kind <= TS_TYPE_BFLOAT) ||
        !strcmp(element->name, "__half2") || !strcmp(element->name, "__nv_bfloat162");
    if (load->loaded_use == TS_USE_PASSED && is_half && !is_within_library(module, event) &&
        !is_shuffled(module, event))
        return TS_USE_STORED;
    return load->loaded_use;
}

static void observe_variable(launch_check *check, locals *state, activation *call,
                             const observation *seen, uint32_t lanes, uint64_t offset)
{
    const ts_module *module = check->launch->module;
    const ts_function *function = &module->functions[call->function];
    const ts_site *site = &module->sites[seen->event->site];
    const ts_variable *variable = ts_variable_in_frame(function, offset);
    if (!variable || !variable->starts_unwritten)
        return;
    uint32_t index = (uint32_t)(variable - module->variables);
    uint32_t *has_passed = &call->has_passed[index - function->first_variable];
    if (site->kind == TS_EVENT_STORE) {
        for (uint64_t at = offset; at < TS_MIN(offset + site->width, call->size); at += 2)
            call->written[at / 2] |= lanes;
        state->passed[index].is_excused |= (lanes & ~*has_passed) != 0;
        return;
    }
    const ts_instruction *load = &module->instructions[site->instruction];
    lanes = load->loaded_use
                ? lanes_lacking(call, variable, offset, site->width, load->loaded_grain, lanes)
                : 0;
    *has_passed |= lanes;
    if (lanes)
        note_read(check, &state->passed[index], use_of_load(module, seen->event, variable),
                  (unwritten_read){lane_count(lanes), ts_party_of(check, seen, first_lane(lanes)),
                                   index, .offset = (uint32_t)offset - variable->frame_offset});
}

static void observe_address(launch_check *check, locals *state, const warp_calls *warp,
                            const observation *seen, uint32_t lanes, uint64_t address)
{
    for (size_t i = 0; i < warp->activations.count; i++) {
        activation *call = &warp->activations.items[i];
        uint64_t offset = address - call->address;
        if (offset >= call->size)
            continue;
        if (lanes & call->live && seen->event->kind != TS_EVENT_BAD_ACCESS)
            observe_variable(check, state, call, seen, lanes & call->live, offset);
        lanes &= ~ts_judge_landing(check, warp, call, seen, lanes, offset);
    }
}

static void observe_access(launch_check *check, locals *state, const warp_calls *warp,
                           const observation *seen)
{
    const ts_event *event = seen->event;
    const ts_module *module = check->launch->module;
    if (!module->instructions[module->sites[event->site].instruction].stack_watch)
        return;
    for (uint32_t left = event->mask, alike; left; left &= ~alike) {
        int64_t address = ts_lane_offset(&event->offsets, first_lane(left));
        alike = 0;
        TS_EACH_LANE (lane, left)
            alike |= (uint32_t)(ts_lane_offset(&event->offsets, lane) == address) << lane;
        observe_address(check, state, warp, seen, alike, (uint64_t)address);
    }
}

static void begin_again(activation *call, const ts_watch *watch, uint32_t lanes)
{
    uint64_t end = TS_MIN((uint64_t)watch->filled_offset + watch->filled_size, call->size);
    for (uint64_t pair = (watch->filled_offset + 1) / 2; pair < end / 2; pair++)
        call->written[pair] &= ~lanes;
}

static void observe_watch(launch_check *check, locals *state, const warp_calls *warp,
                          const observation *seen)
{
    const ts_site *site = &check->launch->module->sites[seen->event->site];
    ts_watch_kind kind = site->watch ? site->watch->kind : TS_WATCH_UNKNOWN;
    if (kind == TS_WATCH_NEVER_SET)
        report_unwritten(check,
                         &(unwritten_read){lane_count(seen->event->mask),
                                           ts_party_of(check, seen, first_lane(seen->event->mask)),
                                           .variable = TS_NONE});
    if (kind != TS_WATCH_USE && kind != TS_WATCH_SET && kind != TS_WATCH_UNSET &&
        kind != TS_WATCH_REFILL)
        return;
    for (size_t i = 0; i < warp->activations.count; i++) {
        activation *call = &warp->activations.items[i];
        uint32_t lanes =
            call->function == site->function ? ts_lanes_running(warp, call, seen->event->mask) : 0;
        if (lanes && kind == TS_WATCH_REFILL)
            begin_again(call, site->watch, lanes);
        else if (lanes)
            observe_register(check, state, call, seen, lanes);
    }
}

static uint32_t begin(launch_check *check, void *state)
{
    const ts_module *module = check->launch->module;
    bool is_watched = false;
    for (uint32_t i = 0; i < module->function_count && !is_watched; i++) {
        uint32_t enter = module->functions[i].enter_site;
        is_watched = enter != TS_NONE && !module->sites[enter].full_only;
    }
    if (!is_watched)
        return KIND(WATCH);
    ((locals *)state)->passed =
        ts_alloc((size_t)module->variable_count + module->watched_groups, sizeof(unwritten_read));
    return KIND(ENTER) | KIND(CALL) | KIND(RETURN) | KIND(WATCH) | KIND(BAD_ACCESS) |
           STACK_ACCESSES;
}

static void observe(launch_check *check, void *state, void *block_state, const observation *seen)
{
    const ts_event *event = seen->event;
    warp_calls **warps = block_state;
    if (!*warps)
        *warps = ts_alloc(check->warps, sizeof **warps);
    warp_calls *warp = &(*warps)[event->warp];
    if (event->kind == TS_EVENT_WATCH)
        observe_watch(check, state, warp, seen);
    else if ((KIND(ENTER) | KIND(CALL) | KIND(RETURN)) >> event->kind & 1)
        ts_follow_calls(warp, check->launch->module, event);
    else if (event->region == TS_REGION_LOCAL)
        observe_access(check, state, warp, seen);
}

static void end_block(launch_check *check, void *block_state, block_check *block,
                      const ts_status *cut_short)
{
    (void)block, (void)cut_short;
    warp_calls *warps = *(warp_calls **)block_state;
    for (uint32_t i = 0; warps && i < check->warps; i++)
        ts_warp_calls_free(&warps[i]);
    free(warps);
}

static void end(launch_check *check, void *state, const ts_status *status)
{
    unwritten_read *passed = ((locals *)state)->passed;
    const ts_module *module = check->launch->module;
    bool has_seen_all = passed && status->ending == TS_END_FINISHED;
    for (size_t i = 0; has_seen_all && i < module->variable_count + module->watched_groups; i++)
        if (passed[i].count && !passed[i].is_excused)
            report_unwritten(check, &passed[i]);
    free(passed);
}

const analysis ts_locals_analysis = {
    sizeof(locals), sizeof(warp_calls *), begin, observe, end_block, end,
};
