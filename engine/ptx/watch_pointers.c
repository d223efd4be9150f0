// Follows each address of a local through its function, to the accesses that may come after the
// local has ended and to the places where another thread may get it. The check judges by where the
// pointer really points.
#include <stdlib.h>
#include <string.h>

#include "ptx/operation.h"
#include "ptx/watching.h"

enum { MAX_HOLDERS = 128, MAX_STEPS = 4096 };

// A register that may point into the local.
typedef struct holder {
    uint32_t reg;
    bool is_copy;                 // of the local's address, on every path
    bool is_result;               // of a call that was given it, which may return any number
    const ts_variable *reference; // that it was first bound to, or NULL
} holder;

typedef struct trail {
    ts_watcher *watcher;
    ts_module *module;
    ts_function *function;
    const ts_variable *variable; // NULL for a temporary, or a library's variable
    bool is_lasting;             // a temporary that a reference keeps alive
    holder holders[MAX_HOLDERS];
    uint32_t count, steps;
} trail;

// `const T &r = ...` keeps a temporary alive only if it is bound straight to it. The reference of a
// range's `for` is to a temporary that lasts.
static holder bound_to(trail *trail, holder held, const ts_variable *variable)
{
    if (variable && !variable->is_parameter && ts_is_reference(variable->type) && !held.reference) {
        const char *statement = ts_statement_at(&trail->watcher->statements,
                                                (ts_location){variable->source, variable->line});
        const char *rest = ts_after_word(statement, variable->name);
        bool is_assigned = rest && rest[strspn(rest, " ")] == '=';
        held.reference = variable;
        trail->is_lasting |= held.is_copy || !is_assigned;
    }
    return held;
}

static void add_holder(trail *trail, const ts_operand *result, holder held)
{
    const ts_register_map *map = &trail->watcher->map;
    if (result->kind != TS_OPERAND_REGISTER || trail->count == MAX_HOLDERS ||
        ts_scalar_size(trail->function->registers[result->index].scalar) != sizeof(uint64_t))
        return;
    for (uint32_t i = 0; i < trail->count; i++)
        if (trail->holders[i].reg == result->index)
            return;
    held.reg = result->index;
    held.is_copy &= ts_only_writer(map, held.reg) != NULL;
    TS_EACH_HOLDING (holding, trail->watcher->reading, map, held.reg)
        held = bound_to(trail, held, &trail->module->variables[holding->variable]);
    trail->holders[trail->count++] = held;
}

static void follow_into_slot(trail *trail, const ts_instruction *store, holder held)
{
    const ts_operand *slot = store->operands;
    const ts_variable *pointer = ts_variable_in_frame(trail->function, (uint64_t)slot->value);
    if (!pointer || pointer->type->kind != TS_TYPE_POINTER)
        return;
    held = bound_to(trail, held, pointer);
    for (const ts_instruction *load = store;
         load < &trail->module->instructions[pointer->scope_end] && trail->steps++ < MAX_STEPS;
         load++)
        if (ts_has_opcode(load, "ld") && load->operand_count == 2 &&
            load->operands[1].kind == slot->kind && load->operands[1].index == slot->index &&
            load->operands[1].value == slot->value)
            add_holder(trail, load->operands, held);
}

static void watch_handing(trail *trail, uint32_t index, holder held)
{
    if (!trail->variable || held.is_result || trail->module->instructions[index].guard != TS_NONE)
        return;
    trail->module->may_hand_over_locals = true;
    TS_PUSH(trail->watcher->reading->watches,
            (ts_watch){TS_WATCH_HANDED, index, held.reg, .name = trail->variable->name});
}

static void follow_into_call(trail *trail, uint32_t store, const ts_function *callee, holder held)
{
    const ts_instruction *next = &trail->module->instructions[store];
    if (!strncmp(callee->source_name, "__shfl", strlen("__shfl")))
        watch_handing(trail, store, held);
    while (!ts_has_opcode(next++, "call"))
        continue;
    held.is_copy = false;
    held.is_result = true;
    if (ts_has_opcode(next, "ld") && ts_has_modifier(next, "param") && next->operand_count == 2)
        add_holder(trail, next->operands, held);
}

static void follow_store(trail *trail, uint32_t index, holder held)
{
    const ts_instruction *store = &trail->module->instructions[index];
    uint32_t argument;
    const ts_function *callee = ts_receiving_function(trail->module, index, &argument);
    ts_address_base base =
        ts_operand_base(trail->module, trail->function, trail->watcher->map.bases, store->operands);
    if (callee)
        follow_into_call(trail, index, callee, held);
    else if (ts_has_modifier(store, "param")) // a result, or an argument of a call by pointer
        return;
    else if (base.kind == TS_FROM_FRAME && store->operands->kind == TS_OPERAND_REGISTER)
        follow_into_slot(trail, store, held);
    else if ((base.kind == TS_FROM_SYMBOL || base.kind == TS_FROM_PARAMETER) &&
             base.symbol != trail->function->frame)
        watch_handing(trail, index, held);
}

static void watch_access(trail *trail, uint32_t index, holder held)
{
    ts_instruction *access = &trail->module->instructions[index];
    const ts_variable *variable = trail->variable;
    if (access->author != TS_BY_USER || trail->watcher->map.bases[held.reg].kind == TS_FROM_SYMBOL)
        return;
    if (variable
            ? !ts_has_ended(trail->watcher, variable, index)
            : trail->is_lasting || !held.reference || access->location.line <= held.reference->line)
        return;
    access->stack_watch =
        TS_MAX(access->stack_watch, variable ? TS_STACK_ENDED : TS_STACK_TEMPORARY);
    trail->function->may_dangle = true;
}

static void follow_reader(trail *trail, uint32_t index, holder held)
{
    const ts_instruction *reader = &trail->module->instructions[index];
    const ts_operand *operands = reader->operands;
    if (reader->operand_count < 2)
        return;
    if (ts_has_opcode(reader, "ld") || ts_has_opcode(reader, "st")) {
        const ts_operand *address = &operands[ts_has_opcode(reader, "ld")];
        if (address->kind == TS_OPERAND_REGISTER && address->index == held.reg)
            watch_access(trail, index, held);
        else if (ts_has_opcode(reader, "st") && operands[1].kind == TS_OPERAND_REGISTER)
            follow_store(trail, index, held);
    } else if (ts_has_opcode(reader, "mov") || ts_has_opcode(reader, "add") ||
               ts_has_opcode(reader, "selp")) {
        held.is_copy &= !ts_has_opcode(reader, "selp");
        add_holder(trail, operands, held);
    }
}

void ts_watch_pointers(ts_watcher *watcher)
{
    const ts_register_map *map = &watcher->map;
    ts_module *module = watcher->reading->module;
    trail trail = {watcher, module, &module->functions[map->function - module->functions],
                   .count = 0};
    for (uint32_t i = map->function->first; i < map->function->end; i++) {
        const ts_instruction *sum = &module->instructions[i];
        if (!ts_has_opcode(sum, "add") || sum->operand_count != 3 ||
            sum->operands[1].kind != TS_OPERAND_REGISTER ||
            map->bases[sum->operands[1].index].kind != TS_FROM_FRAME)
            continue;
        trail.variable = ts_variable_in_frame(map->function, (uint64_t)sum->operands[2].value);
        trail.count = trail.steps = 0;
        trail.is_lasting = false;
        add_holder(&trail, sum->operands, (holder){.is_copy = true});
        for (uint32_t k = 0; k < trail.count; k++)
            TS_EACH_READER (reader, map, trail.holders[k].reg)
                if (trail.steps++ < MAX_STEPS)
                    follow_reader(&trail, *reader, trail.holders[k]);
        if (!ts_spend(module, trail.steps))
            return;
    }
}
