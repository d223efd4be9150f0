// Remembers what each piece of work has touched, and tests the next one against all that it is not
// ordered after. Copies and host code touch spans; kernels touch bytes of chunks.
#include <stdlib.h>

#include "check/stream_race.h"
#include "check/stream_spans.h"

// Bytes of one chunk that a kernel has touched, and that no later kernel in its order has since.
typedef struct chunk_use {
    byte_set bytes;
    work_access access;
    struct chunk_use *next;
} chunk_use;

typedef struct span_use {
    work_access access;
    span_set spans;
} span_use;

typedef struct agent_uses {
    uint32_t agent;
    TS_VECTOR(span_use) spans;        // in the agent's order
    const past_work *reader, *writer; // its latest kernels that did either
} agent_uses;

typedef struct buffer {
    uint64_t size;
    buffer_naming naming;
    unsigned skew;
    chunk_use **chunks; // NULL until a kernel touches it
    TS_VECTOR(agent_uses) agents;
    // For the work under way:
    const past_work *visitor;
    agent_uses *own;
    TS_VECTOR(span_use) rivals;
    bool has_rival_reader, has_rival_writer; // among kernels
} buffer;

typedef struct known_place {
    uint32_t key[2]; // module, site
    ts_place place;
} known_place;

typedef struct stream_check {
    finding_list *findings;
    ts_arena arena;
    TS_VECTOR(buffer) buffers;
    ts_table places, texts;
    past_work *launch; // announced, or under way
    chunk_use *spare;
    // By agent: work that has handed over through a flag in memory, and so precedes all to come.
    TS_VECTOR(uint32_t) handed_over;
} stream_check;

static bool comes_after(const stream_check *check, const past_work *later, const past_work *earlier)
{
    uint32_t agent = earlier->agent;
    return (agent < later->clock_size && later->clock[agent] >= earlier->number) ||
           (agent < check->handed_over.count && check->handed_over.items[agent] >= earlier->number);
}

static void hand_over(stream_check *check, const past_work *work)
{
    while (check->handed_over.count < work->clock_size)
        TS_PUSH(check->handed_over, 0);
    for (uint32_t i = 0; i < work->clock_size; i++)
        check->handed_over.items[i] = TS_MAX(check->handed_over.items[i], work->clock[i]);
}

// Two unordered accesses to one byte, of which one writes.
static void judge(stream_check *check, const stream_race *race)
{
    const work_access *earlier = &race->earlier, *later = &race->later;
    bool is_host = later->work->kind >= TS_WORK_HOST_FUNCTION;
    if (is_host && earlier->work->kind == TS_WORK_HOST_CODE)
        return; // the host's own affair
    if (is_host ? earlier->signals : later->is_strong && earlier->is_strong) {
        if (earlier->writes && (is_host || earlier->work->has_fences))
            hand_over(check, earlier->work);
    } else if (earlier->work->latest_rival != later->work &&
               !comes_after(check, later->work, earlier->work)) {
        earlier->work->latest_rival = later->work;
        ts_report_stream_race(check->findings, race);
    }
}

static void gather_rivals(stream_check *check, buffer *memory, const agent_uses *uses)
{
    const past_work *work = memory->visitor;
    for (size_t i = uses->spans.count;
         i-- && !comes_after(check, work, uses->spans.items[i].access.work);)
        TS_PUSH(memory->rivals, uses->spans.items[i]);
    memory->has_rival_reader |= uses->reader && !comes_after(check, work, uses->reader);
    memory->has_rival_writer |= uses->writer && !comes_after(check, work, uses->writer);
}

static void visit(stream_check *check, buffer *memory, const past_work *work)
{
    memory->visitor = work;
    memory->own = NULL;
    memory->rivals.count = 0;
    memory->has_rival_reader = memory->has_rival_writer = false;
    for (size_t i = 0; i < memory->agents.count; i++) {
        if (memory->agents.items[i].agent == work->agent)
            memory->own = &memory->agents.items[i];
        else
            gather_rivals(check, memory, &memory->agents.items[i]);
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
                !comes_after(check, access->work, use->access.work))
                judge(check,
                      &(stream_race){use->access, *access, memory->naming,
                                     at - at % CHUNK_BYTES + lowest_byte(common) - memory->skew});
        }
    }
}

static void take_spans(stream_check *check, work_access access, const ts_extent *spans,
                       size_t count)
{
    past_work *work = access.work;
    buffer *memory = &check->buffers.items[spans->allocation];
    span_use use = {access, ts_span_set(&check->arena, spans, count)};
    if (memory->visitor != work)
        visit(check, memory, work);
    for (size_t i = 0; i < memory->rivals.count; i++) {
        const span_use *rival = &memory->rivals.items[i];
        uint64_t offset;
        if ((spans->writes || rival->access.writes) &&
            ts_spans_meet(&use.spans, &rival->spans, &offset))
            judge(check, &(stream_race){rival->access, use.access, memory->naming, offset});
    }
    if (memory->has_rival_writer || (spans->writes && memory->has_rival_reader))
        TS_EACH_ROW(first, span, &use.spans)
    test_bytes_against_kernels(check, memory, &use.access, first, first + span->size);
    TS_PUSH(memory->own->spans, use);
}

static const char *kept_text(stream_check *check, const char *text)
{
    size_t size = strlen(text) + 1;
    return ts_table_entry(&check->texts, text, size, size);
}

static past_work *keep_work(stream_check *check, const ts_work *given)
{
    past_work work = {
        .kind = given->kind,
        .name = kept_text(check, given->call),
        .place = ts_host_place(check->findings, given->place.file, given->place.line),
        .agent = given->agent,
        .number = given->clock[given->agent],
        .agent_name = kept_text(check, given->agent_name),
        .idle_wait_line = given->idle_wait_line,
        .graph_launch = given->graph_launch,
        .clock = ts_arena_copy(&check->arena, given->clock, given->clock_size * sizeof(uint32_t)),
        .clock_size = given->clock_size};
    work.place.text = kept_text(check, given->place.text);
    for (uint32_t i = 0; i < given->span_count; i++)
        work.bytes += given->spans[i].writes ? given->spans[i].size * given->spans[i].rows : 0;
    return ts_arena_copy(&check->arena, &work, sizeof work);
}

static void on_work(void *state, const ts_work *given)
{
    stream_check *check = state;
    past_work *work = keep_work(check, given);
    if (work->kind == TS_WORK_LAUNCH)
        check->launch = work;
    const ts_extent *end = given->spans + given->span_count;
    for (const ts_extent *first = given->spans, *next = first; first < end; first = next) {
        while (next < end && next->allocation == first->allocation && next->writes == first->writes)
            next++;
        if (first->allocation < check->buffers.count)
            take_spans(check, (work_access){work, &work->place, first->writes}, first,
                       (size_t)(next - first));
    }
}

static void drop_use(stream_check *check, chunk_use **link)
{
    chunk_use *dropped = *link;
    *link = dropped->next;
    dropped->next = check->spare;
    check->spare = dropped;
}

static uint64_t chunk_count(const buffer *memory)
{
    return memory->size / CHUNK_BYTES + 2;
}

static void forget_buffer(stream_check *check, buffer *memory)
{
    for (uint64_t i = 0; memory->chunks && i < chunk_count(memory); i++)
        while (memory->chunks[i])
            drop_use(check, &memory->chunks[i]);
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

static uint32_t begin_launch(void *state, launch_check *launch)
{
    stream_check *check = state;
    if (!check->launch)
        return 0;
    const ts_function *kernel = &launch->launch->module->functions[launch->launch->kernel];
    check->launch->name = kept_text(check, kernel->source_name);
    check->launch->has_fences = launch->traits.has_chains;
    return ACCESS_KINDS;
}

static const ts_place *place_of(stream_check *check, const ts_launch *launch, uint32_t site)
{
    ts_location location = launch->module->sites[site].location;
    if (!location.line)
        return &check->launch->place;
    uint32_t key[] = {launch->module_index, site};
    known_place *known = ts_table_entry(&check->places, key, sizeof key, sizeof *known);
    if (!known->place.line)
        known->place = ts_place_at(check->findings, location);
    return &known->place;
}

static work_access access_of(past_work *work, const ts_site *site, bool writes)
{
    bool is_volatile = site->memory_order == TS_MEMORY_VOLATILE;
    bool is_atomic = site->kind == TS_EVENT_ATOMIC || site->memory_order > TS_MEMORY_VOLATILE;
    return (work_access){.work = work,
                         .writes = writes,
                         .is_strong = is_volatile || (is_atomic && site->scope >= TS_SCOPE_GPU),
                         .signals = is_volatile || (is_atomic && site->scope == TS_SCOPE_SYSTEM)};
}

// One piece of a kernel's access.
typedef struct device_touch {
    launch_check *launch;
    const observation *seen;
    buffer *memory;
    work_access access;
    uint64_t chunk;
    byte_set bytes;
} device_touch;

static void judge_touch(stream_check *check, const device_touch *touch, const work_access *earlier,
                        uint64_t offset)
{
    if (earlier->work->latest_rival == touch->access.work)
        return;
    const ts_event *event = touch->seen->event;
    ts_party party = ts_party_of(touch->launch, touch->seen, first_lane(event->mask));
    TS_EACH_LANE (lane, event->mask)
        if (offset - (uint64_t)ts_lane_offset(&event->offsets, lane) < party.size)
            party = ts_party_of(touch->launch, touch->seen, lane);
    judge(check, &(stream_race){*earlier, touch->access, touch->memory->naming, offset, &party});
}

static void test_against_spans(stream_check *check, const device_touch *touch)
{
    const buffer *memory = touch->memory;
    int64_t origin = (int64_t)(touch->chunk * CHUNK_BYTES) - memory->skew;
    for (size_t i = 0; i < memory->rivals.count; i++) {
        const span_use *rival = &memory->rivals.items[i];
        uint64_t offset;
        if ((touch->access.writes || rival->access.writes) &&
            ts_spans_meet_bytes(&rival->spans, origin, touch->bytes, &offset))
            judge_touch(check, touch, &rival->access, offset);
    }
}

// Whatever races with `old` from now on would race with `new` too.
static bool stands_for(const work_access *new, const work_access *old)
{
    return (new->writes || !old->writes) && (!new->is_strong || old->is_strong);
}

static void test_against_kernels(stream_check *check, const device_touch *touch)
{
    const work_access *access = &touch->access;
    for (chunk_use **link = &touch->memory->chunks[touch->chunk], *use; (use = *link);) {
        byte_set common = use->bytes & touch->bytes;
        if (common && comes_after(check, access->work, use->access.work))
            use->bytes &= stands_for(access, &use->access) ? ~common : use->bytes;
        else if (common && (access->writes || use->access.writes))
            judge_touch(check, touch, &use->access,
                        touch->chunk * CHUNK_BYTES + lowest_byte(common) - touch->memory->skew);
        if (use->bytes)
            link = &use->next;
        else
            drop_use(check, link);
    }
}

// The launch's own uses stand first in a chunk's list.
static void take_touch(stream_check *check, device_touch *touch)
{
    chunk_use **head = &touch->memory->chunks[touch->chunk], *use;
    work_access *access = &touch->access;
    for (use = *head; use && use->access.work == access->work; use = use->next) {
        if (stands_for(&use->access, access))
            touch->bytes &= ~use->bytes;
        if (!touch->bytes)
            return;
    }
    if (!access->place)
        access->place = place_of(check, touch->launch->launch, touch->seen->event->origin);
    test_against_spans(check, touch);
    test_against_kernels(check, touch);
    for (use = *head; use && use->access.work == access->work; use = use->next) {
        if (use->access.place == access->place && use->access.writes == access->writes &&
            use->access.is_strong == access->is_strong) {
            use->bytes |= touch->bytes;
            return;
        }
    }
    use = check->spare ? check->spare : ts_arena_alloc(&check->arena, 1, sizeof *use);
    check->spare = use->next;
    *use = (chunk_use){touch->bytes, *access, *head};
    *head = use;
}

static void name_buffer(stream_check *check, const ts_region *region)
{
    const ts_type *type = region->type;
    check->buffers.items[region->allocation].naming =
        (buffer_naming){kept_text(check, region->name),
                        type->kind == TS_TYPE_ARRAY ? ts_innermost_element(type)->size : 0};
}

static void on_summary(void *state, const ts_launch *launch, const ts_summary *summary)
{
    stream_check *check = state;
    if (!check->launch)
        return;
    for (uint32_t i = 0; i < launch->region_count; i++)
        if (launch->regions[i].allocation < check->buffers.count)
            name_buffer(check, &launch->regions[i]);
    ts_extent *spans = ts_alloc(summary->touched_count, sizeof *spans);
    for (uint32_t first = 0, next = 0; first < summary->touched_count; first = next) {
        const ts_touched *touched = &summary->touched[first];
        for (; next < summary->touched_count &&
               summary->touched[next].extent.allocation == touched->extent.allocation &&
               summary->touched[next].extent.writes == touched->extent.writes;
             next++)
            spans[next - first] = summary->touched[next].extent;
        const ts_place *place = touched->origin == TS_NONE
                                    ? &check->launch->place
                                    : place_of(check, launch, touched->origin);
        if (spans->allocation < check->buffers.count)
            take_spans(check,
                       (work_access){check->launch, place, spans->writes, touched->is_atomic},
                       spans, next - first);
    }
    free(spans);
}

static void visit_in_launch(stream_check *check, buffer *memory, const ts_region *region)
{
    visit(check, memory, check->launch);
    name_buffer(check, region);
    if (!memory->chunks) {
        memory->chunks = ts_alloc(chunk_count(memory), sizeof *memory->chunks);
        memory->skew = region_skew(region);
    }
}

static void observe(void *state, launch_check *launch, const observation *seen)
{
    stream_check *check = state;
    const ts_event *event = seen->event;
    const ts_region *region = &launch->launch->regions[event->region];
    // The heap and the workspace are handed from launch to launch by the device itself.
    if (region->allocation >= check->buffers.count || region->role > TS_ROLE_VARIABLE ||
        launch->has_summary)
        return;
    buffer *memory = &check->buffers.items[region->allocation];
    if (memory->visitor != check->launch)
        visit_in_launch(check, memory, region);
    bool writes = event->kind != TS_EVENT_LOAD;
    *(writes ? &memory->own->writer : &memory->own->reader) = check->launch;
    device_touch touch = {
        launch, seen, memory,
        access_of(check->launch, &launch->launch->module->sites[event->site], writes)};
    for (uint32_t i = 0; i < seen->footprint->piece_count; i++) {
        touch.chunk = (uint64_t)(seen->chunk + seen->footprint->pieces[i].chunk);
        touch.bytes = seen->footprint->pieces[i].bytes;
        take_touch(check, &touch);
    }
}

static void end_launch(void *state, launch_check *launch, const ts_status *status)
{
    (void)launch, (void)status;
    ((stream_check *)state)->launch = NULL;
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
    free(check->handed_over.items);
    ts_table_free(&check->places);
    ts_table_free(&check->texts);
    ts_arena_free(&check->arena);
    free(check);
}

const run_analysis ts_stream_analysis = {.open = open_check,
                                         .transfer = on_transfer,
                                         .host = on_host,
                                         .work = on_work,
                                         .begin_launch = begin_launch,
                                         .summary = on_summary,
                                         .observe = observe,
                                         .end_launch = end_launch,
                                         .end = end_run,
                                         .close = close_check};
