// The filter's part in finding faults within one thread: see ptx/watch.h. It doubts a block
// wherever the host's checker might report something. All is in line, so that the assembler drops
// most of it.
#include <inttypes.h>

#include "gpu/rewriter.h"
#include "ptx/address_base.h"

void ts_emit_filtered_slots(ts_rewriter *rewriter, const ts_function *function)
{
    if (function->watched_slots)
        ts_emit(rewriter, ".reg .pred %%ts_has_value<%u>;\n", function->watched_slots);
    for (uint32_t slot = 0; slot < function->watched_slots; slot++)
        ts_emit(rewriter, "mov.pred %%ts_has_value%u, 0;\n", slot);
}

void ts_emit_filtered_watch(ts_rewriter *rewriter, const ts_site *site)
{
    const ts_watch *watch = site->watch;
    if (watch->kind == TS_WATCH_UNKNOWN) {
        // What it does could not be put back.
        ts_emit(rewriter, "call __tilestep_filter_give_up, ();\n");
    } else if (watch->kind == TS_WATCH_UNSET) {
        ts_emit(rewriter, "mov.pred %%ts_has_value%u, 0;\n", watch->slot);
    } else if (watch->kind == TS_WATCH_SET && watch->copied_slot == TS_NONE) {
        ts_emit(rewriter, "mov.pred %%ts_has_value%u, 1;\n", watch->slot);
    } else if (watch->kind == TS_WATCH_SET) {
        ts_emit(rewriter, "mov.pred %%ts_has_value%u, %%ts_has_value%u;\n", watch->slot,
                watch->copied_slot);
    } else if (watch->kind != TS_WATCH_REFILL) {
        if (watch->kind == TS_WATCH_USE)
            ts_emit(rewriter, "mov.pred %%ts_ok, %%ts_has_value%u;\n", watch->slot);
        else
            ts_emit(rewriter, "mov.pred %%ts_ok, 0;\n");
        ts_emit_doubt_unless_ok(rewriter, site);
    }
}

// A load from a gap finds filler, and a store to one shows here.
void ts_emit_gap_check(ts_rewriter *rewriter, const ts_function *function)
{
    const ts_symbol *frame = &rewriter->module->symbols[function->frame];
    ts_emit(rewriter, "mov.pred %%ts_ok, 1;\n");
    for (const ts_frame_gap *gap = function->gaps; gap < function->gaps + function->gap_count;
         gap++) {
        unsigned unit = 1U << __builtin_ctz(gap->offset | frame->align | 4);
        for (uint32_t at = gap->offset; at < gap->offset + gap->size; at += unit)
            ts_emit(rewriter,
                    "ld.local.u%u %%ts_word, [%s+%u]; setp.eq.and.u32 %%ts_ok, %%ts_word, %u, "
                    "%%ts_ok;\n",
                    unit * 8, frame->name, at, TS_FILLER * (0x01010101U >> (32 - 8 * unit)));
    }
    ts_emit_doubt_unless_ok(rewriter, &rewriter->module->sites[function->enter_site]);
}

static void emit_filler_test(ts_rewriter *rewriter, const char *bits, uint32_t size, uint32_t grain)
{
    uint64_t filler = TS_FILLER * (0x0101010101010101ULL >> (64 - 8 * grain));
    for (uint32_t at = 0; at < size; at += grain)
        ts_emit(rewriter,
                "bfe.u64 %%ts_base, %s, %u, %u;\n"
                "setp.ne.and.u64 %%ts_ok, %%ts_base, %" PRIu64 ", %%ts_ok;\n",
                bits, at * 8, grain * 8, filler);
}

void ts_emit_filler_check(ts_rewriter *rewriter, const ts_site *load)
{
    const ts_instruction *instruction = ts_site_instruction(rewriter, load);
    if (!instruction->loaded_use)
        return;
    uint32_t count, size = ts_scalar_size(load->scalar), grain = instruction->loaded_grain;
    const ts_operand *loaded = ts_destinations(instruction, &count);
    ts_emit(rewriter, "mov.pred %%ts_ok, 1;\n");
    for (uint32_t i = 0; i < count; i++) {
        if (loaded[i].kind != TS_OPERAND_REGISTER)
            continue;
        ts_emit_operand_bits(rewriter, load, &loaded[i]);
        emit_filler_test(rewriter, "%ts_bits", TS_MIN(size, 8U), grain);
        emit_filler_test(rewriter, "%ts_part1", size - TS_MIN(size, 8U), grain);
    }
    if (!load->base_size)
        ts_emit(rewriter,
                "{ .reg .pred %%ts_is_local; isspacep.local %%ts_is_local, %%ts_address;\n"
                "@!%%ts_is_local mov.pred %%ts_ok, 1; }\n");
    ts_emit_doubt_unless_ok(rewriter, load);
}
