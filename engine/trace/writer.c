// Writes runs and attachments as chunks.
#include <errno.h>
#include <limits.h>
#include <stdlib.h>

#include "trace/segment_writer.h"
#include "trace/store.h"

#define FLUSH_SECONDS 0.25

// zstd's levels. The simulator waits for the packer, and its runs can be made again at will.
enum { TIGHT_PACKING = 1, QUICK_PACKING = -5 };
enum { SPANS_PER_CHUNK = 1 << 20 };

struct ts_writer {
    int descriptor;
    int failure; // the errno of the first failed write
    ZSTD_CCtx *packer;
    ts_segment_writer *segment;
    ts_buffer payload;
    const ts_launch *launch;
    uint32_t blocks_ended;
    bool flushes_on_tick;
    double flushed_at;
};

static void write_bytes(ts_writer *writer, const void *bytes, size_t size)
{
    if (!writer->failure && !ts_write_all(writer->descriptor, bytes, size))
        writer->failure = errno;
}

// Writes the payload that has been built, and empties it.
static void write_chunk(ts_writer *writer, uint32_t type)
{
    ts_buffer *payload = &writer->payload;
    ts_chunk_header header = {type, (uint32_t)payload->size,
                              ts_chunk_checksum(type, payload->data, payload->size)};
    if (payload->size > TS_MAX_CHUNK_BYTES && !writer->failure)
        writer->failure = EFBIG;
    write_bytes(writer, &header, sizeof header);
    write_bytes(writer, payload->data, payload->size);
    ts_buffer_clear(payload);
}

static void add_bytes(ts_buffer *payload, const void *bytes, size_t size)
{
    ts_add_number(payload, size);
    ts_buffer_add(payload, bytes, size);
}

static void add_text(ts_buffer *payload, const char *text)
{
    add_bytes(payload, text, text ? strlen(text) : 0);
}

#define ADD_NUMBERS(payload, ...)                                                                  \
    do {                                                                                           \
        const uint64_t numbers[] = {__VA_ARGS__};                                                  \
        for (size_t number = 0; number < TS_COUNT(numbers); number++)                              \
            ts_add_number(payload, numbers[number]);                                               \
    } while (0)

static void flush_events(ts_writer *writer)
{
    if (ts_segment_writer_pack(writer->segment, writer->packer, &writer->payload))
        write_chunk(writer, TS_CHUNK_SEGMENT);
    writer->flushed_at = ts_seconds();
}

static void on_run_begin(void *context, const ts_run_info *info)
{
    ts_writer *writer = context;
    const char *texts[] = {info->device, info->driver,   info->order,
                           info->title,  info->scenario, info->variant};
    ADD_NUMBERS(&writer->payload, info->backend, info->seed);
    for (size_t i = 0; i < TS_COUNT(texts); i++)
        add_text(&writer->payload, texts[i]);
    write_chunk(writer, TS_CHUNK_RUN);
    // One seed must give the same bytes, so the clock never cuts a simulated run's segments.
    writer->flushes_on_tick = info->backend == TS_BACKEND_GPU;
    ZSTD_CCtx_setParameter(writer->packer, ZSTD_c_compressionLevel,
                           info->backend == TS_BACKEND_GPU ? TIGHT_PACKING : QUICK_PACKING);
}

static void on_module(void *context, const ts_module *module)
{
    ts_writer *writer = context;
    const ts_module_input *input = &module->input;
    ts_buffer fields = {0};
    add_text(&fields, input->toolkit);
    add_bytes(&fields, input->ptx, input->ptx_size);
    add_bytes(&fields, input->debug_ptx, input->debug_ptx_size);
    ts_add_number(&fields, input->source_count);
    for (uint32_t i = 0; i < input->source_count; i++) {
        add_text(&fields, input->sources[i].path);
        add_bytes(&fields, input->sources[i].text, input->sources[i].size);
    }
    ts_add_number(&fields, input->site_key_count);
    for (uint32_t i = 0; i < input->site_key_count; i++) {
        const ts_site_key *key = &input->site_keys[i];
        ADD_NUMBERS(&fields, key->kind, key->instruction, key->variable_key, key->variable_offset,
                    key->source_register);
    }
    ts_add_frame(&writer->payload, writer->packer, fields.data, fields.size);
    free(fields.data);
    write_chunk(writer, TS_CHUNK_MODULE);
}

static void write_transfer(ts_writer *writer, const ts_transfer *transfer)
{
    ADD_NUMBERS(&writer->payload, transfer->kind, transfer->allocation, transfer->address,
                transfer->offset, transfer->size,
                (transfer->bytes ? TS_TRANSFER_HAS_BYTES : 0) |
                    (transfer->written ? TS_TRANSFER_HAS_FLAGS : 0));
    if (transfer->bytes || transfer->written) {
        ts_buffer contents = {0};
        ts_buffer_add(&contents, transfer->bytes, transfer->bytes ? transfer->size : 0);
        ts_buffer_add(&contents, transfer->written,
                      transfer->written ? ts_flag_bytes(transfer->size) : 0);
        ts_add_frame(&writer->payload, writer->packer, contents.data, contents.size);
        free(contents.data);
    }
    write_chunk(writer, TS_CHUNK_TRANSFER);
}

// Contents go in parts, so that a reader unpacks only the part that it looks at.
static void on_transfer(void *context, const ts_transfer *transfer)
{
    if (!transfer->bytes && !transfer->written) {
        write_transfer(context, transfer);
        return;
    }
    for (uint64_t done = 0; done < transfer->size; done += TS_MAX_TRANSFER_PART) {
        ts_transfer part = *transfer;
        part.offset += done;
        part.size = TS_MIN(transfer->size - done, TS_MAX_TRANSFER_PART);
        part.bytes = part.bytes ? part.bytes + done : NULL;
        part.written = part.written ? part.written + done / CHAR_BIT : NULL;
        write_transfer(context, &part);
    }
}

static void on_launch_begin(void *context, const ts_launch *launch)
{
    ts_writer *writer = context;
    ts_buffer *payload = &writer->payload;
    ADD_NUMBERS(payload, launch->module_index, launch->kernel, launch->grid.x, launch->grid.y,
                launch->grid.z, launch->block.x, launch->block.y, launch->block.z,
                launch->dynamic_shared, launch->cooperative, launch->detail, launch->first_traced,
                launch->traced_count, launch->shared_size);
    add_bytes(payload, launch->parameters,
              launch->module->functions[launch->kernel].parameter_bytes);
    ts_add_number(payload, launch->region_count);
    for (uint32_t i = 0; i < launch->region_count; i++) {
        const ts_region *region = &launch->regions[i];
        ADD_NUMBERS(payload, region->space, region->role, region->allocation, region->symbol,
                    region->address, region->size, region->shared_offset, region->columns);
        add_text(payload, region->name);
    }
    ADD_NUMBERS(payload, launch->cluster.x, launch->cluster.y, launch->cluster.z,
                launch->stack_limit);
    write_chunk(writer, TS_CHUNK_LAUNCH);
    writer->launch = launch;
    writer->blocks_ended = 0;
}

static void on_event(void *context, const ts_event *event)
{
    ts_writer *writer = context;
    bool is_full = ts_segment_writer_add(writer->segment, writer->launch, event);
    // Blocks that are not traced may run for long after the last one that is.
    bool ends_trace =
        event->kind == TS_EVENT_BLOCK_END && ++writer->blocks_ended == writer->launch->traced_count;
    if (is_full || ends_trace)
        flush_events(writer);
}

static void write_status(ts_writer *writer, ts_chunk_type type, const ts_status *status)
{
    flush_events(writer);
    ts_add_number(&writer->payload, status->ending);
    add_text(&writer->payload, status->message);
    write_chunk(writer, type);
}

static void on_launch_end(void *context, const ts_status *status)
{
    write_status(context, TS_CHUNK_LAUNCH_END, status);
}

static void on_set_aside(void *context, const ts_launch *launch)
{
    (void)launch;
    flush_events(context);
    write_chunk(context, TS_CHUNK_SET_ASIDE);
}

static void on_resume(void *context, const ts_launch *launch)
{
    ts_writer *writer = context;
    ts_add_number(&writer->payload, launch->index);
    write_chunk(writer, TS_CHUNK_RESUME);
    writer->launch = launch;
    writer->blocks_ended = 0;
}

static void on_run_end(void *context, const ts_status *status)
{
    write_status(context, TS_CHUNK_RUN_END, status);
}

static void on_host(void *context, const ts_host_event *event)
{
    ts_writer *writer = context;
    size_t done = 0;
    do {
        size_t size = TS_MIN(event->size - done, TS_MAX_EVENT_TEXT);
        ADD_NUMBERS(&writer->payload, event->kind, event->launches_before, event->line);
        add_text(&writer->payload, event->file);
        add_bytes(&writer->payload, size ? event->text + done : NULL, size);
        write_chunk(writer, TS_CHUNK_HOST);
        done += size;
    } while (done < event->size);
}

static void add_extent(ts_buffer *payload, const ts_extent *span)
{
    ADD_NUMBERS(payload, span->allocation, span->writes, span->offset, span->size, span->pitch,
                span->rows);
}

static void on_summary(void *context, const ts_summary *summary)
{
    ts_writer *writer = context;
    ts_buffer *payload = &writer->payload;
    ADD_NUMBERS(payload, summary->blocks_left_out, summary->request_count);
    for (uint32_t i = 0; i < summary->request_count; i++) {
        const ts_requests *each = &summary->requests[i];
        ADD_NUMBERS(payload, each->site, each->origin, each->count, each->lanes,
                    each->contended_lanes, each->spent, each->needed, each->block, each->thread,
                    each->region, each->offset);
    }
    ts_add_number(payload, summary->touched_count);
    for (uint32_t i = 0; i < summary->touched_count; i++) {
        add_extent(payload, &summary->touched[i].extent);
        ADD_NUMBERS(payload, summary->touched[i].origin + 1, summary->touched[i].is_atomic);
    }
    write_chunk(writer, TS_CHUNK_SUMMARY);
}

// Work with many spans goes in parts, each with the whole clock.
static void on_work(void *context, const ts_work *work)
{
    ts_writer *writer = context;
    ts_buffer *payload = &writer->payload;
    const char *texts[] = {work->call, work->agent_name, work->place.file, work->place.text};
    uint32_t done = 0;
    do {
        ADD_NUMBERS(payload, work->kind, work->agent, work->place.line, work->idle_wait_line,
                    work->graph_launch);
        for (size_t i = 0; i < TS_COUNT(texts); i++)
            add_text(payload, texts[i]);
        ts_add_number(payload, work->clock_size);
        for (uint32_t i = 0; i < work->clock_size; i++)
            ts_add_number(payload, work->clock[i]);
        uint32_t count = TS_MIN(work->span_count - done, (uint32_t)SPANS_PER_CHUNK);
        ts_add_number(payload, count);
        for (; count; count--)
            add_extent(payload, &work->spans[done++]);
        write_chunk(writer, TS_CHUNK_WORK);
    } while (done < work->span_count);
}

static bool on_tick(void *context)
{
    ts_writer *writer = context;
    if (writer->flushes_on_tick && ts_seconds() - writer->flushed_at >= FLUSH_SECONDS)
        flush_events(writer);
    return !writer->failure;
}

ts_writer *ts_writer_open(int descriptor)
{
    ts_writer *writer = ts_alloc(1, sizeof *writer);
    writer->descriptor = descriptor;
    writer->packer = ZSTD_createCCtx();
    writer->segment = ts_segment_writer_open();
    ts_file_header header = {.version = TS_FORMAT_VERSION};
    memcpy(header.magic, TS_MAGIC, sizeof header.magic);
    write_bytes(writer, &header, sizeof header);
    return writer;
}

ts_sink ts_writer_sink(ts_writer *writer)
{
    return (ts_sink){.context = writer,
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
                     .summary = on_summary,
                     .set_aside = on_set_aside,
                     .resume = on_resume};
}

uint64_t ts_writer_continue_run(ts_writer *writer, ts_recording *recording, uint32_t run,
                                uint64_t from)
{
    const ts_stored_run *stored = recording->runs.items[run];
    for (uint64_t at = TS_MAX(from, stored->file_begin);
         at < stored->file_end && !writer->failure;) {
        ts_chunk_header header;
        if (ts_read_chunk(recording, at, &header, &writer->payload) != TS_CHUNK_WHOLE) {
            writer->failure = EIO;
            break;
        }
        at += sizeof header + header.size;
        if (header.type != TS_CHUNK_ATTACHMENT && header.type != TS_CHUNK_FILE_END)
            write_chunk(writer, header.type);
    }
    ts_buffer_clear(&writer->payload);
    return stored->file_end;
}

void ts_writer_copy_run(ts_writer *writer, ts_recording *recording, uint32_t run)
{
    ts_writer_continue_run(writer, recording, run, 0);
}

void ts_writer_attach(ts_writer *writer, const char *name, const void *bytes, size_t size)
{
    add_text(&writer->payload, name);
    ts_add_frame(&writer->payload, writer->packer, bytes, size);
    write_chunk(writer, TS_CHUNK_ATTACHMENT);
}

void ts_write_death(int descriptor, const char *why)
{
    ts_writer writer = {descriptor};
    add_text(&writer.payload, why);
    write_chunk(&writer, TS_CHUNK_DEATH);
    write_chunk(&writer, TS_CHUNK_FILE_END);
    free(writer.payload.data);
}

bool ts_writer_checkpoint(ts_writer *writer, ts_error *error)
{
    flush_events(writer);
    write_chunk(writer, TS_CHUNK_FILE_END);
    return !writer->failure ||
           ts_fail(error, "cannot write the recording: %s", strerror(writer->failure));
}

bool ts_writer_close(ts_writer *writer, ts_error *error)
{
    bool was_written = ts_writer_checkpoint(writer, error);
    ts_segment_writer_close(writer->segment);
    ZSTD_freeCCtx(writer->packer);
    free(writer->payload.data);
    free(writer);
    return was_written;
}
