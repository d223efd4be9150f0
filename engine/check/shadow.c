// Keeps a chunk's records, and thins them so that memory follows the data and not the run's length.
//
// Without chains, only a barrier orders two warps and nothing orders two blocks. The latest
// accesses to a cell by two warps of each of two blocks then stand for all: whoever races with an
// older one races with one of these. With chains any thread may be the one that is left out, so
// an access goes only once a later one to its cell is ordered after it.
#include "check/shadow.h"

#include <stdlib.h>

#include "check/order.h"

enum { KEPT_WARPS = 32, FIRST_THINNING = 8, RECENT_RECORDS = 4, WITNESSES = 2, CROWD = 256 };

typedef struct keeper {
    uint32_t block, warp, lanes;
} keeper;

// The threads whose accesses to one cell are being kept.
typedef struct cell_keepers {
    keeper warps[KEPT_WARPS];
} cell_keepers;

typedef struct thinning {
    bool keeps_many, is_shared;
    uint32_t width;
    byte_set settled;
    uint8_t counts[CHUNK_BYTES];
    cell_keepers *cells;
} thinning;

static history *resized(history *past, accessor *who, uint32_t capacity)
{
    size_t values = who->kind == TS_EVENT_STORE ? CHUNK_BYTES : 0;
    history *grown = ts_resize(past, 1, sizeof *past + capacity * sizeof(record) + values);
    if (past)
        memmove(grown->records + capacity, stored_values(grown), values);
    else
        *grown = (history){.accessor = who};
    grown->capacity = capacity;
    return grown;
}

// Asked of each lane of each record, from the latest back.
static bool is_needed(thinning *thin, const record *entry, uint32_t lane)
{
    unsigned byte = lane_byte(entry->pattern, lane), count = thin->counts[byte];
    keeper *warps = thin->cells[byte].warps;
    unsigned of_block = 0;
    for (unsigned i = 0; i < count; i++) {
        if (warps[i].block != entry->block)
            continue;
        of_block++;
        if (warps[i].warp == entry->warp) {
            bool is_new = !(warps[i].lanes >> lane & 1);
            warps[i].lanes |= 1U << lane;
            return is_new;
        }
    }
    if (count == KEPT_WARPS)
        return false;
    if (!thin->keeps_many) {
        if ((thin->settled >> byte & 1) || of_block == WITNESSES)
            return false;
        if (count && (thin->is_shared || !of_block))
            thin->settled |= byte_range(byte, thin->width);
    }
    warps[thin->counts[byte]++] = (keeper){entry->block, entry->warp, 1U << lane};
    return true;
}

// Drops the lanes that happen before the current access to the same cell, which replaces them.
static void drop_superseded(const launch_check *check, history *past, const observation *seen,
                            const piece *part)
{
    uint8_t lane_at[CHUNK_BYTES];
    memset(lane_at, TS_WARP_SIZE, sizeof lane_at);
    TS_EACH_LANE (lane, part->lanes)
        lane_at[lane_byte(part->pattern, lane)] = (uint8_t)lane;
    uint32_t first_thread = seen->event->warp * TS_WARP_SIZE;
    for (record *entry = past->records; entry < past->records + past->count; entry++) {
        TS_EACH_LANE (lane, entry->lanes) {
            uint32_t heir = lane_at[lane_byte(entry->pattern, lane)];
            thread_access earlier = {entry->step, entry->block, entry->warp * TS_WARP_SIZE + lane,
                                     .accessor = past->accessor->agent ? past->accessor : NULL};
            if (heir < TS_WARP_SIZE &&
                ts_precedence(check, &earlier, seen->block, first_thread + heir) == ORDERED)
                entry->lanes &= ~(1U << lane);
        }
    }
}

static void close_ranks(history *past)
{
    uint32_t kept = 0;
    for (uint32_t i = 0; i < past->count; i++)
        if (past->records[i].lanes)
            past->records[kept++] = past->records[i];
    past->count = kept;
}

static bool is_repeat(const record *a, const record *b)
{
    return a->block == b->block && a->warp == b->warp && same_pattern(a->pattern, b->pattern);
}

// Drops the lanes that their own threads have repeated.
static void drop_repeats(history *past)
{
    struct {
        const record *latest;
        uint32_t lanes;
    } * slots;
    size_t count = (size_t)past->capacity * 2;
    slots = ts_alloc(count, sizeof *slots);
    for (record *entry = past->records + past->count; entry-- != past->records;) {
        uint32_t pattern;
        memcpy(&pattern, &entry->pattern, sizeof pattern);
        uint64_t key = ((uint64_t)entry->block * TS_MAX_BLOCK_WARPS + entry->warp) << 32 | pattern;
        size_t at = ((key ^ key >> 29) * GOLDEN_RATIO >> 32) % count;
        while (slots[at].latest && !is_repeat(slots[at].latest, entry))
            at = (at + 1) % count;
        slots[at].latest = entry;
        entry->lanes &= ~slots[at].lanes;
        slots[at].lanes |= entry->lanes;
    }
    free(slots);
}

static void keep_witnesses(const launch_check *check, history *past, bool is_shared)
{
    cell_keepers cells[CHUNK_BYTES];
    thinning thin = {.is_shared = is_shared, .width = past->accessor->width, .cells = cells};
    // A compare-and-swap looks for its own thread's read.
    thin.keeps_many = check->traits.has_compare_and_swap && !past->accessor->writes;
    for (record *entry = past->records + past->count; entry-- != past->records;)
        TS_EACH_LANE (lane, entry->lanes)
            if (!is_needed(&thin, entry, lane))
                entry->lanes &= ~(1U << lane);
    past->settled = thin.settled;
}

// Where nothing orders two clusters, any thread is unordered with one of two that touched a cell.
static void settle_between_clusters(const launch_check *check, history *past)
{
    uint32_t first_cluster = ts_cluster_member(check->launch, past->records[0].block, 0);
    byte_set touched[2] = {0}; // by that cluster, and by any other
    for (const record *entry = past->records; entry < past->records + past->count; entry++) {
        bool is_other = ts_cluster_member(check->launch, entry->block, 0) != first_cluster;
        TS_EACH_LANE (lane, entry->lanes)
            touched[is_other] |= byte_range(lane_byte(entry->pattern, lane), past->accessor->width);
    }
    past->settled = touched[0] & touched[1];
}

static void thin_out(const launch_check *check, history *past, const observation *seen,
                     const piece *current)
{
    const kernel_traits *traits = &check->traits;
    if (!traits->has_chains && !traits->has_async) {
        keep_witnesses(check, past, seen->is_shared);
    } else {
        drop_repeats(past);
        if (current)
            drop_superseded(check, past, seen, current);
        if (!seen->is_shared && !traits->links_blocks && !traits->has_compare_and_swap)
            settle_between_clusters(check, past);
    }
    close_ranks(past);
}

// Whoever races with an access that came before a plain store races with the store as well.
static void drop_overwritten(const launch_check *check, history *chunk, const observation *seen,
                             const piece *part)
{
    for (history *past = chunk; past; past = past->next) {
        if (past->count < CROWD || past->accessor->width > seen->accessor->width ||
            !(past->bytes & part->bytes))
            continue;
        drop_superseded(check, past, seen, part);
        close_ranks(past);
    }
}

// A loop that touches the same cells again takes no more room.
static void forget_repeat(history *past, const record *again)
{
    uint32_t oldest = past->count - TS_MIN(past->count, RECENT_RECORDS);
    for (uint32_t i = past->count; i-- > oldest;) {
        record *entry = &past->records[i];
        if (is_repeat(entry, again) && !(entry->lanes & ~again->lanes)) {
            memmove(entry, entry + 1, (--past->count - i) * sizeof *entry);
            return;
        }
    }
}

static void keep_values(history *past, const ts_event *event, const piece *part)
{
    size_t width = past->accessor->width;
    uint8_t *values = stored_values(past);
    unsigned lowest = first_lane(part->lanes), count = lane_count(part->lanes);
    unsigned start = lane_byte(part->pattern, lowest);
    bool is_one_run = part->pattern.inner == width &&
                      (part->lanes >> lowest) + 1ULL == 1ULL << count &&
                      lowest >> part->pattern.split == (lowest + count - 1) >> part->pattern.split;
    if (is_one_run) {
        memcpy(values + start, event->data + lowest * width,
               TS_MIN(count * width, CHUNK_BYTES - start));
        return;
    }
    TS_EACH_LANE (lane, part->lanes) {
        unsigned byte = lane_byte(part->pattern, lane);
        memcpy(values + byte, event->data + lane * width, TS_MIN(width, CHUNK_BYTES - byte));
    }
}

void ts_shadow_add(const launch_check *check, history **chunk, const observation *seen,
                   const piece *part, bool is_current)
{
    const ts_event *event = seen->event;
    if (check->traits.has_chains && !check->traits.has_async && event->kind == TS_EVENT_STORE &&
        seen->accessor->strength == STRENGTH_PLAIN)
        drop_overwritten(check, *chunk, seen, part);
    history **link = chunk;
    while (*link && (*link)->accessor != seen->accessor)
        link = &(*link)->next;
    if (!*link)
        *link = resized(NULL, seen->accessor, 2);
    history *past = *link;
    if (event->kind == TS_EVENT_STORE && event->data)
        keep_values(past, event, part);
    if (!(part->bytes & ~past->settled))
        return;

    record entry = {seen->step,
                    event->block,
                    part->lanes,
                    part->pattern,
                    (uint8_t)event->warp,
                    (uint8_t)lowest_byte(part->bytes),
                    (uint8_t)highest_byte(part->bytes)};
    forget_repeat(past, &entry);
    if (past->count == past->capacity) {
        if (past->count >= FIRST_THINNING)
            thin_out(check, past, seen, is_current ? part : NULL);
        if (past->count > past->capacity / 2)
            *link = past = resized(past, past->accessor, past->capacity * 2);
    }
    past->records[past->count++] = entry;
    past->bytes |= part->bytes;
}

void ts_shadow_forget(history *chunk, byte_set bytes)
{
    for (history *past = chunk; past; past = past->next) {
        if (!(past->bytes & bytes))
            continue;
        for (record *entry = past->records; entry < past->records + past->count; entry++)
            TS_EACH_LANE (lane, entry->lanes)
                if (bytes >> lane_byte(entry->pattern, lane) & 1)
                    entry->lanes &= ~(1U << lane);
        close_ranks(past);
        past->settled &= ~bytes;
    }
}

void ts_shadow_clear(history **chunk)
{
    while (*chunk) {
        history *past = *chunk;
        *chunk = past->next;
        free(past);
    }
}
