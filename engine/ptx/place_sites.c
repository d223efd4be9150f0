// Decides where a run reports events.
#include <stdlib.h>
#include <string.h>

#include "ptx/line_steps.h"
#include "ptx/operation.h"
#include "ptx/watching.h"

typedef struct placer {
    const ts_ptx_reading *reading;
    const ts_module *module;
    bool *is_reported; // per instruction: its own operation gets a site
    bool *reports;     // per function: it, or one that it calls, has a site
    TS_VECTOR(ts_site_key) keys;
    TS_VECTOR(uint32_t) calls; // instructions
    size_t next_watch;
} placer;

// Stack traffic matters only where it changes one of the user's variables or can go astray.
static bool access_matters(const ts_module *module, const ts_function *function,
                           const ts_site *site, ts_address_base base)
{
    if (base.kind != TS_FROM_FRAME && base.kind != TS_FROM_SYMBOL)
        return true;
    if (base.symbol != function->frame)
        return module->symbols[base.symbol].space != TS_SPACE_PARAM;
    if (!function->is_user || base.kind == TS_FROM_SYMBOL)
        return function->is_user;
    int64_t offset = site->address->value;
    if (offset < 0 || (uint64_t)offset + site->width > module->symbols[base.symbol].size)
        return true;
    return site->kind != TS_EVENT_LOAD && ts_variable_in_frame(function, (uint64_t)offset) != NULL;
}

static void find_operations(placer *placer, uint32_t index)
{
    const ts_module *module = placer->module;
    const ts_function *function = &module->functions[index];
    placer->reports[index] = function->is_user;
    for (uint32_t i = function->first; i < function->end; i++) {
        ts_site site = {0};
        if (!strcmp(module->instructions[i].opcode, "call"))
            TS_PUSH(placer->calls, i);
        if (!ts_describe_operation(module, &module->instructions[i], &site) ||
            site.kind == TS_EVENT_CALL)
            continue;
        placer->is_reported[i] =
            !ts_is_access(site.kind) || site.agent != TS_AGENT_THREAD ||
            module->instructions[i].stack_watch ||
            access_matters(module, function, &site,
                           ts_operand_base(module, function, function->bases, site.address));
        placer->reports[index] |= placer->is_reported[i];
    }
}

// A call is reported where it enters the user's code, or leaves it for code that reports.
static bool mark_calls(placer *placer)
{
    const ts_module *module = placer->module;
    bool changed = false;
    for (size_t k = 0; k < placer->calls.count; k++) {
        uint32_t i = placer->calls.items[k], caller = module->instructions[i].function;
        ts_call call;
        if (!ts_call_parts(&module->instructions[i], &call))
            continue;
        bool is_direct = call.callee->kind == TS_OPERAND_FUNCTION;
        if (is_direct && !placer->reports[call.callee->index])
            continue;
        placer->is_reported[i] = !is_direct || module->functions[caller].is_user ||
                                 module->functions[call.callee->index].is_user;
        changed |= !placer->reports[caller];
        placer->reports[caller] = true;
    }
    return changed;
}

// Where branches meet, the compiler copies a variable between two of its own registers.
static bool merely_moves(const ts_ptx_reading *reading, const ts_register_map *map,
                         const ts_instruction *instruction, const ts_holding *holding)
{
    if (!ts_has_opcode(instruction, "mov") || instruction->operand_count != 2 ||
        instruction->operands[1].kind != TS_OPERAND_REGISTER)
        return false;
    const ts_holding *source =
        ts_chained_holding(reading, map, map->first_holding[instruction->operands[1].index]);
    return source && !ts_next_holding(reading, map, source) &&
           source->variable == holding->variable && source->offset == holding->offset;
}

static void add_key(placer *placer, ts_event_kind kind, uint32_t instruction)
{
    TS_PUSH(placer->keys, (ts_site_key){.kind = kind, .instruction = instruction});
}

static void add_variable_keys(placer *placer, const ts_register_map *map, uint32_t index)
{
    const ts_instruction *instruction = &placer->module->instructions[index];
    uint32_t count;
    const ts_operand *written = ts_destinations(instruction, &count);
    for (uint32_t k = 0; k < count; k++) {
        if (written[k].kind != TS_OPERAND_REGISTER)
            continue;
        TS_EACH_HOLDING (holding, placer->reading, map, written[k].index) {
            if (!ts_spend(placer->reading->module, sizeof(ts_site_key)))
                return;
            if (!merely_moves(placer->reading, map, instruction, holding))
                TS_PUSH(placer->keys,
                        (ts_site_key){TS_EVENT_VARIABLE, index,
                                      placer->module->variables[holding->variable].key,
                                      holding->offset, holding->source_register});
        }
    }
}

static void add_watch_keys(placer *placer, uint32_t index)
{
    for (; placer->next_watch < placer->reading->watches.count; placer->next_watch++) {
        const ts_watch *watch = &placer->reading->watches.items[placer->next_watch];
        if (watch->instruction != index)
            return;
        TS_PUSH(placer->keys, (ts_site_key){TS_EVENT_WATCH, index, watch->kind,
                                            watch->kind == TS_WATCH_GAP ? watch->filled_size : 0,
                                            watch->source_register});
    }
}

static void add_function_keys(placer *placer, const ts_function *function)
{
    ts_register_map map = {0};
    if (function->variable_count)
        map = ts_map_registers(placer->reading, function);
    bool *steps = ts_find_line_steps(placer->module, function);
    if (function->is_user || function->is_kernel)
        add_key(placer, TS_EVENT_ENTER, function->first);
    for (uint32_t i = function->first; i < function->end; i++) {
        if (steps[i - function->first])
            add_key(placer, TS_EVENT_LINE, i);
        add_watch_keys(placer, i);
        for (uint32_t part = 0; placer->is_reported[i]; part++) {
            ts_site site = {.part = part};
            if (!ts_describe_operation(placer->module, &placer->module->instructions[i], &site))
                break;
            add_key(placer, site.kind, i);
            if (site.kind == TS_EVENT_CALL)
                add_key(placer, TS_EVENT_RETURN, i);
        }
        if (function->variable_count)
            add_variable_keys(placer, &map, i);
    }
    free(steps);
    ts_register_map_free(&map);
}

void ts_place_sites(ts_ptx_reading *reading)
{
    ts_module *module = reading->module;
    placer placer = {.reading = reading,
                     .module = module,
                     .is_reported = ts_alloc(module->instruction_count, sizeof(bool)),
                     .reports = ts_alloc(module->function_count, sizeof(bool))};
    for (uint32_t i = 0; i < module->function_count; i++)
        find_operations(&placer, i);
    for (size_t i = 0; i < reading->watches.count; i++)
        placer.reports[module->instructions[reading->watches.items[i].instruction].function] = true;
    while (mark_calls(&placer) && ts_spend(module, placer.calls.count))
        continue;
    for (uint32_t next = 0; next < module->instruction_count;) {
        const ts_function *function = &module->functions[module->instructions[next].function];
        add_function_keys(&placer, function);
        next = function->end;
    }
    module->input.site_keys =
        ts_arena_copy(&module->arena, placer.keys.items, placer.keys.count * sizeof(ts_site_key));
    module->input.site_key_count = (uint32_t)placer.keys.count;
    free(placer.keys.items);
    free(placer.calls.items);
    free(placer.is_reported);
    free(placer.reports);
}
