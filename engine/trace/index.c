// Checks each chunk against those before it, and notes where its contents are.
#include "trace/index.h"

#include <stdlib.h>

enum { ALLOCATION_OVERHEAD = 64 }; // alignment, and an entry in a vector that doubles

static const ts_status cut_off = {TS_END_CUT_OFF, "The recording stops before the run does."};

void *ts_index_alloc(ts_chunk_reader *reader, size_t count, size_t size)
{
    ts_require(&reader->fields, ts_charge(reader->recording, count * size + ALLOCATION_OVERHEAD));
    return ts_arena_alloc(&reader->recording->arena, count, size);
}

const char *ts_take_text(ts_chunk_reader *reader)
{
    uint64_t size = ts_take_up_to(&reader->fields, TS_MAX_SOURCE_BYTES);
    const uint8_t *bytes = ts_take_raw(&reader->fields, size);
    return bytes && size ? memcpy(ts_index_alloc(reader, size + 1, 1), bytes, size) : "";
}

ts_frame ts_take_frame(ts_chunk_reader *reader, uint64_t largest)
{
    ts_frame frame = {.size = (uint32_t)ts_take_up_to(&reader->fields, largest)};
    frame.stored_size = ts_take_word(&reader->fields);
    frame.file_offset = reader->recording->read_to + sizeof(ts_chunk_header) +
                        (uint64_t)(reader->fields.at - reader->payload);
    ts_take_raw(&reader->fields, frame.stored_size);
    return frame;
}

// A run that begins before the last one has ended leaves that one cut off.
static bool index_run(ts_chunk_reader *reader)
{
    ts_stored_run *run = ts_index_alloc(reader, 1, sizeof *run);
    ts_run_info *info = &run->public.info;
    const char **texts[] = {&info->device, &info->driver,   &info->order,
                            &info->title,  &info->scenario, &info->variant};
    info->backend = (ts_backend_kind)ts_take_up_to(&reader->fields, TS_BACKEND_SIM);
    info->seed = ts_take_number(&reader->fields);
    for (size_t i = 0; i < TS_COUNT(texts); i++)
        *texts[i] = ts_take_text(reader);
    if (reader->fields.failed)
        return false;
    run->public.status = cut_off;
    run->file_begin = reader->recording->read_to;
    TS_PUSH(reader->recording->runs, run);
    reader->recording->open_launch = NULL;
    reader->run = run;
    return true;
}

static bool index_status(ts_chunk_reader *reader, ts_status *status, bool *has_ended)
{
    ts_ending ending = (ts_ending)ts_take_up_to(&reader->fields, TS_END_CUT_OFF);
    const char *message = ts_take_text(reader);
    if (reader->fields.failed)
        return false;
    *status = (ts_status){ending, message};
    *has_ended = true;
    reader->recording->open_launch = NULL;
    return true;
}

// The process's own word comes first, and knows more than its parent's.
static bool index_death(ts_chunk_reader *reader)
{
    ts_status death = {TS_END_CUT_OFF, ts_take_text(reader)};
    ts_stored_run *run = reader->run;
    if (reader->fields.failed || !run || run->public.status.message != cut_off.message)
        return !reader->fields.failed;
    run->public.status = death;
    if (reader->recording->open_launch)
        reader->recording->open_launch->public.status = death;
    return true;
}

static bool place_transfer(ts_stored_run *run, ts_stored_transfer *stored)
{
    const ts_transfer *transfer = &stored->transfer;
    if (transfer->kind == TS_TRANSFER_ALLOCATE) {
        if (transfer->allocation != run->allocations.count)
            return false;
        TS_PUSH(run->allocations, (ts_stored_allocation){.size = transfer->size});
        return true;
    }
    if (transfer->allocation >= run->allocations.count)
        return false;
    ts_stored_allocation *allocation = &run->allocations.items[transfer->allocation];
    if (transfer->offset + transfer->size > allocation->size)
        return false;
    if (transfer->kind != TS_TRANSFER_FREE)
        TS_PUSH(allocation->writes, stored);
    return true;
}

static bool index_transfer(ts_chunk_reader *reader)
{
    ts_scanner *fields = &reader->fields;
    ts_stored_transfer *stored = ts_index_alloc(reader, 1, sizeof *stored);
    ts_transfer *transfer = &stored->transfer;
    transfer->kind = (ts_transfer_kind)ts_take_up_to(fields, TS_TRANSFER_READBACK);
    transfer->allocation = ts_take_word(fields);
    transfer->address = ts_take_number(fields);
    transfer->offset = ts_take_up_to(fields, TS_MAX_ALLOCATION_BYTES);
    transfer->size = ts_take_up_to(fields, TS_MAX_ALLOCATION_BYTES);
    uint32_t contents = ts_take_word(fields);
    stored->has_bytes = contents & TS_TRANSFER_HAS_BYTES;
    stored->has_flags = contents & TS_TRANSFER_HAS_FLAGS;
    stored->launches_before = reader->run->public.launch_count;
    stored->item = reader->run->items.count;
    if (stored->has_bytes || stored->has_flags) {
        uint64_t size = (stored->has_bytes ? transfer->size : 0) +
                        (stored->has_flags ? ts_flag_bytes(transfer->size) : 0);
        stored->contents = ts_take_frame(reader, size);
        ts_require(fields, transfer->size <= TS_MAX_TRANSFER_PART && stored->contents.size == size);
    }
    if (fields->failed || !place_transfer(reader->run, stored))
        return false;
    TS_PUSH(reader->run->items, (ts_run_item){TS_CHUNK_TRANSFER, stored});
    return true;
}

static bool index_host_event(ts_chunk_reader *reader)
{
    ts_scanner *fields = &reader->fields;
    ts_stored_run *run = reader->run;
    ts_host_event event = {.kind = (ts_host_kind)ts_take_up_to(fields, TS_HOST_OVERLAPPING_COPY)};
    event.launches_before = ts_take_word(fields);
    event.launches_before = TS_MIN(event.launches_before, run->public.launch_count);
    event.line = ts_take_word(fields);
    event.file = ts_take_text(reader);
    ts_scanner text_size = *fields;
    event.size = ts_take_word(&text_size);
    event.text = ts_take_text(reader);
    if (fields->failed || !ts_charge(reader->recording, 2 * (sizeof event + sizeof(ts_run_item))))
        return false;
    TS_PUSH(run->host_events, event);
    TS_PUSH(run->items, (ts_run_item){TS_CHUNK_HOST, NULL});
    run->public.host_events = run->host_events.items;
    run->public.host_event_count++;
    return true;
}

static bool index_attachment(ts_chunk_reader *reader)
{
    ts_stored_attachment attachment = {.name = ts_take_text(reader)};
    attachment.frame = ts_take_frame(reader, TS_MAX_CHUNK_BYTES);
    if (reader->fields.failed ||
        !ts_charge(reader->recording, attachment.frame.size + ALLOCATION_OVERHEAD))
        return false;
    TS_PUSH(reader->recording->attachments, attachment);
    return true;
}

static bool index_by_type(ts_chunk_reader *reader, uint32_t type)
{
    ts_stored_launch *launch = reader->recording->open_launch;
    ts_stored_run *run = reader->run;
    bool between_launches = run && !launch;
    switch (type) {
    case TS_CHUNK_RUN:
        return index_run(reader);
    case TS_CHUNK_MODULE:
        return between_launches && ts_index_module(reader);
    case TS_CHUNK_TRANSFER:
        return between_launches && index_transfer(reader);
    case TS_CHUNK_LAUNCH:
        if (!between_launches || !ts_index_launch(reader))
            return false;
        reader->recording->open_launch->public.status = cut_off;
        return true;
    case TS_CHUNK_SUMMARY:
        return launch && launch->can_run && !launch->summary && ts_index_summary(reader);
    case TS_CHUNK_SEGMENT:
        return launch && launch->can_run && ts_index_segment(reader);
    case TS_CHUNK_LAUNCH_END:
        return launch && index_status(reader, &launch->public.status, &launch->has_ended);
    case TS_CHUNK_SET_ASIDE:
        return launch && ts_index_set_aside(reader);
    case TS_CHUNK_RESUME:
        return between_launches && ts_index_resume(reader);
    case TS_CHUNK_HOST:
        return run && index_host_event(reader);
    case TS_CHUNK_WORK:
        return between_launches && ts_index_work(reader);
    case TS_CHUNK_RUN_END:
        return between_launches && index_status(reader, &run->public.status, &run->has_ended);
    case TS_CHUNK_DEATH:
        return index_death(reader);
    case TS_CHUNK_ATTACHMENT:
        return index_attachment(reader);
    default:
        return true; // the end of the file, or an addition of a later release
    }
}

bool ts_index_chunk(ts_recording *recording, const ts_chunk_header *header, const void *payload)
{
    ts_chunk_reader reader = {recording, NULL, ts_scanner_over(payload, header->size), payload,
                              header->checksum};
    if (recording->runs.count && !recording->runs.items[recording->runs.count - 1]->has_ended)
        reader.run = recording->runs.items[recording->runs.count - 1];
    if (!index_by_type(&reader, header->type))
        return false;
    if (reader.run)
        reader.run->file_end = recording->read_to + sizeof *header + header->size;
    return true;
}

static void free_run(ts_stored_run *run)
{
    for (size_t i = 0; i < run->allocations.count; i++)
        free(run->allocations.items[i].writes.items);
    free(run->allocations.items);
    free(run->items.items);
    free(run->modules.items);
    free(run->host_events.items);
    free(run->launches.items);
}

static void free_launch(ts_stored_launch *launch)
{
    for (size_t i = 0; i < launch->tracks.count; i++)
        free(launch->tracks.items[i]->pieces.items);
    free(launch->tracks.items);
    free(launch->segments.items);
    ts_names_free(&launch->track_index);
}

void ts_index_free(ts_recording *recording)
{
    for (size_t i = 0; i < recording->runs.count; i++)
        free_run(recording->runs.items[i]);
    for (size_t i = 0; i < recording->launches.count; i++)
        free_launch(recording->launches.items[i]);
    for (size_t i = 0; i < recording->modules.count; i++)
        ts_module_free(recording->modules.items[i].module);
    free(recording->runs.items);
    free(recording->launches.items);
    free(recording->modules.items);
    free(recording->attachments.items);
    ts_arena_free(&recording->arena);
}
