// The race detector's memory: a chunk of records for every 128 bytes that a launch touches.
//
// A barrier orders all that came before it in shared memory, which is then forgotten. Most phases
// only read it, so such reads are merely listed, and entered in the chunks only if a write comes.
// Neither holds where copies and other blocks work on past a barrier.
#include "check/race.h"

#include <stdlib.h>

#include "check/async.h"

// Reads held back, in all blocks together; and in one block, however many there are.
enum { HELD_READS = 1 << 20, HELD_READS_PER_BLOCK = 512 };

typedef struct held_read {
    uint64_t step;
    accessor *accessor;
    int32_t base, inner, outer;
    uint32_t mask;
    uint16_t region;
    uint8_t warp, split;
} held_read;

// Bytes of a block's shared chunks. Zeroed it is empty.
typedef struct extent {
    int32_t low, high;
} extent;

typedef TS_VECTOR(history **) chunk_list;

typedef struct block_memory {
    extent written, held_extent; // in this phase
    TS_VECTOR(held_read) held;
    history **chunks;
    chunk_list used;
    uint32_t *sources; // per thread: the place that its latest cp.async read
} block_memory;

typedef struct launch_memory {
    history ***regions; // the chunks of each global region, once it is touched
    chunk_list used;
    ts_table races;
} launch_memory;

static bool overlap(extent a, extent b)
{
    return a.low < b.high && b.low < a.high;
}

static void widen(extent *whole, extent part)
{
    whole->low = whole->high ? TS_MIN(whole->low, part.low) : part.low;
    whole->high = TS_MAX(whole->high, part.high);
}

static history **use_chunk(history **chunks, int64_t index, chunk_list *used)
{
    if (!chunks[index])
        TS_PUSH(*used, &chunks[index]);
    return &chunks[index];
}

static void clear_chunks(chunk_list *used)
{
    for (size_t i = 0; i < used->count; i++)
        ts_shadow_clear(used->items[i]);
    used->count = 0;
}

static history **shared_chunks(const launch_check *check, block_memory *memory)
{
    if (!memory->chunks)
        memory->chunks = ts_alloc(check->shared_chunks, sizeof *memory->chunks);
    return memory->chunks;
}

static void enter_held_reads(launch_check *check, block_memory *memory, block_check *block)
{
    history **chunks = shared_chunks(check, memory);
    for (size_t i = 0; i < memory->held.count; i++) {
        const held_read *read = &memory->held.items[i];
        ts_event event = {.kind = TS_EVENT_LOAD,
                          .site = read->accessor->site,
                          .block = block->index,
                          .warp = read->warp,
                          .mask = read->mask,
                          .region = read->region,
                          .offsets = {read->base, read->inner, read->outer, read->split, NULL}};
        observation seen = {&event, read->step, block, block, read->accessor, .is_shared = true};
        const footprint *print =
            ts_footprint(check->footprints, check->launch, &event, &seen.chunk);
        seen.chunk += check->first_chunks[read->region];
        for (const piece *part = print->pieces; part < print->pieces + print->piece_count; part++)
            ts_shadow_add(check, use_chunk(chunks, seen.chunk + part->chunk, &memory->used), &seen,
                          part, false);
    }
    memory->held.count = 0;
    memory->held_extent = (extent){0};
}

static bool can_hold(const launch_check *check, const block_memory *memory, const ts_event *event)
{
    size_t count = memory->held.count;
    return !event->offsets.list && event->offsets.base == (int32_t)event->offsets.base &&
           (count < HELD_READS_PER_BLOCK || count * check->live_blocks < HELD_READS);
}

static void hold_read(block_memory *memory, const observation *seen)
{
    const ts_event *event = seen->event;
    const ts_offsets *offsets = &event->offsets;
    if (memory->held.count == memory->held.capacity)
        memory->held.items = ts_grow(memory->held.items, &memory->held.capacity,
                                     memory->held.count + 1, sizeof(held_read));
    memory->held.items[memory->held.count++] = (held_read){seen->step,
                                                           seen->accessor,
                                                           (int32_t)offsets->base,
                                                           offsets->inner,
                                                           offsets->outer,
                                                           event->mask,
                                                           (uint16_t)event->region,
                                                           (uint8_t)event->warp,
                                                           (uint8_t)offsets->split};
}

static void check_pieces(launch_check *check, launch_memory *launch, history **chunks,
                         chunk_list *used, const observation *seen)
{
    const footprint *print = seen->footprint;
    for (const piece *part = print->pieces; part < print->pieces + print->piece_count; part++) {
        history **chunk = use_chunk(chunks, seen->chunk + part->chunk, used);
        if (*chunk && seen->accessor->writes && !seen->accessor->agent)
            ts_relate_to_read(*chunk, seen, part);
        ts_meet_earlier(check, &launch->races, *chunk, seen, part);
        if (print->lanes_meet && seen->accessor->writes)
            ts_meet_own_lanes(check, &launch->races, seen, part);
        ts_shadow_add(check, chunk, seen, part, true);
    }
}

static void access_shared(launch_check *check, launch_memory *launch, block_memory *memory,
                          const observation *seen)
{
    int64_t origin = seen->chunk * CHUNK_BYTES;
    extent span = {(int32_t)(origin + seen->footprint->low),
                   (int32_t)(origin + seen->footprint->high)};
    observation again;
    if (seen->accessor->writes) {
        widen(&memory->written, span);
        if (overlap(memory->held_extent, span)) {
            enter_held_reads(check, memory, seen->block);
            again = *seen; // whose footprint has not lasted
            int64_t chunk;
            again.footprint = ts_footprint(check->footprints, check->launch, seen->event, &chunk);
            seen = &again;
        }
    } else if (!overlap(memory->written, span) && can_hold(check, memory, seen->event)) {
        widen(&memory->held_extent, span);
        hold_read(memory, seen);
        return;
    }
    check_pieces(check, launch, shared_chunks(check, memory), &memory->used, seen);
}

static void access_global(launch_check *check, launch_memory *launch, const observation *seen)
{
    const ts_region *region = &check->launch->regions[seen->event->region];
    if (region->space == TS_SPACE_CONST)
        return;
    const ts_event *event = seen->event;
    accessor *who = seen->accessor;
    if (!event->warp && event->mask & 1 && (!who->lead.is_known || event->block < who->lead.block))
        who->lead = (__typeof__(who->lead)){true, event->block, ts_lane_offset(&event->offsets, 0)};
    history ***chunks = &launch->regions[seen->event->region];
    if (!*chunks)
        *chunks = ts_alloc(region_chunks(region), sizeof **chunks);
    check_pieces(check, launch, *chunks, &launch->used, seen);
}

static void end_phase(block_memory *memory)
{
    clear_chunks(&memory->used);
    memory->held.count = 0;
    memory->written = memory->held_extent = (extent){0};
}

// Whoever gets a block of the heap comes after all who used it before it was freed.
static void forget_block(launch_check *check, launch_memory *launch, const ts_event *event)
{
    if (event->region >= check->launch->region_count || !launch->regions[event->region] ||
        !event->data)
        return;
    const ts_region *heap = &check->launch->regions[event->region];
    TS_EACH_LANE (lane, event->mask) {
        uint64_t size, at = (uint64_t)ts_lane_offset(&event->offsets, lane);
        memcpy(&size, event->data + lane * sizeof size, sizeof size);
        if (at > heap->size || size > heap->size - at)
            continue;
        at += region_skew(heap);
        for (uint64_t end = at + size, count; at < end; at += count) {
            count = TS_MIN(CHUNK_BYTES - at % CHUNK_BYTES, end - at);
            ts_shadow_forget(launch->regions[event->region][at / CHUNK_BYTES],
                             byte_range(at % CHUNK_BYTES, (unsigned)count));
        }
    }
}

static void access_memory(launch_check *check, launch_memory *launch, block_memory *memory,
                          const observation *seen)
{
    if (seen->is_shared && check->traits.has_async)
        check_pieces(check, launch, shared_chunks(check, memory), &memory->used, seen);
    else if (seen->is_shared)
        access_shared(check, launch, memory, seen);
    else
        access_global(check, launch, seen);
}

// A copy's values are not reported. Two cp.asyncs from one place store the same, so that place
// stands in for them.
static const uint8_t *values_of_copy(const launch_check *check, block_memory *memory,
                                     const observation *seen, uint8_t *values)
{
    const ts_event *event = seen->event;
    if (seen->accessor->agent != TS_AGENT_COPY)
        return NULL;
    if (!memory->sources)
        memory->sources = ts_alloc((size_t)check->warps * TS_WARP_SIZE, sizeof *memory->sources);
    uint32_t *sources = &memory->sources[event->warp * TS_WARP_SIZE];
    size_t width = seen->accessor->width;
    TS_EACH_LANE (lane, event->mask) {
        uint64_t place =
            (uint64_t)event->region << 32 ^ (uint64_t)ts_lane_offset(&event->offsets, lane);
        for (size_t at = 0; seen->accessor->writes && at < width; at += sizeof(uint32_t))
            memcpy(values + lane * width + at, &sources[lane], sizeof(uint32_t));
        sources[lane] = seen->accessor->writes ? 0 : (uint32_t)((place + 1) * GOLDEN_RATIO >> 32);
    }
    return values;
}

static void access_in_pipeline(launch_check *check, launch_memory *launch, block_memory *memory,
                               const observation *seen)
{
    seen->accessor->wait = ts_warp_async(check, seen->block, seen->event->warp)->wait;
    if (!seen->accessor->agent) {
        access_memory(check, launch, memory, seen);
        return;
    }
    uint8_t values[TS_WARP_SIZE * TS_MAX_ACCESS_BYTES];
    ts_event event = *seen->event;
    event.data = values_of_copy(check, memory, seen, values);
    observation copy = *seen;
    copy.event = &event;
    access_memory(check, launch, memory, &copy);
}

static uint32_t begin(launch_check *check, void *state)
{
    launch_memory *launch = state;
    launch->regions = ts_alloc(check->launch->region_count, sizeof *launch->regions);
    return ACCESS_KINDS | KIND(MALLOC) | (check->traits.has_async ? 0 : KIND(RELEASE));
}

static void observe(launch_check *check, void *state, void *block_state, const observation *seen)
{
    if (seen->accessor && check->traits.has_async)
        access_in_pipeline(check, state, block_state, seen);
    else if (seen->accessor)
        access_memory(check, state, block_state, seen);
    else if (seen->event->kind == TS_EVENT_MALLOC)
        forget_block(check, state, seen->event);
    else if (seen->event->kind == TS_EVENT_RELEASE && ts_releases_whole_block(seen))
        end_phase(block_state);
}

static void end_block(launch_check *check, void *block_state, block_check *block,
                      const ts_status *cut_short)
{
    (void)check, (void)block, (void)cut_short;
    block_memory *memory = block_state;
    end_phase(memory);
    free(memory->held.items);
    free(memory->used.items);
    free(memory->chunks);
    free(memory->sources);
}

static void end(launch_check *check, void *state, const ts_status *status)
{
    (void)status;
    launch_memory *launch = state;
    ts_report_races(check, &launch->races);
    ts_table_free(&launch->races);
    clear_chunks(&launch->used);
    free(launch->used.items);
    for (uint32_t i = 0; i < check->launch->region_count; i++)
        free(launch->regions[i]);
    free(launch->regions);
}

const analysis ts_race_analysis = {
    sizeof(launch_memory), sizeof(block_memory), begin, observe, end_block, end,
};
