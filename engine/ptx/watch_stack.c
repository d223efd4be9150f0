// Decides which accesses to a stack are worth reporting to a check: those that may meet a variable
// with no value yet, or one that has ceased to be.
#include <stdlib.h>
#include <string.h>

#include "ptx/operation.h"
#include "ptx/watching.h"

enum { MAX_PASSES = 4, COPY_NEIGHBOURS = 4 };

static bool is_in_frame(const ts_register_map *map, ts_address_base base)
{
    return (base.kind == TS_FROM_FRAME || base.kind == TS_FROM_SYMBOL) &&
           base.symbol == map->function->frame;
}

// Where the address of a function's own frame may get to.
typedef struct spread {
    const ts_register_map *map;
    bool *holds;        // per register
    bool reaches_frame; // it may be stored there, or come back from a call
    bool is_read;       // by the instruction in hand
    bool has_grown, leaves;
} spread;

static void note_source(void *context, uint32_t reg)
{
    spread *spread = context;
    spread->is_read |= spread->holds[reg];
}

static void spread_through_store(spread *spread, uint32_t index)
{
    const ts_register_map *map = spread->map;
    const ts_instruction *store = &map->module->instructions[index];
    const ts_operand *value = &store->operands[1];
    bool holds = value->kind == TS_OPERAND_REGISTER && spread->holds[value->index];
    for (uint32_t i = 0; value->items && i < value->count; i++)
        holds |=
            value->items[i].kind == TS_OPERAND_REGISTER && spread->holds[value->items[i].index];
    if (!holds)
        return;
    uint32_t argument;
    if (ts_receiving_function(map->module, index, &argument) ||
        is_in_frame(map,
                    ts_operand_base(map->module, map->function, map->bases, store->operands))) {
        spread->has_grown |= !spread->reaches_frame;
        spread->reaches_frame = true;
    } else {
        spread->leaves = true;
    }
}

static bool may_load_address(const spread *spread, const ts_instruction *load)
{
    const ts_register_map *map = spread->map;
    const ts_operand *address = &load->operands[1];
    bool is_result = ts_has_modifier(load, "param") && address->kind == TS_OPERAND_SYMBOL &&
                     map->module->symbols[address->index].span.begin > map->function->body.begin;
    return spread->reaches_frame &&
           (is_result ||
            is_in_frame(map, ts_operand_base(map->module, map->function, map->bases, address)));
}

static void spread_through(spread *spread, uint32_t index)
{
    const ts_register_map *map = spread->map;
    const ts_instruction *instruction = &map->module->instructions[index];
    if (instruction->operand_count < 2)
        return;
    if (ts_has_opcode(instruction, "st")) {
        spread_through_store(spread, index);
        return;
    }
    spread->is_read = false;
    if (ts_has_opcode(instruction, "ld"))
        spread->is_read = may_load_address(spread, instruction);
    else
        ts_visit_sources(instruction, note_source, spread);
    uint32_t count;
    const ts_operand *written = ts_destinations(instruction, &count);
    for (uint32_t i = 0; spread->is_read && i < count; i++) {
        uint32_t reg = written[i].index;
        if (written[i].kind != TS_OPERAND_REGISTER || spread->holds[reg] ||
            map->function->registers[reg].scalar == TS_F64 ||
            ts_scalar_size(map->function->registers[reg].scalar) != sizeof(uint64_t))
            continue;
        spread->holds[reg] = spread->has_grown = true;
    }
}

// A wrong yes costs only time: what is reported is judged by its address.
static bool may_leak_frame(const ts_register_map *map)
{
    const ts_function *function = map->function;
    spread spread = {map, ts_alloc(function->register_count, sizeof(bool)), .has_grown = true};
    for (uint32_t reg = 0; reg < function->register_count; reg++)
        spread.holds[reg] = is_in_frame(map, map->bases[reg]);
    for (unsigned pass = 0; pass < MAX_PASSES && spread.has_grown; pass++) {
        spread.has_grown = false;
        for (uint32_t i = function->first; i < function->end; i++)
            spread_through(&spread, i);
    }
    free(spread.holds);
    return spread.leaves;
}

void ts_survey_frame(ts_watcher *watcher, ts_function *function)
{
    ts_module *module = watcher->reading->module;
    if (function->frame == TS_NONE)
        return;
    for (uint32_t i = 0; i < function->variable_count; i++) {
        ts_variable *variable = &module->variables[function->first_variable + i];
        variable->starts_unwritten = variable->frame_offset != TS_NONE &&
                                     ts_leaf_count(variable->type) &&
                                     !ts_has_initializer(watcher, variable);
        function->has_unwritten |= variable->starts_unwritten;
    }
    function->may_leak_frame = !function->is_kernel && may_leak_frame(&watcher->map);
    watcher->has_filler |= function->has_unwritten || function->gap_count;
    watcher->has_leaks |= function->may_leak_frame;
}

static const ts_variable *variable_aimed_at(const ts_register_map *map, const ts_site *site,
                                            ts_address_base base)
{
    uint64_t offset = base.kind == TS_FROM_FRAME ? (uint64_t)site->address->value : base.anchor;
    return ts_variable_in_frame(map->function, offset);
}

static ts_stack_watch watch_for(const ts_watcher *watcher, const ts_site *site,
                                ts_address_base base)
{
    const ts_register_map *map = &watcher->map;
    if (is_in_frame(map, base)) {
        const ts_variable *variable = variable_aimed_at(map, site, base);
        bool is_anywhere = base.kind == TS_FROM_SYMBOL && base.anchor == TS_NONE;
        return (variable ? variable->starts_unwritten : is_anywhere && map->function->has_unwritten)
                   ? TS_STACK_IF_FILLED
                   : TS_STACK_UNWATCHED;
    }
    if (base.kind == TS_FROM_SYMBOL || base.kind == TS_FROM_PARAMETER ||
        (site->space != TS_SPACE_GENERIC && site->space != TS_SPACE_LOCAL))
        return TS_STACK_UNWATCHED;
    if (watcher->has_leaks && map->function->is_user)
        return TS_STACK_ALWAYS;
    return watcher->has_filler ? TS_STACK_IF_FILLED : TS_STACK_UNWATCHED;
}

// A struct is copied by loads of its parts, close together and from one base.
static bool copies_several_parts(const ts_register_map *map, uint32_t index, const ts_site *site)
{
    const ts_instruction *instructions = map->module->instructions;
    uint32_t first = index - TS_MIN(index - map->function->first, COPY_NEIGHBOURS);
    for (uint32_t i = first; i < TS_MIN(index + COPY_NEIGHBOURS + 1, map->function->end); i++) {
        const ts_instruction *other = &instructions[i];
        if (ts_has_opcode(other, "ld") && other->operand_count == 2 &&
            other->location.line == instructions[index].location.line &&
            other->operands[1].index == site->address->index &&
            other->operands[1].value != site->address->value)
            return true;
    }
    return site->value->items || site->width == 1;
}

// A library may pass unwritten values about, but wmma uses all of a fragment.
static bool is_fragment(const ts_register_map *map, const ts_operand *loaded)
{
    if (loaded->kind == TS_OPERAND_REGISTER)
        TS_EACH_READER (reader, map, loaded->index)
            if (!strcmp(map->module->instructions[*reader].opcode, "wmma"))
                return true;
    return false;
}

static ts_value_use use_of_load(const ts_register_map *map, uint32_t index, const ts_site *site)
{
    uint32_t count;
    const ts_operand *loaded = ts_destinations(&map->module->instructions[index], &count);
    if (count && is_fragment(map, loaded))
        return TS_USE_COMPUTED;
    ts_value_use most = TS_USE_NONE;
    for (uint32_t i = 0; i < count; i++)
        if (loaded[i].kind == TS_OPERAND_REGISTER)
            most = TS_MAX(most, ts_use_of(map, loaded[i].index));
    if (map->module->instructions[index].author != TS_BY_USER)
        most = TS_MIN(most, TS_USE_PASSED);
    return most == TS_USE_STORED && copies_several_parts(map, index, site) ? TS_USE_COPIED : most;
}

// One in 65,536 numbers ends in two bytes of filler, so a number that is wider counts as a whole.
static uint8_t grain_of_load(const ts_register_map *map, const ts_site *site, ts_address_base base)
{
    const ts_variable *variable =
        is_in_frame(map, base) ? variable_aimed_at(map, site, base) : NULL;
    const ts_type *element = variable ? ts_innermost_element(variable->type) : NULL;
    bool is_wide =
        site->scalar == TS_F32 || site->scalar == TS_F64 ||
        (element && element->kind != TS_TYPE_STRUCT && element->size >= sizeof(uint32_t));
    return (uint8_t)TS_MIN(ts_scalar_size(site->scalar), is_wide ? 4U : 2U);
}

bool ts_has_ended(ts_watcher *watcher, const ts_variable *variable, uint32_t index)
{
    const ts_module *module = watcher->map.module;
    return ts_is_past_scope(module, variable, index) &&
           !ts_after_word(
               ts_statement_at(&watcher->statements, module->instructions[index].location),
               variable->name);
}

static void watch_scope(ts_watcher *watcher, uint32_t index, const ts_variable *variable)
{
    const ts_instruction *instruction = &watcher->map.module->instructions[index];
    if (!variable || instruction->author != TS_BY_USER || instruction->guard != TS_NONE ||
        !ts_has_ended(watcher, variable, index))
        return;
    TS_PUSH(watcher->reading->watches, (ts_watch){.kind = TS_WATCH_SCOPE,
                                                  .instruction = index,
                                                  .source_register = TS_NONE,
                                                  .name = variable->name});
}

void ts_watch_stack(ts_watcher *watcher)
{
    const ts_register_map *map = &watcher->map;
    ts_module *module = watcher->reading->module;
    for (uint32_t i = map->function->first; i < map->function->end; i++) {
        ts_instruction *instruction = &module->instructions[i];
        ts_site site = {0};
        if (!ts_describe_operation(module, instruction, &site) || site.agent != TS_AGENT_THREAD ||
            (site.kind != TS_EVENT_LOAD && site.kind != TS_EVENT_STORE))
            continue;
        ts_address_base base = ts_operand_base(module, map->function, map->bases, site.address);
        if (base.kind == TS_FROM_SYMBOL && is_in_frame(map, base))
            watch_scope(watcher, i, variable_aimed_at(map, &site, base));
        instruction->stack_watch =
            TS_MAX(instruction->stack_watch, watch_for(watcher, &site, base));
        if (instruction->stack_watch && site.kind == TS_EVENT_LOAD) {
            instruction->loaded_use = use_of_load(map, i, &site);
            instruction->loaded_grain = grain_of_load(map, &site, base);
        }
    }
}
