// From a request to a launch: the checks that CUDA makes, and the regions that it can touch.
#include <stdlib.h>
#include <string.h>

#include "event/region.h"
#include "session/device_limits.h"
#include "session/session_state.h"

enum { MAX_BLOCK_Z = 64, MAX_GRID_YZ = 65535, SHARED_ALIGN = 16, WORKSPACE_BYTES = 8 };

// A launch lists all live allocations if they are few, and else only those that it can reach.
// Searching so many bytes for pointers takes about as long as listing one.
enum { FEW_ALLOCATIONS = 256, SEARCHED_BYTES_PER_ALLOCATION = 1024 };

typedef TS_VECTOR(ts_region) region_list;

static bool check_shape(const ts_launch *launch, ts_error *error)
{
    ts_dim3 grid = launch->grid, block = launch->block;
    const ts_function *kernel = &launch->module->functions[launch->kernel];
    if (!grid.x || !grid.y || !grid.z || !block.x || !block.y || !block.z)
        return ts_fail(error, "a grid of %u,%u,%u blocks of %u,%u,%u threads is empty", grid.x,
                       grid.y, grid.z, block.x, block.y, block.z);
    if ((double)block.x * block.y * block.z > TS_MAX_BLOCK_THREADS)
        return ts_fail(error, "a block of %u,%u,%u threads has more than the limit of %d", block.x,
                       block.y, block.z, TS_MAX_BLOCK_THREADS);
    if (block.z > MAX_BLOCK_Z)
        return ts_fail(error, "a block may be %d threads deep at most, not %u", MAX_BLOCK_Z,
                       block.z);
    if (kernel->max_threads && ts_volume(block) > kernel->max_threads)
        return ts_fail(error, "%s's __launch_bounds__ allow %u threads a block, not %u",
                       kernel->source_name, kernel->max_threads, (uint32_t)ts_volume(block));
    if (grid.y > MAX_GRID_YZ || grid.z > MAX_GRID_YZ || ts_volume(grid) > TS_MAX_BLOCKS)
        return ts_fail(error,
                       "a grid of %u,%u,%u blocks is past the limits of %d in y and z, and %llu in "
                       "all",
                       grid.x, grid.y, grid.z, MAX_GRID_YZ, TS_MAX_BLOCKS);
    return true;
}

static bool check_clusters(ts_launch *launch, ts_error *error)
{
    const uint32_t *declared = launch->module->functions[launch->kernel].cluster;
    if (!launch->cluster.x)
        launch->cluster = (ts_dim3){declared[0], declared[1], declared[2]};
    ts_dim3 grid = launch->grid, cluster = launch->cluster;
    if (!cluster.x)
        return true;
    if (!cluster.y || !cluster.z ||
        (double)cluster.x * cluster.y * cluster.z > TS_MAX_CLUSTER_BLOCKS)
        return ts_fail(error, "a cluster must have 1 to %d blocks, not %u,%u,%u",
                       TS_MAX_CLUSTER_BLOCKS, cluster.x, cluster.y, cluster.z);
    if (grid.x % cluster.x || grid.y % cluster.y || grid.z % cluster.z)
        return ts_fail(error, "a grid of %u,%u,%u blocks does not divide into clusters of %u,%u,%u",
                       grid.x, grid.y, grid.z, cluster.x, cluster.y, cluster.z);
    return true;
}

// The blocks of a cluster wait for each other and share memory, so all of them are traced or none.
static void choose_traced(ts_launch *launch, const ts_launch_request *request)
{
    ts_dim3 grid = launch->grid, cluster = launch->cluster;
    uint64_t blocks = ts_volume(grid);
    uint64_t unit = cluster.z > 1   ? (uint64_t)grid.x * grid.y * cluster.z
                    : cluster.y > 1 ? (uint64_t)grid.x * cluster.y
                                    : TS_MAX(cluster.x, 1U);
    uint64_t first = TS_MIN((uint64_t)request->first_traced, blocks) / unit * unit;
    uint64_t end = ts_round_up((uint64_t)request->first_traced + request->traced_count, unit);
    uint64_t count = TS_MIN(TS_MIN(end, blocks) - first, TS_MAX_TRACED_BLOCKS / unit * unit);
    launch->first_traced = (uint32_t)first;
    launch->traced_count = request->traced_count ? (uint32_t)count : 0;
}

static void add_shared_region(ts_launch *launch, region_list *regions, uint32_t index,
                              uint64_t *total)
{
    const ts_symbol *symbol = &launch->module->symbols[index];
    uint64_t size = symbol->size ? symbol->size : launch->dynamic_shared;
    uint64_t offset = ts_round_up(*total, TS_MAX(symbol->align, symbol->size ? 1 : SHARED_ALIGN));
    TS_PUSH(*regions, (ts_region){.space = TS_SPACE_SHARED,
                                  .role = TS_ROLE_VARIABLE,
                                  .allocation = TS_NONE,
                                  .symbol = index,
                                  .size = size,
                                  .shared_offset = (uint32_t)offset,
                                  .name = symbol->source_name});
    *total = offset + size;
}

static bool add_shared_regions(ts_launch *launch, region_list *regions, uint32_t arch,
                               ts_error *error)
{
    const ts_module *module = launch->module;
    bool *reached = ts_reachable_symbols(module, launch->kernel);
    uint32_t dynamic = TS_NONE;
    uint64_t total = 0;
    for (uint32_t i = 0; i < module->symbol_count; i++) {
        if (!reached[i] || module->symbols[i].space != TS_SPACE_SHARED)
            continue;
        if (module->symbols[i].size)
            add_shared_region(launch, regions, i, &total);
        else if (dynamic == TS_NONE)
            dynamic = i;
    }
    free(reached);
    if (dynamic != TS_NONE)
        add_shared_region(launch, regions, dynamic, &total);
    launch->shared_size = (uint32_t)total;
    if (dynamic == TS_NONE)
        total += launch->dynamic_shared;
    if (arch && total > ts_device_limits_of(arch)->block_shared)
        return ts_fail(error, "%llu bytes of shared memory a block are more than sm_%u's %u",
                       (unsigned long long)total, arch, ts_device_limits_of(arch)->block_shared);
    if (total > TS_MAX_SHARED_BYTES)
        return ts_fail(error, "%llu bytes of shared memory a block are more than the limit of %u",
                       (unsigned long long)total, TS_MAX_SHARED_BYTES);
    return true;
}

static bool calls_malloc(const ts_module *module)
{
    for (uint32_t i = 0; i < module->function_count; i++)
        if (!module->functions[i].is_defined && !strcmp(module->functions[i].name, "malloc"))
            return true;
    return false;
}

static bool provide_heap_and_workspace(ts_session *session, const ts_launch *launch,
                                       ts_error *error)
{
    ts_region region = {.space = TS_SPACE_GLOBAL, .symbol = TS_NONE};
    if (session->heap == TS_NONE && calls_malloc(launch->module)) {
        region.role = TS_ROLE_HEAP;
        region.size = session->heap_bytes;
        region.name = "heap";
        session->heap = ts_session_add_allocation(session, region, error);
        if (session->heap == TS_NONE)
            return false;
    }
    if (!launch->cooperative)
        return true;
    region.role = TS_ROLE_WORKSPACE;
    region.size = WORKSPACE_BYTES;
    region.name = "grid sync workspace";
    if (session->workspace == TS_NONE)
        session->workspace = ts_session_add_allocation(session, region, error);
    static const uint8_t zeros[WORKSPACE_BYTES];
    return session->workspace != TS_NONE &&
           ts_session_write(session, session->allocations.items[session->workspace].region.address,
                            zeros, sizeof zeros, error);
}

// Returns whether a parameter points into it.
static bool name_buffer(const ts_launch *launch, ts_region *region, ts_arena *arena)
{
    ts_buffer name = {0};
    bool is_passed = ts_parameter_pointing_into(launch, region, &name);
    if (!is_passed)
        ts_buffer_printf(&name, "buffer%u", region->allocation);
    region->name = ts_arena_copy(arena, name.data, name.size);
    free(name.data);
    return is_passed;
}

// The buffers that the kernel is not given come last, where they are least in the way.
static void add_allocations(ts_session *session, const ts_launch *launch, region_list *regions,
                            ts_arena *arena)
{
    region_list others = {0};
    size_t live = session->live.count;
    ts_allocation_list listed =
        live <= FEW_ALLOCATIONS
            ? ts_session_all_live(session)
            : ts_session_reach(session, launch, live * SEARCHED_BYTES_PER_ALLOCATION);
    for (size_t i = 0; i < listed.count; i++) {
        const ts_allocation *allocation = &session->allocations.items[listed.items[i]];
        ts_region region = allocation->region;
        bool is_foreign =
            region.role == TS_ROLE_VARIABLE && allocation->module != launch->module_index;
        if ((region.role == TS_ROLE_WORKSPACE && !launch->cooperative) ||
            (is_foreign && (region.is_internal || region.space == TS_SPACE_CONST)))
            continue;
        if (is_foreign) {
            region.role = TS_ROLE_BUFFER;
            region.symbol = TS_NONE;
        }
        if (region.name || name_buffer(launch, &region, arena))
            TS_PUSH(*regions, region);
        else
            TS_PUSH(others, region);
    }
    for (size_t i = 0; i < others.count; i++)
        TS_PUSH(*regions, others.items[i]);
    free(others.items);
    free(listed.items);
}

static bool gather_regions(ts_session *session, ts_launch *launch, ts_arena *arena, ts_error *error)
{
    region_list regions = {0};
    bool gathered = add_shared_regions(launch, &regions, session->options.arch, error) &&
                    provide_heap_and_workspace(session, launch, error);
    if (gathered)
        add_allocations(session, launch, &regions, arena);
    if (regions.count > TS_MAX_REGIONS)
        gathered = ts_fail(error, "%zu buffers and variables are more than the limit of %u",
                           regions.count, TS_MAX_REGIONS);
    launch->regions = ts_arena_copy(arena, regions.items, regions.count * sizeof(ts_region));
    launch->region_count = (uint32_t)regions.count;
    free(regions.items);
    return gathered;
}

bool ts_session_prepare_launch(ts_session *session, const ts_launch_request *request,
                               ts_launch *launch, ts_arena *arena, ts_error *error)
{
    *launch = (ts_launch){.index = session->launch_count++,
                          .module_index = request->module_index,
                          .module = session->modules.items[request->module_index].module,
                          .kernel = request->kernel,
                          .grid = request->grid,
                          .block = request->block,
                          .cluster = request->cluster,
                          .stack_limit = request->stack_limit,
                          .dynamic_shared = request->dynamic_shared,
                          .cooperative = request->cooperative,
                          .native_ptx = request->native_ptx,
                          .detail = session->options.detail};
    launch->parameters = ts_arena_copy(arena, request->parameters,
                                       launch->module->functions[launch->kernel].parameter_bytes);
    if (check_shape(launch, error) && check_clusters(launch, error) &&
        gather_regions(session, launch, arena, error)) {
        choose_traced(launch, request);
        ts_launch_describe(launch, arena);
        if (ts_session_take_host_stores(session, launch, error) &&
            session->backend->place(session->backend, launch, error))
            return true;
    }
    launch->region_count = launch->shared_size = launch->first_traced = launch->traced_count = 0;
    return false;
}
