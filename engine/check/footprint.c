// Works out and remembers the footprints of accesses.
#include "check/footprint.h"

#include <stdlib.h>
#include <string.h>

enum { SLOT_BITS = 12, SLOTS = 1 << SLOT_BITS, CAPACITY = SLOTS / 2 };

#define FARTHEST_OFFSET ((int64_t)1 << 48) // no sum of two such offsets overflows

struct footprint_cache {
    uint16_t slots[SLOTS]; // indices into `known`, from 1
    uint32_t count;
    footprint known[CAPACITY + 1]; // the first serves accesses that have no pattern
};

footprint_cache *ts_footprints_open(void)
{
    return ts_alloc(1, sizeof(footprint_cache));
}

void ts_footprints_close(footprint_cache *cache)
{
    free(cache);
}

static bool is_near(int64_t offset)
{
    return offset > -FARTHEST_OFFSET && offset < FARTHEST_OFFSET;
}

static piece *piece_for(footprint *print, int64_t chunk, lane_pattern pattern)
{
    for (piece *part = print->pieces + print->piece_count; part-- != print->pieces;)
        if (part->chunk == chunk && part->pattern.base == pattern.base)
            return part;
    piece *part = &print->pieces[print->piece_count++];
    *part = (piece){.chunk = chunk, .pattern = pattern};
    return part;
}

// `origin` is the offset in the region at which the base's chunk starts.
static void measure(footprint *print, const ts_launch *launch, const ts_event *event,
                    int64_t origin)
{
    const ts_offsets *offsets = &event->offsets;
    unsigned width = launch->module->sites[event->site].width;
    lane_pattern pattern = {(uint8_t)(offsets->base - origin), (uint8_t)offsets->inner,
                            (uint8_t)offsets->outer, (uint8_t)offsets->split};
    print->low = INT64_MAX;
    print->high = INT64_MIN;
    print->piece_count = 0;
    print->lanes_meet = false;
    print->cost = ts_event_cost(launch, event);
    TS_EACH_LANE (lane, event->mask) {
        int64_t offset = ts_lane_offset(offsets, lane);
        int64_t position = is_near(offset) ? offset - origin : -FARTHEST_OFFSET;
        unsigned byte = (uint64_t)position % CHUNK_BYTES;
        if (offsets->list) // a piece for each address
            pattern = (lane_pattern){.base = (uint8_t)byte};
        piece *part = piece_for(print, position >> CHUNK_BITS, pattern);
        byte_set bytes = byte_range(byte, width);
        print->lanes_meet |= (part->bytes & bytes) != 0;
        part->bytes |= bytes;
        part->lanes |= 1U << lane;
        print->low = TS_MIN(print->low, position);
        print->high = TS_MAX(print->high, position + (int64_t)width);
    }
}

static const footprint *remembered(footprint_cache *cache, const ts_launch *launch,
                                   const ts_event *event, int64_t origin)
{
    const ts_offsets *offsets = &event->offsets;
    uint64_t strides = (uint64_t)(uint32_t)offsets->inner << 32 | (uint32_t)offsets->outer;
    uint64_t lanes = (uint64_t)event->mask << 32 | offsets->split << CHUNK_BITS |
                     (uint64_t)(offsets->base - origin);
    const ts_site *site = &launch->module->sites[event->site];
    uint64_t form = (uint64_t)ts_request_word(site) << 32 | (uint64_t)site->width << 16 |
                    (uint64_t)launch->regions[event->region].space << 8 | event->kind;
    uint64_t hash = ((strides * GOLDEN_RATIO ^ lanes) + (form << 10)) * GOLDEN_RATIO;
    unsigned slot = hash >> (64 - SLOT_BITS);
    for (; cache->slots[slot]; slot = (slot + 1) % SLOTS) {
        const footprint *print = &cache->known[cache->slots[slot]];
        if (print->key[0] == strides && print->key[1] == lanes && print->key[2] == form)
            return print;
    }
    if (cache->count == CAPACITY) {
        memset(cache->slots, 0, sizeof cache->slots);
        cache->count = 0;
        slot = hash >> (64 - SLOT_BITS);
    }
    cache->slots[slot] = (uint16_t)++cache->count;
    footprint *print = &cache->known[cache->count];
    memcpy(print->key, (uint64_t[]){strides, lanes, form}, sizeof print->key);
    measure(print, launch, event, origin);
    return print;
}

const footprint *ts_footprint(footprint_cache *cache, const ts_launch *launch,
                              const ts_event *event, int64_t *base_chunk)
{
    const ts_region *region = &launch->regions[event->region];
    int64_t base = event->offsets.list ? 0 : event->offsets.base;
    if (!is_near(base))
        return NULL;
    *base_chunk = (base + region_skew(region)) >> CHUNK_BITS;
    int64_t origin = *base_chunk * CHUNK_BYTES - region_skew(region);

    const footprint *print = cache->known;
    if (event->offsets.list)
        measure(cache->known, launch, event, origin);
    else
        print = remembered(cache, launch, event, origin);
    bool is_inside = origin + print->low >= 0 && (uint64_t)(origin + print->high) <= region->size;
    return is_inside ? print : NULL;
}
