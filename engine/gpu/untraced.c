// Runs the many blocks that nobody traces from a second, optimised copy of their module.
#include <stdlib.h>
#include <string.h>

#include "gpu/device.h"
#include "gpu/rewriter.h"

// The copy has variables of its own, which does no harm to the texts of assertions.
static bool uses_variables(const ts_module *module, uint32_t kernel)
{
    bool *used = ts_reachable_symbols(module, kernel), found = false;
    for (uint32_t i = 0; !found && i < module->symbol_count; i++) {
        const ts_symbol *symbol = &module->symbols[i];
        found = used[i] && (symbol->space == TS_SPACE_GLOBAL || symbol->space == TS_SPACE_CONST) &&
                strstr(symbol->name, "$str") != symbol->name &&
                strstr(symbol->name, "__unnamed_") != symbol->name;
    }
    free(used);
    return found;
}

// The probe does the printing, keeps the heap, and holds the addresses of functions.
static bool needs_probe(const ts_module *module, uint32_t kernel)
{
    bool *reached = ts_reachable_functions(module, kernel), found = false;
    for (uint32_t i = 0; !found && i < module->instruction_count; i++) {
        ts_call call;
        if (!reached[module->instructions[i].function] ||
            !ts_call_parts(&module->instructions[i], &call))
            continue;
        const ts_function *callee = call.callee->kind == TS_OPERAND_FUNCTION
                                        ? &module->functions[call.callee->index]
                                        : NULL;
        found = !callee || (!callee->is_defined && strcmp(callee->name, "__assertfail") != 0);
    }
    free(reached);
    return found;
}

static void load_plain(ts_gpu *gpu, const ts_launch *launch, ts_gpu_module *probed)
{
    ts_buffer ptx = {0};
    ts_buffer_printf(&ptx, "%s",
                     launch->native_ptx ? launch->native_ptx : launch->module->input.ptx);
    ts_drop_debug_information(&ptx);
    if (gpu->driver.cuModuleLoadDataEx(&probed->plain, ptx.data, 0, NULL, NULL))
        probed->plain = NULL;
    probed->has_tried_plain = true;
    free(ptx.data);
}

static bool run_plain(ts_gpu *gpu, ts_gpu_module *probed, const ts_launch *launch,
                      const ts_reporter *reporter, ts_status *status)
{
    if (!probed->has_tried_plain && !gpu->waiting_count)
        load_plain(gpu, launch, probed);
    ts_gpu_module plain = {probed->plain};
    if (!plain.handle || !ts_gpu_start_kernel(gpu, &plain, launch, launch->grid, &gpu->message))
        return false;
    *status = ts_gpu_await(gpu, &plain, reporter);
    return true;
}

static void load_quick(ts_gpu *gpu, const ts_module *module, ts_gpu_module *probed)
{
    ts_gpu_module quick = {0};
    ts_instrument(module, &(ts_instrument_options){TS_DETAIL_OUTPUT}, &quick.instrumented);
    if (ts_gpu_assemble(gpu, module, ts_probe_module, &quick, &gpu->message))
        probed->quick = ts_copy(&quick, sizeof quick);
    else
        ts_instrumented_free(&quick.instrumented);
    probed->has_tried_quick = true;
}

static bool blocks_may_wait(const ts_launch *launch)
{
    bool *reached = ts_reachable_functions(launch->module, launch->kernel);
    bool may = ts_may_poll(launch->module, reached);
    free(reached);
    return may;
}

// The traced blocks and then the others, which is an order that CUDA allows.
static bool run_apart(ts_gpu *gpu, ts_gpu_module *probed, const ts_launch *launch,
                      const ts_reporter *reporter, ts_status *status)
{
    if (gpu->waiting_count || blocks_may_wait(launch))
        return false;
    if (!probed->has_tried_quick)
        load_quick(gpu, launch->module, probed);
    ts_launch others = *launch;
    others.detail = TS_DETAIL_OUTPUT;
    others.traced_count = 0;
    others.regions = ts_copy(launch->regions, launch->region_count * sizeof *launch->regions);
    bool is_placed =
        probed->quick && ts_gpu_ask_for_placements(gpu, probed->quick, &others, &gpu->message);
    if (is_placed) {
        gpu->first_skipped = launch->first_traced + launch->traced_count;
        gpu->skipped_count = -launch->traced_count;
        *status = ts_gpu_run_logged(gpu, probed, launch, reporter);
        gpu->first_skipped = launch->first_traced;
        gpu->skipped_count = launch->traced_count;
        if (status->ending == TS_END_FINISHED)
            *status = ts_gpu_run_logged(gpu, probed->quick, &others, reporter);
        gpu->skipped_count = 0;
    }
    free(others.regions);
    return is_placed;
}

bool ts_gpu_run_untraced(ts_gpu *gpu, const ts_launch *launch, const ts_reporter *reporter,
                         ts_status *status)
{
    ts_gpu_module *probed = &gpu->modules.items[launch->module_index];
    uint64_t blocks = ts_volume(launch->grid) - launch->traced_count;
    if (launch->detail == TS_DETAIL_OUTPUT || launch->cooperative || gpu->chosen_blocks ||
        gpu->options.turns || gpu->options.may_begin_phase ||
        blocks * ts_volume(launch->block) < TS_LEAST_NATIVE_THREADS ||
        uses_variables(launch->module, launch->kernel) ||
        needs_probe(launch->module, launch->kernel))
        return false;
    return (launch->traced_count ? run_apart : run_plain)(gpu, probed, launch, reporter, status);
}
