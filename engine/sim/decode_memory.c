// Decodes loads, stores, atomics and the instructions that move the stack.
#include "sim/decoder.h"

enum { DEFAULT_ALLOCA_ALIGNMENT = 8 };

ts_space ts_sim_named_space(const ts_instruction *instruction)
{
    static const char *const names[] = {[TS_SPACE_GLOBAL] = "global",
                                        [TS_SPACE_SHARED] = "shared",
                                        [TS_SPACE_CONST] = "const",
                                        [TS_SPACE_LOCAL] = "local",
                                        [TS_SPACE_PARAM] = "param"};
    for (uint32_t i = 0; i < instruction->modifier_count; i++)
        for (ts_space space = TS_SPACE_GLOBAL; space < TS_COUNT(names); space++)
            if (strncmp(instruction->modifiers[i], names[space], strlen(names[space])) == 0)
                return space;
    return TS_SPACE_GENERIC;
}

static sim_op begin_access(sim_decoder *decoder, sim_action *action)
{
    const ts_instruction *instruction = decoder->instruction;
    uint32_t count = ts_has_modifier(instruction, "v2")   ? 2
                     : ts_has_modifier(instruction, "v4") ? 4
                     : ts_has_modifier(instruction, "v8") ? 8
                                                          : 1;
    uint32_t width = count * ts_scalar_size(decoder->mode.type);
    if (width > TS_MAX_ACCESS_BYTES) {
        ts_sim_refuse(decoder, "it moves more than %d bytes", TS_MAX_ACCESS_BYTES);
        width = 0;
    }
    return (sim_op){.action = action,
                    .compute = decoder->form->compute,
                    .element_count = (uint8_t)(width * 8 / decoder->mode.bits),
                    .width = (uint8_t)width,
                    .space = ts_sim_named_space(instruction)};
}

static void keep_inside_base(const sim_decoder *decoder, const ts_site *site, sim_op *op)
{
    uint64_t whole = decoder->module->symbols[site->base_symbol].size;
    op->in[SIM_STACK_BASE] = decoder->stack_base;
    op->base_offset = decoder->homes[site->base_symbol].stack_offset + site->base_offset;
    op->base_size = site->base_size ? site->base_size : (uint32_t)TS_MIN(whole, UINT32_MAX);
}

// Gives the op a generic address, and emits it.
static void finish_access(sim_decoder *decoder, sim_op op, const ts_operand *address,
                          ts_event_kind kind)
{
    const ts_module *module = decoder->module;
    ts_operand base = *address;
    if (base.kind == TS_OPERAND_REGISTER &&
        (op.space == TS_SPACE_GENERIC || op.space == TS_SPACE_GLOBAL)) {
        op.offset = (uint64_t)base.value;
        base.value = 0;
    }
    op.in[SIM_ADDRESS] = ts_sim_generic_address(decoder, &base, op.space);
    op.may_be_on_stack = op.space == TS_SPACE_GENERIC || op.space == TS_SPACE_LOCAL;
    if (decoder->site != TS_NONE) {
        const ts_site *site = &module->sites[decoder->site];
        op.piece_bytes = (uint8_t)site->piece_bytes;
        op.stack_watch = decoder->instruction->stack_watch;
        if (site->width != op.width)
            ts_sim_refuse(decoder, "its site has another width");
        if (site->base_symbol != TS_NONE && decoder->homes[site->base_symbol].is_on_stack)
            keep_inside_base(decoder, site, &op);
        else if (site->base_symbol != TS_NONE)
            op.may_be_on_stack = false;
    }
    ts_sim_emit_at_site(decoder, op, kind);
}

// A kernel's own parameters are in memory. All others are in rows.
static bool is_in_rows(const sim_decoder *decoder, const ts_operand *address)
{
    if (address->kind != TS_OPERAND_SYMBOL ||
        decoder->module->symbols[address->index].space != TS_SPACE_PARAM)
        return false;
    const ts_function *function = decoder->function;
    for (uint32_t i = 0; function->is_kernel && i < function->parameter_count; i++)
        if (function->parameters[i].index == address->index)
            return false;
    return true;
}

static void access_parameter(sim_decoder *decoder, const sim_op *access, const ts_operand *address)
{
    uint64_t size = decoder->module->symbols[address->index].size;
    uint64_t offset = (uint64_t)address->value, element_size = decoder->mode.bits / 8;
    sim_ref rows = ts_sim_parameter_rows(decoder, address->index);
    if (offset > size || access->width > size - offset || offset % element_size)
        ts_sim_refuse(decoder, "it is misaligned or reaches outside the parameter");
    for (uint32_t i = 0; i < access->element_count; i++, offset += element_size) {
        sim_ref row = sim_row_after(rows, offset / sizeof(uint64_t));
        sim_op op = {.compute = ts_op_get_part, .out = {access->out[i]}, .in = {row}};
        op.mode = decoder->mode;
        op.mode.variant = offset % sizeof(uint64_t) * 8;
        if (access->action == ts_do_load && element_size == sizeof(uint64_t)) {
            ts_sim_emit_move(decoder, access->out[i], row);
        } else if (access->action == ts_do_load) {
            ts_sim_emit(decoder, op);
        } else if (element_size == sizeof(uint64_t) || element_size == size) {
            ts_sim_emit_move(decoder, row, access->in[SIM_VALUES + i]);
        } else {
            op.compute = ts_op_set_part;
            op.out[0] = row;
            op.in[1] = access->in[SIM_VALUES + i];
            ts_sim_emit(decoder, op);
        }
    }
}

static bool expect_operands_and_policy(sim_decoder *decoder, uint32_t count)
{
    return ts_sim_expect_operands(decoder, count,
                                  count + ts_has_modifier(decoder->instruction, "L2::cache_hint"));
}

// There are no caches, so all policies are alike.
void ts_decode_policy(sim_decoder *decoder)
{
    if (ts_sim_expect_operands(decoder, 1, 4))
        ts_sim_emit_move(decoder, ts_sim_destination(decoder, decoder->operands), SIM_ZERO);
}

void ts_decode_load(sim_decoder *decoder)
{
    sim_op op = begin_access(decoder, ts_do_load);
    if (!expect_operands_and_policy(decoder, 2))
        return;
    ts_sim_elements(decoder, &decoder->operands[0], true, op.out, op.element_count);
    sim_ref slot = ts_sim_slot_row(decoder);
    if (slot && op.width == sizeof(uint64_t))
        ts_sim_emit_move(decoder, op.out[0], slot);
    else if (slot)
        ts_sim_emit(decoder, (sim_op){.compute = ts_op_extend, .out = {op.out[0]}, .in = {slot}});
    else if (is_in_rows(decoder, &decoder->operands[1]))
        access_parameter(decoder, &op, &decoder->operands[1]);
    else
        finish_access(decoder, op, &decoder->operands[1], TS_EVENT_LOAD);
}

static void store_in_slot(sim_decoder *decoder, const sim_op *store, sim_ref slot)
{
    ts_sim_emit_move(decoder, slot, store->in[SIM_VALUES]);
    if (decoder->site == TS_NONE)
        return;
    sim_op report = {.action = ts_do_report_slot, .width = store->width, .base_size = store->width};
    report.in[SIM_STACK_BASE] = decoder->stack_base;
    report.in[SIM_VALUES] = store->in[SIM_VALUES];
    report.base_offset = decoder->homes[decoder->function->frame].stack_offset +
                         (uint32_t)decoder->operands[0].value;
    ts_sim_emit_at_site(decoder, report, TS_EVENT_STORE);
}

void ts_decode_store(sim_decoder *decoder)
{
    sim_op op = begin_access(decoder, ts_do_store);
    if (!expect_operands_and_policy(decoder, 2))
        return;
    ts_sim_elements(decoder, &decoder->operands[1], false, op.in + SIM_VALUES, op.element_count);
    sim_ref slot = ts_sim_slot_row(decoder);
    if (slot)
        store_in_slot(decoder, &op, slot);
    else if (is_in_rows(decoder, &decoder->operands[0]))
        access_parameter(decoder, &op, &decoder->operands[0]);
    else
        finish_access(decoder, op, &decoder->operands[0], TS_EVENT_STORE);
}

// `red` is `atom` without the destination.
void ts_decode_atomic(sim_decoder *decoder)
{
    sim_op op = begin_access(decoder, ts_do_atomic);
    uint32_t results = strcmp(decoder->instruction->opcode, "atom") == 0;
    uint32_t values = op.compute == ts_op_compare_and_swap ? 2 : 1;
    if (!expect_operands_and_policy(decoder, results + 1 + values))
        return;
    for (uint32_t i = 0; i < values; i++)
        ts_sim_elements(decoder, &decoder->operands[results + 1 + i], false,
                        op.in + SIM_VALUES + i * op.element_count, op.element_count);
    if (results)
        ts_sim_elements(decoder, &decoder->operands[0], true, op.out, op.element_count);
    finish_access(decoder, op, &decoder->operands[results], TS_EVENT_ATOMIC);
}

void ts_decode_alloca(sim_decoder *decoder)
{
    if (!ts_sim_expect_operands(decoder, 2, 3))
        return;
    decoder->code->has_alloca = true;
    sim_op op = {.action = ts_do_alloca};
    op.in[0] = ts_sim_source(decoder, &decoder->operands[1]);
    op.in[1] = decoder->instruction->operand_count == 3
                   ? ts_sim_source(decoder, &decoder->operands[2])
                   : ts_sim_number(decoder, DEFAULT_ALLOCA_ALIGNMENT);
    op.out[0] = ts_sim_destination(decoder, &decoder->operands[0]);
    ts_sim_emit(decoder, op);
}

void ts_decode_save_stack(sim_decoder *decoder)
{
    if (ts_sim_expect_operands(decoder, 1, 1))
        ts_sim_emit(decoder, (sim_op){.action = ts_do_save_stack,
                                      .out = {ts_sim_destination(decoder, decoder->operands)}});
}

void ts_decode_restore_stack(sim_decoder *decoder)
{
    decoder->code->has_alloca = true;
    if (ts_sim_expect_operands(decoder, 1, 1))
        ts_sim_emit(decoder, (sim_op){.action = ts_do_restore_stack,
                                      .in = {ts_sim_source(decoder, decoder->operands)}});
}
