// A kernel's part in races between streams: it touches bytes of chunks, event by event.
#include <stdlib.h>

#include "check/stream_uses.h"
#include "ptx/early_part.h"

uint32_t ts_stream_begin_launch(void *state, launch_check *launch)
{
    stream_check *check = state;
    if (!check->flags.launch)
        return 0;
    const ts_function *kernel = &launch->launch->module->functions[launch->launch->kernel];
    check->flags.launch->name = ts_kept_text(check, kernel->source_name);
    for (size_t i = 0; i < check->waiting.count; i++) {
        if (check->waiting.items[i].launch != launch->launch)
            continue;
        check->flags.fences = check->waiting.items[i].fences;
        check->flags.launch->has_waited = true;
        check->waiting.items[i] = check->waiting.items[--check->waiting.count];
    }
    ts_begin_spell(&check->flags, launch);
    if (check->early.number)
        check->early.end = ts_end_of_early_part(launch->launch->module, launch->launch->kernel);
    return ACCESS_KINDS | KIND(FENCE) | (check->flags.fences.follows_warps ? KIND(ARRIVE) : 0) |
           (check->early.end ? KIND(ARRIVE) | KIND(SYNC) | KIND(WARP) : 0);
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

static ts_party party_at(const device_touch *touch, uint64_t offset)
{
    const ts_event *event = touch->seen->event;
    ts_party party = ts_party_of(touch->launch, touch->seen, first_lane(event->mask));
    TS_EACH_LANE (lane, event->mask)
        if (offset - (uint64_t)ts_lane_offset(&event->offsets, lane) < party.size)
            party = ts_party_of(touch->launch, touch->seen, lane);
    return party;
}

static void judge_touch(stream_check *check, const device_touch *touch, const work_access *earlier,
                        uint64_t offset)
{
    if (earlier->work->latest_rival == touch->access.work && !touch->access.is_strong)
        return;
    ts_party party = party_at(touch, offset);
    ts_judge_stream_race(
        check, &(stream_race){*earlier, touch->access, touch->memory->naming, offset, &party});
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

static void judge_early_touch(stream_check *check, device_touch *touch, const work_access *earlier,
                              uint64_t offset)
{
    work_access *access = &touch->access;
    if (earlier->work->agent != check->early.agent ||
        earlier->work->number != check->early.number ||
        earlier->work->latest_rival == access->work || !(access->writes || earlier->writes) ||
        (access->is_strong && earlier->is_strong))
        return;
    earlier->work->latest_rival = access->work;
    access->place = place_of(check, touch->launch->launch, touch->seen->event->origin);
    ts_party party = party_at(touch, offset);
    ts_report_stream_race(check->findings, &(stream_race){*earlier, *access, touch->memory->naming,
                                                          offset, &party, .is_early = true});
}

// The launch before comes first by the clocks, but not for an access before the wait.
static void test_before_wait(stream_check *check, device_touch *touch)
{
    const buffer *memory = touch->memory;
    int64_t origin = (int64_t)(touch->chunk * CHUNK_BYTES) - memory->skew;
    for (const chunk_use *use = memory->chunks[touch->chunk]; use; use = use->next)
        if (use->bytes & touch->bytes)
            judge_early_touch(check, touch, &use->access,
                              (uint64_t)origin + lowest_byte(use->bytes & touch->bytes));
    const span_use *uses = memory->own->spans.items;
    uint64_t offset;
    for (size_t i = memory->own->spans.count;
         i-- && uses[i].access.work->number == check->early.number;)
        if (ts_spans_meet_bytes(&uses[i].spans, origin, touch->bytes, &offset))
            judge_early_touch(check, touch, &uses[i].access, offset);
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
        if (common && ts_is_settled(access->work, &use->access))
            use->bytes &= stands_for(access, &use->access) ? ~common : use->bytes;
        else if (common && (access->writes || use->access.writes))
            judge_touch(check, touch, &use->access,
                        touch->chunk * CHUNK_BYTES + lowest_byte(common) - touch->memory->skew);
        if (use->bytes)
            link = &use->next;
        else
            ts_drop_chunk_use(check, link);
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
        (buffer_naming){ts_kept_text(check, region->name),
                        type->kind == TS_TYPE_ARRAY ? ts_innermost_element(type)->size : 0};
}

void ts_stream_summary(void *state, const launch_check *summarised, const ts_summary *summary)
{
    const ts_launch *launch = summarised->launch;
    stream_check *check = state;
    if (!check->flags.launch)
        return;
    for (uint32_t i = 0; i < launch->region_count; i++)
        if (launch->regions[i].allocation < check->buffers.count)
            name_buffer(check, &launch->regions[i]);
    // A summary has no order, so a kernel's fences count as standing wherever they are needed.
    bool has_chains = summarised->traits.has_chains;
    ts_scope fenced = has_chains ? TS_SCOPE_SYSTEM : TS_SCOPE_BLOCK;
    check->flags.launch->signals = NULL;
    check->flags.launch->has_released |= has_chains;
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
            ts_take_spans(check, access, spans, next - first);
        ts_acquire_seen_flags(&check->flags, fenced);
    }
    free(spans);
}

static void visit_in_launch(stream_check *check, buffer *memory, const ts_region *region)
{
    ts_visit_buffer(memory, check->flags.launch);
    name_buffer(check, region);
    if (!memory->chunks) {
        memory->chunks = ts_alloc(ts_chunk_count(memory), sizeof *memory->chunks);
        memory->skew = region_skew(region);
    }
}

static void take_access(stream_check *check, launch_check *launch, const observation *seen,
                        bool is_early)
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
        if (is_early)
            test_before_wait(check, &touch);
        take_touch(check, &touch);
    }
}

void ts_stream_observe(void *state, launch_check *launch, const observation *seen)
{
    stream_check *check = state;
    const ts_site *site = &launch->launch->module->sites[seen->event->site];
    bool is_fence = seen->event->kind == TS_EVENT_FENCE;
    bool is_early = check->early.end && ts_is_before_wait(&check->early, launch, seen);
    if (seen->event->kind == TS_EVENT_SYNC || seen->event->kind == TS_EVENT_WARP)
        return;
    if (check->flags.fences.follows_warps)
        ts_follow_warp(&check->flags.fences, seen->event);
    if (launch->has_summary || seen->event->kind == TS_EVENT_ARRIVE ||
        (is_fence && site_does(site, "mbarrier_init")))
        return;
    check->flags.launch->has_released |= is_fence || releases(site);
    if (is_fence) // first, so that what it takes over is passed on too
        ts_acquire_seen_flags(&check->flags, site->scope);
    if (is_fence || releases(site))
        ts_release_so_far(&check->flags, site->scope);
    if (is_fence)
        return;
    if (seen->event->kind == TS_EVENT_ATOMIC ||
        (seen->event->kind == TS_EVENT_STORE && site->memory_order != TS_MEMORY_PLAIN))
        ts_note_signal(&check->flags);
    take_access(check, launch, seen, is_early);
    if (acquires(site))
        ts_acquire_seen_flags(&check->flags, site->scope);
}

void ts_stream_set_aside(void *state, launch_check *launch)
{
    stream_check *check = state;
    if (!check->flags.launch)
        return;
    check->flags.launch->has_waited = true;
    TS_PUSH(check->waiting, (waiting_fences){launch->launch, check->flags.fences});
    check->flags.fences = (launch_fences){0};
    check->early = (early_start){0};
    check->flags.launch = NULL;
}

// What follows a launch in its stream sees all that the launch could have seen.
void ts_stream_end_launch(void *state, launch_check *launch, const ts_status *status)
{
    (void)launch, (void)status;
    stream_check *check = state;
    stream_flags *flags = &check->flags;
    check->early = (early_start){0};
    ts_acquire_seen_flags(flags, TS_SCOPE_SYSTEM);
    ts_fences_free(&flags->fences);
    flags->launch = NULL;
}
