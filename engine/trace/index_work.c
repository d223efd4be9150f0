// Reads the chunks that tell of work without its events: a stream's, the host's or a filtered
// launch's.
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
    work->kind = (ts_work_kind)ts_take_up_to(fields, TS_WORK_EARLY_START);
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

static ts_requests take_requests(ts_scanner *fields, const ts_launch *launch)
{
    ts_requests requests = {.site = ts_take_index(fields, launch->module->site_count)};
    requests.origin = ts_take_index(fields, launch->module->site_count);
    requests.count = ts_take_number(fields);
    requests.lanes = (uint32_t)ts_take_up_to(fields, TS_WARP_SIZE);
    requests.contended_lanes = (uint32_t)ts_take_up_to(fields, requests.lanes);
    requests.spent = ts_take_word(fields);
    requests.needed = (uint32_t)ts_take_up_to(fields, requests.spent);
    requests.block = ts_take_index(fields, ts_volume(launch->grid));
    requests.thread = ts_take_index(fields, ts_volume(launch->block));
    requests.region = ts_take_index(fields, launch->region_count);
    requests.offset = ts_take_up_to(fields, TS_MAX_ALLOCATION_BYTES);
    return requests;
}

bool ts_index_summary(ts_chunk_reader *reader)
{
    ts_scanner *fields = &reader->fields;
    ts_stored_launch *stored = reader->recording->open_launch;
    const ts_launch *launch = &stored->public.launch;
    ts_summary *summary = ts_index_alloc(reader, 1, sizeof *summary);
    summary->blocks_left_out = ts_take_word(fields);
    summary->request_count =
        (uint32_t)ts_take_up_to(fields, bytes_left(fields) / SMALLEST_SPAN_BYTES);
    ts_requests *requests = ts_index_alloc(reader, summary->request_count, sizeof *requests);
    for (uint32_t i = 0; i < summary->request_count && !fields->failed; i++)
        requests[i] = take_requests(fields, launch);
    summary->touched_count =
        (uint32_t)ts_take_up_to(fields, bytes_left(fields) / SMALLEST_SPAN_BYTES);
    ts_touched *touched = ts_index_alloc(reader, summary->touched_count, sizeof *touched);
    for (uint32_t i = 0; i < summary->touched_count && !fields->failed; i++) {
        touched[i].extent = take_span(reader);
        touched[i].origin = ts_take_index(fields, launch->module->site_count + 1ULL) - 1;
        touched[i].is_atomic = ts_take_up_to(fields, 1);
    }
    summary->requests = requests;
    summary->touched = touched;
    stored->summary = fields->failed ? NULL : summary;
    return !fields->failed;
}
