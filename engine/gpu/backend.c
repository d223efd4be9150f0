// Opens the GPU, and gives it memory.
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "gpu/device.h"

enum {
    OLDEST_ARCH = 70,        // the probe needs threads that are scheduled independently
    NEWEST_PROBED_ARCH = 90, // see yields.c
};

ts_gpu *ts_gpu_enter(ts_backend *backend)
{
    ts_gpu *gpu = (ts_gpu *)backend;
    gpu->driver.cuCtxSetCurrent(gpu->context);
    return gpu;
}

static bool attribute(ts_backend *backend, int which, int *value)
{
    return ts_gpu_enter(backend)->driver.cuDeviceGetAttribute(value, which, 0) == CUDA_SUCCESS;
}

int ts_gpu_attribute(const ts_gpu *gpu, CUdevice_attribute attribute)
{
    int value = 0;
    gpu->driver.cuDeviceGetAttribute(&value, attribute, 0);
    return value;
}

static bool allocate(ts_backend *backend, uint64_t size, uint64_t *address, ts_error *error)
{
    ts_gpu *gpu = ts_gpu_enter(backend);
    const char *action = "allocate on the GPU";
    CUdeviceptr start = 0;
    bool allocated = TS_TRY(gpu, action, error, cuMemAlloc, &start, size + TS_GUARD_BYTES) &&
                     TS_TRY(gpu, action, error, cuMemsetD8, start, 0, size + TS_GUARD_BYTES);
    *address = start;
    return allocated;
}

static bool share(ts_backend *backend, void *host, uint64_t size, ts_error *error)
{
    ts_gpu *gpu = ts_gpu_enter(backend);
    if (!TS_TRY(gpu, "map host memory into the GPU", error, cuMemHostRegister, host, size,
                CU_MEMHOSTREGISTER_DEVICEMAP))
        return false;
    TS_PUSH(gpu->shared_with_host, host);
    return true;
}

void ts_gpu_free(ts_gpu *gpu, CUdeviceptr address)
{
    if (gpu->waiting_count)
        TS_PUSH(gpu->unfreed, address);
    else if (!gpu->is_lost)
        gpu->driver.cuMemFree(address);
}

static void release(ts_backend *backend, uint64_t address)
{
    ts_gpu *gpu = ts_gpu_enter(backend);
    if (gpu->is_lost)
        return;
    for (size_t i = 0; i < gpu->shared_with_host.count; i++) {
        void **host = &gpu->shared_with_host.items[i];
        if ((uintptr_t)*host == address) {
            gpu->driver.cuMemHostUnregister(*host);
            *host = gpu->shared_with_host.items[--gpu->shared_with_host.count];
            return;
        }
    }
    if (address == gpu->heap)
        gpu->heap = 0;
    ts_gpu_free(gpu, address);
}

bool ts_gpu_is_usable(const ts_gpu *gpu, ts_error *error)
{
    return !gpu->is_lost || ts_fail(error, "the GPU is not usable after a kernel that failed");
}

static bool write_memory(ts_backend *backend, uint64_t address, const void *bytes, uint64_t size,
                         ts_error *error)
{
    ts_gpu *gpu = ts_gpu_enter(backend);
    return ts_gpu_is_usable(gpu, error) &&
           TS_TRY(gpu, "copy to the GPU", error, cuMemcpyHtoD, address, bytes, size) &&
           TS_TRY(gpu, "copy to the GPU", error, cuStreamSynchronize, NULL); // others may look now
}

static bool read_memory(ts_backend *backend, uint64_t address, void *bytes, uint64_t size,
                        ts_error *error)
{
    ts_gpu *gpu = ts_gpu_enter(backend);
    return ts_gpu_is_usable(gpu, error) &&
           TS_TRY(gpu, "copy from the GPU", error, cuMemcpyDtoH, bytes, address, size);
}

static void close_gpu(ts_backend *backend)
{
    ts_gpu *gpu = ts_gpu_enter(backend);
    ts_gpu_close_filter(gpu);
    for (size_t i = 0; i < gpu->modules.count; i++)
        ts_gpu_unload(gpu, &gpu->modules.items[i]);
    ts_gpu_close_channel(gpu, &gpu->channel);
    for (size_t i = 0; i < gpu->spare_channels.count; i++)
        ts_gpu_close_channel(gpu, &gpu->spare_channels.items[i]);
    ts_gpu_free(gpu, gpu->heap_state);
    if (!gpu->is_lost && gpu->side_stream)
        gpu->driver.cuStreamDestroy(gpu->side_stream);
    free(gpu->spare_channels.items);
    free(gpu->unfreed.items);
    free(gpu->modules.items);
    free(gpu->shared_with_host.items);
    ts_error_clear(&gpu->message);
    free(gpu);
}

static void describe_device(ts_gpu *gpu)
{
    int version = 0;
    size_t memory = 0;
    gpu->driver.cuCtxGetCurrent(&gpu->context);
    gpu->driver.cuDeviceGetName(gpu->name, sizeof gpu->name, 0);
    gpu->driver.cuDeviceTotalMem(&memory, 0);
    gpu->driver.cuDriverGetVersion(&version);
    gpu->cuda_version = version;
    snprintf(gpu->driver_version, sizeof gpu->driver_version, "%d.%d", version / 1000,
             version % 1000 / 10);
    int arch = ts_gpu_attribute(gpu, CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MAJOR) * 10 +
               ts_gpu_attribute(gpu, CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MINOR);
    gpu->backend = (ts_backend){
        .info = {.backend = TS_BACKEND_GPU, .device = gpu->name, .driver = gpu->driver_version},
        .arch = (uint32_t)arch,
        .memory_bytes = memory,
        .load = ts_gpu_load,
        .allocate = allocate,
        .release = release,
        .write = write_memory,
        .read = read_memory,
        .share = share,
        .attribute = attribute,
        .place = ts_gpu_place,
        .run = gpu->options.uninstrumented ? ts_gpu_run_uninstrumented : ts_gpu_run,
        .retrace = ts_gpu_retrace,
        .end_filter = ts_gpu_end_filter,
        .close = close_gpu};
    const ts_gpu_options *options = &gpu->options;
    if (!options->uninstrumented && !options->turns && !options->may_begin_phase) {
        gpu->backend.filter = ts_gpu_filter;
        gpu->backend.run_spell = ts_gpu_run_spell;
    }
}

static bool check_device(const ts_gpu *gpu, ts_error *error)
{
    if (gpu->backend.arch < OLDEST_ARCH)
        return ts_fail(error, "the %s is sm_%u, and tilestep needs sm_%d or later", gpu->name,
                       gpu->backend.arch, OLDEST_ARCH);
    if (gpu->backend.arch > NEWEST_PROBED_ARCH && !gpu->options.uninstrumented)
        return ts_fail(error,
                       "the %s is sm_%u, and past sm_%d the probe cannot keep a warp's lanes "
                       "together, so it would show divergence that the kernel does not have",
                       gpu->name, gpu->backend.arch, NEWEST_PROBED_ARCH);
    if (gpu->options.may_begin_phase &&
        ts_gpu_attribute(gpu, CU_DEVICE_ATTRIBUTE_KERNEL_EXEC_TIMEOUT))
        return ts_fail(error,
                       "the %s drives a display, so its watchdog would end a held kernel within "
                       "seconds",
                       gpu->name);
    return true;
}

static bool set_up_probe(ts_gpu *gpu, ts_error *error)
{
    return ts_gpu_open_channel(gpu, &gpu->channel, error) &&
           TS_TRY(gpu, "set up the probe", error, cuStreamCreate, &gpu->side_stream,
                  CU_STREAM_NON_BLOCKING);
}

ts_backend *ts_gpu_open_with(const ts_gpu_options *options, ts_error *error)
{
    ts_driver driver;
    if (!ts_driver_open(&driver, error))
        return NULL;
    ts_gpu *gpu = ts_alloc(1, sizeof *gpu);
    gpu->driver = driver;
    gpu->options = *options;
    describe_device(gpu);
    if (check_device(gpu, error) && (options->uninstrumented || set_up_probe(gpu, error)))
        return &gpu->backend;
    close_gpu(&gpu->backend);
    return NULL;
}

ts_backend *ts_gpu_open(ts_error *error)
{
    return ts_gpu_open_with(&(ts_gpu_options){0}, error);
}
