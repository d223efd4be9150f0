#include "tiles/writes.h"

#include <stdlib.h>
#include <string.h>

#include "tiles/survey.h"
#include "trace/timeline_private.h"

enum { CHUNK_BYTES = 64 };

typedef struct chunk {
    struct chunk_key {
        uint32_t region, block;
        uint64_t number;
    } key;
    bool is_unsorted;
    TS_VECTOR(ts_write) writes;
} chunk;

// A global region, or a cluster's shared memory, whose writes are in the index.
typedef struct coverage {
    uint32_t key[2]; // a region and 0, or TS_NONE and the first block
    bool is_done;
} coverage;

typedef struct indexing {
    ts_write_index *index;
    uint32_t region, block;
    chunk *latest;
} indexing;

void ts_each_write(ts_timeline *timeline, uint32_t region,
                   void (*visit)(void *context, const ts_write *write), void *context)
{
    const ts_module *module = ts_timeline_launch(timeline)->launch.module;
    ts_walk walk;
    if (!ts_timeline_walk(timeline, TS_TRACK_WRITES, 0, &walk))
        return;
    walk.writes = ts_region_bit(region);
    ts_held_event held = {0};
    while (ts_walk_next(&walk, &held)) {
        const ts_event *event = &held.event;
        TS_EACH_LANE (lane, event->region == region ? event->mask : 0)
            visit(context, &(ts_write){(uint64_t)ts_lane_offset(&event->offsets, lane),
                                       module->sites[event->site].width, (uint32_t)walk.step,
                                       event->block, (uint16_t)(event->warp * TS_WARP_SIZE + lane),
                                       event->kind == TS_EVENT_ATOMIC});
    }
    free(held.bulk.data);
}

static void add_write(void *context, const ts_write *write)
{
    indexing *self = context;
    uint64_t last = (write->offset + write->size - 1) / CHUNK_BYTES;
    for (uint64_t number = write->offset / CHUNK_BYTES; number <= last; number++) {
        struct chunk_key key = {self->region, self->block, number};
        if (!self->latest || memcmp(&self->latest->key, &key, sizeof key) != 0)
            self->latest = ts_table_entry(&self->index->chunks, &key, sizeof key, sizeof(chunk));
        chunk *into = self->latest;
        into->is_unsorted |=
            into->writes.count && into->writes.items[into->writes.count - 1].step > write->step;
        TS_PUSH(into->writes, *write);
        self->index->bytes += sizeof *write;
    }
}

static void add_shared_writes(ts_tiles *tiles, const flow_graph *flow)
{
    indexing self = {.index = &tiles->writes};
    for (size_t i = 0; i < flow->accesses.count; i++) {
        const flow_access *access = &flow->accesses.items[i];
        self.region = access->region;
        self.block = access->block;
        TS_EACH_LANE (lane, access->left && ts_is_shared(tiles, access->region) ? access->mask : 0)
            add_write(&self,
                      &(ts_write){flow_lane_offset(access, lane), access->width, access->step,
                                  flow->block, flow_thread(access, lane), access->found != NULL});
    }
}

static void cover(ts_tiles *tiles, uint32_t region, uint32_t block, bool wants_taints)
{
    const ts_launch *launch = tiles->launch;
    bool is_shared = ts_is_shared(tiles, region);
    const uint32_t key[] = {is_shared ? TS_NONE : region,
                            is_shared ? ts_cluster_member(launch, block, 0) : 0};
    coverage *covered = ts_table_entry(&tiles->writes.covered, key, sizeof key, sizeof *covered);
    if (covered->is_done)
        return;
    covered->is_done = true;
    if (!is_shared)
        ts_each_write(tiles->timeline, region, add_write,
                      &(indexing){.index = &tiles->writes, .region = region});
    for (uint32_t rank = 0; is_shared && rank < ts_cluster_size(launch); rank++)
        add_shared_writes(
            tiles, ts_tiles_flow(tiles, ts_cluster_member(launch, block, rank), wants_taints));
}

static int compare_writes(const void *left, const void *right)
{
    const ts_write *a = left, *b = right;
    return a->step != b->step ? (a->step < b->step ? -1 : 1) : a->thread - b->thread;
}

static size_t writes_before(chunk *in, const ts_memory_bytes *wanted)
{
    if (in->is_unsorted)
        qsort(in->writes.items, in->writes.count, sizeof(ts_write), compare_writes);
    in->is_unsorted = false;
    const ts_write *writes = in->writes.items;
    return TS_LOWER_BOUND(i, in->writes.count,
                          writes[i].step < wanted->step || (writes[i].step == wanted->step &&
                                                            writes[i].thread < wanted->thread));
}

// Adds what a write put in the bytes that are wanted, element by element.
static uint32_t take_from(const flow_graph *flow, const ts_write *write, ts_memory_bytes *wanted,
                          ts_stored_bytes *found)
{
    uint32_t lane = write->thread % TS_WARP_SIZE, count = 0;
    const flow_access *store = flow->accesses.items + ts_flow_first_access(flow, write->step);
    const flow_access *end = flow->accesses.items + flow->accesses.count;
    while (store < end && store->step == write->step && !(store->left && store->mask >> lane & 1))
        store++;
    uint32_t last_element = TS_NONE;
    TS_EACH_LANE (byte, store < end && store->step == write->step ? wanted->bytes : 0) {
        uint64_t within = wanted->offset + byte - write->offset;
        if (within >= write->size)
            continue;
        uint32_t element = (uint32_t)within / store->element_size;
        if (element != last_element)
            found[count++] =
                (ts_stored_bytes){flow, store, ts_flow_stored(flow, store, lane, element, 0)};
        found[count - 1].value.bytes |= 1 << within % store->element_size;
        last_element = element;
        wanted->bytes &= ~(1 << byte);
    }
    return count;
}

static bool overlaps(const ts_write *write, const ts_memory_bytes *wanted)
{
    if (write->offset >= wanted->offset + FLOW_VALUE_BYTES ||
        write->offset + write->size <= wanted->offset)
        return false;
    uint64_t first = write->offset - TS_MIN(write->offset, wanted->offset);
    return wanted->bytes & flow_low_bytes(write->offset + write->size - wanted->offset) &
           ~flow_low_bytes(first);
}

uint32_t ts_find_stores(ts_tiles *tiles, ts_memory_bytes *wanted, bool wants_taints,
                        ts_stored_bytes found[FLOW_VALUE_BYTES])
{
    cover(tiles, wanted->region, wanted->block, wants_taints);
    struct chunk_key key = {wanted->region, ts_is_shared(tiles, wanted->region) ? wanted->block : 0,
                            wanted->offset / CHUNK_BYTES};
    chunk *in = ts_table_find(&tiles->writes.chunks, &key, sizeof key);
    uint32_t count = 0;
    for (size_t i = in ? writes_before(in, wanted) : 0; i-- && wanted->bytes;) {
        const ts_write *write = &in->writes.items[i];
        if (overlaps(write, wanted))
            count += take_from(ts_tiles_flow(tiles, write->block, wants_taints), write, wanted,
                               found + count);
    }
    return count;
}

ts_memory_bytes ts_loaded_bytes(const flow_graph *flow, flow_value value)
{
    const flow_node *node = &flow->nodes.items[value.node];
    const flow_access *load = &flow->accesses.items[node->in[0]];
    return (ts_memory_bytes){
        load->region, load->block, flow_lane_offset(load, value.lane) + node->in[1],
        value.bytes,  load->step,  flow_thread(load, value.lane)};
}

void ts_write_index_free(ts_write_index *index)
{
    for (size_t i = 0; i < index->chunks.entries.count; i++)
        free(((chunk *)index->chunks.entries.items[i])->writes.items);
    ts_table_free(&index->chunks);
    ts_table_free(&index->covered);
    *index = (ts_write_index){0};
}
