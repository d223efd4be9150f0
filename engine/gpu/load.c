// Has the driver assemble a module, with the probe or as it is.
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "gpu/device.h"
#include "ptx/deep_frames.h"

enum {
    DEEP_STACK_BYTES = 16384, // for recursion, which probes make costlier
    PROBE_STACK_BYTES = 2048,
    COMPILER_LOG_BYTES = 4096,
};

// Ten times the newest PTX ISA version that a driver reads.
static unsigned newest_isa(int cuda_version)
{
    unsigned major = (unsigned)cuda_version / 1000, minor = (unsigned)cuda_version % 1000 / 10;
    unsigned skipped = major == 12 && minor > 5; // CUDA 12.6 brought no new one
    return (major - 4) * 10 + minor - skipped;
}

// A compiler newer than the driver or the GPU says so in every file, though it rarely needs them.
static char *fitted_to(const ts_gpu *gpu, const char *ptx)
{
    char *text = ts_copy_text(ptx), *version = strstr(text, "\n.version ");
    char *target = strstr(text, "\n.target sm_"), *end;
    unsigned newest = newest_isa(gpu->cuda_version);
    if (version) {
        char *major = version + strlen("\n.version ");
        unsigned long stated = strtoul(major, &end, 10) * 10;
        if (end == major + 1 && *end == '.' && stated + strtoul(end + 1, NULL, 10) > newest) {
            major[0] = (char)('0' + newest / 10);
            major[2] = (char)('0' + newest % 10);
        }
    }
    if (target) {
        char *digits = target + strlen("\n.target sm_"), arch[16];
        int length = snprintf(arch, sizeof arch, "%u", gpu->backend.arch);
        if (strtoul(digits, &end, 10) > gpu->backend.arch) {
            memset(digits, ' ', strcspn(digits, ", \r\n"));
            memcpy(digits, arch, (size_t)length);
        }
    }
    return text;
}

static CUresult add_text(ts_gpu *gpu, CUlinkState linker, const char *ptx, uintptr_t max_registers)
{
    char *text = fitted_to(gpu, ptx);
    CUjit_option option = CU_JIT_MAX_REGISTERS;
    void *value = (void *)max_registers;
    CUresult result = gpu->driver.cuLinkAddData(linker, CU_JIT_INPUT_PTX, text, strlen(text) + 1,
                                                "kernel", 1, &option, &value);
    free(text);
    return result;
}

// Goes by way of machine code, which gets one correction before it is loaded.
static CUresult load_instrumented(ts_gpu *gpu, const char *linked, CUjit_option *options,
                                  void **values, unsigned option_count, ts_gpu_module *loaded)
{
    const ts_driver *driver = &gpu->driver;
    CUlinkState linker;
    CUresult result = driver->cuLinkCreate(option_count, options, values, &linker);
    if (result != CUDA_SUCCESS)
        return result;
    void *image = NULL;
    size_t size = 0;
    result = add_text(gpu, linker, linked, TS_USUAL_REGISTERS);
    if (result == CUDA_SUCCESS)
        result = add_text(gpu, linker, loaded->instrumented.ptx.data,
                          loaded->instrumented.max_registers);
    if (result == CUDA_SUCCESS)
        result = driver->cuLinkComplete(linker, &image, &size);
    if (result == CUDA_SUCCESS) {
        ts_remove_probe_yields(image, size);
        result = driver->cuModuleLoadDataEx(&loaded->handle, image, 0, NULL, NULL);
    }
    driver->cuLinkDestroy(linker);
    return result;
}

bool ts_gpu_assemble(ts_gpu *gpu, const ts_module *module, const char *linked,
                     ts_gpu_module *loaded, ts_error *error)
{
    char log[COMPILER_LOG_BYTES] = "";
    CUjit_option options[] = {CU_JIT_ERROR_LOG_BUFFER, CU_JIT_ERROR_LOG_BUFFER_SIZE_BYTES};
    void *values[] = {log, (void *)sizeof log};
    CUresult result;
    if (gpu->options.uninstrumented) {
        char *text = fitted_to(gpu, module->input.ptx);
        result = gpu->driver.cuModuleLoadDataEx(&loaded->handle, text, TS_COUNT(options), options,
                                                values);
        free(text);
    } else {
        result = load_instrumented(gpu, linked, options, values, TS_COUNT(options), loaded);
    }
    if (ts_driver_check(&gpu->driver, result, "load the kernel on the GPU", error)) {
        gpu->driver.cuModuleGetGlobal(&loaded->controls, NULL, loaded->handle, "__tilestep");
        return true;
    }
    return ts_fail(error,
                   "%s\n%s\nThe %s is sm_%u, and its driver serves CUDA %s. If the kernel needs "
                   "more, use --on sim.",
                   error->message, log, gpu->name, gpu->backend.arch, gpu->driver_version);
}

static size_t deepest_stack(const ts_gpu *gpu, const ts_module *module, CUmodule handle)
{
    int deepest = 0;
    for (uint32_t i = 0; i < module->function_count; i++) {
        CUfunction kernel;
        int bytes = 0;
        if (module->functions[i].is_kernel &&
            !gpu->driver.cuModuleGetFunction(&kernel, handle, module->functions[i].name))
            gpu->driver.cuFuncGetAttribute(&bytes, CU_FUNC_ATTRIBUTE_LOCAL_SIZE_BYTES, kernel);
        deepest = TS_MAX(deepest, bytes);
    }
    return (size_t)deepest + PROBE_STACK_BYTES;
}

// The driver grows the stacks as launches need, but first waits for every kernel that is running.
// So wherever one may wait for a later launch, they are grown beforehand.
static void provide_stacks(ts_gpu *gpu, const ts_module *module, CUmodule handle)
{
    size_t wanted = ts_may_recurse(module, TS_NONE) ? DEEP_STACK_BYTES : 0, present = 0;
    if (gpu->backend.run_spell) {
        gpu->may_poll |= ts_may_poll(module, NULL);
        gpu->deepest_stack = TS_MAX(gpu->deepest_stack, deepest_stack(gpu, module, handle));
    }
    if (gpu->may_poll)
        wanted = TS_MAX(wanted, TS_MIN(gpu->deepest_stack, (size_t)DEEP_STACK_BYTES));
    gpu->driver.cuCtxGetLimit(&present, CU_LIMIT_STACK_SIZE);
    if (wanted > present)
        gpu->driver.cuCtxSetLimit(CU_LIMIT_STACK_SIZE, wanted);
}

bool ts_gpu_load(ts_backend *backend, const ts_module *module, ts_detail detail,
                 uint64_t *addresses, ts_error *error)
{
    ts_gpu *gpu = ts_gpu_enter(backend);
    ts_gpu_module loaded = {0};
    if (gpu->waiting_count)
        return ts_fail(error, "CUDA cannot load kernels while another kernel waits. Set "
                              "CUDA_MODULE_LOADING=EAGER, or use --on sim");
    if (ts_is_too_deep_for_gpu(module->input.ptx))
        return ts_fail(error, "this -G build has stack frames too large for a GPU. Build it with "
                              "--optimize, or use --on sim");
    ts_instrument_options options = {
        .detail = detail, .is_forced = gpu->options.turns, .is_held = gpu->options.may_begin_phase};
    if (!gpu->options.uninstrumented)
        ts_instrument(module, &options, &loaded.instrumented);
    if (!ts_gpu_assemble(gpu, module, ts_probe_module, &loaded, error)) {
        ts_instrumented_free(&loaded.instrumented);
        return false;
    }
    provide_stacks(gpu, module, loaded.handle);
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

void ts_gpu_unload(ts_gpu *gpu, ts_gpu_module *loaded)
{
    if (!gpu->is_lost && loaded->handle)
        gpu->driver.cuModuleUnload(loaded->handle);
    if (!gpu->is_lost && loaded->plain)
        gpu->driver.cuModuleUnload(loaded->plain);
    if (loaded->quick)
        ts_gpu_unload(gpu, loaded->quick);
    free(loaded->quick);
    ts_instrumented_free(&loaded->instrumented);
}
