// Which kernels the filter can take, their builds, and what is known of how they use memory.
#include <stdlib.h>
#include <string.h>

#include "gpu/filter/filter.h"

enum { WIDEST_CELL_SHIFT = 4, USUAL_CELL_SHIFT = 2 };

// Printing, aborting and watches send a launch to the probe only if a thread gets to them.
static bool is_known(const ts_module *module, const ts_site *site)
{
    ts_call call;
    switch (site->kind) {
    case TS_EVENT_LOAD:
    case TS_EVENT_STORE:
        return site->memory_order == TS_MEMORY_PLAIN && site->agent <= TS_AGENT_COPY &&
               !site->names_cluster;
    case TS_EVENT_ATOMIC:
        return site->memory_order == TS_MEMORY_RELAXED && !site->names_cluster;
    case TS_EVENT_ARRIVE:
        return !site->barrier_threads && site->barrier->kind == TS_OPERAND_INTEGER &&
               !site->barrier->value;
    case TS_EVENT_SYNC:
        return site->agent == TS_AGENT_COPY &&
               (site->sync == TS_SYNC_COMMIT_GROUP || site->sync == TS_SYNC_WAIT_GROUP);
    case TS_EVENT_WARP:
        return site->agent == TS_AGENT_THREAD;
    case TS_EVENT_CALL: // a function's address holds only in the module that took it
        return ts_call_parts(&module->instructions[site->instruction], &call) &&
               call.callee->kind == TS_OPERAND_FUNCTION;
    default:
        return (KIND(ENTER) | KIND(LINE) | KIND(RETURN) | KIND(VARIABLE) | KIND(EXIT) |
                KIND(PRINT) | KIND(ABORT) | KIND(WATCH)) >>
                   site->kind &
               1;
    }
}

static bool survey(const ts_module *module, ts_filtered_kernel *kernel)
{
    bool *reached = ts_reachable_functions(module, kernel->kernel);
    bool is_fit =
        module->site_count >> FILTER_SITE_BITS == 0 && !ts_may_recurse(module, kernel->kernel);
    for (uint32_t i = 0; i < module->site_count && is_fit; i++) {
        const ts_site *site = &module->sites[i];
        if (!reached[site->function])
            continue;
        is_fit = is_known(module, site);
        kernel->access_sites += site->address && !site->base_size;
        kernel->has_copies |= site->agent == TS_AGENT_COPY;
    }
    free(reached);
    return is_fit;
}

static bool build(ts_gpu *gpu, const ts_module *module, ts_filtered_kernel *kernel)
{
    ts_instrument_options options = {TS_DETAIL_CHECK,
                                     .filtered = &module->functions[kernel->kernel]};
    ts_instrument(module, &options, &kernel->loaded.instrumented);
    ts_error error = {0};
    bool is_built = ts_gpu_assemble(gpu, module, ts_filter_module, &kernel->loaded, &error) &&
                    TS_TRY(gpu, "find the filter", &error, cuModuleGetGlobal, &kernel->control,
                           NULL, kernel->loaded.handle, "__tilestep_filter");
    ts_error_clear(&error);
    return is_built;
}

ts_filtered_kernel *ts_filtered_kernel_for(ts_gpu *gpu, const ts_launch *launch)
{
    if (launch->cooperative || ts_volume(launch->cluster) ||
        ts_volume(launch->grid) >> TS_CELL_BLOCK_BITS)
        return NULL;
    ts_filtered_kernel *kernel = NULL;
    for (size_t i = 0; i < gpu->filter->kernels.count && !kernel; i++) {
        ts_filtered_kernel *known = gpu->filter->kernels.items[i];
        if (known->module_index == launch->module_index && known->kernel == launch->kernel)
            kernel = known;
    }
    if (!kernel) {
        kernel = ts_alloc(1, sizeof *kernel);
        *kernel = (ts_filtered_kernel){launch->module_index, launch->kernel};
        kernel->is_hopeless =
            !survey(launch->module, kernel) || !build(gpu, launch->module, kernel);
        TS_PUSH(gpu->filter->kernels, kernel);
    }
    return kernel->is_hopeless ? NULL : kernel;
}

static uint64_t key_of(const ts_region *region)
{
    return region->space == TS_SPACE_SHARED ? 1ULL << 32 | region->symbol : region->allocation;
}

static bool is_passed(const ts_launch *launch, const ts_region *region)
{
    uint32_t size = launch->module->functions[launch->kernel].parameter_bytes;
    for (uint64_t at = 0, pointer; at + sizeof pointer <= size; at += sizeof pointer) {
        memcpy(&pointer, launch->parameters + at, sizeof pointer);
        if (pointer - region->address < region->size)
            return true;
    }
    return false;
}

// What the kernel's own text shows. An attempt that needs more ends early, and says what.
static ts_region_use guess_use(const ts_launch *launch, uint32_t index)
{
    const ts_module *module = launch->module;
    const ts_region *region = &launch->regions[index];
    bool is_shared = region->space == TS_SPACE_SHARED;
    ts_region_use use = {key_of(region),
                         .cell_shift = is_shared ? WIDEST_CELL_SHIFT : USUAL_CELL_SHIFT};
    if (region->symbol == TS_NONE && !is_passed(launch, region))
        return use;
    use.needs = FILTER_NEEDS_READING;
    const ts_function *kernel = &module->functions[launch->kernel];
    for (uint32_t i = kernel->first; i < kernel->end; i++) {
        const ts_instruction *instruction = &module->instructions[i];
        for (uint32_t k = 0; k < instruction->site_count; k++) {
            const ts_site *site = &module->sites[instruction->first_site + k];
            if (site->base_symbol == TS_NONE || site->base_size ||
                ts_symbol_region(launch, site->base_symbol) != index)
                continue;
            use.needs |= site->kind == TS_EVENT_LOAD ? 0 : FILTER_NEEDS_WRITING;
            uint32_t width = TS_MAX(site->width, is_shared ? 1 : FILTER_SMALLEST_GLOBAL_CELL);
            use.cell_shift = TS_MIN(use.cell_shift, (uint32_t)__builtin_ctz(width));
        }
    }
    return use;
}

ts_region_use *ts_use_of_region(ts_filtered_kernel *kernel, const ts_launch *launch,
                                uint32_t region)
{
    for (size_t i = 0; i < kernel->uses.count; i++)
        if (kernel->uses.items[i].key == key_of(&launch->regions[region]))
            return &kernel->uses.items[i];
    ts_region_use use = guess_use(launch, region);
    TS_PUSH(kernel->uses, use);
    return &kernel->uses.items[kernel->uses.count - 1];
}
