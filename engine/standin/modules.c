// The device code that nvcc's generated host code registers before main, and its kernels.
#include "standin/modules.h"

#include <stdlib.h>
#include <string.h>

#include "base/table.h"
#include "standin/call.h"
#include "standin/device.h"
#include "standin/process.h"
#include "standin/properties.h"
#include "standin/variables.h"

// nvcc's containers, as far as they are needed: a wrapper points to a fat binary, one of whose
// entries is PTX, which the builder leaves uncompressed.
enum { PTX_ENTRY = 1 };
typedef struct fat_wrapper {
    uint32_t magic, version;
    const char *binary;
} fat_wrapper;
typedef struct fat_header {
    uint32_t magic;
    uint16_t version, header_size;
    uint64_t size;
} fat_header;
typedef struct fat_entry {
    uint16_t kind, version;
    uint32_t header_size;
    uint64_t size;
} fat_entry;

static TS_VECTOR(registration *) registrations;
static ts_table kernels;

registration *add_registration(const void *fat_binary)
{
    registration *added = ts_alloc(1, sizeof *added);
    added->fat_binary = fat_binary;
    for (int device = 0; device < MAX_DEVICES; device++)
        added->index[device] = TS_NONE;
    TS_PUSH(registrations, added);
    return added;
}

void add_kernel(registration *owner, const char *name, const void *host_function)
{
    kernel *added = ts_table_entry(&kernels, &host_function, sizeof host_function, sizeof *added);
    if (!added->name)
        *added = (kernel){host_function, name, owner};
}

void **__cudaRegisterFatBinary(void *wrapper)
{
    runtime_start();
    return (void **)add_registration(((const fat_wrapper *)wrapper)->binary);
}

// The builder calls this for a file that was compiled with -rdc, in place of the device linker's
// code. Such a file holds all the device code that it needs.
void tilestep_register(void (*register_contents)(void **), void *wrapper)
{
    register_contents(__cudaRegisterFatBinary(wrapper));
}

void __cudaRegisterFatBinaryEnd(void **handle)
{
    (void)handle;
}

// Programs have to outlive the session, which closes later.
void __cudaUnregisterFatBinary(void **handle)
{
    (void)handle;
}

// The arguments after `name` are always empty.
void __cudaRegisterFunction(void **handle, const char *host_function, char *device_function,
                            const char *name, ...)
{
    (void)device_function;
    add_kernel((registration *)handle, name, host_function);
}

static const fat_entry *ptx_entry(const fat_header *binary)
{
    const char *next = (const char *)binary + binary->header_size, *end = next + binary->size;
    while (next < end) {
        const fat_entry *entry = (const fat_entry *)next;
        if (entry->kind == PTX_ENTRY)
            return entry;
        next += entry->header_size + entry->size;
    }
    runtime_stop(TS_END_FAULT, "part of the program was compiled without PTX");
}

static void read_module(registration *owner)
{
    if (owner->module)
        return;
    const fat_entry *entry = ptx_entry(owner->fat_binary);
    // The fat binary drops comments, and with them the line that names the toolkit.
    char *ptx = ts_format("// Cuda compilation tools, V%d.%d\n%.*s", CUDART_VERSION / 1000,
                          CUDART_VERSION % 1000 / 10, (int)entry->size,
                          (const char *)entry + entry->header_size);
    ts_error error = {0};
    const ts_target *program = runtime.spec.target;
    ts_compile_options built = ts_target_compile_options(program);
    owner->module = ts_executable_module(program->source, &built, ptx,
                                         runtime.spec.detail != TS_DETAIL_OUTPUT, &error);
    require(owner->module, &error);
    free(ptx);
}

uint32_t load_module(registration *owner)
{
    uint32_t *index = &owner->index[current_device];
    if (*index != TS_NONE)
        return *index;
    ts_error error = {0};
    read_module(owner);
    *index = ts_session_load(runtime.live.session, owner->module, &error);
    require(*index != TS_NONE, &error);
    place_variables(owner);
    return *index;
}

void unload_modules(void)
{
    for (size_t i = 0; i < registrations.count; i++)
        registrations.items[i]->index[current_device] = TS_NONE;
}

static uint32_t static_shared_bytes(const ts_module *module, uint32_t function)
{
    bool *used = ts_reachable_symbols(module, function);
    uint64_t size = 0;
    for (uint32_t i = 0; i < module->symbol_count; i++) {
        const ts_symbol *symbol = &module->symbols[i];
        if (used[i] && symbol->space == TS_SPACE_SHARED && symbol->size)
            size = ts_round_up(size, TS_MAX(symbol->align, 1U)) + symbol->size;
    }
    free(used);
    return (uint32_t)size;
}

static void resolve(kernel *found)
{
    ts_error error = {0};
    read_module(found->registration);
    const ts_module *module = found->registration->module;
    uint32_t function = ts_find_kernel(module, found->name, &error);
    require(function != TS_NONE, &error);
    found->function = &module->functions[function];
    const uint32_t *cluster = found->function->cluster;
    found->required_cluster = (ts_dim3){cluster[0], cluster[1], cluster[2]};
    found->static_shared = static_shared_bytes(module, function);
    found->dynamic_shared_allowed =
        device_attribute(cudaDevAttrMaxSharedMemoryPerBlock) - (int)found->static_shared;
}

kernel *find_kernel(const void *host_function)
{
    kernel *found = ts_table_find(&kernels, &host_function, sizeof host_function);
    if (found && !found->function)
        resolve(found);
    return found;
}

cudaError_t refuse_kernel(ts_host_kind kind)
{
    return refuse_as(kind, cudaErrorInvalidResourceHandle, "the function is no __global__ kernel");
}
