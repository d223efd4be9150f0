// Stands before the real CUDA runtime in a process with PyTorch. It hands the launches of an
// extension's kernels to python/tilestep_hooks/torch_extensions.py, and passes all else on.
#include <dlfcn.h>
#include <pthread.h>
#include <search.h>
#include <stdbool.h>
#include <stdint.h>
#include <stdlib.h>
#include <string.h>

typedef struct dim3 {
    unsigned x, y, z;
} dim3;

typedef struct launch_shape {
    dim3 grid, block, cluster;
    unsigned shared, is_cooperative;
} launch_shape;

// A fat binary's handle, a kernel's host function or a kernel's handle, if it is an extension's.
typedef struct known_code {
    const void *key, *fat_binary;
    const char *name;
} known_code;

// As the runtime's cudaLaunchConfig_t, which this is built without.
enum { COOPERATIVE = 2, CLUSTER_DIMENSION = 4, VALUE_WORDS = 16 };
typedef struct launch_config {
    dim3 grid, block;
    size_t shared;
    void *stream;
    const struct {
        unsigned id, padding, value[VALUE_WORDS];
    } * attributes;
    unsigned attribute_count;
} launch_config;

typedef int launch_hook(const void *fat_binary, const char *name, const launch_shape *,
                        void **arguments, void *stream);
typedef void variable_hook(const void *fat_binary, const void *symbol, const char *name);

static launch_hook *on_launch;
static variable_hook *on_variable;
static void *entries; // a tree of known_code
static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;

void tilestep_intercept(launch_hook *launches, variable_hook *variables)
{
    on_launch = launches;
    on_variable = variables;
}

bool tilestep_has_extension(void)
{
    pthread_mutex_lock(&lock);
    bool has_entries = entries;
    pthread_mutex_unlock(&lock);
    return has_entries;
}

static void *real_function(const char *name)
{
    return dlsym(dlopen("libcudart.so.13", RTLD_LAZY | RTLD_NOLOAD)
                     ?: dlopen("libcudart.so.12", RTLD_LAZY | RTLD_NOLOAD),
                 name);
}

#define REAL(name)                                                                                 \
    __extension__({                                                                                \
        static __typeof__(name) *real;                                                             \
        real ?: (real = real_function(#name));                                                     \
    })

static int compare(const void *left, const void *right)
{
    uintptr_t a = (uintptr_t)((const known_code *)left)->key,
              b = (uintptr_t)((const known_code *)right)->key;
    return (a > b) - (a < b);
}

static const known_code *find(const void *key)
{
    pthread_mutex_lock(&lock);
    known_code **found = tfind(&(known_code){key}, &entries, compare);
    const known_code *known = found ? *found : NULL;
    pthread_mutex_unlock(&lock);
    return known;
}

static void add(const void *key, const void *fat_binary, const char *name)
{
    known_code *added = malloc(sizeof *added);
    if (!added)
        abort();
    *added = (known_code){key, fat_binary, name};
    pthread_mutex_lock(&lock);
    if (!tsearch(added, &entries, compare))
        abort();
    pthread_mutex_unlock(&lock);
}

static bool is_extensions(const void *address)
{
    static const char *const others[] = {"/torch/lib/", "/libtorch", "/libc10",  "/libcu",
                                         "/libnccl",    "/libnv",    "/libmagma"};
    Dl_info file = {.dli_fname = ""};
    dladdr(address, &file);
    for (size_t i = 0; i < sizeof others / sizeof *others; i++)
        if (strstr(file.dli_fname, others[i]))
            return false;
    return true;
}

void **__cudaRegisterFatBinary(void *wrapper)
{
    void **handle = REAL(__cudaRegisterFatBinary)(wrapper);
    if (is_extensions(wrapper))
        add(handle, wrapper, NULL);
    return handle;
}

void __cudaRegisterFunction(void **handle, const char *host, char *device, const char *name,
                            int limit, void *a, void *b, void *c, void *d, void *e)
{
    REAL(__cudaRegisterFunction)(handle, host, device, name, limit, a, b, c, d, e);
    if (find(handle))
        add(host, find(handle)->fat_binary, name);
}

void __cudaRegisterVar(void **handle, char *host, char *device, const char *name, int is_extern,
                       size_t size, int is_constant, int is_global)
{
    REAL(__cudaRegisterVar)(handle, host, device, name, is_extern, size, is_constant, is_global);
    if (find(handle))
        on_variable(find(handle)->fat_binary, host, name);
}

void *tilestep_real_address(const void *symbol)
{
    int (*get_address)(void **, const void *) = real_function("cudaGetSymbolAddress");
    int (*clear_error)(void) = real_function("cudaGetLastError");
    void *address = NULL;
    if (get_address(&address, symbol))
        clear_error();
    return address;
}

// An extension's kernel never reaches the real runtime, so its handle is its host function.
int __cudaGetKernel(const void **handle, const void *host)
{
    if (!find(host))
        return REAL(__cudaGetKernel)(handle, host);
    *handle = host;
    return 0;
}

#define LAUNCH(call, is_cooperative)                                                               \
    int call(const void *function, dim3 grid, dim3 block, void **arguments, size_t shared,         \
             void *stream)                                                                         \
    {                                                                                              \
        const known_code *kernel = find(function);                                                 \
        launch_shape shape = {grid, block, {0}, (unsigned)shared, is_cooperative};                 \
        return kernel ? on_launch(kernel->fat_binary, kernel->name, &shape, arguments, stream)     \
                      : REAL(call)(function, grid, block, arguments, shared, stream);              \
    }

LAUNCH(__cudaLaunchKernel, false)
LAUNCH(__cudaLaunchKernel_ptsz, false)
LAUNCH(cudaLaunchKernel, false)
LAUNCH(cudaLaunchKernel_ptsz, false)
LAUNCH(cudaLaunchCooperativeKernel, true)
LAUNCH(cudaLaunchCooperativeKernel_ptsz, true)

static int launch_as_configured(const known_code *kernel, const launch_config *config,
                                void **arguments)
{
    launch_shape shape = {config->grid, config->block, {0}, (unsigned)config->shared};
    for (unsigned i = 0; i < config->attribute_count; i++) {
        const unsigned *value = config->attributes[i].value;
        if (config->attributes[i].id == COOPERATIVE)
            shape.is_cooperative = *value;
        if (config->attributes[i].id == CLUSTER_DIMENSION)
            shape.cluster = (dim3){value[0], value[1], value[2]};
    }
    return on_launch(kernel->fat_binary, kernel->name, &shape, arguments, config->stream);
}

#define CONFIGURED_LAUNCH(call)                                                                    \
    int call(const launch_config *config, const void *function, void **arguments)                  \
    {                                                                                              \
        const known_code *kernel = find(function);                                                 \
        return kernel ? launch_as_configured(kernel, config, arguments)                            \
                      : REAL(call)(config, function, arguments);                                   \
    }

CONFIGURED_LAUNCH(cudaLaunchKernelExC)
CONFIGURED_LAUNCH(cudaLaunchKernelExC_ptsz)
