// The race detector's memory: a chunk of records for every 128 bytes that a launch touches.
//
// A barrier orders all that came before it in shared memory, which is then forgotten. Most phases
// only read it, so such reads are merely listed, and entered in the chunks only if a write comes.
#include "check/race.h"

#include <stdlib.h>

#include "check/order.h"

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
        observation seen = {&event, read->step, block, read->accessor, .is_shared = true};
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
        if (*chunk && seen->accessor->writes)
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

static uint32_t begin(launch_check *check, void *state)
{
    launch_memory *launch = state;
    launch->regions = ts_alloc(check->launch->region_count, sizeof *launch->regions);
    return check->traits.has_untraced_ordering ? 0 : ACCESS_KINDS | KIND(RELEASE);
}

static void observe(launch_check *check, void *state, void *block_state, const observation *seen)
{
    if (seen->is_shared)
        access_shared(check, state, block_state, seen);
    else if (seen->accessor)
        access_global(check, state, seen);
    else if (ts_releases_whole_block(seen))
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
