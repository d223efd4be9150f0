// Runs a job on a session.
#include <stdlib.h>
#include <string.h>

#include "job/numbers.h"
#include "job/parameters.h"

typedef struct runner {
    const ts_job *job;
    ts_session *session;
    uint64_t *addresses;
    const ts_focus *focus;
    uint32_t launches;
    bool stopped;
    uint32_t read_count;
} runner;

// The step's bytes with this run's addresses in them. The caller frees them.
static uint8_t *relocated(const runner *run, const ts_job_step *step)
{
    uint8_t *bytes = ts_copy(step->bytes, step->size);
    for (size_t index = 0; index < step->pointer_count; index++) {
        const ts_job_pointer *pointer = &step->pointers[index];
        uint64_t address = run->addresses[pointer->buffer] + pointer->offset;
        memcpy(bytes + pointer->at, &address, sizeof address);
    }
    return bytes;
}

static bool allocate(runner *run, uint32_t index, ts_error *error)
{
    const ts_job_buffer *buffer = &run->job->buffers.items[index];
    if (buffer->symbol == TS_NONE)
        return ts_session_allocate(run->session, buffer->size,
                                   buffer->has_many_names ? NULL : buffer->name, buffer->columns,
                                   &run->addresses[index], error);
    run->addresses[index] = ts_session_symbol_address(run->session, buffer->module, buffer->symbol);
    return true;
}

static bool release(runner *run, uint32_t index, ts_error *error)
{
    uint64_t address = run->addresses[index];
    run->addresses[index] = 0;
    return ts_session_free(run->session, address, error);
}

static bool write_bytes(runner *run, const ts_job_step *step, ts_error *error)
{
    uint8_t *patched = step->pointer_count ? relocated(run, step) : NULL;
    bool written = ts_session_write(run->session, run->addresses[step->buffer] + step->offset,
                                    patched ? patched : step->bytes, step->size, error);
    free(patched);
    return written;
}

static void launch(runner *run, const ts_job_step *step)
{
    uint8_t *parameters = relocated(run, step);
    ts_launch_request request = step->launch;
    request.parameters = parameters;
    const ts_focus *focus = run->focus;
    bool is_in_focus = focus && run->launches++ == focus->launch;
    if (focus) {
        request.first_traced = is_in_focus ? focus->blocks.first : 0;
        request.traced_count = is_in_focus ? focus->blocks.count : focus->count_elsewhere;
    }
    run->stopped = ts_session_launch(run->session, &request).ending != TS_END_FINISHED ||
                   (is_in_focus && focus->ends_run);
    free(parameters);
}

static void report_read(runner *run, uint32_t buffer)
{
    const ts_region *region = ts_session_region_at(run->session, run->addresses[buffer]);
    if (!region)
        return;
    const ts_extent span = {region->allocation, false, 0, region->size, region->size, 1};
    run->read_count++;
    ts_session_report_work(run->session, &(ts_work){TS_WORK_COPY,
                                                    "cudaMemcpy",
                                                    {"", ""},
                                                    .agent_name = "the host",
                                                    .clock = &run->read_count,
                                                    .clock_size = 1,
                                                    .spans = &span,
                                                    .span_count = 1});
}

static bool run_step(runner *run, const ts_job_step *step, ts_error *error)
{
    switch (step->kind) {
    case TS_JOB_LOAD:
        return ts_session_load(run->session, run->job->modules.items[step->launch.module_index],
                               error) != TS_NONE;
    case TS_JOB_ALLOCATE:
        return allocate(run, step->buffer, error);
    case TS_JOB_FREE:
        return release(run, step->buffer, error);
    case TS_JOB_WRITE:
        return write_bytes(run, step, error);
    case TS_JOB_COPY:
        return ts_session_copy(run->session, run->addresses[step->buffer],
                               run->addresses[step->from_buffer], step->size, error);
    case TS_JOB_LAUNCH:
        launch(run, step);
        break;
    case TS_JOB_READ:
        report_read(run, step->buffer);
        break;
    }
    return true;
}

bool ts_job_run(const ts_job *job, const ts_focus *focus, ts_session *session, ts_error *error)
{
    runner run = {job, session, ts_alloc(job->buffers.count, sizeof *run.addresses), focus};
    bool succeeded = true;
    for (size_t index = 0; succeeded && !run.stopped && index < job->steps.count; index++)
        succeeded = run_step(&run, &job->steps.items[index], error);
    free(run.addresses);
    return succeeded;
}

bool ts_job_calls_malloc(const ts_job *job)
{
    for (size_t i = 0; i < job->modules.count; i++) {
        const ts_module *module = job->modules.items[i];
        for (uint32_t function = 0; function < module->function_count; function++)
            if (strcmp(module->functions[function].name, "malloc") == 0)
                return true;
    }
    return false;
}

void ts_job_free(ts_job *job)
{
    if (!job)
        return;
    free(job->modules.items);
    free(job->buffers.items);
    free(job->steps.items);
    ts_arena_free(&job->arena);
    free(job);
}

bool ts_is_unnamed(const char *name, uint32_t allocation)
{
    char number[sizeof "buffer4294967295"];
    snprintf(number, sizeof number, "buffer%u", allocation);
    return !strcmp(name, number);
}

bool ts_dim3_parse(const char *text, ts_dim3 *size, ts_error *error)
{
    uint32_t parts[] = {1, 1, 1};
    const char *next = text + strspn(text, "( ");
    uint64_t number;
    for (size_t part = 0; part < TS_COUNT(parts) && ts_take_count(&next, &number); part++) {
        if (!number || number > TS_MAX_BLOCKS)
            return ts_fail(error, "each part of '%s' must be from 1 to %llu", text, TS_MAX_BLOCKS);
        parts[part] = (uint32_t)number;
        if (!next[strspn(next, ") ")]) {
            *size = (ts_dim3){parts[0], parts[1], parts[2]};
            return true;
        }
        next += strspn(next, " ");
        next += *next && strchr(",xX", *next);
        next += strspn(next, " ");
    }
    return ts_fail(error, "'%s' is not a size such as 256, 16,16 or 8,8,4", text);
}

void ts_apply_settings(const ts_launch_settings *settings, ts_launch_request *request)
{
    if (settings->grid.x)
        request->grid = settings->grid;
    if (settings->block.x)
        request->block = settings->block;
    if (settings->has_shared)
        request->dynamic_shared = settings->shared;
    request->cooperative |= settings->cooperative;
}
