// A recording as JSON Lines: a sink that prints what it is sent.
#include <errno.h>
#include <stdlib.h>

#include "base/json.h"
#include "trace/dump_event.h"
#include "trace/dump_work.h"
#include "trace/store.h"

static const char *const space_names[] = {
    [TS_SPACE_GLOBAL] = "global", [TS_SPACE_SHARED] = "shared", [TS_SPACE_CONST] = "constant"};
static const char *const detail_names[] = {
    [TS_DETAIL_FULL] = "full", [TS_DETAIL_CHECK] = "check", [TS_DETAIL_OUTPUT] = "output"};
static const char *const transfer_names[] = {[TS_TRANSFER_ALLOCATE] = "allocate",
                                             [TS_TRANSFER_FREE] = "free",
                                             [TS_TRANSFER_WRITE] = "write",
                                             [TS_TRANSFER_READBACK] = "readback"};
static const char *const host_names[] = {[TS_HOST_OUTPUT] = "output",
                                         [TS_HOST_ERROR_OUTPUT] = "error-output",
                                         [TS_HOST_CALL] = "call",
                                         [TS_HOST_BAD_COPY] = "bad-copy",
                                         [TS_HOST_BAD_LAUNCH] = "bad-launch",
                                         [TS_HOST_FAILED_CALL] = "failed-call",
                                         [TS_HOST_NOTICE] = "notice",
                                         [TS_HOST_PROGRESS] = "progress",
                                         [TS_HOST_UNCHECKED] = "unchecked",
                                         [TS_HOST_BAD_OPERAND] = "bad-operand",
                                         [TS_HOST_UNWRITTEN_OPERAND] = "unwritten-operand",
                                         [TS_HOST_UNWRITTEN_COPY] = "unwritten-copy",
                                         [TS_HOST_PARTLY_WRITTEN_COPY] = "partly-written-copy",
                                         [TS_HOST_OVERRUN] = "overrun",
                                         [TS_HOST_OVERLAPPING_COPY] = "overlapping-copy"};

typedef struct dumper {
    FILE *output;
    ts_buffer line;
    const ts_launch *launch;
    uint64_t step;
    TS_VECTOR(uint64_t) steps_taken; // by launch, of those that are set aside
} dumper;

static ts_buffer *begin_line(dumper *dump, const char *type)
{
    ts_buffer_clear(&dump->line);
    ts_json_open(&dump->line, NULL, '{');
    ts_json_text(&dump->line, "type", type);
    return &dump->line;
}

static void end_line(dumper *dump)
{
    ts_buffer_add(&dump->line, "}\n", 2);
    fwrite(dump->line.data, 1, dump->line.size, dump->output);
}

static const char *backend_name(ts_backend_kind backend)
{
    return backend == TS_BACKEND_GPU ? "gpu" : "sim";
}

static void add_origin(ts_buffer *line, const ts_run_info *info)
{
    ts_json_text(line, "backend", backend_name(info->backend));
    ts_json_text(line, "title", info->title);
    if (info->backend == TS_BACKEND_GPU) {
        ts_json_text(line, "device", info->device);
        ts_json_text(line, "driver", info->driver);
    } else {
        ts_json_number(line, "seed", info->seed);
    }
    ts_json_text(line, "order", info->order);
}

static void on_run_begin(void *context, const ts_run_info *info)
{
    ts_buffer *line = begin_line(context, "run");
    add_origin(line, info);
    ts_json_text(line, "variant", info->variant);
    ts_json_text(line, "scenario", info->scenario);
    end_line(context);
}

static void on_module(void *context, const ts_module *module)
{
    ts_buffer *line = begin_line(context, "program");
    ts_json_text(line, "toolkit", module->input.toolkit);
    ts_json_number(line, "arch", module->arch);
    ts_json_bool(line, "debug", module->is_debug);
    ts_json_open(line, "sources", '[');
    for (uint32_t i = 0; i < module->input.source_count; i++) {
        const ts_source *source = &module->input.sources[i];
        ts_json_open(line, NULL, '{');
        ts_json_text(line, "path", source->path);
        ts_json_sized_text(line, "text", source->text, source->size);
        ts_json_close(line, '}');
    }
    ts_json_close(line, ']');
    ts_json_sized_text(line, "ptx", module->input.ptx, module->input.ptx_size);
    end_line(context);
}

static void on_transfer(void *context, const ts_transfer *transfer)
{
    ts_buffer *line = begin_line(context, "transfer");
    ts_json_text(line, "kind", transfer_names[transfer->kind]);
    ts_json_number(line, "allocation", transfer->allocation);
    if (transfer->kind == TS_TRANSFER_ALLOCATE)
        ts_json_number(line, "address", transfer->address);
    ts_json_number(line, "offset", transfer->offset);
    ts_json_number(line, "size", transfer->size);
    if (transfer->bytes)
        ts_json_hex(line, "bytes", transfer->bytes, transfer->size);
    if (transfer->written)
        ts_json_hex(line, "written", transfer->written, ts_flag_bytes(transfer->size));
    end_line(context);
}

static void add_dimensions(ts_buffer *line, const char *name, ts_dim3 size)
{
    ts_json_open(line, name, '[');
    ts_json_number(line, NULL, size.x);
    ts_json_number(line, NULL, size.y);
    ts_json_number(line, NULL, size.z);
    ts_json_close(line, ']');
}

static void add_region(ts_buffer *line, const ts_region *region)
{
    bool is_shared = region->space == TS_SPACE_SHARED;
    ts_json_open(line, NULL, '{');
    ts_json_text(line, "name", region->name);
    ts_json_text(line, "type", region->type->name);
    ts_json_text(line, "space", space_names[region->space]);
    ts_json_number(line, "address", region->address);
    ts_json_number(line, "size", region->size);
    ts_json_number(line, is_shared ? "shared_offset" : "allocation",
                   is_shared ? region->shared_offset : region->allocation);
    ts_json_close(line, '}');
}

static void on_launch_begin(void *context, const ts_launch *launch)
{
    dumper *dump = context;
    const ts_function *kernel = &launch->module->functions[launch->kernel];
    ts_buffer *line = begin_line(dump, "launch");
    dump->launch = launch;
    dump->step = 0;
    ts_json_number(line, "launch", launch->index);
    ts_json_number(line, "program", launch->module_index);
    ts_json_text(line, "kernel", kernel->source_name);
    add_dimensions(line, "grid", launch->grid);
    add_dimensions(line, "block", launch->block);
    if (launch->cluster.x)
        add_dimensions(line, "cluster", launch->cluster);
    if (launch->stack_limit)
        ts_json_number(line, "stack_limit", launch->stack_limit);
    ts_json_number(line, "dynamic_shared", launch->dynamic_shared);
    ts_json_bool(line, "cooperative", launch->cooperative);
    ts_json_hex(line, "parameters", launch->parameters, kernel->parameter_bytes);
    ts_json_text(line, "detail", detail_names[launch->detail]);
    ts_json_number(line, "first_traced", launch->first_traced);
    ts_json_number(line, "traced_count", launch->traced_count);
    ts_json_open(line, "regions", '[');
    for (uint32_t i = 0; i < launch->region_count; i++)
        add_region(line, &launch->regions[i]);
    ts_json_close(line, ']');
    end_line(dump);
}

static void on_event(void *context, const ts_event *event)
{
    dumper *dump = context;
    ts_json_number(begin_line(dump, "event"), "step", ++dump->step);
    ts_json_event(&dump->line, dump->launch, event);
    end_line(dump);
}

static void print_outcome(dumper *dump, const char *type, const ts_status *status)
{
    ts_json_text(begin_line(dump, type), "ending", ts_ending_name(status->ending));
    ts_json_text(&dump->line, "message", status->message);
    end_line(dump);
}

static void on_launch_end(void *context, const ts_status *status)
{
    print_outcome(context, "launch-end", status);
}

static void on_set_aside(void *context, const ts_launch *launch)
{
    dumper *dump = context;
    while (dump->steps_taken.count <= launch->index)
        TS_PUSH(dump->steps_taken, 0);
    dump->steps_taken.items[launch->index] = dump->step;
    ts_json_number(begin_line(dump, "set-aside"), "launch", launch->index);
    end_line(dump);
}

static void on_resume(void *context, const ts_launch *launch)
{
    dumper *dump = context;
    dump->launch = launch;
    dump->step = dump->steps_taken.items[launch->index];
    ts_json_number(begin_line(dump, "resume"), "launch", launch->index);
    end_line(dump);
}

static void on_run_end(void *context, const ts_status *status)
{
    print_outcome(context, "run-end", status);
}

static void on_host(void *context, const ts_host_event *event)
{
    ts_buffer *line = begin_line(context, "host");
    ts_json_text(line, "kind", host_names[event->kind]);
    ts_json_sized_text(line, "text", event->text, event->size);
    if (*event->file) {
        ts_json_text(line, "file", event->file);
        ts_json_number(line, "line", event->line);
    }
    end_line(context);
}

static void on_work(void *context, const ts_work *work)
{
    ts_dump_work(begin_line(context, "work"), work);
    end_line(context);
}

static bool on_tick(void *context)
{
    return !ferror(((dumper *)context)->output);
}

static void print_summary(dumper *dump, const ts_recording *recording)
{
    uint64_t events = 0;
    bool is_complete = !recording->damage.message;
    for (size_t i = 0; i < recording->launches.count; i++)
        events += recording->launches.items[i]->public.event_count;
    for (size_t i = 0; i < recording->runs.count; i++)
        is_complete &= recording->runs.items[i]->public.status.ending != TS_END_CUT_OFF;
    ts_buffer *line = begin_line(dump, "recording");
    ts_json_number(line, "version", recording->version);
    if (recording->runs.count)
        add_origin(line, &recording->runs.items[0]->public.info);
    ts_json_number(line, "runs", recording->runs.count);
    ts_json_number(line, "launches", recording->launches.count);
    ts_json_number(line, "events", events);
    ts_json_bool(line, "complete", is_complete);
    if (recording->damage.message)
        ts_json_text(line, "damage", recording->damage.message);
    end_line(dump);
}

static void print_attachments(dumper *dump, ts_recording *recording)
{
    for (size_t i = 0; i < recording->attachments.count; i++) {
        ts_stored_attachment *attachment = &recording->attachments.items[i];
        ts_json_text(begin_line(dump, "attachment"), "name", attachment->name);
        ts_json_number(&dump->line, "size", attachment->frame.size);
        end_line(dump);
    }
}

bool ts_recording_dump(ts_recording *recording, FILE *output, ts_error *error)
{
    dumper dump = {.output = output};
    const ts_sink sink = {.context = &dump,
                          .run_begin = on_run_begin,
                          .module = on_module,
                          .transfer = on_transfer,
                          .launch_begin = on_launch_begin,
                          .event = on_event,
                          .launch_end = on_launch_end,
                          .run_end = on_run_end,
                          .tick = on_tick,
                          .host = on_host,
                          .work = on_work,
                          .set_aside = on_set_aside,
                          .resume = on_resume};
    print_summary(&dump, recording);
    for (uint32_t run = 0; run < recording->runs.count && !ferror(output); run++)
        ts_recording_play(recording, run, &sink);
    print_attachments(&dump, recording);
    free(dump.line.data);
    free(dump.steps_taken.items);
    if (fflush(output) || ferror(output))
        return ts_fail(error, "cannot write the dump: %s", strerror(errno));
    return true;
}
