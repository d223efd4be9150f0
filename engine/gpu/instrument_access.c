// Wraps a load, a store or an atomic in probes that check it, order it and log it.
#include <string.h>

#include "gpu/rewriter.h"
#include "probe/protocol.h"

_Static_assert(PROBE_FILLER == TS_FILLER, "the probe has its own copy");

enum { PART_BYTES = sizeof(uint64_t), PART_COUNT = TS_MAX_ACCESS_BYTES / PART_BYTES };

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
    else if (operand->kind == TS_OPERAND_DOUBLE && site->scalar == TS_F32)
        ts_emit(rewriter, "mov.f32 %%ts_word, %.*s; cvt.u64.u32 %%ts_bits, %%ts_word;\n",
                TS_TEXT(rewriter, operand->span));
    else
        ts_emit_operand_bits(rewriter, site, operand);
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

static void emit_piece_copies(ts_rewriter *rewriter, const ts_site *site, const char *to,
                              const char *from)
{
    for (uint32_t at = 0; at < site->width; at += site->piece_bytes)
        ts_emit(rewriter, "ld.u%1$u %%ts_bits, [%2$s+%4$u]; st.u%1$u [%3$s+%4$u], %%ts_bits;\n",
                site->piece_bytes * 8, from, to, at);
}

void ts_emit_in_pieces(ts_rewriter *rewriter, const ts_site *site)
{
    const char *name = ts_site_instruction(rewriter, site)->name;
    ts_emit(rewriter,
            "{ .local .align %1$u .b8 ts_aligned[%1$u]; cvta.local.u64 %%ts_base, ts_aligned;\n",
            site->width);
    if (site->kind == TS_EVENT_LOAD) {
        emit_piece_copies(rewriter, site, "%ts_base", "%ts_address");
        ts_emit(rewriter, "%s %.*s, [%%ts_base];\n", name, TS_TEXT(rewriter, site->value->span));
    } else {
        ts_emit(rewriter, "%s [%%ts_base], %.*s;\n", name, TS_TEXT(rewriter, site->value->span));
        emit_piece_copies(rewriter, site, "%ts_address", "%ts_base");
    }
    ts_emit(rewriter, "}\n");
}

static void emit_instruction(ts_rewriter *rewriter, const ts_site *site)
{
    const ts_instruction *instruction = &rewriter->module->instructions[site->instruction];
    ts_span operands = {instruction->operands[0].span.begin, instruction->span.end};
    if (site->piece_bytes) {
        ts_emit_in_pieces(rewriter, site);
        return;
    }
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
    for (uint32_t i = 0; i < element_count(site); i++)
        ts_emit_zero(rewriter, site, element(site, i));
}

// A plain store is logged before it is made and a load after, so a load never precedes in the log
// the store that it saw.
static uint32_t access_flags(const ts_rewriter *rewriter, const ts_site *site)
{
    const ts_instrument_options *options = &rewriter->options;
    ts_stack_watch watch = rewriter->module->instructions[site->instruction].stack_watch;
    bool is_full = options->detail == TS_DETAIL_FULL, is_load = site->kind == TS_EVENT_LOAD;
    bool is_ordered = site->memory_order != TS_MEMORY_PLAIN;
    uint32_t flags = site->width | (is_load ? 0 : PROBE_WRITES);
    flags |= is_ordered ? PROBE_MAY_SIGNAL : 0;
    flags |= site->piece_bytes << PROBE_PIECE_SHIFT;
    if (options->detail == TS_DETAIL_OUTPUT)
        return flags;
    if (site->agent != TS_AGENT_THREAD)
        return flags | (is_full ? PROBE_VALUES : 0);
    flags |= site->kind == TS_EVENT_ATOMIC ? PROBE_ATOMIC : 0;
    flags |= is_ordered ? PROBE_ORDERED : 0;
    flags |= is_full || is_ordered || !is_load ? PROBE_VALUES : 0;
    flags |= (is_full && site->kind == TS_EVENT_STORE) || watch >= TS_STACK_ALWAYS
                 ? PROBE_LOGS_STACK
                 : 0;
    flags |= watch == TS_STACK_IF_FILLED ? PROBE_LOGS_FILLED : 0;
    bool logs_later = is_ordered || (is_load && is_full) || options->is_forced;
    return flags | (logs_later && !site->base_size ? PROBE_LOGS_LATER : 0);
}

// Where nothing is logged, only a bad access needs the probe. Sets %ts_ok if this one is good.
static void emit_quick_test(ts_rewriter *rewriter, const ts_site *site, uint32_t flags)
{
    if (site->base_symbol == TS_NONE) {
        ts_emit(rewriter, "call (%%ts_token), __tilestep_allows, (%u, %%ts_address);\n", flags);
        ts_emit(rewriter, "setp.ne.u32 %%ts_ok, %%ts_token, 0;\n");
        return;
    }
    if (site->base_size) {
        ts_emit(rewriter, "mov.b64 %%ts_part0, %%ts_base; mov.b64 %%ts_part1, %u;\n",
                site->base_size);
    } else {
        size_t at = ts_slot_of(rewriter, site->base_symbol) * sizeof(probe_range);
        ts_emit(rewriter,
                "ld.global.nc.u64 %%ts_part0, [%%ts_bases+%zu]; "
                "ld.global.nc.u64 %%ts_part1, [%%ts_bases+%zu];\n",
                at,
                at + (flags & PROBE_WRITES ? offsetof(probe_range, writable_size)
                                           : offsetof(probe_range, size)));
    }
    ts_emit(rewriter, "sub.s64 %%ts_part0, %%ts_address, %%ts_part0;\n");
    ts_emit_bounds_test(rewriter, site, "%ts_part0", "%ts_part1");
}

void ts_emit_access_check(ts_rewriter *rewriter, const ts_site *site)
{
    uint32_t flags = access_flags(rewriter, site);
    uint32_t logged_width = flags & PROBE_VALUES ? site->width : 0;
    bool is_store = site->kind == TS_EVENT_STORE;
    ts_emit_address(rewriter, site);
    ts_emit_base(rewriter, site);
    uint32_t good = TS_NONE;
    if (rewriter->options.detail == TS_DETAIL_OUTPUT && !(flags & PROBE_MAY_SIGNAL) &&
        !(site->width & (site->width - 1))) {
        emit_quick_test(rewriter, site, flags);
        ts_emit(rewriter, "@%%ts_ok bra $ts_%u;\n", good = rewriter->label_count++);
    }
    if (is_store && logged_width)
        emit_value(rewriter, site);
    ts_emit(rewriter, "call (%%ts_token), __tilestep_access, (%u, %u, %%ts_address, %%ts_base, %u",
            ts_site_number(rewriter, site), flags, site->base_size);
    emit_value_arguments(rewriter, is_store ? logged_width : 0);
    ts_emit(rewriter, "setp.ne.u32 %%ts_ok, %%ts_token, 0;\n");
    if (good != TS_NONE)
        ts_emit(rewriter, "$ts_%u:\n", good);
}

void ts_emit_access(ts_rewriter *rewriter, const ts_site *site)
{
    uint32_t flags = access_flags(rewriter, site), skip = rewriter->label_count++;
    uint32_t logged_width = flags & PROBE_VALUES ? site->width : 0;
    ts_emit_access_check(rewriter, site);
    emit_zeros(rewriter, site);
    ts_emit(rewriter, "@!%%ts_ok bra $ts_%u;\n{\n", skip);
    emit_instruction(rewriter, site);
    if (flags & PROBE_LOGS_LATER) {
        if (site->kind != TS_EVENT_STORE && logged_width)
            emit_value(rewriter, site);
        ts_emit(rewriter, "call __tilestep_accessed, (%u, %u, %%ts_address, %%ts_token",
                ts_site_number(rewriter, site), flags);
        emit_value_arguments(rewriter, logged_width);
    }
    ts_emit(rewriter, "}\n$ts_%u:\n", skip);
}
