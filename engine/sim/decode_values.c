// Decodes the instructions that only compute.
#include "sim/decoder.h"
#include "sim/formats.h"

static sim_ref source(sim_decoder *decoder, uint32_t index)
{
    return ts_sim_source(decoder, &decoder->operands[index]);
}

// The form's computation on the first `count` sources, into the destination.
static sim_op plain_op(sim_decoder *decoder, uint32_t count)
{
    sim_op op = {.compute = decoder->form->compute, .mode = decoder->mode};
    for (uint32_t i = 0; i < count; i++)
        op.in[i] = source(decoder, 1 + i);
    op.out[0] = ts_sim_destination(decoder, &decoder->operands[0]);
    return op;
}

static void decode_plain(sim_decoder *decoder, uint32_t source_count)
{
    if (ts_sim_expect_operands(decoder, 1 + source_count, 1 + source_count))
        ts_sim_emit(decoder, plain_op(decoder, source_count));
}

void ts_decode_unary(sim_decoder *decoder)
{
    decode_plain(decoder, 1);
}

void ts_decode_binary(sim_decoder *decoder)
{
    decode_plain(decoder, 2);
}

void ts_decode_ternary(sim_decoder *decoder)
{
    decode_plain(decoder, 3);
}

void ts_decode_packed(sim_decoder *decoder)
{
    const sim_mode named = decoder->mode;
    decoder->mode = ts_sim_mode(ts_has_modifier(decoder->instruction, "s16x2") ? TS_S16 : TS_U16);
    decoder->mode.flags = named.flags;
    decoder->mode.variant = named.variant;
    decode_plain(decoder, 2);
}

// From one integer type to another: a single extension, unless the sign changes on the way to a
// type that a register may be wider than.
void ts_decode_resize(sim_decoder *decoder)
{
    sim_mode from = decoder->mode, to = ts_sim_mode(from.result_type);
    if (!ts_sim_expect_operands(decoder, 2, 2))
        return;
    sim_op op = plain_op(decoder, 1);
    if (to.bits <= from.bits)
        op.mode = to;
    else if (from.sign && !to.sign && to.bits < 64)
        op.compute = ts_op_convert_integer;
    ts_sim_emit(decoder, op);
}

static sim_mode part_mode(uint32_t bits, uint32_t position)
{
    sim_mode mode = ts_sim_mode(bits == 8 ? TS_B8 : bits == 16 ? TS_B16 : TS_B32);
    mode.variant = position;
    return mode;
}

static sim_ref set_part(sim_decoder *decoder, sim_ref whole, sim_ref part, sim_mode where)
{
    return ts_sim_emit_value(
        decoder, (sim_op){.compute = ts_op_set_part, .in = {whole, part}, .mode = where});
}

static sim_ref get_part(sim_decoder *decoder, sim_ref whole, sim_mode where)
{
    return ts_sim_emit_value(decoder,
                             (sim_op){.compute = ts_op_get_part, .in = {whole}, .mode = where});
}

static void move_rows(sim_decoder *decoder, uint32_t count)
{
    sim_ref from[2] = {0}, to[2] = {0};
    ts_sim_elements(decoder, &decoder->operands[1], false, from, count);
    ts_sim_elements(decoder, &decoder->operands[0], true, to, count);
    for (uint32_t i = 0; i < count; i++)
        ts_sim_emit_move(decoder, to[i], from[i]);
}

void ts_decode_move(sim_decoder *decoder)
{
    if (!ts_sim_expect_operands(decoder, 2, 2))
        return;
    bool unpacks = decoder->operands[0].kind == TS_OPERAND_LIST;
    const ts_operand *list = &decoder->operands[unpacks ? 0 : 1];
    if (decoder->mode.type == TS_B128 || list->kind != TS_OPERAND_LIST || list->count == 1) {
        move_rows(decoder, decoder->mode.type == TS_B128 ? 2 : 1);
        return;
    }
    sim_ref parts[4] = {0};
    uint32_t count = list->count == 4 ? 4 : 2, bits = decoder->mode.bits / count;
    if (bits < 8)
        ts_sim_refuse(decoder, "its type is too narrow for %u elements", count);
    ts_sim_elements(decoder, list, unpacks, parts, count);
    sim_ref whole = unpacks ? source(decoder, 1) : parts[0];
    for (uint32_t i = 0; i < count; i++) {
        if (unpacks)
            ts_sim_emit_move(decoder, parts[i],
                             get_part(decoder, whole, part_mode(bits, i * bits)));
        else if (i > 0)
            whole = set_part(decoder, whole, parts[i], part_mode(bits, i * bits));
    }
    if (!unpacks)
        ts_sim_emit_move(decoder, ts_sim_destination(decoder, &decoder->operands[0]), whole);
}

static sim_compute *boolean_operation(const ts_instruction *instruction)
{
    if (ts_has_modifier(instruction, "and"))
        return ts_op_and;
    if (ts_has_modifier(instruction, "or"))
        return ts_op_or;
    return ts_has_modifier(instruction, "xor") ? ts_op_xor : NULL;
}

// The two predicates of a comparison: its outcome and the opposite, or one for each half of a pair.
static bool compare(sim_decoder *decoder, sim_ref outcomes[2])
{
    sim_compute *combine = boolean_operation(decoder->instruction);
    if (!ts_sim_expect_operands(decoder, combine ? 4 : 3, combine ? 4 : 3))
        return false;
    sim_op op = {.compute = decoder->form->compute};
    op.in[0] = source(decoder, 1);
    op.in[1] = source(decoder, 2);
    sim_ref outcome = ts_sim_emit_value(decoder, op);
    if (sim_is_pair(decoder->mode.type)) {
        outcomes[0] = get_part(decoder, outcome, part_mode(16, 0));
        outcomes[1] = get_part(decoder, outcome, part_mode(16, 16));
    } else {
        outcomes[0] = outcome;
        outcomes[1] = ts_sim_emit_value(
            decoder, (sim_op){.compute = ts_op_not, .in = {outcome}, .mode = ts_sim_mode(TS_PRED)});
    }
    for (int i = 0; combine && i < 2; i++)
        outcomes[i] = ts_sim_emit_value(
            decoder, (sim_op){.compute = combine, .in = {outcomes[i], source(decoder, 3)}});
    return true;
}

void ts_decode_setp(sim_decoder *decoder)
{
    sim_ref outcomes[2], destinations[2];
    if (decoder->instruction->operand_count == 3 && decoder->operands[0].kind != TS_OPERAND_PAIR &&
        !boolean_operation(decoder->instruction)) {
        decode_plain(decoder, 2);
    } else if (compare(decoder, outcomes)) {
        ts_sim_destination_pair(decoder, &decoder->operands[0], destinations);
        ts_sim_emit_move(decoder, destinations[0], outcomes[0]);
        ts_sim_emit_move(decoder, destinations[1], outcomes[1]);
    }
}

static sim_ref select_row(sim_decoder *decoder, sim_ref chosen, sim_ref other, sim_ref predicate)
{
    return ts_sim_emit_value(decoder,
                             (sim_op){.compute = ts_op_select, .in = {chosen, other, predicate}});
}

void ts_decode_set(sim_decoder *decoder)
{
    sim_ref outcomes[2];
    if (!compare(decoder, outcomes))
        return;
    ts_scalar type = decoder->mode.result_type;
    bool is_integer = type == TS_U16 || type == TS_S16 || type == TS_U32 || type == TS_S32;
    sim_ref truth = ts_sim_number(
        decoder, is_integer ? UINT32_MAX : ts_sim_narrow(ts_sim_format(type), 1, SIM_NEAREST_EVEN));
    sim_ref result = select_row(decoder, truth, SIM_ZERO, outcomes[0]);
    if (sim_is_pair(decoder->mode.type))
        result = set_part(decoder, result, select_row(decoder, truth, SIM_ZERO, outcomes[1]),
                          part_mode(16, 16));
    ts_sim_emit_move(decoder, ts_sim_destination(decoder, &decoder->operands[0]), result);
}

void ts_decode_slct(sim_decoder *decoder)
{
    if (!ts_sim_expect_operands(decoder, 4, 4))
        return;
    sim_ref is_positive = ts_sim_emit_value(
        decoder, (sim_op){.compute = decoder->form->compute, .in = {source(decoder, 3)}});
    decoder->mode = ts_sim_mode(decoder->mode.result_type);
    sim_op op = plain_op(decoder, 2);
    op.compute = ts_op_select;
    op.in[2] = is_positive;
    ts_sim_emit(decoder, op);
}

// An op has three sources, so the field's start and length travel in one.
void ts_decode_bfi(sim_decoder *decoder)
{
    if (!ts_sim_expect_operands(decoder, 5, 5))
        return;
    sim_op op = plain_op(decoder, 3);
    op.in[2] = set_part(decoder, op.in[2], source(decoder, 4), part_mode(8, 8));
    ts_sim_emit(decoder, op);
}

void ts_decode_lop3(sim_decoder *decoder)
{
    if (!ts_sim_expect_operands(decoder, 5, 5))
        return;
    if (decoder->operands[4].kind != TS_OPERAND_INTEGER)
        ts_sim_refuse(decoder, "its truth table is not a number");
    decoder->mode.variant = (uint8_t)decoder->operands[4].value;
    ts_sim_emit(decoder, plain_op(decoder, 3));
}

// add.cc, addc, sub.cc, subc, mad.cc and madc. A subtraction adds the complement and one, so its
// carry is set when nothing was borrowed.
void ts_decode_carry(sim_decoder *decoder)
{
    const char *opcode = decoder->instruction->opcode;
    bool subtracts = decoder->form->compute == ts_op_not;
    bool multiplies = decoder->form->compute && !subtracts;
    if (!ts_sim_expect_operands(decoder, multiplies ? 4 : 3, multiplies ? 4 : 3))
        return;
    if (!decoder->carry)
        decoder->carry = ts_sim_new_rows(decoder, 1);
    sim_op op = plain_op(decoder, 2);
    sim_ref destination = op.out[0];
    if (multiplies) {
        op.in[0] = ts_sim_emit_value(decoder, op);
        op.in[1] = source(decoder, 3);
    } else if (subtracts) {
        op.in[1] = ts_sim_emit_value(decoder, (sim_op){.compute = ts_op_not, .in = {op.in[1]}});
    }
    bool takes_carry = opcode[strlen(opcode) - 1] == 'c';
    op.in[2] = takes_carry ? decoder->carry : ts_sim_number(decoder, subtracts);
    op.compute = ts_op_add_with_carry;
    sim_ref sum = ts_sim_emit_value(decoder, op);
    if (ts_has_modifier(decoder->instruction, "cc")) {
        op.compute = ts_op_carry;
        op.out[0] = decoder->carry;
        ts_sim_emit(decoder, op);
    }
    ts_sim_emit_move(decoder, destination, sum);
}
