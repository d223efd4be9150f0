// A back end in front of the GPU's that makes each session find it as new.
#include "run/reused_gpu.h"

#include <stdlib.h>
#include <string.h>

#include "run/live.h"

typedef struct loaded_module {
    uint64_t *addresses;
    uint8_t **initial; // per symbol: the bytes of a variable as loading left them, or NULL
} loaded_module;

struct ts_reused_gpu {
    ts_backend front; // first, so that a pointer to it is one to the whole
    ts_backend *gpu;
    ts_gpu_options options;
    TS_VECTOR(loaded_module) modules;
    size_t modules_asked; // by this session
    TS_VECTOR(uint64_t) allocations;
    ts_arena arena;
};

static ts_backend *gpu_of(ts_backend *front)
{
    return ((ts_reused_gpu *)front)->gpu;
}

static bool load_first(ts_reused_gpu *reused, const ts_module *module, ts_detail detail,
                       ts_error *error)
{
    ts_backend *gpu = reused->gpu;
    loaded_module loaded = {
        ts_arena_alloc(&reused->arena, module->symbol_count, sizeof *loaded.addresses),
        ts_arena_alloc(&reused->arena, module->symbol_count, sizeof *loaded.initial)};
    if (!gpu->load(gpu, module, detail, loaded.addresses, error))
        return false;
    TS_PUSH(reused->modules, loaded);
    for (uint32_t i = 0; i < module->symbol_count; i++) {
        uint64_t size = module->symbols[i].size;
        if (!loaded.addresses[i] || !size)
            continue;
        loaded.initial[i] = ts_arena_alloc(&reused->arena, size, 1);
        if (!gpu->read(gpu, loaded.addresses[i], loaded.initial[i], size, error))
            return false;
    }
    return true;
}

static bool load(ts_backend *front, const ts_module *module, ts_detail detail, uint64_t *addresses,
                 ts_error *error)
{
    ts_reused_gpu *reused = (ts_reused_gpu *)front;
    size_t index = reused->modules_asked++;
    if (index == reused->modules.count && !load_first(reused, module, detail, error))
        return false;
    const loaded_module *loaded = &reused->modules.items[index];
    for (uint32_t i = 0; i < module->symbol_count; i++) {
        addresses[i] = loaded->addresses[i];
        if (loaded->initial[i] && !reused->gpu->write(reused->gpu, addresses[i], loaded->initial[i],
                                                      module->symbols[i].size, error))
            return false;
    }
    return true;
}

static bool allocate(ts_backend *front, uint64_t size, uint64_t *address, ts_error *error)
{
    if (!gpu_of(front)->allocate(gpu_of(front), size, address, error))
        return false;
    TS_PUSH(((ts_reused_gpu *)front)->allocations, *address);
    return true;
}

static void release(ts_backend *front, uint64_t address)
{
    ts_reused_gpu *reused = (ts_reused_gpu *)front;
    for (size_t i = reused->allocations.count; i--;) {
        if (reused->allocations.items[i] == address) {
            reused->allocations.items[i] = reused->allocations.items[--reused->allocations.count];
            break;
        }
    }
    reused->gpu->release(reused->gpu, address);
}

static bool write_memory(ts_backend *front, uint64_t address, const void *bytes, uint64_t size,
                         ts_error *error)
{
    return gpu_of(front)->write(gpu_of(front), address, bytes, size, error);
}

static bool read_memory(ts_backend *front, uint64_t address, void *bytes, uint64_t size,
                        ts_error *error)
{
    return gpu_of(front)->read(gpu_of(front), address, bytes, size, error);
}

static bool place(ts_backend *front, ts_launch *launch, ts_error *error)
{
    return gpu_of(front)->place(gpu_of(front), launch, error);
}

static ts_status run(ts_backend *front, const ts_launch *launch, const ts_reporter *reporter)
{
    return gpu_of(front)->run(gpu_of(front), launch, reporter);
}

static void release_all(ts_backend *front)
{
    ts_reused_gpu *reused = (ts_reused_gpu *)front;
    while (reused->allocations.count)
        release(front, reused->allocations.items[reused->allocations.count - 1]);
}

static bool open_gpu(ts_reused_gpu *reused, ts_error *error)
{
    ts_backend *gpu = ts_gpu_open_with(&reused->options, error);
    if (!gpu)
        return false;
    if (reused->gpu)
        reused->gpu->close(reused->gpu);
    reused->gpu = gpu;
    reused->modules.count = 0;
    ts_arena_free(&reused->arena);
    reused->front = (ts_backend){.info = gpu->info,
                                 .arch = gpu->arch,
                                 .memory_bytes = gpu->memory_bytes,
                                 .load = load,
                                 .allocate = allocate,
                                 .release = release,
                                 .write = write_memory,
                                 .read = read_memory,
                                 .place = place,
                                 .run = run,
                                 .close = release_all};
    return true;
}

ts_reused_gpu *ts_reused_gpu_open(const ts_run_spec *spec, ts_error *error)
{
    ts_reused_gpu *reused = ts_alloc(1, sizeof *reused);
    reused->options = ts_gpu_options_of(spec);
    if (open_gpu(reused, error))
        return reused;
    ts_error_set(error, "cannot run on a GPU: %s", error->message);
    free(reused);
    return NULL;
}

const char *ts_reused_gpu_device(const ts_reused_gpu *reused)
{
    return reused->gpu->info.device;
}

ts_backend *ts_reused_gpu_lend(ts_reused_gpu *reused, const ts_job *job, ts_error *error)
{
    // Only a new back end has an unused device heap.
    if (reused->modules.count && ts_job_calls_malloc(job) && !open_gpu(reused, error))
        return NULL;
    reused->modules_asked = 0;
    return &reused->front;
}

void ts_reused_gpu_close(ts_reused_gpu *reused)
{
    if (!reused)
        return;
    reused->gpu->close(reused->gpu);
    free(reused->modules.items);
    free(reused->allocations.items);
    ts_arena_free(&reused->arena);
    free(reused);
}
