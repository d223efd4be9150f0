// Declares shared variables anew: with gaps between them, and so that dynamic shared memory gets
// its alignment, of which the linker honours only 16 bytes.
#include <inttypes.h>
#include <stdlib.h>

#include "gpu/rewriter.h"

// A gap keeps an access just past one shared variable out of the next. It leaves banks unchanged.
enum { SHARED_GAP = 128, STATIC_SHARED_LIMIT = 48 * 1024, LINKED_ALIGN = 16 };

static bool is_static_shared(const ts_symbol *symbol)
{
    return symbol->space == TS_SPACE_SHARED && symbol->size;
}

// Gaps would move dynamic shared memory, on whose alignment swizzles may depend.
static bool may_swizzle_dynamic_shared(const ts_module *module)
{
    bool has_dynamic = false, swizzles = false;
    for (uint32_t i = 0; i < module->symbol_count; i++)
        has_dynamic |= module->symbols[i].space == TS_SPACE_SHARED && !module->symbols[i].size;
    for (uint32_t i = 0; i < module->site_count; i++)
        swizzles |=
            module->sites[i].agent == TS_AGENT_BULK || module->sites[i].agent == TS_AGENT_WGMMA;
    return has_dynamic && swizzles;
}

static bool has_room_for_gaps(const ts_module *module, uint32_t dynamic_align)
{
    bool has_room = !may_swizzle_dynamic_shared(module);
    for (uint32_t kernel = 0; has_room && kernel < module->function_count; kernel++) {
        if (!module->functions[kernel].is_kernel)
            continue;
        bool *reached = ts_reachable_symbols(module, kernel);
        uint64_t total = dynamic_align;
        for (uint32_t i = 0; i < module->symbol_count; i++)
            if (reached[i] && is_static_shared(&module->symbols[i]))
                total += module->symbols[i].size + module->symbols[i].align + SHARED_GAP +
                         (dynamic_align ? SHARED_GAP : 0);
        has_room = total <= STATIC_SHARED_LIMIT;
        free(reached);
    }
    return has_room;
}

static ts_shared_spacing choose_spacing(const ts_module *module)
{
    ts_shared_spacing spacing = {.unit = 1};
    uint32_t static_align = 1;
    for (uint32_t i = 0; i < module->symbol_count; i++) {
        const ts_symbol *symbol = &module->symbols[i];
        if (is_static_shared(symbol))
            static_align = TS_MAX(static_align, symbol->align);
        else if (symbol->space == TS_SPACE_SHARED && symbol->align > LINKED_ALIGN)
            spacing.dynamic_align = TS_MAX(spacing.dynamic_align, symbol->align);
    }
    // In whole units the variables take the same room in any order.
    if (spacing.dynamic_align)
        spacing.unit = static_align;
    spacing.gap = has_room_for_gaps(module, spacing.dynamic_align) ? SHARED_GAP : 0;
    return spacing;
}

static uint64_t spaced_size(const ts_rewriter *rewriter, const ts_symbol *symbol)
{
    return ts_round_up(symbol->size + rewriter->spacing.gap, rewriter->spacing.unit);
}

// A device function's shared variables move out to where its kernels can name them.
void ts_rewrite_shared_variables(ts_rewriter *rewriter, uint32_t module_start)
{
    const ts_module *module = rewriter->module;
    rewriter->spacing = choose_spacing(module);
    for (uint32_t i = 0; i < module->symbol_count; i++) {
        const ts_symbol *symbol = &module->symbols[i];
        if (!is_static_shared(symbol))
            continue;
        ts_replace(rewriter, symbol->span);
        if (symbol->function != TS_NONE && !module->functions[symbol->function].is_kernel)
            ts_insert_at(rewriter, module_start);
        ts_emit(rewriter, ".shared .align %u .b8 %s[%" PRIu64 "];\n", symbol->align, symbol->name,
                spaced_size(rewriter, symbol));
    }
}

// Its address is stored after the last placement, so that it is not dropped as unused.
void ts_emit_shared_padding(ts_rewriter *rewriter, const bool *reached)
{
    const ts_module *module = rewriter->module;
    uint64_t total = 0, align = rewriter->spacing.dynamic_align;
    for (uint32_t i = 0; i < module->symbol_count; i++)
        if (reached[i] && is_static_shared(&module->symbols[i]))
            total += spaced_size(rewriter, &module->symbols[i]);
    if (align && total % align)
        ts_emit(rewriter,
                ".shared .b8 $ts_padding[%" PRIu64 "]; cvta.shared.u64 %%ts_address, $ts_padding;\n"
                "st.u64 [%%ts_base+%zu], %%ts_address;\n",
                align - total % align, rewriter->result->slot_symbols.count * sizeof(uint64_t));
}
