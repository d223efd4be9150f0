// Reads the chunk of one piece of a stream's or the host's work.
#include "trace/index.h"

enum { SMALLEST_SPAN_BYTES = 6 };

static uint64_t bytes_left(const ts_scanner *fields)
{
    return (uint64_t)(fields->end - fields->at);
}

static void take_clock(ts_chunk_reader *reader, ts_work *work)
{
    ts_scanner *fields = &reader->fields;
    work->clock_size = (uint32_t)ts_take_up_to(fields, TS_MIN(bytes_left(fields), TS_MAX_AGENTS));
    uint32_t *clock = ts_index_alloc(reader, work->clock_size, sizeof *clock);
    for (uint32_t i = 0; i < work->clock_size; i++)
        clock[i] = ts_take_word(fields);
    work->clock = clock;
    ts_require(fields, work->agent < work->clock_size);
}

static ts_extent take_span(ts_chunk_reader *reader)
{
    ts_scanner *fields = &reader->fields;
    ts_extent span = {.allocation = ts_take_index(fields, reader->run->allocations.count)};
    if (fields->failed)
        return span;
    uint64_t room = reader->run->allocations.items[span.allocation].size;
    span.writes = ts_take_up_to(fields, 1);
    span.offset = ts_take_up_to(fields, room);
    span.size = ts_take_up_to(fields, room - span.offset);
    span.pitch = ts_take_up_to(fields, TS_MAX_ALLOCATION_BYTES);
    span.rows = ts_take_number(fields);
    ts_require(fields, span.size && span.pitch >= span.size && span.rows &&
                           span.rows - 1 <= (room - span.offset - span.size) / span.pitch);
    return span;
}

static void take_spans(ts_chunk_reader *reader, ts_work *work)
{
    ts_scanner *fields = &reader->fields;
    work->span_count = (uint32_t)ts_take_up_to(fields, bytes_left(fields) / SMALLEST_SPAN_BYTES);
    ts_extent *spans = ts_index_alloc(reader, work->span_count, sizeof *spans);
    for (uint32_t i = 0; i < work->span_count && !fields->failed; i++)
        spans[i] = take_span(reader);
    work->spans = spans;
}

bool ts_index_work(ts_chunk_reader *reader)
{
    ts_scanner *fields = &reader->fields;
    ts_work *work = ts_index_alloc(reader, 1, sizeof *work);
    work->kind = (ts_work_kind)ts_take_up_to(fields, TS_WORK_HOST_CODE);
    work->agent = ts_take_word(fields);
    work->place.line = ts_take_word(fields);
    work->idle_wait_line = ts_take_word(fields);
    work->graph_launch = ts_take_word(fields);
    const char **texts[] = {&work->call, &work->agent_name, &work->place.file, &work->place.text};
    for (size_t i = 0; i < TS_COUNT(texts); i++)
        *texts[i] = ts_take_text(reader);
    take_clock(reader, work);
    take_spans(reader, work);
    if (fields->failed)
        return false;
    TS_PUSH(reader->run->items, (ts_run_item){TS_CHUNK_WORK, work});
    return true;
}
