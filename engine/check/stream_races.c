// Remembers what each piece of work has touched, and tests the next one against all that it is not
// ordered after. Copies and host code touch spans; for kernels see stream_launches.c.
#include <stdlib.h>

#include "check/stream_uses.h"

// A flag may have more to hand over, until all of its work has been.
bool ts_is_settled(const past_work *later, const work_access *earlier)
{
    return earlier->is_strong
               ? comes_after(later, earlier->work, LAST_STAGE)
               : ts_is_ordered(later, earlier) && !ts_is_ordered_on_trust(later, earlier);
}

// Two unordered accesses to one byte, of which one writes.
void ts_judge_stream_race(stream_check *check, const stream_race *race)
{
    const work_access *earlier = &race->earlier, *later = &race->later;
    if (is_host(later->work) && earlier->work->kind == TS_WORK_HOST_CODE)
        return; // the host's own affair
    if (ts_meet_at_flag(&check->flags, earlier, later) ||
        earlier->work->latest_rival == later->work)
        return;
    if (ts_is_ordered_on_trust(later->work, earlier)) {
        if (!check->findings->is_unfinished)
            ts_fall_short(
                check->findings, *earlier->place,
                ts_words(check->findings,
                         "%s hands this over by a flag while it runs. Whether a barrier "
                         "comes before that flag is not known, since the launch is large or "
                         "has asynchronous work or counted barriers.",
                         earlier->work->name));
    } else if (!ts_is_ordered(later->work, earlier)) {
        earlier->work->latest_rival = later->work;
        ts_report_stream_race(check->findings, race);
    }
}

static void gather_rivals(buffer *memory, const agent_uses *uses)
{
    const past_work *work = memory->visitor;
    for (size_t i = uses->spans.count;
         i-- && !comes_after(work, uses->spans.items[i].access.work, LAST_STAGE);)
        TS_PUSH(memory->rivals, uses->spans.items[i]);
    memory->has_rival_reader |= uses->reader && !comes_after(work, uses->reader, LAST_STAGE);
    memory->has_rival_writer |= uses->writer && !comes_after(work, uses->writer, LAST_STAGE);
}

void ts_visit_buffer(buffer *memory, const past_work *work)
{
    memory->visitor = work;
    memory->own = NULL;
    memory->rivals.count = 0;
    memory->has_rival_reader = memory->has_rival_writer = false;
    for (size_t i = 0; i < memory->agents.count; i++) {
        if (memory->agents.items[i].agent == work->agent)
            memory->own = &memory->agents.items[i];
        else
            gather_rivals(memory, &memory->agents.items[i]);
    }
    if (!memory->own) {
        TS_PUSH(memory->agents, (agent_uses){.agent = work->agent});
        memory->own = &memory->agents.items[memory->agents.count - 1];
    }
}

static void test_bytes_against_kernels(stream_check *check, const buffer *memory,
                                       const work_access *access, uint64_t first, uint64_t end)
{
    for (uint64_t at = first + memory->skew, count; at < end + memory->skew; at += count) {
        count = TS_MIN(CHUNK_BYTES - at % CHUNK_BYTES, end + memory->skew - at);
        for (const chunk_use *use = memory->chunks[at / CHUNK_BYTES]; use; use = use->next) {
            byte_set common = use->bytes & byte_range(at % CHUNK_BYTES, (unsigned)count);
            if (common && (access->writes || use->access.writes) &&
                !ts_is_settled(access->work, &use->access))
                ts_judge_stream_race(check, &(stream_race){use->access, *access, memory->naming,
                                                           at - at % CHUNK_BYTES +
                                                               lowest_byte(common) - memory->skew});
        }
    }
}

void ts_take_spans(stream_check *check, work_access access, const ts_extent *spans, size_t count)
{
    past_work *work = access.work;
    buffer *memory = &check->buffers.items[spans->allocation];
    span_use use = {access, ts_span_set(&check->arena, spans, count)};
    if (memory->visitor != work)
        ts_visit_buffer(memory, work);
    for (size_t i = 0; i < memory->rivals.count; i++) {
        const span_use *rival = &memory->rivals.items[i];
        uint64_t offset;
        if ((spans->writes || rival->access.writes) &&
            ts_spans_meet(&use.spans, &rival->spans, &offset))
            ts_judge_stream_race(check,
                                 &(stream_race){rival->access, use.access, memory->naming, offset});
    }
    if (memory->has_rival_writer || (spans->writes && memory->has_rival_reader))
        TS_EACH_ROW(first, span, &use.spans)
    test_bytes_against_kernels(check, memory, &use.access, first, first + span->size);
    TS_PUSH(memory->own->spans, use);
}

const char *ts_kept_text(stream_check *check, const char *text)
{
    size_t size = strlen(text) + 1;
    return ts_table_entry(&check->texts, text, size, size);
}

static past_work *keep_work(stream_check *check, const ts_work *given)
{
    past_work work = {
        .kind = given->kind,
        .name = ts_kept_text(check, given->call),
        .place = ts_host_place(check->findings, given->place.file, given->place.line),
        .agent = given->agent,
        .number = given->clock[given->agent],
        .agent_name = ts_kept_text(check, given->agent_name),
        .idle_wait_line = given->idle_wait_line,
        .graph_launch = given->graph_launch,
        .clock = ts_arena_copy(&check->arena, given->clock, given->clock_size * sizeof(uint32_t)),
        .clock_size = given->clock_size};
    work.place.text = ts_kept_text(check, given->place.text);
    for (uint32_t i = 0; i < given->span_count; i++)
        work.bytes += given->spans[i].writes ? given->spans[i].size * given->spans[i].rows : 0;
    return ts_arena_copy(&check->arena, &work, sizeof work);
}

static void on_work(void *state, const ts_work *given)
{
    stream_check *check = state;
    if (given->kind == TS_WORK_EARLY_START) {
        check->early = (early_start){given->agent, given->clock[given->agent] - 1, 0};
        return;
    }
    past_work *work = keep_work(check, given);
    ts_inherit_hand_overs(&check->flags.hand_overs, work);
    if (work->kind == TS_WORK_LAUNCH)
        check->flags.launch = work;
    const ts_extent *end = given->spans + given->span_count;
    for (const ts_extent *first = given->spans, *next = first; first < end; first = next) {
        while (next < end && next->allocation == first->allocation && next->writes == first->writes)
            next++;
        if (first->allocation < check->buffers.count)
            ts_take_spans(check,
                          (work_access){work, &work->place, first->writes, .reads = !first->writes},
                          first, (size_t)(next - first));
    }
}

void ts_drop_chunk_use(stream_check *check, chunk_use **link)
{
    chunk_use *dropped = *link;
    *link = dropped->next;
    dropped->next = check->spare;
    check->spare = dropped;
}

uint64_t ts_chunk_count(const buffer *memory)
{
    return memory->size / CHUNK_BYTES + 2;
}

static void forget_buffer(stream_check *check, buffer *memory)
{
    for (uint64_t i = 0; memory->chunks && i < ts_chunk_count(memory); i++)
        while (memory->chunks[i])
            ts_drop_chunk_use(check, &memory->chunks[i]);
    for (size_t i = 0; i < memory->agents.count; i++)
        free(memory->agents.items[i].spans.items);
    free(memory->agents.items);
    free(memory->rivals.items);
    free(memory->chunks);
    *memory = (buffer){.size = memory->size};
}

static void on_transfer(void *state, const ts_transfer *transfer)
{
    stream_check *check = state;
    if (transfer->kind == TS_TRANSFER_ALLOCATE)
        TS_PUSH(check->buffers, (buffer){.size = transfer->size});
    if (transfer->kind == TS_TRANSFER_FREE && transfer->allocation < check->buffers.count)
        forget_buffer(check, &check->buffers.items[transfer->allocation]);
}

static void on_host(void *state, const ts_host_event *event)
{
    finding_list *list = ((stream_check *)state)->findings;
    if (event->kind == TS_HOST_UNCHECKED)
        ts_fall_short(list, (ts_place){event->file, "", event->line},
                      ts_words(list, "%.*s", (int)event->size, event->text));
}

static void end_run(void *state, const ts_status *status)
{
    (void)state, (void)status;
}

static void *open_check(finding_list *findings)
{
    stream_check *check = ts_alloc(1, sizeof *check);
    check->findings = findings;
    return check;
}

static void close_check(void *state)
{
    stream_check *check = state;
    for (size_t i = 0; i < check->buffers.count; i++)
        forget_buffer(check, &check->buffers.items[i]);
    free(check->buffers.items);
    for (size_t i = 0; i < check->waiting.count; i++)
        ts_fences_free(&check->waiting.items[i].fences);
    free(check->waiting.items);
    ts_fences_free(&check->flags.fences);
    ts_hand_overs_free(&check->flags.hand_overs);
    ts_table_free(&check->places);
    ts_table_free(&check->texts);
    ts_arena_free(&check->arena);
    free(check);
}

const run_analysis ts_stream_analysis = {.open = open_check,
                                         .transfer = on_transfer,
                                         .host = on_host,
                                         .work = on_work,
                                         .begin_launch = ts_stream_begin_launch,
                                         .summary = ts_stream_summary,
                                         .observe = ts_stream_observe,
                                         .set_aside = ts_stream_set_aside,
                                         .end_launch = ts_stream_end_launch,
                                         .end = end_run,
                                         .close = close_check};
