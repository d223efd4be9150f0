// Gives out the driver's calls by name.
#include <cuda.h>
#include <dlfcn.h>
#include <stdlib.h>

#include "standin/call.h"
#include "standin/process.h"

static void *function_in(const char *path, const char *name)
{
    void *library = dlopen(path, RTLD_NOW | RTLD_NOLOAD);
    void *function = library ? dlsym(library, name) : NULL;
    if (library)
        dlclose(library);
    return function;
}

static void *own_function(const char *name)
{
    Dl_info self;
    dladdr((void *)own_function, &self);
    char *later = ts_format("%s_v2", name);
    void *function = function_in(self.dli_fname, later);
    free(later);
    return function ? function : function_in(self.dli_fname, name);
}

// `found` takes the runtime's and the driver's enums alike: 0 for found, 1 for not.
static cudaError_t look_up(const char *name, void **function, unsigned *found)
{
    if (!name || !function)
        return refuse_null();
    *function = own_function(name);
    // Python's bindings look up every call, so they get the stubs, which speak when they are
    // called.
    if (!*function && runtime.hosts_language)
        *function = function_in("libcuda.so.1", name);
    if (found)
        *found = !*function;
    if (!*function && !runtime.hosts_language)
        runtime_unchecked("The program looks up %s, which tilestep does not cover.", name);
    return cudaSuccess;
}

cudaError_t cudaGetDriverEntryPoint(const char *name, void **function, unsigned long long flags,
                                    enum cudaDriverEntryPointQueryResult *found)
{
    (void)flags;
    return CUDA_CALL(look_up(name, function, found));
}

cudaError_t cudaGetDriverEntryPointByVersion(const char *name, void **function, unsigned version,
                                             unsigned long long flags,
                                             enum cudaDriverEntryPointQueryResult *found)
{
    (void)version, (void)flags;
    return CUDA_CALL(look_up(name, function, found));
}

CUresult cuGetProcAddress(const char *name, void **function, int version, cuuint64_t flags,
                          CUdriverProcAddressQueryResult *found)
{
    (void)version, (void)flags;
    return DRIVER_CALL(look_up(name, function, found));
}

// A real runtime asks for these first. Beside a hook it is to find that there is no GPU.
CUresult cuGetExportTable(const void **table, const CUuuid *id)
{
    (void)table, (void)id;
    return DRIVER_CALL(
        runtime.hosts_language
            ? cudaErrorNoDevice
            : (stop_at_uncovered("has the CUDA runtime linked in statically"), cudaSuccess));
}

cudaError_t cudaGetDriverEntryPoint_ptsz(const char *, void **, unsigned long long,
                                         enum cudaDriverEntryPointQueryResult *)
    __attribute__((alias("cudaGetDriverEntryPoint")));
__typeof__(cudaGetDriverEntryPointByVersion) cudaGetDriverEntryPointByVersion_ptsz
    __attribute__((alias("cudaGetDriverEntryPointByVersion")));
