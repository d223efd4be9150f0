// Builds a job from a recording alone, with the changes that the user asks for.
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

#include "job/contents.h"
#include "job/parameters.h"

// An allocation of the recorded run. It has the same index as the job's buffer.
typedef struct recorded_buffer {
    uint64_t address;
    bool is_live;
    bool is_implicit;      // the session makes it by itself: the heap, a workspace
    bool has_initial;      // loading the module gives it the bytes that are written first
    const char *replacing; // the argument that gives it other contents
    uint32_t read_after;   // so many launches, when the host last read it
} recorded_buffer;

typedef struct builder {
    ts_job *job;
    const ts_recorded_run *run;
    TS_VECTOR(recorded_buffer) buffers;
    uint32_t launch_count;
    uint32_t next_symbol; // of the module just loaded, whose variables are allocated first
    bool lacks_bytes;
} builder;

static void identify(builder *build, uint32_t allocation)
{
    ts_job_buffer *buffer = &build->job->buffers.items[allocation];
    recorded_buffer *recorded = &build->buffers.items[allocation];
    for (uint32_t index = 0; index < build->run->launch_count; index++) {
        const ts_launch *launch = &build->run->launches[index]->launch;
        for (uint32_t at = 0; at < launch->region_count; at++) {
            const ts_region *region = &launch->regions[at];
            if (region->allocation != allocation)
                continue;
            buffer->name = region->name;
            buffer->columns = region->columns;
            if (region->role == TS_ROLE_VARIABLE) {
                buffer->module = launch->module_index;
                buffer->symbol = region->symbol;
                recorded->has_initial = true;
            }
            recorded->is_implicit = region->role > TS_ROLE_VARIABLE;
            return;
        }
    }
}

// No launch tells which are the variables of a module that is only loaded. Taken for buffers, they
// would be allocated twice, and every later buffer would get another number.
static void identify_unused_variable(builder *build, uint32_t allocation)
{
    ts_job_buffer *buffer = &build->job->buffers.items[allocation];
    uint32_t index = (uint32_t)build->job->modules.count - 1;
    const ts_module *module = index == TS_NONE ? NULL : build->job->modules.items[index];
    if (buffer->symbol != TS_NONE) {
        build->next_symbol = buffer->symbol + 1;
        return;
    }
    while (module && build->next_symbol < module->symbol_count) {
        const ts_symbol *symbol = &module->symbols[build->next_symbol++];
        if ((symbol->space == TS_SPACE_GLOBAL || symbol->space == TS_SPACE_CONST) &&
            symbol->size == buffer->size) {
            buffer->module = index;
            buffer->symbol = build->next_symbol - 1;
            build->buffers.items[allocation].has_initial = true;
            return;
        }
    }
    build->next_symbol = TS_NONE;
}

// Nothing marks the pointers among recorded bytes, so any aligned word that points into a live
// allocation is taken for one.
static void find_pointers(builder *build, ts_job_step *step)
{
    TS_VECTOR(ts_job_pointer) found = {0};
    uint64_t first = ts_round_up(step->offset, sizeof(uint64_t)) - step->offset;
    for (uint64_t at = first; at + sizeof(uint64_t) <= step->size; at += sizeof(uint64_t)) {
        uint64_t word;
        memcpy(&word, step->bytes + at, sizeof word);
        for (uint32_t index = 0; word && index < build->buffers.count; index++) {
            uint64_t offset = word - build->buffers.items[index].address;
            if (build->buffers.items[index].is_live &&
                offset <= build->job->buffers.items[index].size) {
                TS_PUSH(found, (ts_job_pointer){at, offset, index});
                break;
            }
        }
    }
    step->pointer_count = found.count;
    step->pointers =
        ts_arena_copy(&build->job->arena, found.items, found.count * sizeof *found.items);
    free(found.items);
}

static bool is_written(const ts_transfer *transfer, uint64_t at)
{
    return !transfer->written || transfer->written[at / 8] >> at % 8 & 1;
}

static void add_writes(builder *build, const ts_transfer *transfer)
{
    for (uint64_t first = 0, end; first < transfer->size; first = end + 1) {
        for (end = first; end < transfer->size && is_written(transfer, end);)
            end++;
        if (end == first)
            continue;
        ts_job_step step = {
            .kind = TS_JOB_WRITE,
            .buffer = transfer->allocation,
            .offset = transfer->offset + first,
            .size = end - first,
            .bytes = ts_arena_copy(&build->job->arena, transfer->bytes + first, end - first),
        };
        find_pointers(build, &step);
        TS_PUSH(build->job->steps, step);
    }
}

static void take_transfer(void *context, const ts_transfer *transfer)
{
    builder *build = context;
    ts_job *job = build->job;
    if (transfer->kind == TS_TRANSFER_ALLOCATE && transfer->allocation == job->buffers.count) {
        TS_PUSH(job->buffers, (ts_job_buffer){.size = transfer->size, .symbol = TS_NONE});
        TS_PUSH(build->buffers, (recorded_buffer){.address = transfer->address, .is_live = true});
        identify(build, transfer->allocation);
        identify_unused_variable(build, transfer->allocation);
    }
    if (transfer->allocation >= job->buffers.count)
        return;
    recorded_buffer *buffer = &build->buffers.items[transfer->allocation];
    if (buffer->is_implicit || transfer->kind == TS_TRANSFER_READBACK)
        return;
    if (transfer->kind != TS_TRANSFER_WRITE) {
        buffer->is_live = transfer->kind == TS_TRANSFER_ALLOCATE;
        TS_PUSH(job->steps, (ts_job_step){.kind = buffer->is_live ? TS_JOB_ALLOCATE : TS_JOB_FREE,
                                          .buffer = transfer->allocation});
    } else if (buffer->has_initial) {
        buffer->has_initial = false;
    } else if (transfer->bytes) {
        add_writes(build, transfer);
    } else {
        build->lacks_bytes = true;
    }
}

static void take_work(void *context, const ts_work *work)
{
    builder *build = context;
    for (const ts_extent *span = work->spans; span < work->spans + work->span_count; span++) {
        recorded_buffer *buffer = span->allocation < build->buffers.count
                                      ? &build->buffers.items[span->allocation]
                                      : NULL;
        if (span->writes || !buffer || !buffer->is_live || buffer->is_implicit ||
            buffer->read_after == build->launch_count)
            continue;
        buffer->read_after = build->launch_count;
        TS_PUSH(build->job->steps, (ts_job_step){.kind = TS_JOB_READ, .buffer = span->allocation});
    }
}

static void take_module(void *context, const ts_module *played)
{
    builder *build = context;
    uint32_t index = (uint32_t)build->job->modules.count;
    (void)played;
    build->next_symbol = 0;
    TS_PUSH(build->job->modules, build->run->modules[index]);
    TS_PUSH(build->job->steps, (ts_job_step){.kind = TS_JOB_LOAD, .launch.module_index = index});
}

static void take_names(ts_job *job, const ts_launch *launch)
{
    for (const ts_region *region = launch->regions; region < launch->regions + launch->region_count;
         region++) {
        if (region->allocation >= job->buffers.count ||
            ts_is_unnamed(region->name, region->allocation))
            continue;
        ts_job_buffer *buffer = &job->buffers.items[region->allocation];
        if (!buffer->name || ts_is_unnamed(buffer->name, region->allocation))
            buffer->name = region->name;
        buffer->has_many_names |= strcmp(buffer->name, region->name) != 0;
    }
}

static void take_launch(void *context, const ts_launch *launch)
{
    builder *build = context;
    ts_job_step step = {
        .kind = TS_JOB_LAUNCH,
        .size = launch->module->functions[launch->kernel].parameter_bytes,
        .launch = {launch->module_index, launch->kernel, launch->grid, launch->block,
                   launch->cluster, launch->dynamic_shared, launch->stack_limit,
                   launch->cooperative, NULL, launch->first_traced, launch->traced_count},
    };
    build->launch_count++;
    take_names(build->job, &build->run->launches[launch->index]->launch);
    if (launch->traced_count >= ts_volume(launch->grid))
        step.launch.traced_count = TS_NONE;
    step.bytes = ts_arena_copy(&build->job->arena, launch->parameters, step.size);
    find_pointers(build, &step);
    TS_PUSH(build->job->steps, step);
}

// The buffer gets its new contents where it first got any, and later writes to it are dropped.
static void replace_contents(ts_job *job, uint32_t buffer, const ts_contents *contents)
{
    size_t count = job->steps.count;
    ts_job_step *steps = ts_copy(job->steps.items, count * sizeof *steps);
    if (job->buffers.items[buffer].symbol == TS_NONE) {
        job->buffers.items[buffer].size = contents->size;
        job->buffers.items[buffer].columns = contents->columns;
    }
    job->steps.count = 0;
    for (size_t index = 0; index < count; index++) {
        if (steps[index].kind != TS_JOB_WRITE || steps[index].buffer != buffer)
            TS_PUSH(job->steps, steps[index]);
        if (steps[index].kind == TS_JOB_ALLOCATE && steps[index].buffer == buffer &&
            contents->bytes)
            TS_PUSH(job->steps, (ts_job_step){.kind = TS_JOB_WRITE,
                                              .buffer = buffer,
                                              .size = contents->size,
                                              .bytes = contents->bytes});
    }
    free(steps);
}

typedef struct replacement {
    uint32_t buffer;
    ts_contents contents;
} replacement;

typedef struct changer {
    builder *build;
    const ts_launch_settings *changes;
    TS_VECTOR(replacement) replacements;
    ts_slots known_slots;
} changer;

static bool change_slot(changer *change, ts_job_step *step, const ts_slot *slot,
                        const char *argument, ts_error *error)
{
    const char *value = ts_argument_value(argument);
    if (!ts_slot_takes_buffer(slot, value))
        return ts_parse_leaves(slot->type, value, step->bytes + slot->offset, error);
    for (size_t index = 0; index < step->pointer_count; index++) {
        if (step->pointers[index].at != slot->offset)
            continue;
        replacement new = {.buffer = step->pointers[index].buffer};
        recorded_buffer *recorded = &change->build->buffers.items[new.buffer];
        ts_contents_request request = {slot->name, value, ts_slot_element(slot), NULL};
        if (recorded->replacing == argument)
            return true;
        if (!ts_contents_make(&request, &change->build->job->arena, &new.contents, error))
            return false;
        recorded->replacing = argument;
        TS_PUSH(change->replacements, new);
        return true;
    }
    return ts_fail(error, "it pointed to no buffer in the recording");
}

static bool change_launch(changer *change, ts_job_step *step, ts_error *error)
{
    ts_job *job = change->build->job;
    const ts_module *module = job->modules.items[step->launch.module_index];
    if (change->changes->kernel) {
        uint32_t kernel = ts_find_kernel(module, change->changes->kernel, error);
        if (kernel != step->launch.kernel)
            return kernel != TS_NONE;
    }
    ts_apply_settings(change->changes, &step->launch);
    ts_slots slots = ts_kernel_slots(module, step->launch.kernel, &job->arena);
    bool changed = true;
    for (size_t index = 0; changed && index < slots.count; index++) {
        const char *argument =
            ts_find_argument(change->changes->arguments, slots.items[index].name);
        TS_PUSH(change->known_slots, slots.items[index]);
        if (argument && !change_slot(change, step, &slots.items[index], argument, error))
            changed = ts_fail(error, "%s: %s", slots.items[index].name, error->message);
    }
    free(slots.items);
    return changed;
}

// An argument that is not a __device__ or __constant__ variable's must have been a parameter's.
static bool change_variable(changer *change, const char *argument, ts_error *error)
{
    ts_job *job = change->build->job;
    for (uint32_t index = 0; index < job->buffers.count; index++) {
        const ts_job_buffer *buffer = &job->buffers.items[index];
        if (buffer->symbol == TS_NONE || !ts_find_argument((ts_texts){&argument, 1}, buffer->name))
            continue;
        const ts_symbol *symbol = &job->modules.items[buffer->module]->symbols[buffer->symbol];
        ts_contents_request request = {buffer->name, ts_argument_value(argument),
                                       ts_innermost_element(symbol->type), NULL};
        replacement new = {.buffer = index};
        if (!ts_contents_make(&request, &job->arena, &new.contents, error))
            return ts_fail(error, "%s: %s", buffer->name, error->message);
        TS_PUSH(change->replacements, new);
        return new.contents.size <= buffer->size ||
               ts_fail(error, "%s holds only %" PRIu64 " bytes", buffer->name, buffer->size);
    }
    return ts_check_slot_named(&change->known_slots, argument, error);
}

static bool apply_changes(builder *build, const ts_launch_settings *changes, ts_error *error)
{
    changer change = {.build = build, .changes = changes};
    bool applied = true;
    for (size_t index = 0; applied && index < build->job->steps.count; index++)
        if (build->job->steps.items[index].kind == TS_JOB_LAUNCH)
            applied = change_launch(&change, &build->job->steps.items[index], error);
    for (size_t index = 0; applied && index < changes->arguments.count; index++)
        applied = change_variable(&change, changes->arguments.items[index], error);
    for (size_t index = 0; index < change.replacements.count; index++)
        replace_contents(build->job, change.replacements.items[index].buffer,
                         &change.replacements.items[index].contents);
    free(change.replacements.items);
    free(change.known_slots.items);
    return applied;
}

ts_job *ts_job_from_recording(ts_recording *recording, uint32_t run,
                              const ts_launch_settings *changes, ts_error *error)
{
    if (run >= ts_recording_run_count(recording) ||
        !ts_recording_run(recording, run)->launch_count) {
        ts_error_set(error, "the recording has no launch to run again");
        return NULL;
    }
    builder build = {.job = ts_alloc(1, sizeof *build.job),
                     .run = ts_recording_run(recording, run)};
    ts_sink sink = {.context = &build,
                    .module = take_module,
                    .transfer = take_transfer,
                    .launch_begin = take_launch,
                    .work = take_work};
    ts_recording_play(recording, run, &sink);
    bool built = build.lacks_bytes
                     ? ts_fail(error, "the recording was made without the kernel's inputs")
                     : !changes || apply_changes(&build, changes, error);
    free(build.buffers.items);
    if (built)
        return build.job;
    ts_job_free(build.job);
    return NULL;
}
