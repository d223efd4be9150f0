// A back end in front of the GPU's that makes each session find it as new.
#include "schedule/repeat.h"

#include <stdlib.h>
#include <string.h>

typedef struct loaded_program {
    uint64_t *addresses;
    uint8_t **initial; // per symbol: the bytes of a variable as loading left them, or NULL
} loaded_program;

struct ts_repeater {
    ts_backend front; // first, so that a pointer to it is one to the whole
    ts_backend *gpu;
    ts_gpu_options options;
    TS_VECTOR(loaded_program) programs;
    size_t programs_asked; // by this session
    TS_VECTOR(uint64_t) allocations;
    ts_arena arena;
};

static ts_backend *gpu_of(ts_backend *front)
{
    return ((ts_repeater *)front)->gpu;
}

static bool load_first(ts_repeater *repeater, const ts_program *program, ts_detail detail,
                       ts_error *error)
{
    ts_backend *gpu = repeater->gpu;
    loaded_program loaded = {
        ts_arena_alloc(&repeater->arena, program->symbol_count, sizeof *loaded.addresses),
        ts_arena_alloc(&repeater->arena, program->symbol_count, sizeof *loaded.initial)};
    if (!gpu->load(gpu, program, detail, loaded.addresses, error))
        return false;
    TS_PUSH(repeater->programs, loaded);
    for (uint32_t i = 0; i < program->symbol_count; i++) {
        uint64_t size = program->symbols[i].size;
        if (!loaded.addresses[i] || !size)
            continue;
        loaded.initial[i] = ts_arena_alloc(&repeater->arena, size, 1);
        if (!gpu->read(gpu, loaded.addresses[i], loaded.initial[i], size, error))
            return false;
    }
    return true;
}

static bool load(ts_backend *front, const ts_program *program, ts_detail detail,
                 uint64_t *addresses, ts_error *error)
{
    ts_repeater *repeater = (ts_repeater *)front;
    size_t index = repeater->programs_asked++;
    if (index == repeater->programs.count && !load_first(repeater, program, detail, error))
        return false;
    const loaded_program *loaded = &repeater->programs.items[index];
    for (uint32_t i = 0; i < program->symbol_count; i++) {
        addresses[i] = loaded->addresses[i];
        if (loaded->initial[i] &&
            !repeater->gpu->write(repeater->gpu, addresses[i], loaded->initial[i],
                                  program->symbols[i].size, error))
            return false;
    }
    return true;
}

static bool allocate(ts_backend *front, uint64_t size, uint64_t *address, ts_error *error)
{
    if (!gpu_of(front)->allocate(gpu_of(front), size, address, error))
        return false;
    TS_PUSH(((ts_repeater *)front)->allocations, *address);
    return true;
}

static void release(ts_backend *front, uint64_t address)
{
    ts_repeater *repeater = (ts_repeater *)front;
    for (size_t i = repeater->allocations.count; i--;) {
        if (repeater->allocations.items[i] == address) {
            repeater->allocations.items[i] =
                repeater->allocations.items[--repeater->allocations.count];
            break;
        }
    }
    repeater->gpu->release(repeater->gpu, address);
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

static ts_outcome run(ts_backend *front, const ts_launch *launch, const ts_reporter *reporter)
{
    return gpu_of(front)->run(gpu_of(front), launch, reporter);
}

static bool open_gpu(ts_repeater *repeater, ts_error *error)
{
    ts_backend *gpu = ts_gpu_open_with(&repeater->options, error);
    if (!gpu)
        return ts_fail(error, "cannot run on a GPU: %s", error->message);
    if (repeater->gpu)
        repeater->gpu->close(repeater->gpu);
    repeater->gpu = gpu;
    repeater->programs.count = 0;
    ts_arena_free(&repeater->arena);
    repeater->front = (ts_backend){.info = gpu->info,
                                   .arch = gpu->arch,
                                   .memory_bytes = gpu->memory_bytes,
                                   .load = load,
                                   .allocate = allocate,
                                   .release = release,
                                   .write = write_memory,
                                   .read = read_memory,
                                   .place = place,
                                   .run = run};
    return true;
}

ts_repeater *ts_repeater_open(const ts_gpu_options *options, ts_error *error)
{
    ts_repeater *repeater = ts_alloc(1, sizeof *repeater);
    repeater->options = *options;
    if (open_gpu(repeater, error))
        return repeater;
    free(repeater);
    return NULL;
}

const char *ts_repeater_device(const ts_repeater *repeater)
{
    return repeater->gpu->info.device;
}

ts_result *ts_repeater_run(ts_repeater *repeater, ts_trial *trial, ts_error *error)
{
    // Only a new back end has an unused device heap.
    if (repeater->programs.count && ts_subject_calls_malloc(trial->subject) &&
        !open_gpu(repeater, error))
        return NULL;
    repeater->programs_asked = 0;
    ts_result *result = ts_trial_on(trial, &repeater->front, error);
    while (repeater->allocations.count)
        release(&repeater->front, repeater->allocations.items[repeater->allocations.count - 1]);
    return result;
}

void ts_repeater_close(ts_repeater *repeater)
{
    if (!repeater)
        return;
    repeater->gpu->close(repeater->gpu);
    free(repeater->programs.items);
    free(repeater->allocations.items);
    ts_arena_free(&repeater->arena);
    free(repeater);
}
