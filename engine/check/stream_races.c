// Remembers what each piece of work has touched, and tests the next one against all that it is not
// ordered after. Copies and host code touch spans; kernels touch bytes of chunks.
#include <stdlib.h>

#include "check/stream_flags.h"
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

typedef struct waiting_fences {
    const ts_launch *launch;
    launch_fences fences;
} waiting_fences;

typedef struct stream_check {
    finding_list *findings;
    ts_arena arena;
    TS_VECTOR(buffer) buffers;
    ts_table places, texts;
    chunk_use *spare;
    stream_flags flags;
    TS_VECTOR(waiting_fences) waiting;
} stream_check;

// A flag may have more to hand over, until all of its work has been.
static bool is_settled(const past_work *later, const work_access *earlier)
{
    return earlier->is_strong
               ? comes_after(later, earlier->work, LAST_STAGE)
               : ts_is_ordered(later, earlier) && !ts_is_ordered_on_trust(later, earlier);
}

// Two unordered accesses to one byte, of which one writes.
static void judge(stream_check *check, const stream_race *race)
{
    const work_access *earlier = &race->earlier, *later = &race->later;
    if (later->work->kind >= TS_WORK_HOST_FUNCTION && earlier->work->kind == TS_WORK_HOST_CODE)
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

static void visit(buffer *memory, const past_work *work)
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
                !is_settled(access->work, &use->access))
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
        visit(memory, work);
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
    ts_inherit_hand_overs(&check->flags.hand_overs, work);
    if (work->kind == TS_WORK_LAUNCH)
        check->flags.launch = work;
    const ts_extent *end = given->spans + given->span_count;
    for (const ts_extent *first = given->spans, *next = first; first < end; first = next) {
        while (next < end && next->allocation == first->allocation && next->writes == first->writes)
            next++;
        if (first->allocation < check->buffers.count)
            take_spans(check,
                       (work_access){work, &work->place, first->writes, .reads = !first->writes},
                       first, (size_t)(next - first));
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
    if (!check->flags.launch)
        return 0;
    const ts_function *kernel = &launch->launch->module->functions[launch->launch->kernel];
    check->flags.launch->name = kept_text(check, kernel->source_name);
    for (size_t i = 0; i < check->waiting.count; i++) {
        if (check->waiting.items[i].launch != launch->launch)
            continue;
        check->flags.fences = check->waiting.items[i].fences;
        check->flags.launch->has_waited = true;
        check->waiting.items[i] = check->waiting.items[--check->waiting.count];
    }
    ts_begin_spell(&check->flags, launch);
    return ACCESS_KINDS | KIND(FENCE) | (check->flags.fences.follows_warps ? KIND(ARRIVE) : 0);
}

static const ts_place *place_of(stream_check *check, const ts_launch *launch, uint32_t site)
{
    ts_location location = launch->module->sites[site].location;
    if (!location.line)
        return &check->flags.launch->place;
    uint32_t key[] = {launch->module_index, site};
    known_place *known = ts_table_entry(&check->places, key, sizeof key, sizeof *known);
    if (!known->place.line)
        known->place = ts_place_at(check->findings, location);
    return &known->place;
}

static work_access access_of(const stream_flags *flags, const ts_site *site, ts_event_kind kind)
{
    bool is_volatile = site->memory_order == TS_MEMORY_VOLATILE;
    bool is_atomic = site->kind == TS_EVENT_ATOMIC || site->memory_order > TS_MEMORY_VOLATILE;
    bool is_strong = is_volatile || (is_atomic && site->scope >= TS_SCOPE_GPU);
    return (work_access){.work = flags->launch,
                         .writes = kind != TS_EVENT_LOAD,
                         .reads = kind != TS_EVENT_STORE,
                         .is_strong = is_strong,
                         .signals = is_volatile || (is_atomic && site->scope == TS_SCOPE_SYSTEM),
                         .stage = is_strong ? 0 : flags->fences.stage,
                         .warp = flags->fences.warp,
                         .phase = flags->fences.phase,
                         .release = flags->fences.released};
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
    if (earlier->work->latest_rival == touch->access.work && !touch->access.is_strong)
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
        if (common && is_settled(access->work, &use->access))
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
        bool is_flag_write = access->is_strong && access->writes;
        if (is_flag_write && use->bytes & touch->bytes)
            use->access.release = access->release;
        // The host may be polling, and learns of each write.
        if (stands_for(&use->access, access) && use->access.stage >= access->stage &&
            !(is_flag_write && access->work->has_waited))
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
            use->access.is_strong == access->is_strong && use->access.stage == access->stage &&
            use->access.warp == access->warp) {
            use->bytes |= touch->bytes;
            use->access.release = access->release;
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
    if (!check->flags.launch)
        return;
    for (uint32_t i = 0; i < launch->region_count; i++)
        if (launch->regions[i].allocation < check->buffers.count)
            name_buffer(check, &launch->regions[i]);
    // A summary has no order, so a kernel's fences count as standing wherever they are needed.
    kernel_traits traits = ts_kernel_traits(launch);
    ts_scope fenced = traits.has_chains ? TS_SCOPE_SYSTEM : TS_SCOPE_BLOCK;
    check->flags.launch->signals = NULL;
    ts_release_so_far(&check->flags, fenced);
    ts_extent *spans = ts_alloc(summary->touched_count, sizeof *spans);
    for (uint32_t first = 0, next = 0; first < summary->touched_count; first = next) {
        const ts_touched *touched = &summary->touched[first];
        for (; next < summary->touched_count &&
               summary->touched[next].extent.allocation == touched->extent.allocation &&
               summary->touched[next].extent.writes == touched->extent.writes;
             next++)
            spans[next - first] = summary->touched[next].extent;
        const ts_place *place = touched->origin == TS_NONE
                                    ? &check->flags.launch->place
                                    : place_of(check, launch, touched->origin);
        work_access access = {check->flags.launch,
                              place,
                              spans->writes,
                              touched->is_atomic,
                              .reads = !spans->writes || touched->is_atomic,
                              .stage = !touched->is_atomic,
                              .release = check->flags.fences.released};
        if (spans->allocation < check->buffers.count)
            take_spans(check, access, spans, next - first);
        ts_acquire_seen_flags(&check->flags, fenced);
    }
    free(spans);
}

static void visit_in_launch(stream_check *check, buffer *memory, const ts_region *region)
{
    visit(memory, check->flags.launch);
    name_buffer(check, region);
    if (!memory->chunks) {
        memory->chunks = ts_alloc(chunk_count(memory), sizeof *memory->chunks);
        memory->skew = region_skew(region);
    }
}

static void take_access(stream_check *check, launch_check *launch, const observation *seen)
{
    const ts_event *event = seen->event;
    const ts_region *region = &launch->launch->regions[event->region];
    // The heap and the workspace are handed from launch to launch by the device itself.
    if (region->allocation >= check->buffers.count || region->role > TS_ROLE_VARIABLE)
        return;
    buffer *memory = &check->buffers.items[region->allocation];
    if (memory->visitor != check->flags.launch)
        visit_in_launch(check, memory, region);
    bool writes = event->kind != TS_EVENT_LOAD;
    *(writes ? &memory->own->writer : &memory->own->reader) = check->flags.launch;
    device_touch touch = {
        launch, seen, memory,
        access_of(&check->flags, &launch->launch->module->sites[event->site], event->kind)};
    for (uint32_t i = 0; i < seen->footprint->piece_count; i++) {
        touch.chunk = (uint64_t)(seen->chunk + seen->footprint->pieces[i].chunk);
        touch.bytes = seen->footprint->pieces[i].bytes;
        take_touch(check, &touch);
    }
}

static void observe(void *state, launch_check *launch, const observation *seen)
{
    stream_check *check = state;
    const ts_site *site = &launch->launch->module->sites[seen->event->site];
    bool is_fence = seen->event->kind == TS_EVENT_FENCE;
    if (check->flags.fences.follows_warps)
        ts_follow_warp(&check->flags.fences, seen->event);
    if (launch->has_summary || seen->event->kind == TS_EVENT_ARRIVE ||
        (is_fence && site_does(site, "mbarrier_init")))
        return;
    check->flags.launch->has_fences |= is_fence;
    if (is_fence) // first, so that what it takes over is passed on too
        ts_acquire_seen_flags(&check->flags, site->scope);
    if (is_fence || releases(site))
        ts_release_so_far(&check->flags, site->scope);
    if (is_fence)
        return;
    if (seen->event->kind == TS_EVENT_ATOMIC ||
        (seen->event->kind == TS_EVENT_STORE && site->memory_order != TS_MEMORY_PLAIN))
        ts_note_signal(&check->flags);
    take_access(check, launch, seen);
    if (acquires(site))
        ts_acquire_seen_flags(&check->flags, site->scope);
}

static void set_aside(void *state, launch_check *launch)
{
    stream_check *check = state;
    if (!check->flags.launch)
        return;
    check->flags.launch->has_waited = true;
    TS_PUSH(check->waiting, (waiting_fences){launch->launch, check->flags.fences});
    check->flags.fences = (launch_fences){0};
    check->flags.launch = NULL;
}

// What follows a launch in its stream sees all that the launch could have seen.
static void end_launch(void *state, launch_check *launch, const ts_status *status)
{
    (void)launch, (void)status;
    stream_flags *flags = &((stream_check *)state)->flags;
    ts_acquire_seen_flags(flags, TS_SCOPE_SYSTEM);
    ts_fences_free(&flags->fences);
    flags->launch = NULL;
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
                                         .begin_launch = begin_launch,
                                         .summary = on_summary,
                                         .observe = observe,
                                         .set_aside = set_aside,
                                         .end_launch = end_launch,
                                         .end = end_run,
                                         .close = close_check};
