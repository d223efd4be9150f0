// Device code that a program loads and links through the driver while it runs.
#include <cuda.h>
#include <stdlib.h>
#include <string.h>

#include "base/paths.h"
#include "standin/call.h"
#include "standin/device_code.h"
#include "standin/handles.h"
#include "standin/modules.h"
#include "standin/nvrtc.h"
#include "standin/texture_code.h"
#include "standin/variables.h"
#include "toolchain/fat_binary.h"

// A library is a module by another name, and a CUkernel is a CUfunction.
struct CUmod_st {
    registration *registration;
};

struct CUlinkState_st {
    TS_VECTOR(char *) units;
    char *linked;
};

static handle_set live_modules = {"module", cudaErrorInvalidResourceHandle};

#define MODULE_CALL(module, work) DRIVER_CALL(THEN(check_handle(&live_modules, module), work))

// The caller frees it.
static char *ptx_of_image(const void *image)
{
    static const char fat_magic[] = "\x50\xed\x55\xba", wrapper_magic[] = "\xb1\x43\x62\x46";
    if (!strncmp(image, wrapper_magic, strlen(wrapper_magic)))
        image = ((const void *const *)image)[1];
    char *ptx = !strncmp(image, fat_magic, strlen(fat_magic))
                    ? ts_fat_binary_ptx(image, runtime.spec.target->options.arch)
                : strncmp(image, "\177ELF", strlen("\177ELF")) != 0 ? ts_copy_text(image)
                                                                    : NULL;
    if (!ptx)
        runtime_stop(TS_END_FAULT,
                     "%s was given machine code with no PTX, so tilestep cannot see into it. "
                     "Compile it with -ptx, or with -fatbin under tilestep build.",
                     call_name());
    return ptx;
}

static cudaError_t load_image(CUmodule *module, const void *image)
{
    if (!module || !image)
        return refuse_null();
    ts_error error = {0};
    size_t text_count;
    char *ptx = ptx_of_image(image);
    const ts_source *texts = nvrtc_sources_of(ptx, &text_count);
    ptx = with_device_runtime(without_texture_instructions(ptx));
    registration *added =
        add_ptx(ptx, text_count ? texts->path : "module", texts, text_count, &error);
    free(ptx);
    if (!added)
        runtime_stop(TS_END_FAULT, "%s was given PTX that cannot be read: %s", call_name(),
                     error.message);
    register_managed_variables(added);
    *module = create_handle(&live_modules, &(struct CUmod_st){added}, sizeof **module);
    return cudaSuccess;
}

static cudaError_t read_image(const char *path, ts_buffer *image)
{
    ts_error error = {0};
    cudaError_t status = check_given(path);
    if (!status && !ts_read_file(path, TS_MAX_PTX_BYTES, image, &error))
        status = refuse(cudaErrorFileNotFound, "%s", error.message);
    ts_error_clear(&error);
    return status;
}

CUresult cuModuleLoad(CUmodule *module, const char *path)
{
    ts_buffer image = {0};
    CUresult result =
        DRIVER_CALL(THEN(read_image(path, &image), load_image(module, ts_buffer_text(&image))));
    free(image.data);
    return result;
}

CUresult cuModuleLoadData(CUmodule *module, const void *image)
{
    return DRIVER_CALL(load_image(module, image));
}

CUresult cuModuleLoadFatBinary(CUmodule *module, const void *image)
{
    return DRIVER_CALL(load_image(module, image));
}

// Nothing is assembled, so the logs that the options ask for are empty.
static void empty_logs(unsigned count, const CUjit_option *options, void **values)
{
    for (unsigned i = 0; i < count; i++)
        if (options[i] == CU_JIT_INFO_LOG_BUFFER || options[i] == CU_JIT_ERROR_LOG_BUFFER)
            OFFER((char *)values[i], '\0');
}

CUresult cuModuleLoadDataEx(CUmodule *module, const void *image, unsigned count,
                            CUjit_option *options, void **values)
{
    empty_logs(count, options, values);
    return DRIVER_CALL(load_image(module, image));
}

CUresult cuModuleUnload(CUmodule module)
{
    return MODULE_CALL(module, (destroy_handle(&live_modules, module), cudaSuccess));
}

// Programs try names, so a missing one is no finding.
static cudaError_t find_function(CUfunction *function, CUmodule module, const char *name)
{
    const void *found = name ? kernel_named(module->registration, name) : NULL;
    return found ? ANSWER(function, (CUfunction)found) : cudaErrorSymbolNotFound;
}

CUresult cuModuleGetFunction(CUfunction *function, CUmodule module, const char *name)
{
    return MODULE_CALL(module, find_function(function, module, name));
}

static cudaError_t find_global(CUdeviceptr *address, size_t *size, registration *owner,
                               const char *name)
{
    char *start = name ? variable_named(owner, name, size) : NULL;
    OFFER(address, (uintptr_t)(start ? managed_copy_of(start) ?: start : NULL));
    return start ? cudaSuccess : cudaErrorSymbolNotFound;
}

CUresult cuModuleGetGlobal(CUdeviceptr *address, size_t *size, CUmodule module, const char *name)
{
    return MODULE_CALL(module, find_global(address, size, module->registration, name));
}

CUresult cuLibraryLoadData(CUlibrary *library, const void *image, CUjit_option *options,
                           void **values, unsigned count, CUlibraryOption *more, void **more_values,
                           unsigned more_count)
{
    (void)more, (void)more_values, (void)more_count;
    return cuModuleLoadDataEx((CUmodule *)library, image, count, options, values);
}

CUresult cuLibraryUnload(CUlibrary library)
{
    return cuModuleUnload((CUmodule)library);
}

CUresult cuLibraryGetModule(CUmodule *module, CUlibrary library)
{
    return MODULE_CALL(library, ANSWER(module, (CUmodule)library));
}

CUresult cuLibraryGetKernel(CUkernel *handle, CUlibrary library, const char *name)
{
    return cuModuleGetFunction((CUfunction *)handle, (CUmodule)library, name);
}

CUresult cuLibraryGetGlobal(CUdeviceptr *address, size_t *size, CUlibrary library, const char *name)
{
    return cuModuleGetGlobal(address, size, (CUmodule)library, name);
}

CUresult cuKernelGetFunction(CUfunction *function, CUkernel handle)
{
    return AS_DRIVER(cudaGetFuncBySymbol(function, handle));
}

// What comes of a link is PTX too.
CUresult cuLinkCreate(unsigned count, CUjit_option *options, void **values, CUlinkState *state)
{
    empty_logs(count, options, values);
    return DRIVER_CALL(ANSWER(state, ts_alloc(1, sizeof **state)));
}

static cudaError_t add_unit(CUlinkState state, CUjitInputType type, const void *bytes, size_t size)
{
    if (!state || !bytes)
        return refuse_null();
    if (type == CU_JIT_INPUT_OBJECT || type == CU_JIT_INPUT_LIBRARY)
        stop_at_uncovered("links an object file or a library through the driver");
    char *ended = ts_copy(bytes, size);
    TS_PUSH(state->units, ptx_of_image(ended));
    free(ended);
    return cudaSuccess;
}

CUresult cuLinkAddData(CUlinkState state, CUjitInputType type, void *bytes, size_t size,
                       const char *name, unsigned count, CUjit_option *options, void **values)
{
    (void)name;
    empty_logs(count, options, values);
    return DRIVER_CALL(add_unit(state, type, bytes, size));
}

CUresult cuLinkAddFile(CUlinkState state, CUjitInputType type, const char *path, unsigned count,
                       CUjit_option *options, void **values)
{
    ts_buffer image = {0};
    empty_logs(count, options, values);
    if (path && ts_has_suffix(path, "libcudadevrt.a")) // which the stand-in replaces
        return DRIVER_CALL(check_given(state));
    CUresult result =
        DRIVER_CALL(THEN(read_image(path, &image), add_unit(state, type, image.data, image.size)));
    free(image.data);
    return result;
}

static cudaError_t complete_link(CUlinkState state, void **image, size_t *size)
{
    if (!state || !state->units.count)
        return refuse(cudaErrorInvalidValue, "there is nothing to link");
    state->linked = state->units.count == 1
                        ? ts_copy_text(state->units.items[0])
                        : ts_link_ptx((const char *const *)state->units.items, state->units.count);
    OFFER(size, strlen(state->linked) + 1);
    return ANSWER(image, state->linked);
}

CUresult cuLinkComplete(CUlinkState state, void **image, size_t *size)
{
    return DRIVER_CALL(complete_link(state, image, size));
}

CUresult cuLinkDestroy(CUlinkState state)
{
    for (size_t i = 0; i < state->units.count; i++)
        free(state->units.items[i]);
    free(state->units.items);
    free(state->linked);
    free(state);
    return CUDA_SUCCESS;
}
