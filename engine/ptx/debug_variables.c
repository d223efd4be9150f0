// Finds the user's functions and variables in the debug information, and where each one lives.
#include <stdlib.h>
#include <string.h>

#include "ptx/dwarf.h"

enum { MAX_PROLOGUE = 256 }; // instructions, in which a kernel loads its parameters

typedef struct reader {
    ts_ptx_reading *reading;
    ts_module *module;
    ts_dwarf dwarf;
    ts_type_reader types;
    ts_names registers; // of the function being read
    uint32_t next_parameter, missing_parameters;
} reader;

typedef struct scope {
    uint32_t function; // TS_NONE outside the user's functions
    uint32_t first, end;
    bool is_outermost;
    const ts_inlined_call *inlined;
} scope;

static const char *keep(reader *reader, const char *text)
{
    return ts_arena_copy(&reader->module->arena, text,
                         ts_spend(reader->module, 0) ? strlen(text) : 0);
}

// DW_OP_regx's number spells the register's name, first letter in the highest byte.
static uint32_t spelled_register(const reader *reader, uint64_t spelling)
{
    char name[sizeof spelling];
    size_t first = sizeof name;
    for (; spelling; spelling >>= 8)
        name[--first] = (char)spelling;
    return ts_names_get(&reader->registers, name + first, sizeof name - first);
}

// Reads `DW_OP_addr symbol [DW_OP_plus_uconst offset]`. Returns TS_NONE for anything else.
static uint32_t addressed_symbol(const reader *reader, ts_cursor expression, uint64_t *offset)
{
    if (!expression.next || ts_take_fixed(&expression, 1) != DW_OP_addr)
        return TS_NONE;
    uint64_t symbol = ts_take_fixed(&expression, sizeof(uint64_t)) - TS_SYMBOL_ADDRESS;
    bool has_offset = ts_take_fixed(&expression, 1) == DW_OP_plus_uconst;
    *offset = has_offset ? ts_take_leb128(&expression, false) : 0;
    return symbol < reader->module->symbol_count ? (uint32_t)symbol : TS_NONE;
}

// Reads `{[DW_OP_regx name] DW_OP_piece size}` or a lone `DW_OP_regx name`.
static void read_registers(reader *reader, ts_cursor expression, const ts_variable *variable)
{
    for (uint64_t offset = 0; offset < variable->type->size;) {
        uint64_t operation = ts_take_fixed(&expression, 1);
        if (operation == DW_OP_regx) {
            uint32_t holder = spelled_register(reader, ts_take_leb128(&expression, false));
            if (holder != TS_NONE)
                TS_PUSH(reader->reading->holdings,
                        (ts_holding){(uint32_t)reader->reading->variables.count, (uint32_t)offset,
                                     holder});
            operation = ts_take_fixed(&expression, 1);
        }
        if (operation != DW_OP_piece)
            return;
        uint64_t piece_size = ts_take_leb128(&expression, false);
        offset += TS_MIN(piece_size, variable->type->size);
    }
}

static void read_place(reader *reader, ts_cursor expression, ts_variable *variable)
{
    // Any number of variables may share one place, which is then read for each.
    if (!ts_spend(reader->module,
                  (uint64_t)(expression.end - expression.next + 1) * sizeof(ts_holding)))
        return;
    uint64_t offset;
    uint32_t symbol = addressed_symbol(reader, expression, &offset);
    if (symbol == TS_NONE) {
        read_registers(reader, expression, variable);
    } else if (symbol == reader->module->functions[variable->function].frame) {
        uint64_t size = reader->module->symbols[symbol].size;
        if (offset <= size && variable->type->size <= size - offset)
            variable->frame_offset = (uint32_t)offset;
    }
}

// A list's ranges follow the order of the text and not the flow of control, so they are ignored:
// a variable changes whenever a thread writes any register that ever holds it.
static void read_places(reader *reader, const ts_attribute *location, ts_variable *variable)
{
    if (location->block.next) {
        read_place(reader, location->block, variable);
        return;
    }
    ts_cursor list = ts_section_cursor(&reader->reading->sections[TS_DEBUG_LOC], location->number);
    for (;;) {
        uint64_t begin = ts_take_fixed(&list, sizeof(uint64_t));
        uint64_t end = ts_take_fixed(&list, sizeof(uint64_t));
        if ((!begin && !end) || !ts_spend(reader->module, 0))
            return;
        read_place(reader, ts_take_bytes(&list, ts_take_fixed(&list, 2)), variable);
    }
}

static const uint8_t *read_constant(reader *reader, uint32_t entry, uint64_t size)
{
    const ts_attribute *constant = ts_entry_attribute(&reader->dwarf, entry, DW_AT_const_value);
    if (!constant || constant->text)
        return NULL;
    const void *bytes = constant->block.next ? constant->block.next : (void *)&constant->number;
    uint64_t available = constant->block.next ? constant->number : sizeof constant->number;
    return size <= available ? ts_arena_copy(&reader->module->arena, bytes, size) : NULL;
}

static void name_symbol(reader *reader, uint32_t index, const char *name, const ts_type *type)
{
    ts_symbol *symbol = &reader->module->symbols[index];
    symbol->source_name = ts_unmangled(&reader->module->arena, name);
    if (type->size == symbol->size || (!symbol->size && type->kind == TS_TYPE_ARRAY))
        symbol->type = type;
}

// The symbol of the parameter that a variable's place or registers lead back to, or TS_NONE.
static uint32_t traced_parameter(reader *reader, uint32_t entry, uint32_t kernel)
{
    const ts_attribute *location = ts_entry_attribute(&reader->dwarf, entry, DW_AT_location);
    const ts_function *function = &reader->module->functions[kernel];
    uint64_t offset;
    uint32_t symbol = location ? addressed_symbol(reader, location->block, &offset) : TS_NONE;
    if (!location || symbol != TS_NONE)
        return symbol;
    __auto_type holdings = &reader->reading->holdings;
    size_t before = holdings->count;
    read_places(reader, location,
                &(ts_variable){.type = ts_builtin_type(TS_TYPE_UNSIGNED, 1), .function = kernel});
    uint32_t end = TS_MIN(function->end, function->first + MAX_PROLOGUE);
    for (uint32_t i = function->first; before < holdings->count && i < end; i++) {
        const ts_instruction *load = &reader->module->instructions[i];
        if (ts_has_opcode(load, "ld") && load->operand_count == 2 &&
            load->operands[0].index == holdings->items[before].source_register &&
            load->operands[1].kind == TS_OPERAND_SYMBOL)
            symbol = load->operands[1].index;
    }
    holdings->count = before;
    return symbol;
}

// Returns the symbol of a kernel's next parameter, or TS_NONE. nvcc leaves out those that have no
// name, and those that only code after a `return` uses.
static uint32_t take_kernel_parameter(reader *reader, uint32_t entry, const scope *scope)
{
    if (scope->function == TS_NONE || !scope->is_outermost ||
        reader->dwarf.entries.items[entry].tag != DW_TAG_formal_parameter)
        return TS_NONE;
    const ts_function *function = &reader->module->functions[scope->function];
    if (!function->is_kernel || reader->next_parameter >= function->parameter_count)
        return TS_NONE;
    uint32_t traced = traced_parameter(reader, entry, scope->function);
    uint32_t latest =
        TS_MIN(reader->next_parameter + reader->missing_parameters, function->parameter_count - 1);
    for (uint32_t i = reader->next_parameter; i <= latest; i++) {
        if (function->parameters[i].index == traced) {
            reader->missing_parameters -= i - reader->next_parameter;
            reader->next_parameter = i;
        }
    }
    uint32_t symbol = function->parameters[reader->next_parameter++].index;
    return reader->module->symbols[symbol].source_name ? TS_NONE : symbol; // an annotation named it
}

static void add_local(reader *reader, uint32_t entry, ts_variable variable)
{
    const ts_attribute *location = ts_entry_attribute(&reader->dwarf, entry, DW_AT_location);
    size_t holdings_before = reader->reading->holdings.count;
    if (!variable.type->size || variable.type->size > TS_MAX_LOCAL_BYTES ||
        !ts_spend(reader->module, sizeof variable))
        return;
    if (location)
        read_places(reader, location, &variable);
    variable.constant = read_constant(reader, entry, variable.type->size);
    if (variable.frame_offset != TS_NONE) {
        reader->reading->holdings.count = holdings_before;
        variable.kernel_parameter = TS_NONE;
    }
    if (variable.frame_offset != TS_NONE || variable.constant ||
        variable.kernel_parameter != TS_NONE || reader->reading->holdings.count > holdings_before)
        TS_PUSH(reader->reading->variables, variable);
}

static void read_variable(reader *reader, uint32_t entry, const scope *scope)
{
    const ts_dwarf *dwarf = &reader->dwarf;
    uint32_t parameter = take_kernel_parameter(reader, entry, scope);
    const ts_attribute *location = ts_entry_attribute(dwarf, entry, DW_AT_location);
    uint64_t offset;
    uint32_t symbol = location ? addressed_symbol(reader, location->block, &offset) : TS_NONE;
    ts_space space = symbol == TS_NONE ? TS_SPACE_LOCAL : reader->module->symbols[symbol].space;
    bool is_local = space == TS_SPACE_LOCAL || space == TS_SPACE_PARAM;
    uint32_t source =
        ts_source_of_file(reader->reading, ts_entry_number(dwarf, entry, DW_AT_decl_file));
    const char *name = ts_entry_name(dwarf, entry);
    // It is declared nowhere.
    if (name && !strcmp(name, "this") && scope->is_outermost)
        source = reader->module->functions[scope->function].location.source;
    bool is_users = source != TS_NONE;
    if (!name || (is_local && parameter == TS_NONE && (!is_users || scope->function == TS_NONE)))
        return;

    name = keep(reader, name);
    const ts_type *type = ts_read_type(&reader->types, ts_entry_type(dwarf, entry));
    if (!is_local) {
        name_symbol(reader, symbol, name, type);
        reader->module->symbols[symbol].is_internal = !is_users;
        if (is_users)
            reader->module->symbols[symbol].declared =
                (ts_location){source, (uint32_t)ts_entry_number(dwarf, entry, DW_AT_decl_line)};
        return;
    }
    if (parameter != TS_NONE) {
        name_symbol(reader, parameter, name, type);
        if (type->size != reader->module->symbols[parameter].size)
            parameter = TS_NONE;
    }
    add_local(
        reader, entry,
        (ts_variable){.name = name,
                      .type = type,
                      .key = dwarf->entries.items[entry].offset,
                      .function = scope->function,
                      .scope_first = scope->first,
                      .scope_end = scope->end,
                      .source = is_users ? source : 0,
                      .line = (uint32_t)ts_entry_number(dwarf, entry, DW_AT_decl_line),
                      .is_parameter = dwarf->entries.items[entry].tag == DW_TAG_formal_parameter,
                      .frame_offset = TS_NONE,
                      .kernel_parameter = parameter});
}

static scope enter_function(reader *reader, uint32_t entry)
{
    uint64_t first = ts_entry_number(&reader->dwarf, entry, DW_AT_low_pc) - 1;
    if (first >= reader->module->instruction_count)
        return (scope){.function = TS_NONE};
    uint32_t index = reader->module->instructions[first].function;
    ts_function *function = &reader->module->functions[index];
    const char *name = ts_entry_name(&reader->dwarf, entry);
    if (function->source_name || !name)
        return (scope){.function = TS_NONE};
    function->source_name = keep(reader, name);
    if (!function->is_user && !function->is_kernel)
        return (scope){.function = TS_NONE};

    reader->next_parameter = 0;
    reader->missing_parameters = function->parameter_count;
    TS_EACH_CHILD (child, &reader->dwarf, entry)
        if (reader->dwarf.entries.items[child].tag == DW_TAG_formal_parameter)
            reader->missing_parameters -= reader->missing_parameters > 0;
    ts_names_free(&reader->registers);
    for (uint32_t i = 0; i < function->register_count; i++) {
        const char *register_name = function->registers[i].name;
        ts_names_set(&reader->registers, register_name, strlen(register_name), i);
    }
    return (scope){index, function->first, function->end, true};
}

static scope enter_block(const reader *reader, uint32_t entry, scope outer)
{
    uint64_t first = ts_entry_number(&reader->dwarf, entry, DW_AT_low_pc) - 1;
    uint64_t end = ts_entry_number(&reader->dwarf, entry, DW_AT_high_pc) - 1;
    if (first >= outer.first && first < end && end <= outer.end)
        return (scope){outer.function, (uint32_t)first, (uint32_t)end, false, outer.inlined};
    outer.is_outermost = false;
    return outer;
}

static scope enter_inlined_call(reader *reader, uint32_t entry, scope outer)
{
    const ts_dwarf *dwarf = &reader->dwarf;
    scope inner = enter_block(reader, entry, outer);
    const char *name = ts_entry_name(dwarf, entry);
    uint32_t declared =
        ts_source_of_file(reader->reading, ts_entry_number(dwarf, entry, DW_AT_decl_file));
    if (!name || declared == TS_NONE ||
        ts_entry_number(dwarf, entry, DW_AT_low_pc) - 1 != inner.first ||
        !ts_spend(reader->module, inner.end - inner.first))
        return inner;
    ts_inlined_call call = {keep(reader, name), .outer = outer.inlined};
    uint32_t source =
        ts_source_of_file(reader->reading, ts_entry_number(dwarf, entry, DW_AT_call_file));
    if (source != TS_NONE)
        call.call = (ts_location){source, (uint32_t)ts_entry_number(dwarf, entry, DW_AT_call_line)};
    inner.inlined = ts_arena_copy(&reader->module->arena, &call, sizeof call);
    for (uint32_t i = inner.first; i < inner.end; i++)
        reader->module->instructions[i].inlined = inner.inlined;
    return inner;
}

// A function's variables are all read before a function nested in it, which has its own registers.
static void read_children(reader *reader, uint32_t parent, scope within)
{
    TS_EACH_CHILD (child, &reader->dwarf, parent) {
        uint32_t tag = reader->dwarf.entries.items[child].tag;
        if (tag == DW_TAG_variable || tag == DW_TAG_formal_parameter)
            read_variable(reader, child, &within);
        else if (tag == DW_TAG_inlined_subroutine)
            read_children(reader, child, enter_inlined_call(reader, child, within));
        else if (tag != DW_TAG_subprogram)
            read_children(reader, child, enter_block(reader, child, within));
    }
}

bool ts_read_debug_information(ts_ptx_reading *reading, ts_error *error)
{
    reader reader = {.reading = reading, .module = reading->module};
    bool whole = ts_dwarf_read(&reader.dwarf, reading, error);
    if (whole) {
        const ts_entry *entries = reader.dwarf.entries.items;
        ts_type_reader_open(&reader.types, &reader.dwarf, &reading->module->arena);
        for (uint32_t unit = 0; unit < reader.dwarf.entries.count; unit = entries[unit].end)
            read_children(&reader, unit, (scope){.function = TS_NONE});
        for (uint32_t entry = 0; entry < reader.dwarf.entries.count; entry++)
            if (entries[entry].tag == DW_TAG_subprogram)
                read_children(&reader, entry, enter_function(&reader, entry));
        ts_type_reader_close(&reader.types);
    }
    ts_dwarf_free(&reader.dwarf);
    ts_names_free(&reader.registers);
    return whole;
}
