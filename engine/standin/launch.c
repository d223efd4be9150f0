#include "standin/launch.h"

#include <stdlib.h>
#include <string.h>

#include "ptx/early_part.h"
#include "standin/agents.h"
#include "standin/call.h"
#include "standin/child_grids.h"
#include "standin/clusters.h"
#include "standin/device.h"
#include "standin/ipc.h"
#include "standin/modules.h"
#include "standin/observer.h"
#include "standin/occupancy.h"
#include "standin/operation.h"
#include "standin/process.h"
#include "standin/properties.h"
#include "standin/tracing.h"
#include "standin/variables.h"
#include "standin/waiting.h"

#define refuse_launch(...) refuse_as(TS_HOST_BAD_LAUNCH, __VA_ARGS__)

// CUDA 13 passes on the driver's code for a shape that no launch can have.
#define BAD_SHAPE (CUDART_VERSION >= 13000 ? cudaErrorInvalidValue : cudaErrorInvalidConfiguration)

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

static cudaError_t check_cooperative(const kernel_launch *shape)
{
    const kernel *launched = shape->kernel;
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

static cudaError_t check_launch(const kernel_launch *shape)
{
    const kernel *launched = shape->kernel;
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
    cudaError_t status = check_cluster(launched, shape->cluster, shape->grid, TS_HOST_BAD_LAUNCH);
    if (status)
        return status;
    return shape->cooperative ? check_cooperative(shape) : cudaSuccess;
}

static const ts_symbol *parameter_of(const kernel *launched, uint32_t index)
{
    return &launched->registration->module->symbols[launched->function->parameters[index].index];
}

void keep_parameters(kernel_launch *launch, const uint8_t *parameters)
{
    const ts_function *function = launch->kernel->function;
    launch->parameters = ts_alloc(function->parameter_bytes + 1, 1);
    launch->arguments = ts_alloc(function->parameter_count + 1, sizeof *launch->arguments);
    if (parameters)
        memcpy(launch->parameters, parameters, function->parameter_bytes);
    for (uint32_t i = 0; i < function->parameter_count; i++)
        launch->arguments[i] = launch->parameters + parameter_of(launch->kernel, i)->offset;
}

enum { BUFFER_POINTER = 1 }; // CU_LAUNCH_PARAM_BUFFER_POINTER

static const uint8_t *packed_parameters(void **extra)
{
    for (; extra && *extra; extra += 2)
        if ((uintptr_t)*extra == BUFFER_POINTER)
            return extra[1];
    return NULL;
}

cudaError_t describe_launch(operation *work, const void *function, const cudaLaunchConfig_t *shape,
                            void **arguments, void **extra)
{
    const kernel *launched = find_kernel(function);
    *work = new_operation(cudaGraphNodeTypeKernel);
    if (!launched)
        return refuse_kernel(TS_HOST_BAD_LAUNCH);
    kernel_launch *launch = &work->launch;
    *launch = (kernel_launch){launched, shape->gridDim, shape->blockDim, shape->dynamicSmemBytes,
                              cluster_of(launched, shape)};
    for (unsigned i = 0; i < shape->numAttrs; i++) {
        const cudaLaunchAttribute *attribute = &shape->attrs[i];
        if (attribute->id == cudaLaunchAttributeCooperative)
            launch->cooperative = attribute->val.cooperative;
        if (attribute->id == cudaLaunchAttributeProgrammaticStreamSerialization)
            launch->starts_early = attribute->val.programmaticStreamSerializationAllowed;
    }
    const uint8_t *packed = packed_parameters(extra);
    cudaError_t status =
        THEN(check_launch(launch),
             check_given(arguments || packed || !launched->function->parameter_count));
    if (status)
        return status;
    keep_parameters(launch, packed);
    for (uint32_t i = 0; arguments && i < launched->function->parameter_count; i++)
        memcpy(launch->arguments[i], arguments[i], parameter_of(launched, i)->size);
    return cudaSuccess;
}

cudaError_t describe_packed_launch(operation *work, const void *function,
                                   const cudaLaunchConfig_t *shape, const uint8_t *parameters)
{
    return describe_launch(work, function, shape, NULL,
                           (void *[]){as_pointer(BUFFER_POINTER), (void *)parameters, NULL});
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

static uint32_t index_of(const kernel *launched)
{
    return (uint32_t)(launched->function - launched->registration->module->functions);
}

static bool waits_for_earlier_grid(const kernel *launched)
{
    const ts_module *module = launched->registration->module;
    bool *reached = ts_reachable_functions(module, index_of(launched)), found = false;
    for (uint32_t i = 0; !found && i < module->function_count; i++) {
        ts_span body = module->functions[i].body;
        static const char wait[] = "griddepcontrol.wait";
        found = reached[i] &&
                memmem(module->code + body.begin, body.end - body.begin, wait, sizeof wait - 1);
    }
    free(reached);
    return found;
}

// A kernel that may start early, and never waits, runs beside the one before it in its stream.
static void report_launch(const operation *work, agent *doer)
{
    bool starts_early = work->launch.starts_early && doer->ends_in_launch;
    if (!starts_early || waits_for_earlier_grid(work->launch.kernel)) {
        if (starts_early)
            report_operation(work, doer, TS_WORK_EARLY_START, NULL, 0);
        report_operation(work, doer, TS_WORK_LAUNCH, NULL, 0);
        return;
    }
    work_clock earlier = {0};
    copy_clock(&earlier, &enter_stream(doer)->clock);
    earlier.items[doer->index]--;
    agent *early = new_stream_agent(
        &earlier, ts_format("%s with no cudaGridDependencySynchronize", doer->name), doer->device);
    report_operation(work, early, TS_WORK_LAUNCH, NULL, 0);
    stream_waits_for(doer, &early->clock);
    retire_agent(early);
    free(earlier.items);
}

typedef struct waiting_kernel {
    ts_running_launch *launch;
    agent *doer;
    ts_work work;
    int device;
    parent_grid *parent;
} waiting_kernel;

static progress resume_kernel(void *state, ts_patience patience)
{
    waiting_kernel *waiting = state;
    int chosen = current_device;
    current_device = waiting->device;
    bool has_failed = runtime.pending_error; // another kernel's failure ends them all
    send_managed_variables(NULL, 0);
    use_child_queue(waiting->parent);
    add_work(waiting->doer, waiting->work);
    ts_spell spell = ts_session_resume(runtime.live.session, waiting->launch,
                                       has_failed ? TS_ABANDON : patience);
    if (spell.waiting)
        fetch_managed_variables();
    else if (!has_failed)
        take_outcome(observer_status(spell.status));
    if (!spell.waiting)
        perform_children(waiting->parent);
    current_device = chosen;
    if (!spell.waiting) {
        free(waiting);
        stop_if_enough_launches();
    }
    return (progress){!spell.waiting, spell.has_moved, spell.waiting && !spell.is_stuck};
}

static void set_kernel_aside(const operation *work, agent *doer, ts_running_launch *launch,
                             parent_grid *parent)
{
    waiting_kernel waiting = {
        launch, doer, {TS_WORK_LAUNCH, work->call, work->place}, work->device, parent};
    char *text = ts_format("%s only polls, so the program goes on beside it",
                           work->launch.kernel->function->source_name);
    runtime_record(TS_HOST_CALL, text, strlen(text));
    free(text);
    fetch_managed_variables();
    set_aside(doer, resume_kernel, ts_copy(&waiting, sizeof waiting), true);
}

static cudaError_t run_kernel(const operation *work, agent *doer)
{
    const kernel_launch *launch = &work->launch;
    const ts_function *function = launch->kernel->function;
    load_all_if_eager(launch->kernel->registration);
    parent_grid *parent = open_child_queue(work, doer);
    uint8_t *parameters = ts_copy(launch->parameters, function->parameter_bytes);
    ts_launch_request request = {.module_index = load_module(launch->kernel->registration),
                                 .kernel = index_of(launch->kernel),
                                 .grid = to_size(launch->grid),
                                 .block = to_size(launch->block),
                                 .cluster = launch->cluster,
                                 .dynamic_shared = (uint32_t)launch->shared,
                                 .stack_limit = stack_limit(),
                                 .cooperative = launch->cooperative,
                                 .parameters = parameters,
                                 .is_never_filtered =
                                     parent || is_anything_set_aside() || has_shared_memory()};
    // A filtered launch does not tell which of its accesses came before the wait.
    request.is_never_filtered |=
        launch->starts_early && doer->ends_in_launch &&
        ts_may_touch_global_early(launch->kernel->registration->module, request.kernel);
    choose_traced_blocks(function, &request);
    if (is_on_gpu() && !request.traced_count && runtime.spec.detail != TS_DETAIL_OUTPUT &&
        ts_volume(request.grid) * ts_volume(request.block) >= TS_LEAST_NATIVE_THREADS)
        request.native_ptx = native_ptx_of(launch->kernel->registration);
    send_managed_variables(parameters, function->parameter_bytes);
    use_child_queue(parent);
    report_launch(work, doer);
    ts_spell spell = ts_session_start(runtime.live.session, &request);
    free(parameters);
    if (spell.waiting) {
        set_kernel_aside(work, doer, spell.waiting, parent);
        return cudaSuccess;
    }
    cudaError_t status = take_outcome(observer_status(spell.status));
    cudaError_t of_children = perform_children(parent);
    return status ? status : of_children;
}

cudaError_t perform_launch(const operation *work, agent *doer)
{
    if (runtime.pending_error) // a kernel that is queued behind a failed one never runs
        return cudaSuccess;
    int chosen = current_device;
    current_device = work->device;
    cudaError_t status = run_kernel(work, doer);
    current_device = chosen;
    stop_if_enough_launches();
    return status;
}
