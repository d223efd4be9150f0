// Runs a large launch that nobody traces with no probes, from a second copy of its module.
#include <stdlib.h>
#include <string.h>

#include "gpu/device.h"
#include "gpu/rewriter.h"

enum { LEAST_THREADS = 1 << 16 }; // below that, a second build costs more than the probes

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

static void load_plain(ts_gpu *gpu, const ts_module *module, ts_gpu_module *probed)
{
    ts_buffer ptx = {0};
    ts_buffer_add(&ptx, module->input.ptx, module->input.ptx_size);
    ts_drop_debug_information(&ptx);
    if (gpu->driver.cuModuleLoadDataEx(&probed->plain, ptx.data, 0, NULL, NULL))
        probed->plain = NULL;
    probed->has_tried_plain = true;
    free(ptx.data);
}

bool ts_gpu_run_untraced(ts_gpu *gpu, const ts_launch *launch, const ts_reporter *reporter,
                         ts_status *status)
{
    ts_gpu_module *probed = &gpu->modules.items[launch->module_index];
    if (launch->traced_count || launch->detail == TS_DETAIL_OUTPUT || launch->cooperative ||
        gpu->options.turns || gpu->options.may_begin_phase ||
        ts_volume(launch->grid) * ts_volume(launch->block) < LEAST_THREADS ||
        uses_variables(launch->module, launch->kernel) ||
        needs_probe(launch->module, launch->kernel))
        return false;
    if (!probed->has_tried_plain && !gpu->waiting_count)
        load_plain(gpu, launch->module, probed);
    ts_gpu_module plain = {probed->plain};
    if (!plain.handle || !ts_gpu_start_kernel(gpu, &plain, launch, launch->grid, &gpu->message))
        return false;
    *status = ts_gpu_await(gpu, &plain, reporter);
    return true;
}
