// Runs a launch under the filter, and keeps the memory of before and after it apart.
#include <stdlib.h>

#include "gpu/filter/filter.h"

enum { MOST_ATTEMPTS = 12, MOST_USES = 4096 };
#define KEPT_WORKSPACE_BYTES (1024 * TS_MIB) // more is given back, since the program may need it

static const ts_status declined = {TS_END_REFUSED, ""};

typedef enum place { IN_USE, BACKUP, IN_PLACE_OF_CELLS } place;

static void move_buffers(ts_gpu *gpu, const ts_launch *launch, place to, place from)
{
    const ts_filter *filter = gpu->filter;
    for (uint32_t i = 0; i < launch->region_count && !gpu->is_lost; i++) {
        const ts_region_tables *at = &filter->layout.tables[i];
        CUdeviceptr places[] = {launch->regions[i].address, filter->workspace + at->backup,
                                filter->workspace + at->cells};
        if (at->backup)
            gpu->driver.cuMemcpy(places[to], places[from], launch->regions[i].size);
    }
    gpu->driver.cuStreamSynchronize(NULL);
}

// Returns whether an access found its region unprepared.
static bool learn_needs(ts_filtered_kernel *kernel, const ts_launch *launch, const uint32_t *needs)
{
    bool has_learnt = false;
    for (uint32_t i = 0; i < launch->region_count; i++) {
        uint32_t asked = needs[i] % FILTER_WAS_READ, widths = asked / FILTER_NEEDS_CELLS_OF_1;
        if (!asked)
            continue;
        ts_region_use *use = ts_use_of_region(kernel, launch, i);
        use->needs |= FILTER_NEEDS_READING | (asked & FILTER_NEEDS_WRITING);
        use->cell_shift = widths ? (uint32_t)__builtin_ctz(widths) : use->cell_shift;
        has_learnt = true;
    }
    return has_learnt;
}

// Only the host's checker knows the heap's blocks.
static bool touched_heap(const ts_launch *launch, const uint32_t *needs)
{
    for (uint32_t i = 0; i < launch->region_count; i++)
        if (launch->regions[i].role == TS_ROLE_HEAP && needs[i])
            return true;
    return false;
}

typedef struct attempt {
    ts_status status;
    bool is_worth_another;
} attempt;

static attempt try_launch(ts_gpu *gpu, ts_filtered_kernel *kernel, const ts_launch *launch,
                          const ts_filter_request *request, ts_filter_result *result)
{
    ts_error *error = &gpu->message;
    if (!ts_prepare_filter(gpu, kernel, launch, request->written, error) ||
        !ts_gpu_start_kernel(gpu, &kernel->loaded, launch, launch->grid, error))
        return (attempt){declined};
    ts_status status = ts_gpu_await(gpu, &kernel->loaded, request->reporter);
    if (status.ending != TS_END_FINISHED)
        return (attempt){status};

    const ts_filter_layout *layout = &gpu->filter->layout;
    uint8_t *answers = ts_resize(NULL, layout->end_of_answers, 1);
    uint32_t gave_up = 1;
    gpu->driver.cuMemcpyDtoH(&gave_up, gpu->channel.control + offsetof(probe_control, stop),
                             sizeof gave_up);
    gpu->driver.cuMemcpyDtoH(answers, gpu->filter->workspace, layout->end_of_answers);
    const uint32_t *needs = (const uint32_t *)(answers + layout->needs);
    gave_up |= touched_heap(launch, needs);
    attempt made = {status, !touched_heap(launch, needs) && learn_needs(kernel, launch, needs)};
    if (gave_up || !ts_gather_results(gpu, launch, answers, request->arena, result)) {
        move_buffers(gpu, launch, IN_USE, BACKUP);
        kernel->is_hopeless = !made.is_worth_another;
        made.status = declined;
    }
    free(answers);
    return made;
}

static void trim_workspace(ts_gpu *gpu)
{
    if (gpu->filter->workspace_size <= KEPT_WORKSPACE_BYTES || gpu->is_lost)
        return;
    gpu->driver.cuMemFree(gpu->filter->workspace);
    gpu->filter->workspace = gpu->filter->workspace_size = 0;
}

ts_status ts_gpu_filter(ts_backend *backend, const ts_launch *launch,
                        const ts_filter_request *request, ts_filter_result *result)
{
    ts_gpu *gpu = ts_gpu_enter(backend);
    if (!gpu->filter)
        gpu->filter = ts_alloc(1, sizeof *gpu->filter);
    ts_filtered_kernel *kernel = ts_filtered_kernel_for(gpu, launch);
    if (!kernel)
        return declined;
    // Most of a long program's uses are of buffers that it has freed.
    if (kernel->uses.count > MOST_USES + launch->region_count)
        kernel->uses.count = 0;
    ts_launch own = *launch;
    own.regions = ts_arena_copy(request->arena, launch->regions,
                                launch->region_count * sizeof *launch->regions);
    attempt made = {declined, ts_gpu_ask_for_placements(gpu, &kernel->loaded, &own, &gpu->message)};
    for (unsigned count = 0; made.is_worth_another && count < MOST_ATTEMPTS; count++)
        made = try_launch(gpu, kernel, &own, request, result);
    if (made.status.ending != TS_END_FINISHED)
        trim_workspace(gpu);
    return made.status;
}

ts_status ts_gpu_retrace(ts_backend *backend, const ts_launch *launch, const bool *blocks,
                         const ts_reporter *reporter)
{
    ts_gpu *gpu = ts_gpu_enter(backend);
    if (!gpu->filter->holds_results)
        move_buffers(gpu, launch, IN_PLACE_OF_CELLS, IN_USE);
    gpu->filter->holds_results = true;
    move_buffers(gpu, launch, IN_USE, BACKUP);
    gpu->chosen_blocks = blocks;
    ts_status status = ts_gpu_run(backend, launch, reporter);
    gpu->chosen_blocks = NULL;
    return status;
}

void ts_gpu_end_filter(ts_backend *backend, const ts_launch *launch, bool keeps_results)
{
    ts_gpu *gpu = ts_gpu_enter(backend);
    if (!keeps_results || gpu->filter->holds_results)
        move_buffers(gpu, launch, IN_USE, keeps_results ? IN_PLACE_OF_CELLS : BACKUP);
    gpu->filter->holds_results = false;
    trim_workspace(gpu);
}

void ts_gpu_close_filter(ts_gpu *gpu)
{
    ts_filter *filter = gpu->filter;
    if (!filter)
        return;
    for (size_t i = 0; i < filter->kernels.count; i++) {
        ts_filtered_kernel *kernel = filter->kernels.items[i];
        ts_gpu_unload(gpu, &kernel->loaded);
        free(kernel->uses.items);
        free(kernel);
    }
    if (!gpu->is_lost)
        gpu->driver.cuMemFree(filter->workspace);
    free(filter->kernels.items);
    free(filter->layout.tables);
    free(filter);
}
