// Builds the sites from their keys, which may come from a recording and so are checked.
#include <stdlib.h>

#include "ptx/address_base.h"
#include "ptx/operation.h"
#include "ptx/stages.h"

static void set_base(const ts_module *module, ts_site *site)
{
    const ts_function *function = &module->functions[site->function];
    ts_address_base base = ts_operand_base(module, function, function->bases, site->address);
    if (base.kind != TS_FROM_FRAME && base.kind != TS_FROM_SYMBOL && base.kind != TS_FROM_PARAMETER)
        return;
    site->base_symbol = base.symbol;
    if (base.symbol != function->frame)
        return;
    uint64_t frame_size = module->symbols[base.symbol].size;
    const ts_variable *variable =
        base.kind == TS_FROM_SYMBOL ? ts_variable_in_frame(function, base.anchor) : NULL;
    site->base_offset = variable ? variable->frame_offset : 0;
    site->base_size = (uint32_t)(variable ? variable->type->size : frame_size);
    if (base.kind == TS_FROM_FRAME)
        variable = ts_variable_in_frame(function, (uint64_t)site->address->value);
    uint32_t alignment = variable
                             ? 1U << __builtin_ctz(variable->frame_offset |
                                                   module->symbols[base.symbol].align | site->width)
                             : site->width;
    if (alignment < site->width && site->space == TS_SPACE_GENERIC && site->value &&
        site->kind != TS_EVENT_ATOMIC && !site->is_matrix)
        site->piece_bytes = alignment;
    site->full_only = base.kind == TS_FROM_FRAME && (uint64_t)site->address->value < frame_size &&
                      !module->instructions[site->instruction].stack_watch;
}

static bool describe_variable(const ts_module *module, const ts_site_key *key, ts_site *site)
{
    const ts_function *function = &module->functions[site->function];
    for (uint32_t i = 0; i < function->variable_count; i++)
        if (module->variables[function->first_variable + i].key == key->variable_key)
            site->variable = function->first_variable + i;
    if (site->variable == TS_NONE || key->source_register >= function->register_count)
        return false;
    uint64_t size = module->variables[site->variable].type->size;
    uint32_t register_size = ts_scalar_size(function->registers[key->source_register].scalar);
    site->variable_offset = key->variable_offset;
    site->source_register = key->source_register;
    site->width = (uint32_t)TS_MIN(register_size, size - key->variable_offset);
    return key->variable_offset < size;
}

static void describe_watch(const ts_ptx_reading *reading, const ts_site_key *key, ts_site *site)
{
    ts_watch wanted = {key->variable_key, key->instruction, key->source_register, .name = NULL};
    const ts_watch *watch = reading->watches.count
                                ? bsearch(&wanted, reading->watches.items, reading->watches.count,
                                          sizeof wanted, ts_compare_watches)
                                : NULL;
    site->full_only = false;
    if (!watch)
        return;
    site->watch = ts_arena_copy(&reading->module->arena, watch, sizeof *watch);
    if ((watch->kind != TS_WATCH_INDEX && watch->kind != TS_WATCH_HANDED &&
         watch->kind != TS_WATCH_GROUP_COPY && watch->kind <= TS_WATCH_ACCUMULATOR_USE) ||
        watch->source_register == TS_NONE)
        return;
    const ts_register *index =
        &reading->module->functions[site->function].registers[watch->source_register];
    site->source_register = watch->source_register;
    site->width = TS_MIN(ts_scalar_size(index->scalar), sizeof(uint64_t));
    site->limit = watch->array ? watch->array->count : 1;
}

static uint32_t next_part(const ts_module *module, const ts_instruction *instruction)
{
    if (!instruction->site_count)
        return 0;
    const ts_site *last = &module->sites[instruction->first_site + instruction->site_count - 1];
    return last->kind == TS_EVENT_LINE || last->kind == TS_EVENT_WATCH ? 0 : last->part + 1;
}

static bool describe(const ts_ptx_reading *reading, const ts_site_key *key, ts_site *site)
{
    const ts_module *module = reading->module;
    const ts_function *function =
        &module->functions[module->instructions[key->instruction].function];
    const ts_instruction *instruction = &module->instructions[key->instruction];
    *site = (ts_site){.kind = key->kind,
                      .instruction = key->instruction,
                      .function = instruction->function,
                      .location = instruction->location,
                      .full_only = true,
                      .variable = TS_NONE,
                      .base_symbol = TS_NONE};
    ts_call call;
    switch (key->kind) {
    case TS_EVENT_ENTER:
        site->full_only = !function->has_unwritten && !function->gap_count &&
                          !function->may_leak_frame && !function->may_dangle &&
                          !function->watched_slots;
        return key->instruction == function->first;
    case TS_EVENT_WATCH:
        describe_watch(reading, key, site);
        return true;
    case TS_EVENT_LINE:
        return true;
    case TS_EVENT_VARIABLE:
        return describe_variable(module, key, site);
    case TS_EVENT_RETURN:
        site->full_only = false;
        return ts_call_parts(instruction, &call);
    default:
        site->full_only = false;
        site->part = next_part(module, instruction);
        if (!ts_describe_operation(module, instruction, site) || site->kind != key->kind)
            return false;
        if (ts_is_access(site->kind) && site->agent != TS_AGENT_WGMMA)
            set_base(module, site);
        return true;
    }
}

// Among the sites of one instruction.
enum { OWN_RANK = 3 };
static int rank(uint32_t kind)
{
    static const ts_event_kind order[] = {TS_EVENT_ENTER, TS_EVENT_LINE,   TS_EVENT_WATCH,
                                          TS_EVENT_CALL,  TS_EVENT_RETURN, TS_EVENT_VARIABLE};
    for (size_t i = 0; i < TS_COUNT(order); i++)
        if (order[i] == kind)
            return (int)i;
    return OWN_RANK;
}

static bool follows(const ts_site_key *key, const ts_site_key *before)
{
    if (key->instruction != before->instruction)
        return key->instruction > before->instruction;
    return rank(key->kind) > rank(before->kind) || key->kind == TS_EVENT_VARIABLE ||
           (key->kind == TS_EVENT_WATCH && before->kind == TS_EVENT_WATCH) ||
           (rank(key->kind) == OWN_RANK && rank(before->kind) == OWN_RANK);
}

static void attach(ts_module *module, uint32_t index)
{
    const ts_site *site = &module->sites[index];
    ts_instruction *instruction = &module->instructions[site->instruction];
    if (site->kind == TS_EVENT_ENTER)
        module->functions[site->function].enter_site = index;
    else if (!instruction->site_count++)
        instruction->first_site = index;
}

bool ts_describe_sites(ts_ptx_reading *reading, ts_error *error)
{
    ts_module *module = reading->module;
    const ts_site_key *keys = module->input.site_keys;
    if (!ts_spend(module, module->input.site_key_count * sizeof(ts_site)))
        return false;
    module->sites = ts_arena_alloc(&module->arena, module->input.site_key_count, sizeof(ts_site));
    uint32_t index = 0;
    for (; index < module->input.site_key_count; index++) {
        const ts_site_key *key = &keys[index];
        if (key->instruction >= module->instruction_count || (index && !follows(key, key - 1)))
            break;
        const ts_function *function =
            &module->functions[module->instructions[key->instruction].function];
        if (!ts_spend(module, function->variable_count) ||
            !describe(reading, key, &module->sites[index]))
            break;
        attach(module, index);
    }
    module->site_count = index;
    if (index < module->input.site_key_count)
        return ts_fail(error, "site %u does not fit the PTX", index);
    return true;
}
