// The pieces of PTX that probes are made of: operands' bits and addresses, and instructions.
#include <inttypes.h>
#include <string.h>

#include "gpu/rewriter.h"
#include "probe/protocol.h"

static const char *const space_names[] = {
    [TS_SPACE_GLOBAL] = "global", [TS_SPACE_SHARED] = "shared", [TS_SPACE_CONST] = "const",
    [TS_SPACE_LOCAL] = "local",   [TS_SPACE_PARAM] = "param",
};

// A register's bits, or the low 64 of them.
void ts_emit_bits(ts_rewriter *rewriter, const ts_function *function, uint32_t source_register)
{
    const ts_register *source = &function->registers[source_register];
    uint32_t size = ts_scalar_size(source->scalar);
    if (source->scalar == TS_PRED)
        ts_emit(rewriter, "selp.b64 %%ts_bits, 1, 0, %s;\n", source->name);
    else if (size == 1)
        ts_emit(rewriter, "cvt.u64.u8 %%ts_bits, %s;\n", source->name);
    else if (size == 2)
        ts_emit(rewriter, "mov.b16 %%ts_half, %s; cvt.u64.u16 %%ts_bits, %%ts_half;\n",
                source->name);
    else if (size == 4)
        ts_emit(rewriter, "mov.b32 %%ts_word, %s; cvt.u64.u32 %%ts_bits, %%ts_word;\n",
                source->name);
    else if (size == sizeof(uint64_t))
        ts_emit(rewriter, "mov.b64 %%ts_bits, %s;\n", source->name);
    else
        ts_emit(rewriter, "mov.b128 {%%ts_bits, %%ts_part1}, %s;\n", source->name);
}

void ts_emit_operand_bits(ts_rewriter *rewriter, const ts_site *site, const ts_operand *operand)
{
    if (operand->kind == TS_OPERAND_REGISTER)
        ts_emit_bits(rewriter, &rewriter->module->functions[site->function], operand->index);
    else
        ts_emit(rewriter, "mov.b64 %%ts_bits, %" PRId64 ";\n", operand->value);
}

void ts_emit_address(ts_rewriter *rewriter, const ts_site *site)
{
    const ts_module *module = rewriter->module;
    const ts_operand *address = site->address;
    ts_space space = site->space;
    if (address->kind == TS_OPERAND_LIST) { // a tensor map, and coordinates
        address = &address->items[0];
        space = TS_SPACE_GENERIC;
    }
    if (address->kind == TS_OPERAND_SYMBOL) {
        ts_emit(rewriter, "mov.u64 %%ts_address, %s;\n", module->symbols[address->index].name);
        space = module->symbols[address->index].space;
    } else if (address->kind == TS_OPERAND_REGISTER) {
        const ts_register *base = &module->functions[site->function].registers[address->index];
        ts_emit(rewriter, "%s %%ts_address, %s;\n",
                ts_scalar_size(base->scalar) == sizeof(uint64_t) ? "mov.b64" : "cvt.s64.s32",
                base->name);
    } else {
        ts_emit(rewriter, "mov.b64 %%ts_address, 0;\n");
    }
    if (address->value)
        ts_emit(rewriter, "add.s64 %%ts_address, %%ts_address, %" PRId64 ";\n", address->value);
    if (space != TS_SPACE_GENERIC)
        ts_emit(rewriter, "cvta.%s%s.u64 %%ts_address, %%ts_address;\n", space_names[space],
                site->names_cluster ? "::cluster" : "");
}

void ts_emit_control(ts_rewriter *rewriter)
{
    ts_emit(rewriter,
            "mov.u32 %%ts_word, %%dynamic_smem_size; and.b32 %%ts_word, %%ts_word, %d;\n"
            "mov.u64 %%ts_address, __tilestep; "
            "mad.wide.u32 %%ts_address, %%ts_word, %zu, %%ts_address;\n",
            PROBE_CONTROLS - 1, sizeof(probe_control));
}

void ts_emit_base(ts_rewriter *rewriter, const ts_site *site)
{
    if (site->base_size)
        ts_emit(rewriter, "cvta.local.u64 %%ts_base, %s; add.s64 %%ts_base, %%ts_base, %u;\n",
                rewriter->module->symbols[site->base_symbol].name, site->base_offset);
    else
        ts_emit(rewriter, "mov.b64 %%ts_base, %u;\n",
                site->base_symbol == TS_NONE ? 0 : ts_slot_of(rewriter, site->base_symbol) + 1);
}

void ts_emit_bounds_test(ts_rewriter *rewriter, const ts_site *site, const char *offset,
                         const char *size)
{
    ts_emit(rewriter,
            "add.s64 %%ts_bits, %1$s, %3$u; setp.lt.u64 %%ts_ok, %1$s, %2$s;\n"
            "setp.le.and.u64 %%ts_ok, %%ts_bits, %2$s, %%ts_ok;\n"
            "and.b64 %%ts_bits, %%ts_address, %4$u; "
            "setp.eq.and.u64 %%ts_ok, %%ts_bits, 0, %%ts_ok;\n",
            offset, size, site->width, (site->piece_bytes ? site->piece_bytes : site->width) - 1);
}

void ts_emit_zero(ts_rewriter *rewriter, const ts_site *site, const ts_operand *result)
{
    if (result->kind != TS_OPERAND_REGISTER)
        return;
    const ts_register *target =
        &rewriter->module->functions[site->function].registers[result->index];
    uint32_t size = ts_scalar_size(target->scalar);
    if (size > sizeof(uint64_t))
        ts_emit(rewriter, "mov.b64 %%ts_bits, 0; @!%%ts_ok mov.b128 %s, {%%ts_bits, %%ts_bits};\n",
                target->name);
    else if (size == 1)
        ts_emit(rewriter, "@!%%ts_ok cvt.u8.u32 %s, %%ts_token;\n", target->name);
    else
        ts_emit(rewriter, "@!%%ts_ok mov.b%u %s, 0;\n", size * 8, target->name);
}

static void emit_operands(ts_rewriter *rewriter, const ts_instruction *instruction)
{
    ts_span all = {0};
    if (instruction->operand_count)
        all = (ts_span){instruction->operands[0].span.begin,
                        instruction->operands[instruction->operand_count - 1].span.end};
    ts_emit(rewriter, " %.*s;\n", TS_TEXT(rewriter, all));
}

void ts_emit_unchanged(ts_rewriter *rewriter, const ts_instruction *instruction)
{
    ts_emit(rewriter, "%s", instruction->name);
    emit_operands(rewriter, instruction);
}

void ts_emit_unaligned(ts_rewriter *rewriter, const char *opcode, const ts_instruction *instruction)
{
    ts_emit(rewriter, "%s", opcode);
    for (uint32_t i = 0; i < instruction->modifier_count; i++)
        if (strcmp(instruction->modifiers[i], "aligned") != 0)
            ts_emit(rewriter, ".%s", instruction->modifiers[i]);
    emit_operands(rewriter, instruction);
}

void ts_emit_if_ok(ts_rewriter *rewriter, const ts_site *site)
{
    ts_emit(rewriter, "@%%ts_ok ");
    ts_emit_unchanged(rewriter, ts_site_instruction(rewriter, site));
}
