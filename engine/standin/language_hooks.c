// What the hooks in python/ call, to hand over a language's PTX and its launches.
#include <cuda.h>
#include <stdlib.h>
#include <string.h>

#include "standin/allocations.h"
#include "standin/backlog.h"
#include "standin/call_site.h"
#include "standin/launch.h"
#include "standin/observer.h"
#include "standin/streams.h"
#include "toolchain/fat_binary.h"

// As python/tilestep_hooks/kernels.py packs them.
typedef struct launch_shape {
    dim3 grid, block, cluster;
    unsigned shared, is_cooperative;
    unsigned is_followed; // the hooks tell of each wait, and take their memory back themselves
    uint32_t unwritten_mark;
} launch_shape;

typedef struct given_buffer {
    uint64_t address, size, columns;
} given_buffer;

#define UNDER_LOCK(value)                                                                          \
    __extension__({                                                                                \
        call_begin("the launch");                                                                  \
        __typeof__(value) result = (value);                                                        \
        call_end(cudaSuccess);                                                                     \
        result;                                                                                    \
    })

void tilestep_host_language(void)
{
    runtime.hosts_language = true;
}

void tilestep_stop(const char *why)
{
    call_begin(__func__);
    runtime_stop(TS_END_FAULT, "%s", why);
}

void tilestep_tell(const char *sentence, int leaves_unchecked)
{
    call_begin(__func__);
    (leaves_unchecked ? runtime_unchecked : runtime_notice)("%s", sentence);
    call_end(cudaSuccess);
}

// It takes over `code`.
static registration *load(char *code, const char *notes, const char *path, const char *text)
{
    ts_error error = {0};
    char *ptx = ts_format("%s\n%s", code, notes);
    ts_source given = {path, text, text ? strlen(text) : 0};
    registration *added = add_ptx(ptx, path, &given, text != NULL, &error);
    if (!added)
        runtime_stop(TS_END_FAULT, "cannot read the PTX of %s: %s", path, error.message);
    free(ptx);
    free(code);
    return added;
}

registration *tilestep_load(const char *const *units, int count, const char *notes,
                            const char *path, const char *text)
{
    return UNDER_LOCK(load(count == 1 ? ts_copy_text(*units) : ts_link_ptx(units, (size_t)count),
                           notes, path, text));
}

registration *tilestep_fat_binary(const void *wrapper, const char *notes)
{
    return UNDER_LOCK(load(ptx_in_wrapper(wrapper), notes, "extension", NULL));
}

const void *tilestep_kernel(registration *owner, const char *name)
{
    return UNDER_LOCK(kernel_named(owner, name));
}

void *tilestep_variable(registration *owner, const char *name, size_t *size)
{
    return UNDER_LOCK(variable_named(owner, name, size));
}

// 0 past the last.
unsigned tilestep_parameter_size(const void *handle, unsigned index)
{
    const kernel *asked = UNDER_LOCK(find_kernel(handle));
    const ts_function *function = asked->function;
    return index < function->parameter_count
               ? (unsigned)asked->registration->module->symbols[function->parameters[index].index]
                     .size
               : 0;
}

// The framework's own kernels go past the stand-in, in any of its streams.
static void wait_for_framework(void)
{
    bool expects_gpu = !strcmp(getenv("TILESTEP_PYTHON_ON"), "gpu");
    if (expects_gpu && !is_on_gpu())
        runtime_stop(TS_END_FAULT, "tilestep cannot use this GPU, as 'tilestep doctor' explains; "
                                   "--on sim does without it");
    if (!expects_gpu)
        return;
    __typeof__(cuCtxGetDevice) *get_device = driver_function("cuCtxGetDevice");
    __typeof__(cuCtxSynchronize) *synchronize = driver_function("cuCtxSynchronize");
    CUdevice device = 0;
    if (!get_device(&device) && device)
        runtime_stop(TS_END_FAULT,
                     "the script launches on GPU %d, and tilestep uses the first; "
                     "choose it with CUDA_VISIBLE_DEVICES",
                     device);
    ts_session_enter_context(runtime.live.session);
    if (synchronize())
        runtime_stop(TS_END_FAULT, "a kernel of the framework's own has failed, or the script is "
                                   "capturing a CUDA graph, which tilestep does not cover");
}

static void note_streams(void)
{
    static bool has_told;
    if (!has_told)
        runtime_unchecked("The script uses a framework's streams, and races between them are not "
                          "all found: the framework's own kernels and copies are not traced.");
    has_told = true;
}

void tilestep_note_streams(void)
{
    call_begin(__func__);
    note_streams();
    call_end(cudaSuccess);
}

static void take_back(uint64_t address)
{
    ts_error error = {0};
    require(!ts_session_is_borrowed(runtime.live.session, address) ||
                ts_session_free(runtime.live.session, address, &error),
            &error);
}

void tilestep_take_back(uint64_t address)
{
    call_begin(__func__);
    take_back(address);
    call_end(cudaSuccess);
}

// Returns whether it is a framework's. The stand-in's own memory only gets its shape.
static bool lend(const given_buffer *buffer, uint32_t unwritten_mark)
{
    ts_session *session = runtime.live.session;
    ts_error error = {0};
    bool is_lent = !ts_session_region_at(session, buffer->address) ||
                   ts_session_is_borrowed(session, buffer->address);
    require(!is_lent ||
                ts_session_borrow(session, buffer->address, buffer->size, unwritten_mark, &error),
            &error);
    ts_session_shape(session, buffer->address, (uint32_t)buffer->columns);
    return is_lent;
}

// A framework goes on with its memory unseen, so the launch is over when this returns.
static cudaError_t launch_with(operation *work, const launch_shape *shape,
                               const given_buffer *buffers, size_t count, cudaStream_t stream)
{
    bool is_frameworks = is_on_gpu();
    wait_for_framework();
    for (size_t i = 0; i < count; i++)
        is_frameworks |= lend(&buffers[i], shape->unwritten_mark);
    if (is_frameworks && stream && stream != cudaStreamLegacy)
        note_streams();
    cudaError_t status = submit(stream, work);
    if (is_frameworks && !status) {
        (shape->is_followed ? finish_device : host_waits_for_device)(current_device);
        status = reveal_device_results();
    }
    for (size_t i = 0; !shape->is_followed && i < count; i++)
        take_back(buffers[i].address);
    return status;
}

cudaError_t tilestep_launch(const void *handle, const launch_shape *given, void **arguments,
                            const given_buffer *buffers, int count, cudaStream_t stream,
                            const char *path, unsigned line)
{
    cudaLaunchAttribute attributes[] = {
        {.id = cudaLaunchAttributeCooperative, .val.cooperative = (int)given->is_cooperative},
        {.id = cudaLaunchAttributeClusterDimension,
         .val.clusterDim = {given->cluster.x, given->cluster.y, given->cluster.z}}};
    cudaLaunchConfig_t shape = {given->grid, given->block, given->shared,
                                stream,      attributes,   given->cluster.x ? 2 : 1};
    operation work;
    cudaError_t status = call_begin("the launch") ? cudaSuccess : runtime.sticky_error;
    set_script_line(path, line);
    status = THEN(THEN(status, describe_launch(&work, handle, &shape, arguments, NULL)),
                  launch_with(&work, given, buffers, (size_t)count, stream));
    set_script_line(NULL, 0);
    return call_end(status);
}
