// Wraps a load, a store or an atomic in probes that check it, order it and log it.
#include <inttypes.h>
#include <string.h>

#include "gpu/rewriter.h"
#include "probe/protocol.h"

enum { PART_BYTES = sizeof(uint64_t), PART_COUNT = TS_MAX_ACCESS_BYTES / PART_BYTES };

static const char *const space_names[] = {
    [TS_SPACE_GLOBAL] = "global", [TS_SPACE_SHARED] = "shared", [TS_SPACE_CONST] = "const",
    [TS_SPACE_LOCAL] = "local",   [TS_SPACE_PARAM] = "param",
};

// Leaves a register's bits, or the low 64 of them, in %ts_bits.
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
    else if (size == PART_BYTES)
        ts_emit(rewriter, "mov.b64 %%ts_bits, %s;\n", source->name);
    else
        ts_emit(rewriter, "mov.b128 {%%ts_bits, %%ts_part1}, %s;\n", source->name);
}

static void emit_generic_address(ts_rewriter *rewriter, const ts_site *site)
{
    const ts_module *module = rewriter->module;
    const ts_operand *address = site->address;
    ts_space space = site->space;
    if (address->kind == TS_OPERAND_SYMBOL) {
        ts_emit(rewriter, "mov.u64 %%ts_address, %s;\n", module->symbols[address->index].name);
        space = module->symbols[address->index].space;
    } else if (address->kind == TS_OPERAND_REGISTER) {
        const ts_register *base = &module->functions[site->function].registers[address->index];
        ts_emit(rewriter, "%s %%ts_address, %s;\n",
                ts_scalar_size(base->scalar) == PART_BYTES ? "mov.b64" : "cvt.s64.s32", base->name);
    } else {
        ts_emit(rewriter, "mov.b64 %%ts_address, 0;\n");
    }
    if (address->value)
        ts_emit(rewriter, "add.s64 %%ts_address, %%ts_address, %" PRId64 ";\n", address->value);
    if (space != TS_SPACE_GENERIC)
        ts_emit(rewriter, "cvta.%s.u64 %%ts_address, %%ts_address;\n", space_names[space]);
}

static void emit_base(ts_rewriter *rewriter, const ts_site *site)
{
    if (site->base_size)
        ts_emit(rewriter, "cvta.local.u64 %%ts_base, %s; add.s64 %%ts_base, %%ts_base, %u;\n",
                rewriter->module->symbols[site->base_symbol].name, site->base_offset);
    else
        ts_emit(rewriter, "mov.b64 %%ts_base, %u;\n",
                site->base_symbol == TS_NONE ? 0 : ts_slot_of(rewriter, site->base_symbol) + 1);
}

static uint32_t element_count(const ts_site *site)
{
    return site->width / ts_scalar_size(site->scalar);
}

static const ts_operand *element(const ts_site *site, uint32_t index)
{
    return site->value->count ? &site->value->items[index] : site->value;
}

// What an atomic found is logged even where the kernel throws it away.
static bool discards_result(const ts_site *site)
{
    return site->kind == TS_EVENT_ATOMIC && (!site->value || site->value->kind == TS_OPERAND_SINK);
}

static void emit_element_bits(ts_rewriter *rewriter, const ts_site *site, uint32_t index)
{
    uint32_t size = ts_scalar_size(site->scalar);
    const ts_operand *operand = discards_result(site) ? NULL : element(site, index);
    if (!operand)
        ts_emit(rewriter, "cvt.u64.u%u %%ts_bits, %%ts_found%u;\n", size * 8, index);
    else if (operand->kind == TS_OPERAND_REGISTER)
        ts_emit_bits(rewriter, &rewriter->module->functions[site->function], operand->index);
    else if (operand->kind == TS_OPERAND_DOUBLE && site->scalar == TS_F32)
        ts_emit(rewriter, "mov.f32 %%ts_word, %.*s; cvt.u64.u32 %%ts_bits, %%ts_word;\n",
                TS_TEXT(rewriter, operand->span));
    else
        ts_emit(rewriter, "mov.b64 %%ts_bits, %" PRId64 ";\n", operand->value);
}

static void emit_value(ts_rewriter *rewriter, const ts_site *site)
{
    uint32_t size = ts_scalar_size(site->scalar);
    for (uint32_t i = 0; i < element_count(site); i++) {
        uint32_t part = i * size / PART_BYTES, within = i * size % PART_BYTES;
        emit_element_bits(rewriter, site, i);
        if (within)
            ts_emit(rewriter, "bfi.b64 %%ts_part%u, %%ts_bits, %%ts_part%u, %u, %u;\n", part, part,
                    within * 8, size * 8);
        else
            ts_emit(rewriter, "mov.b64 %%ts_part%u, %%ts_bits;\n", part);
    }
}

static void emit_value_arguments(ts_rewriter *rewriter, uint32_t width)
{
    for (uint32_t part = 0; part < PART_COUNT; part++)
        if (part * PART_BYTES < width)
            ts_emit(rewriter, ", %%ts_part%u", part);
        else
            ts_emit(rewriter, ", 0");
    ts_emit(rewriter, ");\n");
}

static void emit_instruction(ts_rewriter *rewriter, const ts_site *site)
{
    const ts_instruction *instruction = &rewriter->module->instructions[site->instruction];
    ts_span operands = {instruction->operands[0].span.begin, instruction->span.end};
    if (!discards_result(site)) {
        ts_emit(rewriter, "%s %.*s\n", instruction->name, TS_TEXT(rewriter, operands));
        return;
    }
    bool is_vector = element_count(site) > 1;
    ts_emit(rewriter, ".reg .b%u %%ts_found<8>;\natom%s %s", ts_scalar_size(site->scalar) * 8,
            instruction->name + strlen(instruction->opcode), is_vector ? "{" : "");
    for (uint32_t i = 0; i < element_count(site); i++)
        ts_emit(rewriter, "%s%%ts_found%u", i ? ", " : "", i);
    operands.begin = site->address->span.begin;
    ts_emit(rewriter, "%s, %.*s\n", is_vector ? "}" : "", TS_TEXT(rewriter, operands));
}

static void emit_zeros(ts_rewriter *rewriter, const ts_site *site)
{
    if (site->kind == TS_EVENT_STORE || discards_result(site))
        return;
    for (uint32_t i = 0; i < element_count(site); i++) {
        if (element(site, i)->kind != TS_OPERAND_REGISTER)
            continue;
        const ts_register *result =
            &rewriter->module->functions[site->function].registers[element(site, i)->index];
        uint32_t size = ts_scalar_size(result->scalar);
        if (size > PART_BYTES)
            ts_emit(rewriter,
                    "mov.b64 %%ts_bits, 0; @!%%ts_ok mov.b128 %s, {%%ts_bits, %%ts_bits};\n",
                    result->name);
        else if (size == 1)
            ts_emit(rewriter, "@!%%ts_ok cvt.u8.u32 %s, %%ts_token;\n", result->name);
        else
            ts_emit(rewriter, "@!%%ts_ok mov.b%u %s, 0;\n", size * 8, result->name);
    }
}

// A plain store is logged before it is made and a load after, so a load never precedes in the log
// the store that it saw.
static uint32_t access_flags(const ts_instrument_options *options, const ts_site *site)
{
    bool is_full = options->detail == TS_DETAIL_FULL, is_load = site->kind == TS_EVENT_LOAD;
    bool is_ordered = site->memory_order != TS_MEMORY_PLAIN;
    uint32_t flags = site->width | (is_load ? 0 : PROBE_WRITES);
    if (options->detail == TS_DETAIL_OUTPUT)
        return flags;
    flags |= site->kind == TS_EVENT_ATOMIC ? PROBE_ATOMIC : 0;
    flags |= is_ordered ? PROBE_ORDERED : 0;
    flags |= is_full || is_ordered || !is_load ? PROBE_VALUES : 0;
    flags |= is_full && site->kind == TS_EVENT_STORE ? PROBE_LOGS_STACK : 0;
    bool logs_later = is_ordered || (is_load && is_full) || options->is_forced;
    return flags | (logs_later && !site->base_size ? PROBE_LOGS_LATER : 0);
}

void ts_emit_access(ts_rewriter *rewriter, const ts_site *site)
{
    uint32_t index = (uint32_t)(site - rewriter->module->sites), skip = rewriter->label_count++;
    uint32_t flags = access_flags(&rewriter->options, site);
    uint32_t logged_width = flags & PROBE_VALUES ? site->width : 0;
    bool is_store = site->kind == TS_EVENT_STORE;
    emit_generic_address(rewriter, site);
    emit_base(rewriter, site);
    if (is_store && logged_width)
        emit_value(rewriter, site);
    ts_emit(rewriter, "call (%%ts_token), __tilestep_access, (%u, %u, %%ts_address, %%ts_base, %u",
            index, flags, site->base_size);
    emit_value_arguments(rewriter, is_store ? logged_width : 0);
    ts_emit(rewriter, "setp.ne.u32 %%ts_ok, %%ts_token, 0;\n");
    emit_zeros(rewriter, site);
    ts_emit(rewriter, "@!%%ts_ok bra $ts_%u;\n{\n", skip);
    emit_instruction(rewriter, site);
    if (flags & PROBE_LOGS_LATER) {
        if (!is_store && logged_width)
            emit_value(rewriter, site);
        ts_emit(rewriter, "call __tilestep_accessed, (%u, %u, %%ts_address, %%ts_token", index,
                flags);
        emit_value_arguments(rewriter, logged_width);
    }
    ts_emit(rewriter, "}\n$ts_%u:\n", skip);
}
