// The probes for faults in indices and local variables: see ptx/watch.h.
#include <inttypes.h>

#include "gpu/rewriter.h"

uint32_t ts_open_watch(ts_rewriter *rewriter, const ts_site *site)
{
    if (!site->width)
        return TS_NONE;
    ts_emit_bits(rewriter, &rewriter->module->functions[site->function], site->source_register);
    ts_emit(rewriter, "setp.lt.u64 %%ts_ok, %%ts_bits, %" PRIu64 "; @%%ts_ok bra $ts_%u;\n",
            site->limit, rewriter->label_count);
    return rewriter->label_count++;
}

static void emit_fill(ts_rewriter *rewriter, const ts_symbol *frame, uint32_t offset, uint64_t size)
{
    unsigned unit = 1U << __builtin_ctzll(offset | size | frame->align | 4);
    ts_emit(rewriter,
            "mov.u64 %%ts_base, %1$s; add.u64 %%ts_base, %%ts_base, %2$u;\n"
            "add.u64 %%ts_bits, %%ts_base, %3$" PRIu64 "; mov.b32 %%ts_word, %4$u;\n"
            "$ts_%5$u: st.local.b%6$u [%%ts_base], %%ts_word; add.u64 %%ts_base, %%ts_base, %7$u;\n"
            "setp.lt.u64 %%ts_ok, %%ts_base, %%ts_bits; @%%ts_ok bra.uni $ts_%5$u;\n",
            frame->name, offset, size, TS_FILLER * 0x01010101U, rewriter->label_count++, unit * 8,
            unit);
}

void ts_emit_filling(ts_rewriter *rewriter, const ts_function *function)
{
    const ts_module *module = rewriter->module;
    for (uint32_t i = 0; i < function->variable_count; i++) {
        const ts_variable *variable = &module->variables[function->first_variable + i];
        if (variable->starts_unwritten)
            emit_fill(rewriter, &module->symbols[function->frame], variable->frame_offset,
                      variable->type->size);
    }
}

void ts_emit_watch_filling(ts_rewriter *rewriter, const ts_site *site)
{
    const ts_module *module = rewriter->module;
    if (site->watch && site->watch->filled_size)
        emit_fill(rewriter, &module->symbols[module->functions[site->function].frame],
                  site->watch->filled_offset, site->watch->filled_size);
}
