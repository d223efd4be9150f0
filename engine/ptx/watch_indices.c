// Finds the indices into rows and fields. A -G build adds each subscript to the address in turn, so
// the terms of an address can be matched with the type that it starts from.
#include <string.h>

#include "ptx/operation.h"
#include "ptx/watching.h"

enum { MAX_TERMS = 16, MAX_STEPS = 64 };

// `index` times `amount`, or with no index `amount` alone.
typedef struct term {
    uint32_t index;
    int64_t amount;
} term;

typedef struct address {
    const ts_type *type; // a pointer or an object
    const char *name;
    term terms[MAX_TERMS]; // the last one first
    unsigned count;
} address;

// A part of the object, and how the source spells it.
typedef struct part {
    const ts_type *type;
    const char *name;
    unsigned subscripts; // that follow the name
    bool is_inside;      // of something larger
    bool is_first_row;
    bool is_referred; // it is the whole of a reference, which may well be to a row
} part;

static bool is(const ts_instruction *instruction, const char *opcode, uint32_t operand_count)
{
    return instruction && instruction->operand_count == operand_count &&
           instruction->guard == TS_NONE && ts_has_opcode(instruction, opcode);
}

static bool is_steady(const ts_register_map *map, const ts_operand *operand)
{
    return operand->kind == TS_OPERAND_REGISTER && ts_only_writer(map, operand->index);
}

static term scaled_term(const ts_register_map *map, uint32_t reg)
{
    term found = {reg, 1};
    const ts_instruction *writer = ts_only_writer(map, reg);
    bool shifts = is(writer, "shl", 3);
    if ((shifts || is(writer, "mul", 3)) && is_steady(map, &writer->operands[1]) &&
        writer->operands[2].kind == TS_OPERAND_INTEGER) {
        int64_t factor = writer->operands[2].value;
        found = (term){writer->operands[1].index, shifts ? 1LL << (factor & 31) : factor};
        writer = ts_only_writer(map, found.index);
    }
    bool widens = is(writer, "cvt", 2) && is_steady(map, &writer->operands[1]) &&
                  (!strcmp(writer->name, "cvt.s64.s32") || !strcmp(writer->name, "cvt.u64.u32"));
    if (widens && ts_scalar_size(map->function->registers[writer->operands[1].index].scalar) == 4)
        found.index = writer->operands[1].index;
    return found;
}

static bool start_at_pointer(ts_watcher *watcher, const char *statement, uint32_t reg,
                             address *traced)
{
    TS_EACH_HOLDING (holding, watcher->reading, &watcher->map, reg) {
        const ts_variable *variable = &watcher->map.module->variables[holding->variable];
        if (variable->type->kind == TS_TYPE_POINTER &&
            (ts_after_word(statement, variable->name) || !strcmp(variable->name, "this"))) {
            traced->type = variable->type;
            traced->name = variable->name;
            return true;
        }
    }
    return false;
}

// A reference has a place in the frame, and so has a pointer whose address is taken.
static bool start_at_loaded_pointer(const ts_register_map *map, const char *statement,
                                    const ts_instruction *load, address *traced)
{
    const ts_operand *slot = &load->operands[1];
    if (slot->kind != TS_OPERAND_REGISTER || map->bases[slot->index].kind != TS_FROM_FRAME)
        return false;
    const ts_variable *variable = ts_variable_in_frame(map->function, (uint64_t)slot->value);
    if (!variable || variable->type->kind != TS_TYPE_POINTER ||
        !ts_after_word(statement, variable->name))
        return false;
    traced->type = variable->type;
    traced->name = variable->name;
    return true;
}

static bool start_in_frame(const ts_register_map *map, address *traced)
{
    term *first = traced->count ? &traced->terms[traced->count - 1] : NULL;
    const ts_variable *variable = first && first->index == TS_NONE
                                      ? ts_variable_in_frame(map->function, (uint64_t)first->amount)
                                      : NULL;
    if (!variable)
        return false;
    first->amount -= variable->frame_offset;
    traced->type = variable->type;
    traced->name = variable->name;
    return variable->type->kind != TS_TYPE_POINTER;
}

// Goes back from an access to the variable that its statement names.
static bool trace_address(ts_watcher *watcher, const ts_instruction *access,
                          const ts_operand *operand, address *traced)
{
    const ts_register_map *map = &watcher->map;
    const char *statement = ts_statement_at(&watcher->statements, access->location);
    traced->terms[traced->count++] = (term){TS_NONE, operand->value};
    for (unsigned step = 0; operand->kind == TS_OPERAND_REGISTER; step++) {
        if (start_at_pointer(watcher, statement, operand->index, traced))
            return true;
        if (map->bases[operand->index].kind == TS_FROM_FRAME)
            return start_in_frame(map, traced);
        const ts_instruction *writer = ts_only_writer(map, operand->index);
        if (step == MAX_STEPS || traced->count == MAX_TERMS)
            return false;
        if (is(writer, "ld", 2))
            return start_at_loaded_pointer(map, statement, writer, traced);
        if (is(writer, "add", 3) ||
            (is(writer, "or", 3) && map->bases[operand->index].kind == TS_FROM_SYMBOL)) {
            const ts_operand *added = &writer->operands[2];
            if (added->kind == TS_OPERAND_INTEGER)
                traced->terms[traced->count++] = (term){TS_NONE, added->value};
            else if (is_steady(map, added) && writer->location.line == access->location.line)
                traced->terms[traced->count++] = scaled_term(map, added->index);
            else
                return false;
        } else if (!is(writer, "mov", 2) && !is(writer, "cvta", 2) && !is(writer, "cvt", 2)) {
            return false;
        }
        operand = &writer->operands[1];
    }
    if (operand->kind != TS_OPERAND_SYMBOL || operand->value)
        return false;
    traced->type = map->module->symbols[operand->index].type;
    traced->name = map->module->symbols[operand->index].source_name;
    return traced->type->kind != TS_TYPE_POINTER;
}

static part element_of(part array, bool is_first)
{
    return (part){array.type->element, array.name, array.subscripts + 1, true,
                  is_first && (!array.subscripts || array.is_first_row)};
}

// The array at `offset` whose elements are `stride` bytes apart; its type is NULL if there is none.
static part array_at(part whole, uint64_t offset, uint64_t stride, const char *statement)
{
    const ts_type *type = whole.type;
    if ((type->kind == TS_TYPE_ARRAY || (type->kind == TS_TYPE_POINTER && !whole.is_inside)) &&
        type->element->size) {
        uint64_t size = type->element->size;
        if (size == stride)
            return offset ? (part){0} : whole;
        return array_at(element_of(whole, offset < size), offset % size, stride, statement);
    }
    for (uint64_t i = 0; type->kind == TS_TYPE_STRUCT && i < type->count; i++) {
        const ts_field *field = &type->fields[i];
        if (offset - field->offset >= field->type->size || !ts_after_word(statement, field->name))
            continue;
        part found = array_at((part){field->type, field->name, 0, true, false},
                              offset - field->offset, stride, statement);
        if (found.type)
            return found;
    }
    return (part){0};
}

// Whether the statement only ever subscripts the array, and never takes a row as a flat pointer.
static bool is_subscripted(const char *statement, part array)
{
    bool is_named = false;
    for (const char *at = statement; (at = ts_after_word(at, array.name)); is_named = true) {
        const char *last = at, *end = ts_after_subscript(at);
        for (unsigned i = 0; end && i < array.subscripts; i++) {
            last = end;
            end = ts_after_subscript(last);
        }
        if (!end || (last[strspn(last, " [0")] == ']' && strchr(statement, '&')))
            return false;
    }
    return is_named;
}

// An array of one at a struct's end is the old way to say that more follows.
static void watch_index(ts_watcher *watcher, uint32_t instruction, part array, term index)
{
    const char *statement = ts_buffer_text(&watcher->statements.text);
    if (!(array.is_inside || array.is_referred) || array.type->count < 2 ||
        !is_subscripted(statement, array))
        return;
    TS_PUSH(watcher->reading->watches, (ts_watch){.kind = TS_WATCH_INDEX,
                                                  .instruction = instruction,
                                                  .source_register = index.index,
                                                  .name = array.name,
                                                  .array = array.type,
                                                  .constant_index = index.amount,
                                                  .is_row = array.subscripts > 0,
                                                  .is_field = !array.is_referred,
                                                  .is_first_row = array.is_first_row});
}

static void watch_terms(ts_watcher *watcher, uint32_t instruction, const address *traced)
{
    const char *statement = ts_buffer_text(&watcher->statements.text);
    part reached = {.type = traced->type, .name = traced->name};
    if (ts_is_reference(reached.type)) {
        reached.type = reached.type->element;
        reached.is_referred = reached.type->kind == TS_TYPE_ARRAY;
    }
    uint64_t offset = 0;
    for (unsigned i = traced->count; i--;) {
        const term *next = &traced->terms[i];
        if (next->index == TS_NONE) {
            offset += (uint64_t)next->amount;
            continue;
        }
        part array = array_at(reached, offset, (uint64_t)next->amount, statement);
        // clang adds a field's offset after the index into it.
        if (!array.type && i == 1 && traced->terms[0].amount > 0) {
            array = array_at(reached, offset + (uint64_t)traced->terms[0].amount,
                             (uint64_t)next->amount, statement);
            if (array.type)
                watch_index(watcher, instruction, array, *next);
            return;
        }
        if (!array.type)
            return;
        watch_index(watcher, instruction, array, *next);
        reached = element_of(array, false);
        offset = 0;
    }
    // A constant that leaves the row which a variable chose.
    const ts_type *row = reached.type;
    if (reached.subscripts && row->kind == TS_TYPE_ARRAY && row->size && offset >= row->size &&
        offset % row->element->size == 0)
        watch_index(watcher, instruction, reached,
                    (term){TS_NONE, (int64_t)offset / (int64_t)row->element->size});
}

// An argument is as good as an access if it is a reference, or a pointer for an atomic function.
// Any other pointer may rightly lie past the end.
static const ts_operand *address_used(ts_watcher *watcher, uint32_t index)
{
    const ts_module *module = watcher->map.module;
    const ts_instruction *instruction = &module->instructions[index];
    ts_site site = {0};
    if (ts_describe_operation(module, instruction, &site) && ts_is_access(site.kind))
        return site.agent == TS_AGENT_THREAD ? site.address : NULL;
    uint32_t argument;
    const ts_function *callee = ts_receiving_function(module, index, &argument);
    if (!callee || ts_scalar_size(ts_instruction_scalar(instruction)) != sizeof(uint64_t))
        return NULL;
    const char *statement = ts_statement_at(&watcher->statements, instruction->location);
    return !strchr(statement, '&') || !strncmp(callee->source_name, "atomic", strlen("atomic"))
               ? &instruction->operands[1]
               : NULL;
}

void ts_watch_indices(ts_watcher *watcher)
{
    const ts_function *function = watcher->map.function;
    for (uint32_t i = function->first; i < function->end; i++) {
        const ts_instruction *instruction = &watcher->map.module->instructions[i];
        if (!instruction->location.line || instruction->guard != TS_NONE)
            continue;
        const ts_operand *operand = address_used(watcher, i);
        address traced = {0};
        if (operand && trace_address(watcher, instruction, operand, &traced))
            watch_terms(watcher, i, &traced);
    }
}
