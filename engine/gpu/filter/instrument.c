// Puts calls to the filter at a kernel's sites, where the probe's would otherwise be.
#include <stdlib.h>
#include <string.h>

#include "gpu/rewriter.h"
#include "probe/filter/protocol.h"
#include "ptx/async.h"
#include "ptx/matrix.h"
#include "ptx/read_only.h"

static uint32_t place_flags(const ts_site *site)
{
    return site->location.line ? FILTER_HAS_LINE : 0;
}

static ts_touch_kind atomic_kind(const ts_site *site)
{
    bool is_whole = site->width == ts_scalar_size(site->scalar) && site->scalar != TS_F16X2 &&
                    site->scalar != TS_BF16X2;
    if (!is_whole || (site->width != 4 && site->width != 8) ||
        (site->scope < TS_SCOPE_GPU && site->space != TS_SPACE_SHARED))
        return TS_TOUCH_EXCLUSIVE;
    bool may_sum = ts_scalar_kind(site->scalar) == TS_TYPE_FLOAT || !strcmp(site->operation, "cas");
    return (may_sum ? TS_TOUCH_SUM_4 : TS_TOUCH_ATOMIC_4) + (site->width == 8);
}

static uint32_t access_flags(const ts_rewriter *rewriter, const ts_site *site)
{
    uint32_t flags = place_flags(site) | site->width << FILTER_WIDTH_SHIFT;
    if (rewriter->has_leaks && ts_site_instruction(rewriter, site)->stack_watch >= TS_STACK_ALWAYS)
        flags |= FILTER_WATCHES_STACK;
    if (site->kind == TS_EVENT_ATOMIC)
        return flags | FILTER_IS_ATOMIC | atomic_kind(site);
    if (site->kind == TS_EVENT_STORE)
        return flags | TS_TOUCH_EXCLUSIVE | TS_TOUCH_OVERWRITES;
    return flags | TS_TOUCH_READ |
           (ts_is_read_only_load(rewriter->module, site) ? TS_TOUCH_ANY_TIME : 0);
}

static uint32_t base_of(ts_rewriter *rewriter, const ts_site *site)
{
    return site->base_symbol == TS_NONE ? 0 : ts_slot_of(rewriter, site->base_symbol) + 1;
}

void ts_emit_doubt_unless_ok(ts_rewriter *rewriter, const ts_site *site)
{
    ts_emit(rewriter, "@!%%ts_ok call __tilestep_filter_own_doubt, (%u, %u);\n",
            ts_site_number(rewriter, site), place_flags(site));
}

// In line, so that the assembler can work most of these out and keep the variable in registers.
static void emit_stack_check(ts_rewriter *rewriter, const ts_site *site)
{
    ts_emit_base(rewriter, site);
    ts_emit(rewriter,
            "sub.s64 %%ts_base, %%ts_address, %%ts_base; mov.b64 %%ts_part1, %u; "
            "mov.b32 %%ts_token, 0;\n",
            site->base_size);
    ts_emit_bounds_test(rewriter, site, "%ts_base", "%ts_part1");
    ts_emit_doubt_unless_ok(rewriter, site);
}

static void emit_call_verdict(ts_rewriter *rewriter)
{
    ts_emit(rewriter, ");\nsetp.ne.u32 %%ts_ok, %%ts_token, 0;\n");
}

static void emit_access(ts_rewriter *rewriter, const ts_site *site)
{
    ts_emit_address(rewriter, site);
    if (site->base_size) {
        emit_stack_check(rewriter, site);
    } else {
        ts_emit(rewriter,
                "call (%%ts_token), __tilestep_filter_access, (%u, %u, %%ts_address, %u, %u",
                ts_site_number(rewriter, site), access_flags(rewriter, site),
                base_of(rewriter, site), ts_request_word(site));
        emit_call_verdict(rewriter);
    }
    // The result may be one of the instruction's own operands.
    if (site->piece_bytes) {
        uint32_t skip = rewriter->label_count++;
        ts_emit(rewriter, "@!%%ts_ok bra $ts_%u;\n", skip);
        ts_emit_in_pieces(rewriter, site);
        ts_emit(rewriter, "$ts_%u:\n", skip);
    } else {
        ts_emit_if_ok(rewriter, site);
    }
    for (uint32_t i = 0;
         site->kind != TS_EVENT_STORE && site->value && i < TS_MAX(site->value->count, 1U); i++)
        ts_emit_zero(rewriter, site, site->value->count ? &site->value->items[i] : site->value);
    ts_emit_filler_check(rewriter, site);
}

static void emit_meeting(ts_rewriter *rewriter, const ts_site *site)
{
    const ts_instruction *instruction = ts_site_instruction(rewriter, site);
    bool is_barrier = site->kind == TS_EVENT_ARRIVE;
    ts_emit(rewriter, "call __tilestep_filter_meet, (%u, %u, %d, ", ts_site_number(rewriter, site),
            place_flags(site),
            is_barrier                         ? FILTER_AT_BARRIER
            : !strcmp(site->operation, "sync") ? FILTER_AT_SYNCWARP
                                               : FILTER_AT_COLLECTIVE);
    if (!site->members)
        ts_emit(rewriter, "0xffffffff, 0);\n" TS_GATHER_WARP);
    else if (!strcmp(instruction->opcode, "shfl"))
        ts_emit(rewriter, "%.*s, %.*s);\n", TS_TEXT(rewriter, site->members->span),
                TS_TEXT(rewriter, site->members[-1].span));
    else
        ts_emit(rewriter, "%.*s, 0);\n", TS_TEXT(rewriter, site->members->span));
}

// All lanes must give one pointer and one stride, which are compared as one number.
static void emit_agreement_check(ts_rewriter *rewriter, const ts_site *site,
                                 const ts_matrix_instruction *matrix)
{
    ts_emit_matrix_stride(rewriter, matrix);
    ts_emit(rewriter, "mad.wide.s32 %%ts_bits, %%ts_word, 65537, %%ts_address;\n"
                      "match.all.sync.b64 %%ts_word|%%ts_ok, %%ts_bits, 0xffffffff;\n");
    ts_emit_doubt_unless_ok(rewriter, site);
    ts_emit(rewriter, TS_GATHER_WARP);
}

static void emit_matrix(ts_rewriter *rewriter, const ts_site *site)
{
    ts_matrix_instruction matrix;
    ts_matrix_decode(ts_site_instruction(rewriter, site), &matrix);
    emit_meeting(rewriter, site);
    if (matrix.kind == TS_MATRIX_LOAD || matrix.kind == TS_MATRIX_STORE) {
        site++;
        ts_emit_address(rewriter, site);
        if (matrix.is_wmma)
            emit_agreement_check(rewriter, site, &matrix);
        ts_emit_matrix_stride(rewriter, &matrix);
        ts_emit(rewriter, "call __tilestep_filter_matrix, (%u, %u, %%ts_address, %u, %u",
                ts_site_number(rewriter, site), access_flags(rewriter, site) | FILTER_IS_PIECE,
                base_of(rewriter, site), ts_request_word(site));
        ts_emit_matrix_shape(rewriter, &matrix);
        ts_emit(rewriter, TS_GATHER_WARP);
    }
    ts_emit_unchanged(rewriter, ts_site_instruction(rewriter, site));
}

static void emit_copy(ts_rewriter *rewriter, const ts_site *read)
{
    const ts_instruction *instruction = ts_site_instruction(rewriter, read);
    uint32_t write = ts_copy_site(rewriter->module, instruction, TS_COPY_WRITE);
    ts_emit_address(rewriter, read);
    ts_emit(rewriter, "mov.b64 %%ts_part0, %%ts_address;\n");
    ts_emit_address(rewriter, &rewriter->module->sites[write]);
    ts_emit_source_size(rewriter, read);
    ts_emit(rewriter,
            "call (%%ts_token), __tilestep_filter_copy, (%u, %u, %u, %%ts_part0, %u, %%ts_address, "
            "%u, %%ts_word",
            ts_site_number(rewriter, read), write,
            place_flags(read) | read->width << FILTER_WIDTH_SHIFT, base_of(rewriter, read),
            base_of(rewriter, &rewriter->module->sites[write]));
    emit_call_verdict(rewriter);
    ts_emit_if_ok(rewriter, read);
}

static void emit_group_steps(ts_rewriter *rewriter, const ts_site *first)
{
    ts_emit_unchanged(rewriter, ts_site_instruction(rewriter, first));
    for (const ts_site *site = first; site < ts_own_sites_end(rewriter->module, first); site++)
        if (site->sync == TS_SYNC_COMMIT_GROUP)
            ts_emit(rewriter, "call __tilestep_filter_commit, ();\n");
        else
            ts_emit(rewriter, "call __tilestep_filter_land, (%u, %u, %u);\n",
                    ts_site_number(rewriter, site), place_flags(site), site->groups_left);
}

void ts_emit_filtered_operation(ts_rewriter *rewriter, const ts_site *site)
{
    const ts_instruction *instruction = ts_site_instruction(rewriter, site);
    if (site->is_matrix) {
        emit_matrix(rewriter, site);
    } else if (site->copy_role) {
        emit_copy(rewriter, site);
    } else if (site->kind == TS_EVENT_SYNC) {
        emit_group_steps(rewriter, site);
    } else if (site->address) {
        emit_access(rewriter, site);
    } else if (site->kind == TS_EVENT_ARRIVE) {
        emit_meeting(rewriter, site);
        ts_emit_unaligned(rewriter, "barrier", instruction);
    } else if (site->kind == TS_EVENT_WARP) {
        emit_meeting(rewriter, site);
        ts_emit_unchanged(rewriter, instruction);
    } else {
        ts_emit(rewriter, "call __tilestep_filter_exit, (%u, %u);\n",
                ts_site_number(rewriter, site), place_flags(site));
        ts_emit_unchanged(rewriter, instruction);
    }
}

void ts_emit_filtered_note(ts_rewriter *rewriter, const ts_site *site)
{
    if (site->kind == TS_EVENT_CALL)
        ts_emit(rewriter, "call (%%ts_part3), __tilestep_filter_call, (%u, %u);\n",
                ts_site_number(rewriter, site), place_flags(site));
    else if (site->kind == TS_EVENT_RETURN)
        ts_emit(rewriter, "call __tilestep_filter_return, (%%ts_part3);\n");
    else
        ts_emit(rewriter, "call __tilestep_filter_give_up, ();\n");
}

static void mark_globals(const ts_module *module, const ts_operand *operands, uint32_t count,
                         bool *named)
{
    for (const ts_operand *operand = operands; operand < operands + count; operand++)
        if (operand->kind == TS_OPERAND_SYMBOL)
            named[operand->index] = module->symbols[operand->index].space == TS_SPACE_GLOBAL;
}

// A register takes each global variable's name, and holds the address of the module's own.
static void borrow_globals(ts_rewriter *rewriter, const ts_function *function)
{
    const ts_module *module = rewriter->module;
    bool *named = ts_alloc(module->symbol_count, sizeof *named);
    for (uint32_t i = function->first; i < function->end; i++)
        mark_globals(module, module->instructions[i].operands,
                     module->instructions[i].operand_count, named);
    for (uint32_t i = 0; i < module->symbol_count; i++)
        if (named[i])
            ts_emit(rewriter,
                    ".reg .b64 %1$s; ld.const.u64 %%ts_base, [__tilestep_filter+%2$zu];\n"
                    "ld.global.nc.u64 %1$s, [%%ts_base+%3$zu];\n",
                    module->symbols[i].name, offsetof(filter_control, addresses),
                    ts_slot_of(rewriter, i) * sizeof(uint64_t));
    free(named);
}

void ts_emit_filtered_entry(ts_rewriter *rewriter, const ts_function *function)
{
    borrow_globals(rewriter, function);
    ts_emit_filtered_slots(rewriter, function);
    ts_emit_filling(rewriter, function);
    if (function->is_kernel)
        ts_emit(rewriter,
                "call __tilestep_filter_begin_block, (); barrier.sync 0;\n"
                "call __tilestep_filter_begin_thread, (%u); barrier.sync 0;\n",
                function->enter_site);
}

// Debug information would keep the assembler from optimising.
void ts_drop_debug_information(ts_buffer *ptx)
{
    char *kept = ptx->data;
    bool in_section = false;
    for (const char *line = ptx->data, *next; *line; line = next) {
        size_t length = strcspn(line, "\n");
        const char *word = line + strspn(line, " \t");
        next = line + length + (line[length] == '\n');
        bool is_dropped = in_section |= !strncmp(word, ".section", strlen(".section"));
        in_section &= !memchr(line, '}', length);
        if (is_dropped || (!strncmp(word, ".loc", strlen(".loc")) && strchr(" \t", word[4])))
            continue;
        if (!strncmp(word, ".target", strlen(".target")))
            length = strcspn(line, ",\n");
        memmove(kept, line, length);
        kept += length;
        *kept++ = line[length] ? '\n' : '\0';
    }
    ptx->size = (size_t)(kept - ptx->data);
    ptx->data[TS_MIN(ptx->size, ptx->capacity - 1)] = '\0';
}
