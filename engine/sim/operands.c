// Turns operands into rows, checking their kinds, and adds ops to the listing.
#include <stdlib.h>

#include "sim/addresses.h"
#include "sim/decoder.h"
#include "sim/formats.h"
#include "sim/sim.h"

enum { MAX_OPS = 4 << 20, MAX_FUNCTION_ROWS = 4 << 20 };

void ts_sim_describe_place(const ts_module *module, uint32_t instruction, ts_buffer *text)
{
    const ts_instruction *at = &module->instructions[instruction];
    if (at->location.line)
        ts_buffer_printf(text, "%s:%u", module->sources[at->location.source].path,
                         at->location.line);
    else
        ts_buffer_printf(text, "PTX line %u, in %s", at->ptx_line,
                         module->functions[at->function].source_name);
}

void ts_sim_refuse(sim_decoder *decoder, const char *format, ...)
{
    if (decoder->refusal)
        return;
    ts_buffer text = {0};
    va_list arguments;
    va_start(arguments, format);
    ts_buffer_vprintf(&text, format, arguments);
    va_end(arguments);
    decoder->refusal = ts_arena_copy(&decoder->code->arena, text.data, text.size);
    free(text.data);
}

static void give_up(sim_decoder *decoder, int limit, const char *things)
{
    decoder->is_too_large = true;
    ts_error_set(decoder->error, "the simulator cannot run a kernel with more than %d %s", limit,
                 things);
}

bool ts_sim_expect_operands(sim_decoder *decoder, uint32_t least, uint32_t most)
{
    uint32_t count = decoder->instruction->operand_count;
    if (count < least || count > most)
        ts_sim_refuse(decoder, "it has %u operands, not %u", count, count < least ? least : most);
    return !decoder->refusal;
}

sim_ref ts_sim_new_rows(sim_decoder *decoder, uint64_t count)
{
    if (count > MAX_FUNCTION_ROWS - decoder->row_count) {
        give_up(decoder, MAX_FUNCTION_ROWS, "values in one function");
        return SIM_REF(SIM_FRAME, 0);
    }
    decoder->row_count += count;
    return SIM_REF(SIM_FRAME, decoder->row_count - count);
}

static sim_ref constant(sim_decoder *decoder, uint32_t symbol, uint64_t value)
{
    const uint64_t key[] = {symbol, value};
    uint32_t index = ts_names_get(&decoder->constants, (const char *)key, sizeof key);
    if (index == TS_NONE) {
        index = (uint32_t)decoder->code->constants.count;
        if (index >= SIM_MAX_CONSTANTS)
            give_up(decoder, SIM_MAX_CONSTANTS, "constants");
        TS_PUSH(decoder->code->constants, (sim_constant){value, symbol});
        ts_names_set(&decoder->constants, ts_arena_copy(&decoder->arena, key, sizeof key),
                     sizeof key, index);
    }
    return SIM_REF(SIM_CONSTANT, index);
}

sim_ref ts_sim_number(sim_decoder *decoder, uint64_t value)
{
    return constant(decoder, TS_NONE, value);
}

static sim_ref add_offset(sim_decoder *decoder, sim_ref row, uint64_t offset)
{
    if (!offset)
        return row;
    return ts_sim_emit_value(
        decoder, (sim_op){.compute = ts_op_add, .in = {row, ts_sim_number(decoder, offset)}});
}

sim_ref ts_sim_symbol_address(sim_decoder *decoder, uint32_t symbol, uint64_t offset)
{
    const ts_symbol *declared = &decoder->module->symbols[symbol];
    const sim_home *home = &decoder->homes[symbol];
    if (home->is_on_stack)
        return add_offset(decoder, decoder->stack_base, home->stack_offset + offset);
    if (declared->space != TS_SPACE_PARAM && declared->space != TS_SPACE_LOCAL)
        return constant(decoder, symbol, offset);
    if (home->rows || declared->space == TS_SPACE_LOCAL)
        ts_sim_refuse(decoder, "%s has no address", declared->name);
    return ts_sim_number(decoder, sim_own_address(SIM_PARAM_BASE) + declared->offset + offset);
}

static bool is_wide_register(const sim_decoder *decoder, const ts_operand *operand)
{
    return operand->kind == TS_OPERAND_REGISTER &&
           decoder->function->registers[operand->index].scalar == TS_B128;
}

static sim_ref register_row(sim_decoder *decoder, const ts_operand *operand)
{
    sim_ref *row = &decoder->registers[operand->index];
    if (!*row)
        *row = ts_sim_new_rows(decoder, is_wide_register(decoder, operand) ? 2 : 1);
    return *row;
}

static sim_ref special_register(sim_decoder *decoder, const char *name)
{
    if (strcmp(name, "WARP_SZ") == 0)
        return ts_sim_number(decoder, TS_WARP_SIZE);
    sim_op op = {.action = ts_do_read_special, .mode = ts_sim_mode(TS_U64)};
    op.mode.variant = ts_sim_special_named(name);
    if (op.mode.variant == TS_NONE)
        ts_sim_refuse(decoder, "%s is not supported", name);
    return ts_sim_emit_value(decoder, op);
}

// A literal takes the precision of the instruction that it stands in.
static uint64_t literal(const sim_mode *mode, const ts_operand *operand)
{
    uint64_t bits = (uint64_t)operand->value;
    if (operand->kind == TS_OPERAND_FLOAT && mode->type == TS_F64)
        return sim_f64_bits(sim_f32(bits));
    if (operand->kind == TS_OPERAND_DOUBLE && mode->bits == 32)
        return sim_f32_bits((float)sim_f64(bits));
    return mode->type == TS_PRED ? bits != 0 : bits;
}

sim_ref ts_sim_source(sim_decoder *decoder, const ts_operand *operand)
{
    switch (operand->kind) {
    case TS_OPERAND_REGISTER: {
        sim_ref row = add_offset(decoder, register_row(decoder, operand), operand->value);
        if (!operand->negated)
            return row;
        return ts_sim_emit_value(
            decoder, (sim_op){.compute = ts_op_not, .in = {row}, .mode = ts_sim_mode(TS_PRED)});
    }
    case TS_OPERAND_INTEGER:
    case TS_OPERAND_FLOAT:
    case TS_OPERAND_DOUBLE:
        return ts_sim_number(decoder, literal(&decoder->mode, operand));
    case TS_OPERAND_SPECIAL:
        return special_register(decoder, operand->name);
    case TS_OPERAND_SYMBOL:
        return ts_sim_symbol_address(decoder, operand->index, operand->value);
    case TS_OPERAND_FUNCTION:
        return ts_sim_number(decoder, TS_FUNCTION_BASE + operand->index);
    default:
        ts_sim_refuse(decoder, "an operand is not a single value");
        return SIM_ZERO;
    }
}

sim_ref ts_sim_destination(sim_decoder *decoder, const ts_operand *operand)
{
    if (operand->kind == TS_OPERAND_REGISTER && !operand->is_address)
        return register_row(decoder, operand);
    if (operand->kind != TS_OPERAND_SINK)
        ts_sim_refuse(decoder, "its destination is not a register");
    return ts_sim_new_rows(decoder, 1);
}

void ts_sim_destination_pair(sim_decoder *decoder, const ts_operand *operand, sim_ref pair[2])
{
    bool is_pair = operand->kind == TS_OPERAND_PAIR && operand->count == 2;
    pair[0] = ts_sim_destination(decoder, is_pair ? &operand->items[0] : operand);
    pair[1] =
        is_pair ? ts_sim_destination(decoder, &operand->items[1]) : ts_sim_new_rows(decoder, 1);
}

void ts_sim_elements(sim_decoder *decoder, const ts_operand *operand, bool written, sim_ref *rows,
                     uint32_t count)
{
    if (count == 2 && is_wide_register(decoder, operand)) {
        rows[0] = register_row(decoder, operand);
        rows[1] = sim_row_after(rows[0], 1);
        return;
    }
    bool is_list = operand->kind == TS_OPERAND_LIST;
    if (count != (is_list ? operand->count : 1)) {
        ts_sim_refuse(decoder, "an operand does not have %u elements", count);
        return;
    }
    for (uint32_t i = 0; i < count; i++) {
        const ts_operand *item = is_list ? &operand->items[i] : operand;
        rows[i] = written ? ts_sim_destination(decoder, item) : ts_sim_source(decoder, item);
    }
}

sim_ref *ts_sim_element_list(sim_decoder *decoder, const ts_operand *operand, bool written,
                             uint32_t *count)
{
    *count = operand->kind == TS_OPERAND_LIST ? operand->count : 1;
    sim_ref *rows = ts_arena_alloc(&decoder->code->arena, *count, sizeof *rows);
    ts_sim_elements(decoder, operand, written, rows, *count);
    return rows;
}

sim_ref ts_sim_generic_address(sim_decoder *decoder, const ts_operand *address, ts_space space)
{
    if (!address->is_address)
        ts_sim_refuse(decoder, "its address is not in brackets");
    if (address->kind == TS_OPERAND_SYMBOL)
        space = decoder->module->symbols[address->index].space;
    if (space == TS_SPACE_GENERIC || space == TS_SPACE_GLOBAL)
        return ts_sim_source(decoder, address);
    ts_operand base = *address;
    bool is_literal = base.kind == TS_OPERAND_INTEGER;
    base.value = is_literal ? base.value : 0;
    sim_op op = {.compute = ts_op_to_generic, .in = {ts_sim_source(decoder, &base)}};
    op.in[1] = ts_sim_number(decoder, is_literal ? 0 : (uint64_t)address->value);
    return ts_sim_emit_value(decoder, op);
}

static uint32_t symbol_row_count(const ts_symbol *symbol)
{
    uint64_t size = TS_MIN(TS_MAX(symbol->size, 1), TS_MAX_LOCAL_BYTES);
    return (uint32_t)((size + sizeof(uint64_t) - 1) / sizeof(uint64_t));
}

uint32_t ts_sim_rows_taken(const sim_decoder *decoder, const ts_operand *parameter)
{
    if (parameter->kind == TS_OPERAND_SYMBOL)
        return symbol_row_count(&decoder->module->symbols[parameter->index]);
    return is_wide_register(decoder, parameter) ? 2 : 1;
}

sim_ref ts_sim_parameter_rows(sim_decoder *decoder, uint32_t symbol)
{
    const ts_symbol *declared = &decoder->module->symbols[symbol];
    sim_home *home = &decoder->homes[symbol];
    if (declared->space != TS_SPACE_PARAM || declared->size > TS_MAX_LOCAL_BYTES ||
        declared->function != decoder->instruction->function)
        ts_sim_refuse(decoder, "%s cannot be a parameter", declared->name);
    if (!home->rows)
        home->rows = ts_sim_new_rows(decoder, symbol_row_count(declared));
    return home->rows;
}

static void append(sim_decoder *decoder, sim_op *op)
{
    if (decoder->listing->ops.count == MAX_OPS)
        give_up(decoder, MAX_OPS, "operations");
    if (decoder->is_too_large)
        return;
    if (!op->mode.bits)
        op->mode = decoder->mode;
    while (op->out_count < SIM_MAX_ELEMENTS && op->out[op->out_count])
        op->out_count++;
    op->instruction = (uint32_t)(decoder->instruction - decoder->module->instructions);
    TS_PUSH(decoder->listing->ops, *op);
}

void ts_sim_emit(sim_decoder *decoder, sim_op op)
{
    op.site = TS_NONE;
    append(decoder, &op);
}

void ts_sim_emit_at_site(sim_decoder *decoder, sim_op op, ts_event_kind kind)
{
    bool reports = decoder->site != TS_NONE && decoder->module->sites[decoder->site].kind == kind;
    op.site = reports ? decoder->site : TS_NONE;
    bool stays_on_stack = TS_SIM_STOP(kind) & TS_SIM_STOP_AT_ACCESSES && op.base_size;
    op.stop = reports && !stays_on_stack ? TS_SIM_STOP(kind) : 0;
    append(decoder, &op);
}

void ts_sim_emit_extended(sim_decoder *decoder, sim_op op, sim_extension extension)
{
    op.extension = ts_arena_copy(&decoder->code->arena, &extension, sizeof extension);
    if (decoder->site == TS_NONE)
        ts_sim_emit(decoder, op);
    else
        ts_sim_emit_at_site(decoder, op, decoder->module->sites[decoder->site].kind);
}

void ts_sim_emit_warp_wide(sim_decoder *decoder, sim_op op, sim_extension extension)
{
    extension.when_whole = op.action;
    op.action = ts_do_warp_wide;
    ts_sim_emit_extended(decoder, op, extension);
}

void ts_sim_emit_move(sim_decoder *decoder, sim_ref to, sim_ref from)
{
    ts_sim_emit(decoder, (sim_op){.compute = ts_op_move, .out = {to}, .in = {from}});
}

sim_ref ts_sim_emit_value(sim_decoder *decoder, sim_op op)
{
    op.out[0] = ts_sim_new_rows(decoder, 1);
    ts_sim_emit(decoder, op);
    return op.out[0];
}
