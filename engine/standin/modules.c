// The device code that nvcc's generated host code registers before main, and its kernels.
#include "standin/modules.h"

#include <dlfcn.h>
#include <stdlib.h>
#include <string.h>

#include "base/table.h"
#include "run/descendants.h"
#include "standin/allocations.h"
#include "standin/call.h"
#include "standin/device.h"
#include "standin/device_code.h"
#include "standin/process.h"
#include "standin/properties.h"
#include "standin/texture_code.h"
#include "standin/variables.h"
#include "toolchain/fat_binary.h"
#include "toolchain/native_ptx.h"
#include "toolchain/nvcc.h"

// What nvcc's generated code registers. After a device link it also lists what was linked.
enum { LINKED_VERSION = 2 };
typedef struct fat_wrapper {
    uint32_t magic, version;
    const void *binary;
    const void *const *linked; // up to a NULL
} fat_wrapper;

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
    const fat_wrapper *given = wrapper;
    runtime_load();
    registration *added = add_registration(given->binary);
    added->linked = given->version == LINKED_VERSION ? given->linked : NULL;
    return (void **)added;
}

// The builder calls this for a file that was compiled with -rdc, in place of the device linker's
// code. All such files make one module.
void tilestep_register(void (*register_contents)(void **), void *wrapper)
{
    static registration *all;
    static TS_VECTOR(const void *) binaries;
    if (all)
        binaries.count--;
    else
        all = (registration *)__cudaRegisterFatBinary(wrapper);
    TS_PUSH(binaries, ((const fat_wrapper *)wrapper)->binary);
    TS_PUSH(binaries, NULL);
    all->linked = binaries.items;
    register_contents((void **)all);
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

static _Noreturn void stop_for_lack_of_ptx(const registration *owner)
{
    Dl_info file = {.dli_fname = "the program"};
    ts_buffer command = {0};
    dladdr(owner->fat_binary, &file);
    ts_add_rebuild_command(file.dli_fname, &command);
    runtime_stop(
        TS_END_FAULT,
        "%s has kernels with no PTX, so tilestep cannot see into them. Rebuild it:\n    %s",
        file.dli_fname, command.data);
}

static char *ptx_of(const registration *owner)
{
    TS_VECTOR(char *) units = {0};
    const void *alone[] = {owner->fat_binary, NULL};
    for (const void *const *binary = owner->linked ? owner->linked : alone; *binary; binary++) {
        char *unit = ts_fat_binary_ptx(*binary, runtime.spec.target->options.arch);
        if (!unit)
            stop_for_lack_of_ptx(owner);
        if (units.count && is_replaced_unit(unit))
            free(unit);
        else
            TS_PUSH(units, unit);
    }
    char *ptx = units.count == 1 ? units.items[--units.count]
                                 : ts_link_ptx((const char *const *)units.items, units.count);
    for (size_t i = 0; i < units.count; i++)
        free(units.items[i]);
    free(units.items);
    return ptx;
}

char *ptx_in_wrapper(const void *wrapper)
{
    const fat_wrapper *given = wrapper;
    return ptx_of(
        &(registration){given->binary, given->version == LINKED_VERSION ? given->linked : NULL});
}

static void read_module(registration *owner)
{
    if (owner->module)
        return;
    char *code = ptx_of(owner);
    size_t own_size = strlen(code);
    code = with_device_runtime(without_texture_instructions(code));
    owner->may_have_twin = strlen(code) == own_size && !owner->linked;
    // The fat binary drops comments, and with them the line that names the toolkit.
    ts_buffer text = {0};
    ts_buffer_printf(&text, "// Cuda compilation tools, V%d.%d\n", CUDART_VERSION / 1000,
                     CUDART_VERSION % 1000 / 10);
    ts_buffer_add(&text, code, strlen(code));
    free(code);
    char *ptx = text.data;
    ts_error error = {0};
    const ts_target *program = runtime.spec.target;
    ts_compile_options built = ts_target_compile_options(program);
    owner->module = ts_executable_module(program->source, &built, ptx,
                                         runtime.spec.detail != TS_DETAIL_OUTPUT, &error);
    require(owner->module, &error);
    free(ptx);
    if (runtime.spec.is_optimized_for_gpu)
        runtime_notice("built as with --optimize, since the stack frames of its -G build are too "
                       "large for a GPU; --on sim runs that one");
    runtime.spec.is_optimized_for_gpu = false;
}

const char *native_ptx_of(registration *owner)
{
    const ts_target *program = runtime.spec.target;
    if (!owner->may_have_twin || !owner->module->is_debug)
        return owner->twin;
    owner->may_have_twin = false;
    char *ptx = ptx_of(owner);
    owner->twin = ts_cached_native_ptx(ptx);
    free(ptx);
    ts_compile_options built = ts_target_compile_options(program);
    if (!owner->twin && registrations.count == 1 && ts_language_of(program->source) == TS_CUDA)
        owner->twin = ts_compile_native_ptx(program->source, &built);
    return owner->twin;
}

registration *add_ptx(const char *ptx, const char *source, const ts_source *texts,
                      size_t text_count, ts_error *error)
{
    ts_module *module = ts_module_from_texts(source, ptx, NULL, texts, text_count, error);
    registration *added = module ? add_registration(NULL) : NULL;
    if (added)
        added->module = module;
    return added;
}

const void *kernel_named(registration *owner, const char *name)
{
    const ts_module *module = owner->module;
    for (const ts_function *each = module->functions;
         each < module->functions + module->function_count; each++) {
        if (each->is_kernel && each->is_defined && !strcmp(each->name, name)) {
            add_kernel(owner, each->name, each);
            return each;
        }
    }
    return NULL;
}

char *variable_named(registration *owner, const char *name, size_t *size)
{
    for (uint32_t i = 0; i < owner->module->symbol_count; i++) {
        const ts_symbol *symbol = &owner->module->symbols[i];
        if ((symbol->space != TS_SPACE_GLOBAL && symbol->space != TS_SPACE_CONST) ||
            strcmp(symbol->name, name) != 0)
            continue;
        char *start =
            as_pointer(ts_session_symbol_address(runtime.live.session, load_module(owner), i));
        if (start && !allocation_at(start))
            add_allocation(start, symbol->size, MEMORY_VARIABLE, 0);
        OFFER(size, symbol->size);
        return start;
    }
    return NULL;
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

void load_all_if_eager(const registration *launched)
{
    const char *choice = getenv("CUDA_MODULE_LOADING");
    if (is_on_gpu() && choice && !strcmp(choice, "EAGER") && ts_may_poll(launched->module, NULL))
        for (size_t i = 0; i < registrations.count; i++)
            load_module(registrations.items[i]);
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
