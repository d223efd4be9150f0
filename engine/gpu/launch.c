// Sets a launch up: where its variables lie, the probe's tables, and the launch itself.
#include <stdlib.h>
#include <string.h>

#include "event/heap.h"
#include "gpu/decode.h"
#include "gpu/device.h"

enum { TABLE_ALIGN = 128, PORTABLE_CLUSTER_SIZE = 8 };

static const char *const setting_up = "set up the launch";

bool ts_gpu_find_kernel(ts_gpu *gpu, const ts_gpu_module *loaded, const ts_launch *launch,
                        CUfunction *kernel, ts_error *error)
{
    if (!ts_gpu_is_usable(gpu, error))
        return false;
    if (!TS_TRY(gpu, "find the kernel", error, cuModuleGetFunction, kernel, loaded->handle,
                launch->module->functions[launch->kernel].name))
        return false;
    if (gpu->driver.cuFuncSetAttribute(*kernel, CU_FUNC_ATTRIBUTE_MAX_DYNAMIC_SHARED_SIZE_BYTES,
                                       (int)ts_gpu_dynamic_shared(loaded, launch)) != CUDA_SUCCESS)
        return ts_fail(error, "the %s has no room for %u bytes of dynamic shared memory", gpu->name,
                       launch->dynamic_shared);
    if (ts_cluster_size(launch) > PORTABLE_CLUSTER_SIZE)
        gpu->driver.cuFuncSetAttribute(*kernel, CU_FUNC_ATTRIBUTE_NON_PORTABLE_CLUSTER_SIZE_ALLOWED,
                                       1);
    return true;
}

bool ts_gpu_start_kernel(ts_gpu *gpu, const ts_gpu_module *loaded, const ts_launch *launch,
                         ts_dim3 grid, ts_error *error)
{
    CUfunction kernel;
    if (!ts_gpu_find_kernel(gpu, loaded, launch, &kernel, error))
        return false;
    const ts_function *function = &launch->module->functions[launch->kernel];
    void **parameters = ts_alloc(function->parameter_count, sizeof *parameters);
    for (uint32_t i = 0; i < function->parameter_count; i++)
        parameters[i] = (void *)(launch->parameters +
                                 launch->module->symbols[function->parameters[i].index].offset);
    ts_dim3 block = launch->block, cluster = launch->cluster;
    CUlaunchAttribute attributes[] = {
        {.id = CU_LAUNCH_ATTRIBUTE_COOPERATIVE, .value.cooperative = launch->cooperative},
        {.id = CU_LAUNCH_ATTRIBUTE_CLUSTER_DIMENSION,
         .value.clusterDim = {cluster.x, cluster.y, cluster.z}}};
    CUlaunchConfig config = {grid.x,
                             grid.y,
                             grid.z,
                             block.x,
                             block.y,
                             block.z,
                             ts_gpu_dynamic_shared(loaded, launch),
                             gpu->channel.stream,
                             .attrs = attributes,
                             .numAttrs = ts_volume(cluster) ? 2 : 1};
    gpu->driver.cuStreamSynchronize(NULL); // a copy may return before it has landed
    CUresult result = gpu->driver.cuLaunchKernelEx(&config, kernel, parameters, NULL);
    free(parameters);
    return ts_driver_check(&gpu->driver, result, "launch the kernel", error);
}

// Returns its offset, which upload_tables turns into an address.
static uint64_t add_table(ts_buffer *tables, const void *bytes, size_t size)
{
    size_t offset = tables->size, padded = ts_round_up(size + 1, TABLE_ALIGN);
    memset(ts_buffer_extend(tables, padded), 0, padded);
    if (bytes)
        memcpy(tables->data + offset, bytes, size);
    return offset;
}

static bool upload_tables(ts_gpu *gpu, const ts_buffer *tables, ts_error *error)
{
    if (tables->size > gpu->channel.tables_size) {
        ts_gpu_free(gpu, gpu->channel.tables);
        gpu->channel.tables = gpu->channel.tables_size = 0;
        if (!TS_TRY(gpu, setting_up, error, cuMemAlloc, &gpu->channel.tables, tables->size))
            return false;
        gpu->channel.tables_size = tables->size;
    }
    return TS_TRY(gpu, setting_up, error, cuMemcpyHtoD, gpu->channel.tables, tables->data,
                  tables->size);
}

bool ts_gpu_ask_for_placements(ts_gpu *gpu, const ts_gpu_module *loaded, ts_launch *launch,
                               ts_error *error)
{
    const ts_instrumented *instrumented = &loaded->instrumented;
    ts_buffer table = {0};
    add_table(&table, NULL, (instrumented->slot_symbols.count + 1) * sizeof(uint64_t));
    bool placed =
        upload_tables(gpu, &table, error) &&
        ts_gpu_upload_control(gpu, loaded, launch,
                              &(probe_control){.placements = gpu->channel.tables}, error) &&
        ts_gpu_start_kernel(gpu, loaded, launch, ts_cluster_shape(launch), error) &&
        TS_TRY(gpu, setting_up, error, cuStreamSynchronize, gpu->channel.stream) &&
        TS_TRY(gpu, setting_up, error, cuMemcpyDtoH, table.data, gpu->channel.tables, table.size);
    for (uint32_t i = 0; placed && i < launch->region_count; i++) {
        ts_region *region = &launch->regions[i];
        uint32_t slot = region->symbol == TS_NONE ? TS_NONE : instrumented->slots[region->symbol];
        if (slot != TS_NONE && ((const uint64_t *)table.data)[slot])
            region->address = ((const uint64_t *)table.data)[slot];
    }
    free(table.data);
    return placed;
}

static bool check_residency(ts_gpu *gpu, const ts_launch *launch, CUfunction kernel,
                            ts_error *error)
{
    int per_processor = 0;
    gpu->driver.cuOccupancyMaxActiveBlocksPerMultiprocessor(
        &per_processor, kernel, (int)ts_volume(launch->block), launch->dynamic_shared);
    int resident = per_processor * ts_gpu_attribute(gpu, CU_DEVICE_ATTRIBUTE_MULTIPROCESSOR_COUNT);
    if (ts_volume(launch->grid) > (uint64_t)resident)
        return ts_fail(
            error,
            "a cooperative launch needs all its blocks on the GPU at once, and %d of its "
            "%u fit",
            resident, (uint32_t)ts_volume(launch->grid));
    return true;
}

bool ts_gpu_place(ts_backend *backend, ts_launch *launch, ts_error *error)
{
    ts_gpu *gpu = ts_gpu_enter(backend);
    CUfunction kernel;
    const ts_gpu_module *loaded = ts_gpu_module_of(gpu, launch);
    if (!ts_gpu_find_kernel(gpu, loaded, launch, &kernel, error) ||
        (launch->cooperative && !check_residency(gpu, launch, kernel, error)))
        return false;
    if (gpu->options.may_begin_phase && ts_volume(launch->grid) > TS_MAX_HELD_BLOCKS)
        return ts_fail(error, "a held launch may have %u blocks at most", TS_MAX_HELD_BLOCKS);
    return gpu->options.uninstrumented || ts_gpu_ask_for_placements(gpu, loaded, launch, error);
}

static probe_range range_of(const ts_region *region)
{
    return (probe_range){region->address, region->size,
                         region->space == TS_SPACE_CONST ? 0 : region->size};
}

static int compare_ranges(const void *one, const void *other)
{
    const probe_range *a = one, *b = other;
    if (a->address != b->address)
        return a->address < b->address ? -1 : 1;
    return (a->size > b->size) - (a->size < b->size);
}

static void add_ranges(const ts_launch *launch, ts_buffer *tables, probe_control *control)
{
    probe_range *ranges = ts_alloc(launch->region_count, sizeof *ranges);
    for (uint32_t i = 0; i < launch->region_count; i++) {
        const ts_region *region = &launch->regions[i];
        ranges[i] = range_of(region);
        control->shared_range_count += region->space == TS_SPACE_SHARED;
        if (region->role == TS_ROLE_WORKSPACE) {
            control->workspace = region->address;
        } else if (region->role == TS_ROLE_HEAP) {
            control->heap = region->address;
            control->heap_size = region->size;
        }
    }
    control->shared_ranges =
        add_table(tables, ranges, control->shared_range_count * sizeof *ranges);
    qsort(ranges, launch->region_count, sizeof *ranges, compare_ranges);
    control->ranges = add_table(tables, ranges, launch->region_count * sizeof *ranges);
    control->range_count = launch->region_count;
    free(ranges);
}

static uint64_t add_bases(const ts_instrumented *instrumented, const ts_launch *launch,
                          ts_buffer *tables)
{
    size_t count = instrumented->slot_symbols.count;
    uint64_t offset = add_table(tables, NULL, count * sizeof(probe_range));
    for (size_t slot = 0; slot < count; slot++) {
        uint32_t region = ts_symbol_region(launch, instrumented->slot_symbols.items[slot]);
        if (region != TS_NONE)
            ((probe_range *)(tables->data + offset))[slot] = range_of(&launch->regions[region]);
    }
    return offset;
}

static bool add_turns(ts_gpu *gpu, const ts_launch *launch, ts_buffer *tables,
                      probe_control *control, ts_error *error)
{
    ts_buffer turns = {0}, threads = {0};
    bool planned = ts_plan_turns(&gpu->options, launch, &turns, &threads, error);
    control->turns = add_table(tables, turns.data, turns.size);
    control->threads = add_table(tables, threads.data, threads.size);
    free(turns.data);
    free(threads.data);
    return planned;
}

// The heap outlives launches, as its region does.
static bool prepare_heap(ts_gpu *gpu, probe_control *control, ts_error *error)
{
    if (control->heap && control->heap != gpu->heap) {
        size_t size = ts_heap_state_size(control->heap_size);
        ts_gpu_free(gpu, gpu->heap_state);
        gpu->heap = gpu->heap_state = 0;
        if (!TS_TRY(gpu, setting_up, error, cuMemAlloc, &gpu->heap_state, size) ||
            !TS_TRY(gpu, setting_up, error, cuMemsetD8, gpu->heap_state, 0, size))
            return false;
        gpu->heap = control->heap;
    }
    control->heap_state = gpu->heap_state;
    return true;
}

static bool provide_ring(ts_gpu *gpu, ts_error *error)
{
    void *slots;
    size_t size = PROBE_RING_SLOTS * sizeof *gpu->channel.ring.slots;
    if (gpu->channel.ring.slots)
        return true;
    if (!TS_TRY(gpu, setting_up, error, cuMemHostAlloc, &slots, size, CU_MEMHOSTALLOC_DEVICEMAP))
        return false;
    gpu->channel.ring.slots = memset(slots, 0, size);
    return true;
}

static bool prepare_probe(ts_gpu *gpu, const ts_gpu_module *loaded, const ts_launch *launch,
                          ts_error *error)
{
    ts_host_page *page = gpu->channel.page;
    ts_dim3 cluster = ts_cluster_shape(launch);
    probe_control control = {
        .ring = (uintptr_t)gpu->channel.ring.slots,
        .mailbox = (uintptr_t)&page->mailbox,
        .shared_window = ts_shared_window(launch),
        .cluster_x = cluster.x,
        .cluster_y = cluster.y,
        .cluster_z = cluster.z,
        .cluster_size = ts_cluster_size(launch),
        .launch_number = gpu->launch_count++,
        .phases_allowed = gpu->options.may_begin_phase ? (uintptr_t)page->phases_allowed : 0,
        .first_traced = launch->first_traced,
        .traced_count = launch->detail == TS_DETAIL_OUTPUT ? 0 : launch->traced_count,
        .first_skipped = gpu->first_skipped,
        .skipped_count = gpu->skipped_count,
        .head = gpu->channel.ring.position,
        .limit = gpu->channel.ring.position + PROBE_RING_SLOTS};
    page->mailbox.limit = control.limit;
    for (uint32_t block = 0; control.phases_allowed && block < TS_MAX_HELD_BLOCKS; block++)
        page->phases_allowed[block] = 0;

    ts_buffer tables = {0};
    add_ranges(launch, &tables, &control);
    control.bases = add_bases(&loaded->instrumented, launch, &tables);
    control.blocks = add_table(&tables, NULL, control.traced_count * sizeof(probe_block));
    if (gpu->chosen_blocks)
        control.chosen = add_table(&tables, gpu->chosen_blocks, ts_volume(launch->grid));
    bool prepared = (!gpu->options.turns || add_turns(gpu, launch, &tables, &control, error)) &&
                    upload_tables(gpu, &tables, error);
    free(tables.data);
    control.shared_ranges += gpu->channel.tables;
    control.ranges += gpu->channel.tables;
    control.bases += gpu->channel.tables;
    control.blocks += gpu->channel.tables;
    control.turns += gpu->options.turns ? gpu->channel.tables : 0;
    control.threads += gpu->channel.tables;
    control.chosen += gpu->chosen_blocks ? gpu->channel.tables : 0;
    return prepared && prepare_heap(gpu, &control, error) &&
           ts_gpu_upload_control(gpu, loaded, launch, &control, error);
}

bool ts_gpu_begin_launch(ts_gpu *gpu, const ts_gpu_module *loaded, const ts_launch *launch,
                         ts_error *error)
{
    return (gpu->options.uninstrumented ||
            (provide_ring(gpu, error) && prepare_probe(gpu, loaded, launch, error))) &&
           ts_gpu_start_kernel(gpu, loaded, launch, launch->grid, error);
}
