// Kernel launches, by <<<>>> or by call, and the reasons for which CUDA refuses one.
#include <stdlib.h>
#include <string.h>

#include "standin/agents.h"

#define refuse_launch(...) refuse_as(TS_HOST_BAD_LAUNCH, __VA_ARGS__)

// CUDA 13 passes on the driver's code for a shape that no launch can have.
#define BAD_SHAPE (CUDART_VERSION >= 13000 ? cudaErrorInvalidValue : cudaErrorInvalidConfiguration)

typedef struct configuration {
    dim3 grid, block;
    size_t shared;
    cudaStream_t stream;
    bool cooperative;
    const cudaLaunchConfig_t *given; // or NULL
} configuration;

// A stack, since a kernel's argument may itself launch a kernel.
static _Thread_local configuration pushed[TS_MAX_NESTING];
static _Thread_local unsigned pushed_count;

unsigned __cudaPushCallConfiguration(dim3 grid, dim3 block, size_t shared, cudaStream_t stream)
{
    if (pushed_count == TS_COUNT(pushed))
        return CUDA_CALL(refuse_launch(cudaErrorInvalidConfiguration,
                                       "launches are nested more than %d deep", TS_MAX_NESTING));
    pushed[pushed_count++] = (configuration){grid, block, shared, stream, false};
    return 0;
}

cudaError_t __cudaPopCallConfiguration(dim3 *grid, dim3 *block, size_t *shared,
                                       cudaStream_t *stream)
{
    if (!pushed_count)
        return CUDA_CALL(refuse_launch(cudaErrorMissingConfiguration,
                                       "a kernel was called with no <<<grid, block>>>"));
    configuration top = pushed[--pushed_count];
    *grid = top.grid;
    *block = top.block;
    *shared = top.shared;
    *stream = top.stream;
    return cudaSuccess;
}

static ts_dim3 to_size(dim3 size)
{
    return (ts_dim3){size.x, size.y, size.z};
}

// The attributes for y and z follow `limit_of_x`.
static cudaError_t check_size(const char *name, const char *what, dim3 size,
                              enum cudaDeviceAttr limit_of_x)
{
    const unsigned sizes[] = {size.x, size.y, size.z};
    for (unsigned axis = 0; axis < TS_COUNT(sizes); axis++) {
        unsigned limit = (unsigned)device_attribute(limit_of_x + axis);
        if (!sizes[axis] || sizes[axis] > limit)
            return refuse_launch(BAD_SHAPE,
                                 "%s was not launched: its %s is %u in %c, and must be 1 to %u",
                                 name, what, sizes[axis], "xyz"[axis], limit);
    }
    return cudaSuccess;
}

static cudaError_t check_cooperative(const kernel *launched, const configuration *shape)
{
    uint64_t blocks = ts_volume(to_size(shape->grid));
    int threads = (int)ts_volume(to_size(shape->block));
    int most = resident_blocks(launched, threads, shape->shared) *
               device_attribute(cudaDevAttrMultiProcessorCount);
    if (blocks <= (uint64_t)most)
        return cudaSuccess;
    return refuse_launch(cudaErrorCooperativeLaunchTooLarge,
                         "%s was not launched: its %llu blocks must run together, and %d fit",
                         launched->function->source_name, (unsigned long long)blocks, most);
}

static cudaError_t check_launch(const kernel *launched, const configuration *shape)
{
    const char *name = launched->function->source_name;
    unsigned long long threads = ts_volume(to_size(shape->block));
    uint32_t bound = launched->function->max_threads;
    if (threads > TS_MAX_BLOCK_THREADS)
        return refuse_launch(BAD_SHAPE,
                             "%s was not launched: a block of %u x %u x %u is %llu threads, and "
                             "the limit is %d",
                             name, shape->block.x, shape->block.y, shape->block.z, threads,
                             TS_MAX_BLOCK_THREADS);
    if (check_size(name, "block", shape->block, cudaDevAttrMaxBlockDimX) ||
        check_size(name, "grid", shape->grid, cudaDevAttrMaxGridDimX))
        return BAD_SHAPE;
    if (bound && threads > bound)
        return refuse_launch(cudaErrorInvalidValue,
                             "%s was not launched: its __launch_bounds__ allow %u threads a block, "
                             "not %llu",
                             name, bound, threads);
    if (shape->shared > (size_t)launched->dynamic_shared_allowed)
        return refuse_launch(cudaErrorInvalidValue,
                             "%s was not launched: it asks for %zu bytes of dynamic shared memory, "
                             "and may have %d unless cudaFuncSetAttribute allows more",
                             name, shape->shared, launched->dynamic_shared_allowed);
    cudaError_t status = check_cluster(launched, cluster_of(launched, shape->given), shape->grid,
                                       TS_HOST_BAD_LAUNCH);
    if (status)
        return status;
    return shape->cooperative ? check_cooperative(launched, shape) : cudaSuccess;
}

static uint8_t *pack_parameters(const kernel *launched, void **arguments)
{
    const ts_function *function = launched->function;
    uint8_t *bytes = ts_alloc(function->parameter_bytes + 1, 1);
    for (uint32_t i = 0; arguments && i < function->parameter_count; i++) {
        const ts_symbol *symbol =
            &launched->registration->module->symbols[function->parameters[i].index];
        memcpy(bytes + symbol->offset, arguments[i], symbol->size);
    }
    return bytes;
}

static cudaError_t take_outcome(ts_status status)
{
    if (status.ending == TS_END_REFUSED)
        return refuse_launch(cudaErrorLaunchOutOfResources, "%s", status.message);
    if (status.ending != TS_END_FINISHED && !observer_fault())
        runtime_stop(status.ending, "%s", status.message);
    runtime.pending_error = observer_fault();
    if (status.ending == TS_END_FINISHED)
        fetch_managed_variables();
    return cudaSuccess;
}

static cudaError_t run_kernel(const kernel *launched, const configuration *shape, void **arguments)
{
    const ts_function *function = launched->function;
    load_module(launched->registration);
    uint8_t *parameters = pack_parameters(launched, arguments);
    ts_launch_request request = {
        .module_index = launched->registration->index,
        .kernel = (uint32_t)(function - launched->registration->module->functions),
        .grid = to_size(shape->grid),
        .block = to_size(shape->block),
        .cluster = cluster_of(launched, shape->given),
        .stack_limit = stack_limit(),
        .dynamic_shared = (uint32_t)shape->shared,
        .cooperative = shape->cooperative,
        .parameters = parameters};
    choose_traced_blocks(function, &request);
    send_managed_variables(parameters, function->parameter_bytes);
    queue_work(stream_agent(shape->stream), TS_WORK_LAUNCH, NULL, 0);
    ts_status status = observer_status(ts_session_launch(runtime.live.session, &request));
    free(parameters);
    return take_outcome(status);
}

static cudaError_t launch(const void *function, configuration shape, void **arguments)
{
    const kernel *launched = find_kernel(function);
    if (!launched)
        return refuse_kernel(TS_HOST_BAD_LAUNCH);
    cudaError_t status = check_launch(launched, &shape);
    if (!status && launched->function->parameter_count && !arguments)
        status = refuse_null();
    // A kernel that is queued behind a failed one never runs.
    return status || runtime.pending_error ? status : run_kernel(launched, &shape, arguments);
}

cudaError_t cudaLaunchKernel(const void *function, dim3 grid, dim3 block, void **arguments,
                             size_t shared, cudaStream_t stream)
{
    configuration shape = {grid, block, shared, stream, false};
    return STREAM_CALL(stream, launch(function, shape, arguments));
}

cudaError_t cudaLaunchCooperativeKernel(const void *function, dim3 grid, dim3 block,
                                        void **arguments, size_t shared, cudaStream_t stream)
{
    configuration shape = {grid, block, shared, stream, true};
    return STREAM_CALL(stream, launch(function, shape, arguments));
}

// Of the other attributes, only clusters change what a kernel may rely on.
static cudaError_t launch_configured(const cudaLaunchConfig_t *given, const void *function,
                                     void **arguments)
{
    configuration shape = {given->gridDim, given->blockDim, given->dynamicSmemBytes,
                           given->stream,  false,           given};
    for (unsigned i = 0; i < given->numAttrs; i++)
        if (given->attrs[i].id == cudaLaunchAttributeCooperative)
            shape.cooperative = given->attrs[i].val.cooperative;
    return launch(function, shape, arguments);
}

cudaError_t cudaLaunchKernelExC(const cudaLaunchConfig_t *given, const void *function,
                                void **arguments)
{
    if (!given)
        return CUDA_CALL(refuse_null());
    return STREAM_CALL(given->stream, launch_configured(given, function, arguments));
}

// What <<<>>> calls from CUDA 13 on. A kernel's handle is its host function.
cudaError_t __cudaGetKernel(const void **handle, const void *function)
{
    *handle = function;
    return cudaSuccess;
}

cudaError_t __cudaLaunchKernel(const void *handle, dim3 grid, dim3 block, void **arguments,
                               size_t shared, cudaStream_t stream)
{
    return cudaLaunchKernel(handle, grid, block, arguments, shared, stream);
}
