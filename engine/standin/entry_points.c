// Gives out the driver's calls by name.
#include <cuda.h>
#include <dlfcn.h>
#include <stdlib.h>

#include "standin/call.h"
#include "standin/process.h"

static void *own_function(const char *name)
{
    Dl_info self;
    dladdr((void *)own_function, &self);
    void *library = dlopen(self.dli_fname, RTLD_NOW | RTLD_NOLOAD);
    char *later = ts_format("%s_v2", name);
    void *function = dlsym(library, later);
    free(later);
    function = function ? function : dlsym(library, name);
    dlclose(library);
    return function;
}

// `found` takes the runtime's and the driver's enums alike: 0 for found, 1 for not.
static cudaError_t look_up(const char *name, void **function, unsigned *found)
{
    if (!name || !function)
        return refuse_null();
    *function = own_function(name);
    if (found)
        *found = !*function;
    if (!*function)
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

cudaError_t cudaGetDriverEntryPoint_ptsz(const char *, void **, unsigned long long,
                                         enum cudaDriverEntryPointQueryResult *)
    __attribute__((alias("cudaGetDriverEntryPoint")));
__typeof__(cudaGetDriverEntryPointByVersion) cudaGetDriverEntryPointByVersion_ptsz
    __attribute__((alias("cudaGetDriverEntryPointByVersion")));
