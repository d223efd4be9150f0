// The bytes that a warp's access touches, cut into 128-byte chunks. It is worked out once for each
// pattern of addresses, so that the analyses spend their time per warp and not per lane.
#ifndef TILESTEP_CHECK_FOOTPRINT_H
#define TILESTEP_CHECK_FOOTPRINT_H

#include "check/check.h"

enum { CHUNK_BITS = 7, CHUNK_BYTES = 1 << CHUNK_BITS };

#define GOLDEN_RATIO 0x9e3779b97f4a7c15ULL // a multiplier that spreads keys over the high bits

__extension__ typedef unsigned __int128 byte_set; // a bit for each byte of a chunk

static inline byte_set byte_range(unsigned first, unsigned count)
{
    return (count == CHUNK_BYTES ? ~(byte_set)0 : ((byte_set)1 << count) - 1) << first;
}

// Neither of these takes an empty set.
static inline unsigned lowest_byte(byte_set bytes)
{
    uint64_t low = (uint64_t)bytes, high = (uint64_t)(bytes >> 64);
    return low ? __builtin_ctzll(low) : 64 + __builtin_ctzll(high);
}

static inline unsigned highest_byte(byte_set bytes)
{
    uint64_t low = (uint64_t)bytes, high = (uint64_t)(bytes >> 64);
    return high ? 127 - __builtin_clzll(high) : 63 - __builtin_clzll(low);
}

// Chunks are aligned in the address space, so a region may begin inside its first one.
static inline unsigned region_skew(const ts_region *region)
{
    return region->address % CHUNK_BYTES;
}

static inline uint64_t region_chunks(const ts_region *region)
{
    return (region_skew(region) + region->size + CHUNK_BYTES - 1) / CHUNK_BYTES;
}

// A ts_offsets in its compact form, modulo the size of a chunk.
typedef struct lane_pattern {
    uint8_t base, inner, outer, split;
} lane_pattern;

static inline unsigned lane_byte(lane_pattern pattern, unsigned lane)
{
    unsigned within = lane & ((1U << pattern.split) - 1), across = lane >> pattern.split;
    return (pattern.base + within * pattern.inner + across * pattern.outer) % CHUNK_BYTES;
}

// Some lanes of an access, all in one chunk.
typedef struct piece {
    byte_set bytes;
    int64_t chunk; // counted from that of the access's base
    uint32_t lanes;
    lane_pattern pattern;
} piece;

typedef struct footprint {
    uint64_t key[3];
    int64_t low, high; // the bytes it spans, counted from the start of the base's chunk
    uint32_t piece_count;
    bool lanes_meet; // two of them have the same address
    ts_cost cost;
    piece pieces[TS_WARP_SIZE];
} footprint;

typedef struct footprint_cache footprint_cache;

footprint_cache *ts_footprints_open(void);
void ts_footprints_close(footprint_cache *cache);

// Sets `base_chunk` to the chunk of the region from which the pieces count. The result lasts until
// the next call. It is NULL if a lane lies outside the region, as only a damaged recording has it.
const footprint *ts_footprint(footprint_cache *cache, const ts_launch *launch,
                              const ts_event *event, int64_t *base_chunk);

#endif
