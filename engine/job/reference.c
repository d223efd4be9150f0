// Puts a reference kernel in the place of a job's own, on the same buffers and arguments.
#include <stdlib.h>
#include <string.h>

#include "job/parameters.h"

static const ts_slot *slot_named(const ts_slots *slots, const char *name)
{
    for (size_t i = 0; i < slots->count; i++)
        if (!strcmp(slots->items[i].name, name))
            return &slots->items[i];
    return NULL;
}

// A float4 * and a float * see the same numbers. A void * or a char * may see any.
static bool point_to_same_numbers(const ts_type *one, const ts_type *other)
{
    if (one->element->size <= 1 || other->element->size <= 1)
        return true;
    one = ts_part_at(one->element, 0, 1, NULL).type;
    other = ts_part_at(other->element, 0, 1, NULL).type;
    bool are_reals = one->kind == TS_TYPE_FLOAT || one->kind == TS_TYPE_BFLOAT ||
                     other->kind == TS_TYPE_FLOAT || other->kind == TS_TYPE_BFLOAT;
    return one->size == other->size && (!are_reals || one->kind == other->kind);
}

static bool is_number(const ts_type *type)
{
    return type->kind != TS_TYPE_POINTER && type->kind != TS_TYPE_ARRAY &&
           type->kind != TS_TYPE_STRUCT;
}

static bool pass_argument(const ts_job_step *old, const ts_slot *from, const ts_slot *to,
                          ts_job_step *step)
{
    size_t pointers_before = step->pointer_count;
    for (size_t i = 0; i < old->pointer_count; i++)
        if (old->pointers[i].at == from->offset && to->type->size == sizeof(uint64_t))
            step->pointers[step->pointer_count++] =
                (ts_job_pointer){to->offset, old->pointers[i].offset, old->pointers[i].buffer};
    bool are_pointers = from->type->kind == TS_TYPE_POINTER && to->type->kind == TS_TYPE_POINTER;
    if (are_pointers || step->pointer_count > pointers_before)
        return !are_pointers || point_to_same_numbers(from->type, to->type);
    if (from->type->size == to->type->size && from->type->kind == to->type->kind)
        memcpy(step->bytes + to->offset, old->bytes + from->offset, to->type->size);
    else if (is_number(from->type) && is_number(to->type))
        ts_value_store(to->type, ts_value_number(from->type, old->bytes + from->offset),
                       step->bytes + to->offset);
    else
        return false;
    return true;
}

// Arguments go by name. With `by_position`, one whose name the other kernel lacks goes by that.
static bool pass_arguments(const ts_job_step *old, const ts_slots *own, const ts_slots *wanted,
                           bool by_position, ts_job_step *step, ts_error *error)
{
    for (size_t i = 0; i < wanted->count; i++) {
        const ts_slot *to = &wanted->items[i], *from = slot_named(own, to->name);
        if (!from && by_position && own->count == wanted->count &&
            !slot_named(wanted, own->items[i].name))
            from = &own->items[i];
        if (!from)
            return ts_fail(error, "it takes '%s', which the kernel under test does not", to->name);
        if (!pass_argument(old, from, to, step))
            return ts_fail(error, "its '%s' is %s, and the kernel under test has %s", to->name,
                           to->type->name, from->type->name);
    }
    return true;
}

static bool replace_launch(ts_job *job, ts_job_step *old, uint32_t module_index, uint32_t kernel,
                           bool by_position, ts_error *error)
{
    const ts_module *module = job->modules.items[module_index];
    ts_slots own = ts_kernel_slots(job->modules.items[old->launch.module_index], old->launch.kernel,
                                   &job->arena);
    ts_slots wanted = ts_kernel_slots(module, kernel, &job->arena);
    ts_job_step step = {.kind = TS_JOB_LAUNCH,
                        .size = module->functions[kernel].parameter_bytes,
                        .pointers =
                            ts_arena_alloc(&job->arena, wanted.count, sizeof *step.pointers),
                        .launch = old->launch};
    step.bytes = ts_arena_alloc(&job->arena, step.size, 1);
    step.launch.module_index = module_index;
    step.launch.kernel = kernel;
    bool fits = pass_arguments(old, &own, &wanted, by_position, &step, error);
    if (fits)
        *old = step;
    for (size_t i = 0; fits && i < wanted.count; i++) // they must not get the reference's names
        for (size_t k = 0; !slot_named(&own, wanted.items[i].name) && k < step.pointer_count; k++)
            job->buffers.items[step.pointers[k].buffer].has_many_names = false;
    free(own.items);
    free(wanted.items);
    return fits;
}

// The module's variable of the same name and size, as a new buffer; or TS_NONE.
static uint32_t add_twin(ts_job *job, ts_job_buffer buffer)
{
    const ts_module *module = job->modules.items[0];
    if (buffer.symbol == TS_NONE || !buffer.name)
        return TS_NONE;
    buffer.module = 0;
    buffer.symbol = ts_find_variable(module, buffer.name, strlen(buffer.name));
    if (buffer.symbol == TS_NONE || module->symbols[buffer.symbol].size != buffer.size)
        return TS_NONE;
    TS_PUSH(job->buffers, buffer);
    return (uint32_t)job->buffers.count - 1;
}

// It is loaded first, and its variables get what the host gives their namesakes.
static void add_module(ts_job *job, const ts_module *module)
{
    TS_PUSH(job->modules, NULL);
    memmove(job->modules.items + 1, job->modules.items, (job->modules.count - 1) * sizeof module);
    job->modules.items[0] = module;
    size_t buffer_count = job->buffers.count, step_count = job->steps.count;
    uint32_t *twins = ts_alloc(buffer_count, sizeof *twins);
    for (size_t i = 0; i < buffer_count; i++) {
        job->buffers.items[i].module++;
        twins[i] = add_twin(job, job->buffers.items[i]);
    }
    ts_job_step *steps = ts_copy(job->steps.items, step_count * sizeof *steps);
    job->steps.count = 0;
    TS_PUSH(job->steps, (ts_job_step){.kind = TS_JOB_LOAD});
    for (ts_job_step *step = steps; step < steps + step_count; step++) {
        step->launch.module_index++;
        TS_PUSH(job->steps, *step);
        if ((step->kind == TS_JOB_ALLOCATE || step->kind == TS_JOB_WRITE) &&
            (step->buffer = twins[step->buffer]) != TS_NONE)
            TS_PUSH(job->steps, *step);
    }
    free(steps);
    free(twins);
}

static const ts_function *kernel_of(const ts_job *job, const ts_job_step *step)
{
    return step->kind == TS_JOB_LAUNCH
               ? &job->modules.items[step->launch.module_index]->functions[step->launch.kernel]
               : NULL;
}

static bool launches_one_kernel(const ts_job *job)
{
    const ts_function *seen = NULL;
    for (size_t i = 0; i < job->steps.count; i++) {
        const ts_function *kernel = kernel_of(job, &job->steps.items[i]);
        if (kernel && seen && kernel != seen)
            return false;
        seen = kernel ? kernel : seen;
    }
    return true;
}

// With no `kernel`, each launch gets the module's kernel of its own name.
static bool replace_launches(ts_job *job, uint32_t module_index, uint32_t kernel,
                             const ts_launch_settings *shape, ts_error *error)
{
    const ts_module *module = job->modules.items[module_index];
    bool by_position = kernel == TS_NONE || launches_one_kernel(job), replaced_any = false;
    for (ts_job_step *step = job->steps.items; step < job->steps.items + job->steps.count; step++) {
        const ts_function *own = kernel_of(job, step);
        if (!own)
            continue;
        uint32_t other = kernel == TS_NONE ? ts_kernel_named(module, own->source_name) : kernel;
        if (other == TS_NONE || &module->functions[other] == own ||
            !replace_launch(job, step, module_index, other, by_position, error))
            continue;
        ts_apply_settings(shape, &step->launch);
        if (shape->grid.x) {
            step->launch.first_traced = 0;
            step->launch.traced_count = TS_NONE;
        }
        replaced_any = true;
    }
    if (replaced_any)
        ts_error_clear(error);
    return replaced_any;
}

bool ts_job_use_reference(ts_job *job, const ts_module *module, const ts_launch_settings *reference,
                          ts_error *error)
{
    uint32_t index = 0;
    while (index < job->modules.count && job->modules.items[index] != module)
        index++;
    if (index == job->modules.count) {
        add_module(job, module);
        index = 0;
    }
    if (!reference->kernel && replace_launches(job, index, TS_NONE, reference, error))
        return true;
    if (error->message)
        return false;
    uint32_t kernel = ts_find_kernel(module, reference->kernel, error);
    if (kernel == TS_NONE)
        return ts_fail(error, "%s\nName one as --reference FILE:KERNEL.", error->message);
    if (replace_launches(job, index, kernel, reference, error))
        return true;
    return !error->message && ts_fail(error, "it is the kernel under test itself");
}
