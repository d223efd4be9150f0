// Who writes and who reads each register, and what becomes of a value.
#include <stdlib.h>
#include <string.h>

#include "ptx/matrix.h"
#include "ptx/watching.h"

// Compilers copy a value a few times at most, and pass it through a few wrappers.
enum { MAX_FOLLOWED = 32, MAX_CALL_DEPTH = 4, MAX_ARGUMENT_STORES = 4096, MAX_ACCUMULATORS = 256 };

static void visit_operand(const ts_operand *operand, void (*visit)(void *, uint32_t), void *context)
{
    if (operand->kind == TS_OPERAND_REGISTER)
        visit(context, operand->index);
    for (uint32_t i = 0; operand->items && i < operand->count; i++)
        visit_operand(&operand->items[i], visit, context);
}

void ts_visit_sources(const ts_instruction *instruction, void (*visit)(void *context, uint32_t reg),
                      void *context)
{
    uint32_t written;
    ts_destinations(instruction, &written);
    if (instruction->guard != TS_NONE)
        visit(context, instruction->guard);
    for (uint32_t i = written > 0; i < instruction->operand_count; i++)
        visit_operand(&instruction->operands[i], visit, context);
}

const ts_operand *ts_jump_targets(const ts_instruction *instruction, uint32_t *count)
{
    bool jumps = ts_has_opcode(instruction, "bra") || ts_has_opcode(instruction, "brx");
    *count = 0;
    if (!jumps || !instruction->operand_count)
        return NULL;
    const ts_operand *last = &instruction->operands[instruction->operand_count - 1];
    *count = last->items ? last->count : 1;
    return last->items ? last->items : last;
}

typedef struct reader_listing {
    ts_register_map *map;
    uint32_t instruction;
} reader_listing;

static void count_reader(void *context, uint32_t reg)
{
    ((reader_listing *)context)->map->first_reader[reg]++;
}

static void list_reader(void *context, uint32_t reg)
{
    reader_listing *listing = context;
    listing->map->readers[--listing->map->first_reader[reg]] = listing->instruction;
}

static void list_readers(ts_register_map *map)
{
    const ts_function *function = map->function;
    reader_listing listing = {.map = map};
    map->first_reader = ts_alloc(function->register_count + 1ULL, sizeof(uint32_t));
    for (uint32_t i = function->first; i < function->end; i++)
        ts_visit_sources(&map->module->instructions[i], count_reader, &listing);
    for (uint32_t reg = 0; reg < function->register_count; reg++)
        map->first_reader[reg + 1] += map->first_reader[reg];
    map->readers = ts_alloc(map->first_reader[function->register_count], sizeof(uint32_t));
    for (listing.instruction = function->end; listing.instruction-- > function->first;)
        ts_visit_sources(&map->module->instructions[listing.instruction], list_reader, &listing);
}

static uint32_t *unset_indices(size_t count)
{
    return memset(ts_alloc(count, sizeof(uint32_t)), 0xff, count * sizeof(uint32_t));
}

static void list_writers(ts_register_map *map)
{
    const ts_function *function = map->function;
    map->writer = unset_indices(function->register_count);
    for (uint32_t i = 0; i < function->parameter_count; i++)
        if (function->parameters[i].kind == TS_OPERAND_REGISTER)
            map->writer[function->parameters[i].index] = TS_MANY_WRITERS;
    for (uint32_t i = function->first; i < function->end; i++) {
        uint32_t count;
        const ts_operand *written = ts_destinations(&map->module->instructions[i], &count);
        for (uint32_t k = 0; k < count; k++) {
            if (written[k].kind != TS_OPERAND_REGISTER)
                continue;
            uint32_t *writer = &map->writer[written[k].index];
            *writer = *writer == TS_NONE ? i : TS_MANY_WRITERS;
        }
    }
}

// Holdings are in the order of their variables, and a function's variables stand together.
static size_t first_holding_from(const ts_ptx_reading *reading, uint32_t variable)
{
    return TS_LOWER_BOUND(i, reading->holdings.count,
                          reading->holdings.items[i].variable < variable);
}

static void chain_holdings(const ts_ptx_reading *reading, ts_register_map *map)
{
    const ts_function *function = map->function;
    map->holdings_before = first_holding_from(reading, function->first_variable);
    size_t end = first_holding_from(reading, function->first_variable + function->variable_count);
    map->first_holding = unset_indices(function->register_count);
    map->next_holding = unset_indices(end - map->holdings_before);
    for (uint32_t link = (uint32_t)(end - map->holdings_before); link--;) {
        const ts_holding *holding = ts_chained_holding(reading, map, link);
        uint32_t *first = &map->first_holding[holding->source_register];
        if (*first != TS_NONE &&
            !memcmp(ts_chained_holding(reading, map, *first), holding, sizeof *holding))
            continue;
        map->next_holding[link] = *first;
        *first = link;
    }
}

ts_register_map ts_map_registers(const ts_ptx_reading *reading, const ts_function *function)
{
    ts_register_map map = {
        .module = reading->module, .function = function, .bases = function->bases};
    list_writers(&map);
    list_readers(&map);
    chain_holdings(reading, &map);
    return map;
}

void ts_register_map_free(ts_register_map *map)
{
    free(map->writer);
    free(map->first_reader);
    free(map->readers);
    free(map->first_holding);
    free(map->next_holding);
    *map = (ts_register_map){0};
}

const ts_instruction *ts_only_writer(const ts_register_map *map, uint32_t reg)
{
    return map->writer[reg] < TS_MANY_WRITERS ? &map->module->instructions[map->writer[reg]] : NULL;
}

static bool is_integer(const char *modifier)
{
    ts_scalar scalar = ts_scalar_named(modifier);
    return scalar != TS_NO_SCALAR &&
           (ts_scalar_kind(scalar) == TS_TYPE_SIGNED || ts_scalar_kind(scalar) == TS_TYPE_UNSIGNED);
}

uint32_t ts_copied_register(const ts_instruction *instruction)
{
    const ts_operand *operands = instruction->operands;
    if (instruction->operand_count != 2 || operands[0].kind != TS_OPERAND_REGISTER ||
        operands[1].kind != TS_OPERAND_REGISTER || instruction->guard != TS_NONE)
        return TS_NONE;
    bool resizes = ts_has_opcode(instruction, "cvt") && instruction->modifier_count == 2 &&
                   is_integer(instruction->modifiers[0]) && is_integer(instruction->modifiers[1]);
    return resizes || ts_has_opcode(instruction, "mov") ? operands[1].index : TS_NONE;
}

static bool stores_argument(const ts_instruction *instruction)
{
    return ts_has_opcode(instruction, "st") && instruction->operand_count == 2 &&
           ts_has_modifier(instruction, "param");
}

const ts_function *ts_receiving_function(const ts_module *module, uint32_t store,
                                         uint32_t *argument)
{
    const ts_instruction *first = &module->instructions[store], *next = first;
    // A function ends in a `ret`.
    while (stores_argument(next) && next - first < MAX_ARGUMENT_STORES)
        next++;
    ts_call call;
    if (next == first || !ts_call_parts(next, &call) || call.callee->kind != TS_OPERAND_FUNCTION)
        return NULL;
    for (*argument = 0; *argument < call.argument_count; ++*argument)
        if (call.arguments[*argument].kind == first->operands[0].kind &&
            call.arguments[*argument].index == first->operands[0].index)
            return &module->functions[call.callee->index];
    return NULL;
}

static bool names(const ts_operand *operand, uint32_t reg)
{
    for (uint32_t i = 0; operand->items && i < operand->count; i++)
        if (names(&operand->items[i], reg))
            return true;
    return operand->kind == TS_OPERAND_REGISTER && operand->index == reg;
}

// These move bits about, and unwritten ones are often among those that they leave behind.
static bool only_carries(const ts_instruction *instruction, uint32_t operand)
{
    return ts_has_opcode(instruction, "mov") || ts_has_opcode(instruction, "prmt") ||
           ts_has_opcode(instruction, "bfi") ||
           ((ts_has_opcode(instruction, "selp") || ts_has_opcode(instruction, "slct")) &&
            operand < 3) ||
           (ts_has_opcode(instruction, "shfl") && operand == 1);
}

static bool computes_with(const ts_instruction *instruction, uint32_t reg)
{
    uint32_t written;
    ts_destinations(instruction, &written);
    if (instruction->guard != TS_NONE || ts_copied_register(instruction) != TS_NONE)
        return instruction->guard == reg;
    for (uint32_t i = written > 0; i < instruction->operand_count; i++)
        if (names(&instruction->operands[i], reg) && !only_carries(instruction, i) &&
            !(ts_has_opcode(instruction, "st") && i == 1))
            return true;
    return false;
}

// Whether a function computes with a scalar argument before it can decide not to, as fmaxf does.
static bool computes_at_once(const ts_module *module, uint32_t store, unsigned depth)
{
    uint32_t argument, copies[MAX_FOLLOWED], count = 0;
    const ts_function *callee = ts_receiving_function(module, store, &argument);
    if (!callee || argument >= callee->parameter_count || depth == MAX_CALL_DEPTH)
        return false;
    const ts_operand *parameter = &callee->parameters[argument];
    for (uint32_t at = callee->first; at < TS_MIN(callee->end, callee->first + MAX_FOLLOWED);
         at++) {
        const ts_instruction *next = &module->instructions[at];
        const ts_operand *operands = next->operands;
        bool takes = ts_has_opcode(next, "ld") && next->operand_count == 2 &&
                     operands[0].kind == TS_OPERAND_REGISTER &&
                     operands[1].kind == parameter->kind && operands[1].index == parameter->index &&
                     operands[1].value == module->instructions[store].operands[0].value;
        for (uint32_t i = 0; i < count; i++) {
            if (computes_with(next, copies[i]) ||
                (stores_argument(next) && names(&operands[1], copies[i]) &&
                 computes_at_once(module, at, depth + 1)))
                return true;
            takes |= ts_copied_register(next) == copies[i];
        }
        if (next->guard != TS_NONE || ts_has_opcode(next, "bra") || ts_has_opcode(next, "brx"))
            break;
        if (takes)
            copies[count++] = operands[0].index;
    }
    return false;
}

bool ts_returns_number(const ts_register_map *map, const ts_instruction *store)
{
    const ts_operand *target = store->operands;
    if (!stores_argument(store) || target->kind != TS_OPERAND_SYMBOL)
        return false;
    const ts_symbol *result = &map->module->symbols[target->index];
    return result->span.begin < map->function->body.begin && result->scalar != TS_B8;
}

static ts_value_use use_in_own_code(const ts_register_map *map, uint32_t index, uint32_t reg)
{
    const ts_instruction *instruction = &map->module->instructions[index];
    if (computes_with(instruction, reg))
        return TS_USE_COMPUTED;
    if (!ts_has_opcode(instruction, "st") || instruction->guard != TS_NONE)
        return TS_USE_NONE;
    if (ts_returns_number(map, instruction))
        return TS_USE_STORED;
    if (stores_argument(instruction))
        return computes_at_once(map->module, index, 0) ? TS_USE_COMPUTED : TS_USE_PASSED;
    ts_address_base base =
        ts_operand_base(map->module, map->function, map->bases, instruction->operands);
    bool is_in_frame = (base.kind == TS_FROM_FRAME || base.kind == TS_FROM_SYMBOL) &&
                       base.symbol == map->function->frame;
    if (is_in_frame)
        return TS_USE_PASSED;
    return instruction->operands[1].items ? TS_USE_COPIED : TS_USE_STORED;
}

// Libraries work on whole tiles, unwritten tails and all.
ts_value_use ts_use_by(const ts_register_map *map, uint32_t instruction, uint32_t reg)
{
    ts_value_use use = use_in_own_code(map, instruction, reg);
    bool is_library = map->module->instructions[instruction].author != TS_BY_USER;
    return is_library && use > TS_USE_PASSED ? TS_USE_PASSED : use;
}

// Whether a wgmma that is sure to add to its accumulator follows the copy into that.
static bool is_accumulated(const ts_register_map *map, const ts_instruction *copy)
{
    const ts_instruction *next = copy, *end = &map->module->instructions[map->function->end - 1];
    while (next < end && next - copy < MAX_ACCUMULATORS &&
           (ts_has_opcode(next, "mov") || ts_has_opcode(next, "setp") ||
            ts_has_modifier(next, "fence")))
        next++;
    ts_matrix_instruction matrix;
    if (!ts_has_opcode(next, "wgmma") || ts_matrix_decode(next, &matrix) || !matrix.scale_d ||
        !names(next->operands, copy->operands[0].index))
        return false;
    const ts_operand *scale = matrix.scale_d;
    const ts_instruction *test =
        scale->kind == TS_OPERAND_REGISTER ? ts_only_writer(map, scale->index) : NULL;
    if (test && !strcmp(test->name, "setp.ne.b32") && test->operand_count == 3)
        scale = &test->operands[1];
    return scale->kind == TS_OPERAND_INTEGER && scale->value;
}

// nvcc copies each operand such as "+f" into a register of the assembly's own, and stores that
// back. A program's PTX lacks the comments that mark the assembly.
static bool enters_assembly(const ts_register_map *map, const ts_instruction *copy)
{
    const ts_instruction *next = copy, *end = &map->module->instructions[map->function->end - 1];
    uint32_t operand = copy->operands[0].index;
    if (!ts_has_opcode(copy, "mov") || map->first_holding[operand] != TS_NONE)
        return false;
    while (next < end && next - copy < MAX_ACCUMULATORS && ts_has_opcode(next, "mov"))
        next++;
    if (map->writer[operand] == TS_MANY_WRITERS)
        return !ts_has_opcode(next, "bra");
    TS_EACH_READER (reader, map, operand)
        if (!ts_has_opcode(&map->module->instructions[*reader], "st") ||
            stores_argument(&map->module->instructions[*reader]))
            return false;
    return ts_has_opcode(next, "st");
}

// The operand is stored back whether or not the assembly reads it.
static ts_value_use use_by_assembly(const ts_register_map *map, const ts_instruction *copy)
{
    uint32_t operand = copy->operands[0].index;
    TS_EACH_READER (reader, map, operand)
        if (ts_use_by(map, *reader, operand) == TS_USE_COMPUTED)
            return TS_USE_COMPUTED;
    if (is_accumulated(map, copy))
        return TS_USE_COMPUTED;
    return copy->author == TS_BY_USER ? TS_USE_NONE : TS_USE_PASSED;
}

ts_value_use ts_use_of(const ts_register_map *map, uint32_t reg)
{
    uint32_t copies[MAX_FOLLOWED] = {reg}, count = 1, budget = MAX_FOLLOWED * MAX_FOLLOWED;
    ts_value_use most = TS_USE_NONE;
    for (uint32_t i = 0; i < count; i++) {
        TS_EACH_READER (reader, map, copies[i]) {
            const ts_instruction *instruction = &map->module->instructions[*reader];
            if (!budget-- || most == TS_USE_COMPUTED)
                return most;
            if (ts_copied_register(instruction) == TS_NONE) {
                most = TS_MAX(most, ts_use_by(map, *reader, copies[i]));
                continue;
            }
            // Where paths meet, the copy may not be the value that is used.
            uint32_t copy = instruction->operands[0].index;
            if (enters_assembly(map, instruction))
                most = TS_MAX(most, use_by_assembly(map, instruction));
            else if (map->writer[copy] == TS_MANY_WRITERS)
                most = TS_MAX(most, TS_USE_PASSED);
            else if (count < MAX_FOLLOWED)
                copies[count++] = copy;
        }
    }
    return most;
}
