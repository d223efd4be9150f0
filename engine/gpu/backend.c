// Opens the GPU, and gives it programs and memory.
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "gpu/device.h"

enum {
    OLDEST_ARCH = 70,        // the probe needs threads that are scheduled independently
    MAX_REGISTERS = 64,      // so that a block of 1,024 threads fits
    DEEP_STACK_BYTES = 8192, // for recursion, which probes make costlier
    COMPILER_LOG_BYTES = 4096,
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

static bool may_recurse(const ts_module *module)
{
    for (uint32_t i = 0; i < module->instruction_count; i++) {
        ts_call call;
        if (ts_call_parts(&module->instructions[i], &call) &&
            (call.callee->kind == TS_OPERAND_REGISTER ||
             call.callee->index == module->instructions[i].function))
            return true;
    }
    return false;
}

// Goes by way of machine code, which gets one correction before it is loaded.
static CUresult load_instrumented(const ts_driver *driver, const char *ptx, CUjit_option *options,
                                  void **values, unsigned option_count, CUmodule *loaded)
{
    CUlinkState linker;
    CUresult result = driver->cuLinkCreate(option_count, options, values, &linker);
    if (result != CUDA_SUCCESS)
        return result;
    void *image = NULL;
    size_t size = 0;
    const char *parts[] = {ts_probe_module, ptx};
    for (size_t i = 0; i < TS_COUNT(parts) && result == CUDA_SUCCESS; i++)
        result = driver->cuLinkAddData(linker, CU_JIT_INPUT_PTX, (void *)parts[i],
                                       strlen(parts[i]) + 1, "kernel", 0, NULL, NULL);
    if (result == CUDA_SUCCESS)
        result = driver->cuLinkComplete(linker, &image, &size);
    if (result == CUDA_SUCCESS) {
        ts_remove_probe_yields(image, size);
        result = driver->cuModuleLoadDataEx(loaded, image, 0, NULL, NULL);
    }
    driver->cuLinkDestroy(linker);
    return result;
}

static bool load_text(ts_gpu *gpu, const char *ptx, CUmodule *loaded, ts_error *error)
{
    char log[COMPILER_LOG_BYTES] = "";
    CUjit_option options[] = {CU_JIT_ERROR_LOG_BUFFER, CU_JIT_ERROR_LOG_BUFFER_SIZE_BYTES,
                              CU_JIT_MAX_REGISTERS};
    void *values[] = {log, (void *)sizeof log, (void *)MAX_REGISTERS};
    unsigned count = TS_COUNT(options);
    CUresult result = gpu->options.uninstrumented
                          ? gpu->driver.cuModuleLoadDataEx(loaded, ptx, count - 1, options, values)
                          : load_instrumented(&gpu->driver, ptx, options, values, count, loaded);
    if (result == CUDA_ERROR_UNSUPPORTED_PTX_VERSION)
        return ts_fail(error,
                       "the NVIDIA driver serves CUDA %s, which is older than the compiler; update "
                       "it, or use --on sim",
                       gpu->driver_version);
    return ts_driver_check(&gpu->driver, result, "load the kernel on the GPU", error) ||
           ts_fail(error, "%s\n%s", error->message, log);
}

static bool load(ts_backend *backend, const ts_module *module, ts_detail detail,
                 uint64_t *addresses, ts_error *error)
{
    ts_gpu *gpu = ts_gpu_enter(backend);
    ts_gpu_module loaded = {0};
    const char *ptx = module->input.ptx;
    if (!gpu->options.uninstrumented) {
        ts_instrument_options options = {.detail = detail,
                                         .is_forced = gpu->options.turns,
                                         .is_held = gpu->options.may_begin_phase};
        ts_instrument(module, &options, &loaded.instrumented);
        ptx = loaded.instrumented.ptx.data;
    }
    if (!load_text(gpu, ptx, &loaded.handle, error)) {
        ts_instrumented_free(&loaded.instrumented);
        return false;
    }
    if (may_recurse(module))
        gpu->driver.cuCtxSetLimit(CU_LIMIT_STACK_SIZE, DEEP_STACK_BYTES);
    gpu->driver.cuModuleGetGlobal(&loaded.control, NULL, loaded.handle, "__tilestep");
    for (uint32_t i = 0; i < module->symbol_count; i++) {
        const ts_symbol *symbol = &module->symbols[i];
        CUdeviceptr address = 0; // stays so for a variable that the driver dropped as unused
        if (symbol->space == TS_SPACE_GLOBAL || symbol->space == TS_SPACE_CONST)
            gpu->driver.cuModuleGetGlobal(&address, NULL, loaded.handle, symbol->name);
        addresses[i] = address;
    }
    TS_PUSH(gpu->modules, loaded);
    return true;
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
    gpu->driver.cuMemFree(address);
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
           TS_TRY(gpu, "copy to the GPU", error, cuMemcpyHtoD, address, bytes, size);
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
    for (size_t i = 0; i < gpu->modules.count; i++) {
        if (!gpu->is_lost)
            gpu->driver.cuModuleUnload(gpu->modules.items[i].handle);
        ts_instrumented_free(&gpu->modules.items[i].instrumented);
    }
    if (!gpu->is_lost && gpu->page) {
        gpu->driver.cuMemFreeHost(gpu->page);
        gpu->driver.cuMemFree(gpu->heap_used);
        gpu->driver.cuMemFree(gpu->tables);
        if (gpu->side_stream)
            gpu->driver.cuStreamDestroy(gpu->side_stream);
    }
    free(gpu->modules.items);
    free(gpu->shared_with_host.items);
    free(gpu->ring.record);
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
    snprintf(gpu->driver_version, sizeof gpu->driver_version, "%d.%d", version / 1000,
             version % 1000 / 10);
    int arch = ts_gpu_attribute(gpu, CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MAJOR) * 10 +
               ts_gpu_attribute(gpu, CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MINOR);
    gpu->backend = (ts_backend){
        .info = {.backend = TS_BACKEND_GPU, .device = gpu->name, .driver = gpu->driver_version},
        .arch = (uint32_t)arch,
        .memory_bytes = memory,
        .load = load,
        .allocate = allocate,
        .release = release,
        .write = write_memory,
        .read = read_memory,
        .share = share,
        .attribute = attribute,
        .place = ts_gpu_place,
        .run = gpu->options.uninstrumented ? ts_gpu_run_uninstrumented : ts_gpu_run,
        .close = close_gpu};
}

static bool check_device(const ts_gpu *gpu, ts_error *error)
{
    if (gpu->backend.arch < OLDEST_ARCH)
        return ts_fail(error, "the %s is sm_%u, and tilestep needs sm_%d or later", gpu->name,
                       gpu->backend.arch, OLDEST_ARCH);
    if (gpu->options.may_begin_phase &&
        ts_gpu_attribute(gpu, CU_DEVICE_ATTRIBUTE_KERNEL_EXEC_TIMEOUT))
        return ts_fail(error,
                       "the %s drives a display, so its watchdog would end a held kernel within "
                       "seconds",
                       gpu->name);
    return true;
}

static bool set_up_log(ts_gpu *gpu, ts_error *error)
{
    const char *action = "set up the probe";
    uint64_t heap_used = 0;
    if (!TS_TRY(gpu, action, error, cuMemHostAlloc, (void **)&gpu->page, sizeof *gpu->page,
                CU_MEMHOSTALLOC_DEVICEMAP) ||
        !TS_TRY(gpu, action, error, cuStreamCreate, &gpu->side_stream, CU_STREAM_NON_BLOCKING) ||
        !allocate(&gpu->backend, sizeof heap_used, &heap_used, error))
        return false;
    memset(gpu->page, 0, sizeof *gpu->page);
    gpu->page->mailbox.one = 1;
    gpu->heap_used = heap_used;
    gpu->ring.slots = gpu->page->ring;
    return true;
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
    if (check_device(gpu, error) && (options->uninstrumented || set_up_log(gpu, error)))
        return &gpu->backend;
    close_gpu(&gpu->backend);
    return NULL;
}

ts_backend *ts_gpu_open(ts_error *error)
{
    return ts_gpu_open_with(&(ts_gpu_options){0}, error);
}
