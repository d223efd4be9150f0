// Lays the filter's tables out in its workspace, and fills them for one attempt at a launch.
#include <stdlib.h>
#include <string.h>

#include "gpu/filter/filter.h"

enum {
    TABLE_ALIGN = 256,
    TALLIES_PER_SITE = 4096,
    FEWEST_TALLIES = 1 << 13,
    MOST_TALLIES = 1 << 19,
    TALLIES_PER_SITE_AND_COPY = 256,
};

static const char *const preparing = "prepare the filter";

static uint64_t reserve(uint64_t *total, uint64_t size)
{
    uint64_t offset = *total;
    *total += ts_round_up(size, TABLE_ALIGN);
    return offset;
}

// An access may look one word past its own.
static uint64_t bitmap_size(const ts_region *region)
{
    return region->size / 8 + 2 * sizeof(uint64_t);
}

static uint64_t cells_size(const ts_region *region, const ts_region_use *use)
{
    return ((region->size >> use->cell_shift) + 2) * sizeof(ts_cell);
}

static void size_tallies(const ts_filtered_kernel *kernel, filter_control *control)
{
    uint64_t sites = TS_MAX(kernel->access_sites, 1U), count = FEWEST_TALLIES;
    while (count < sites * TALLIES_PER_SITE && count < MOST_TALLIES)
        count *= 2;
    control->tally_mask = (uint32_t)count - 1;
    control->tally_copies = 1;
    while (2 * control->tally_copies * sites * TALLIES_PER_SITE_AND_COPY <= count)
        control->tally_copies *= 2;
}

static bool size_states(ts_gpu *gpu, ts_filtered_kernel *kernel, const ts_launch *launch,
                        ts_filter_layout *layout, ts_error *error)
{
    filter_control *control = &layout->control;
    CUfunction function;
    int resident = 0;
    if (!ts_gpu_find_kernel(gpu, &kernel->loaded, launch, &function, error) ||
        !TS_TRY(gpu, preparing, error, cuOccupancyMaxActiveBlocksPerMultiprocessor, &resident,
                function, (int)ts_volume(launch->block), launch->dynamic_shared))
        return false;
    control->processors = (uint32_t)ts_gpu_attribute(gpu, CU_DEVICE_ATTRIBUTE_MULTIPROCESSOR_COUNT);
    control->states_per_processor = (uint32_t)resident;
    control->thread_stride = (uint32_t)ts_round_up(ts_volume(launch->block), TS_WARP_SIZE);
    uint64_t rows = FILTER_ROW_COPIES + (kernel->has_copies ? FILTER_PENDING_COPIES : 0);
    reserve(&control->state_size,
            sizeof(filter_block) + rows * control->thread_stride * sizeof(uint64_t));
    for (uint32_t i = 0; i < launch->region_count; i++)
        if (launch->regions[i].space == TS_SPACE_SHARED)
            layout->tables[i].cells =
                reserve(&control->state_size,
                        cells_size(&launch->regions[i], ts_use_of_region(kernel, launch, i)));
    return true;
}

// What starts as zeros comes first. Returns where that ends.
static uint64_t lay_out(ts_filtered_kernel *kernel, const ts_launch *launch,
                        const uint8_t *const *written, ts_filter_layout *layout)
{
    filter_control *control = &layout->control;
    uint64_t *size = &layout->size,
             states = (uint64_t)control->processors * control->states_per_processor;
    layout->needs = reserve(size, (launch->region_count + 1) * sizeof(uint32_t));
    layout->doubts = reserve(size, ts_volume(launch->grid));
    layout->tallies = reserve(size, (control->tally_mask + 1ULL) * sizeof(filter_tally));
    layout->end_of_answers = *size;
    control->states_taken = reserve(size, states * sizeof(uint32_t));
    control->states = reserve(size, states * control->state_size);
    for (uint32_t i = 0; i < launch->region_count; i++) {
        const ts_region *region = &launch->regions[i];
        const ts_region_use *use = ts_use_of_region(kernel, launch, i);
        if (region->space == TS_SPACE_SHARED || !use->needs)
            continue;
        layout->tables[i].loaded = reserve(size, bitmap_size(region));
        if (use->needs & FILTER_NEEDS_WRITING && region->space == TS_SPACE_GLOBAL) {
            layout->tables[i].stored = reserve(size, bitmap_size(region));
            layout->tables[i].cells = reserve(size, cells_size(region, use));
        }
    }
    uint64_t end_of_zeros = *size;
    for (uint32_t i = 0; i < launch->region_count; i++) {
        ts_region_tables *tables = &layout->tables[i];
        if (tables->loaded && written[i])
            tables->written = reserve(size, bitmap_size(&launch->regions[i]));
        if (tables->stored)
            tables->backup = reserve(size, launch->regions[i].size);
    }
    return end_of_zeros;
}

static int compare_regions(const void *one, const void *other)
{
    const filter_region *a = one, *b = other;
    if (a->address != b->address)
        return a->address < b->address ? -1 : 1;
    return (a->size > b->size) - (a->size < b->size);
}

// By address, after an empty one.
static filter_region *list_regions(const ts_filter *filter, ts_filtered_kernel *kernel,
                                   const ts_launch *launch)
{
    filter_region *regions = ts_alloc(launch->region_count + 1, sizeof *regions);
    for (uint32_t i = 0; i < launch->region_count; i++) {
        const ts_region *region = &launch->regions[i];
        ts_region_tables at = filter->layout.tables[i];
        bool is_shared = region->space == TS_SPACE_SHARED;
        uint64_t start = is_shared ? 0 : filter->workspace;
        regions[i + 1] =
            (filter_region){.address = region->address,
                            .size = region->size,
                            .cells = at.cells ? start + at.cells : 0,
                            .loaded = at.loaded ? start + at.loaded : 0,
                            .stored = at.stored ? start + at.stored : 0,
                            .written = at.written ? start + at.written : 0,
                            .cell_shift = ts_use_of_region(kernel, launch, i)->cell_shift,
                            .space = is_shared                         ? FILTER_SHARED
                                     : region->space == TS_SPACE_CONST ? FILTER_CONSTANT
                                                                       : FILTER_GLOBAL,
                            .index = i};
    }
    qsort(regions + 1, launch->region_count, sizeof *regions, compare_regions);
    return regions;
}

static bool upload_regions(ts_gpu *gpu, ts_filtered_kernel *kernel, const ts_launch *launch,
                           ts_error *error)
{
    const filter_control *control = &gpu->filter->layout.control;
    const ts_instrumented *instrumented = &kernel->loaded.instrumented;
    size_t slots = instrumented->slot_symbols.count;
    filter_region *regions = list_regions(gpu->filter, kernel, launch);
    uint32_t *bases = ts_alloc(slots + 1, sizeof *bases);
    uint64_t *addresses = ts_alloc(slots + 1, sizeof *addresses);
    for (size_t slot = 0; slot < slots; slot++) {
        uint32_t region = ts_symbol_region(launch, instrumented->slot_symbols.items[slot]);
        bases[slot] = TS_NONE;
        for (uint32_t place = 1; place <= launch->region_count; place++)
            bases[slot] = regions[place].index == region ? place : bases[slot];
        addresses[slot] = region == TS_NONE ? 0 : launch->regions[region].address;
    }
    bool uploaded = TS_TRY(gpu, preparing, error, cuMemcpyHtoD, control->regions, regions,
                           control->region_count * sizeof *regions) &&
                    TS_TRY(gpu, preparing, error, cuMemcpyHtoD, control->bases, bases,
                           (slots + 1) * sizeof *bases) &&
                    TS_TRY(gpu, preparing, error, cuMemcpyHtoD, control->addresses, addresses,
                           (slots + 1) * sizeof *addresses);
    free(regions);
    free(bases);
    free(addresses);
    return uploaded;
}

// The filtered kernel has constants of its own, which get the module's present values.
static bool fill_for_region(ts_gpu *gpu, const ts_filtered_kernel *kernel, const ts_launch *launch,
                            uint32_t index, const uint8_t *written, ts_error *error)
{
    const ts_region *region = &launch->regions[index];
    const ts_region_tables *at = &gpu->filter->layout.tables[index];
    CUdeviceptr workspace = gpu->filter->workspace, to = 0, from = 0;
    if (region->space == TS_SPACE_CONST && region->symbol != TS_NONE) {
        const char *name = launch->module->symbols[region->symbol].name;
        gpu->driver.cuModuleGetGlobal(&to, NULL, kernel->loaded.handle, name);
        gpu->driver.cuModuleGetGlobal(&from, NULL, gpu->modules.items[launch->module_index].handle,
                                      name);
    } else if (at->backup) {
        to = workspace + at->backup;
        from = region->address;
    }
    return (!to || !from || TS_TRY(gpu, preparing, error, cuMemcpy, to, from, region->size)) &&
           (!at->written || TS_TRY(gpu, preparing, error, cuMemcpyHtoD, workspace + at->written,
                                   written, (region->size + 7) / 8));
}

static bool provide_workspace(ts_gpu *gpu, ts_error *error)
{
    ts_filter *filter = gpu->filter;
    if (filter->layout.size <= filter->workspace_size)
        return true;
    gpu->driver.cuMemFree(filter->workspace);
    filter->workspace = filter->workspace_size = 0;
    if (!TS_TRY(gpu, preparing, error, cuMemAlloc, &filter->workspace, filter->layout.size))
        return false;
    filter->workspace_size = filter->layout.size;
    return true;
}

bool ts_prepare_filter(ts_gpu *gpu, ts_filtered_kernel *kernel, const ts_launch *launch,
                       const uint8_t *const *written, ts_error *error)
{
    ts_filter_layout *layout = &gpu->filter->layout;
    filter_control *control = &layout->control;
    free(layout->tables);
    *layout = (ts_filter_layout){.tables = ts_alloc(launch->region_count, sizeof *layout->tables)};
    size_tallies(kernel, control);
    if (!size_states(gpu, kernel, launch, layout, error))
        return false;
    uint64_t end_of_zeros = lay_out(kernel, launch, written, layout);
    size_t slots = kernel->loaded.instrumented.slot_symbols.count + 1;
    control->region_count = launch->region_count + 1;
    control->regions = reserve(&layout->size, control->region_count * sizeof(filter_region));
    control->bases = reserve(&layout->size, slots * sizeof(uint32_t));
    control->addresses = reserve(&layout->size, slots * sizeof(uint64_t));
    control->needs = layout->needs;
    control->doubts = layout->doubts;
    control->tallies = layout->tallies;
    if (!provide_workspace(gpu, error))
        return false;

    uint64_t *pointers[] = {&control->regions, &control->bases,       &control->addresses,
                            &control->needs,   &control->doubts,      &control->tallies,
                            &control->states,  &control->states_taken};
    for (size_t i = 0; i < TS_COUNT(pointers); i++)
        *pointers[i] += gpu->filter->workspace;
    bool is_ready =
        TS_TRY(gpu, preparing, error, cuMemsetD8, gpu->filter->workspace, 0, end_of_zeros) &&
        upload_regions(gpu, kernel, launch, error);
    for (uint32_t i = 0; i < launch->region_count && is_ready; i++)
        is_ready = fill_for_region(gpu, kernel, launch, i, written[i], error);
    return is_ready &&
           TS_TRY(gpu, preparing, error, cuMemcpyHtoD, kernel->control, control, sizeof *control) &&
           ts_gpu_upload_control(gpu, &kernel->loaded, launch, &(probe_control){0}, error);
}
