// What a request costs, by the rules of engine/check/cost.c.
#pragma once

#include "state.cuh"

// A ts_request_shape, from its word.
struct filter_shape {
    uint32_t merged_width, merged_offset, line_pieces, is_free;

    __device__ __forceinline__ filter_shape(uint32_t word)
        : merged_width(word & 0xff), merged_offset(word >> 8 & 0xff),
          line_pieces(word >> 16 & 0xff), is_free(word >> 24)
    {
    }
};

PROBE_INLINE bool is_first_of(uint32_t lanes)
{
    return !(lanes & ((1U << thread_number() % 32) - 1));
}

// `twins` are the lanes with this lane's address.
PROBE_INLINE bool reads_in_pairs(uint32_t mask, uint32_t twins, uint32_t distance)
{
    uint32_t partner = 1U << (thread_number() % 32 ^ distance);
    return __all_sync(mask, !(mask & partner) || twins & partner);
}

// A group of lanes takes as many passes as its fullest bank has words.
PROBE_INLINE void count_passes(uint32_t mask, uint32_t twins, uint32_t address, uint32_t flags,
                               filter_shape shape, filter_key *key)
{
    uint32_t width = max(flags >> FILTER_WIDTH_SHIFT, shape.merged_width), group_size = 32,
             own_group = ~0U;
    address -= shape.merged_offset;
    if (width > 4) {
        bool is_paired = reads_in_pairs(mask, twins, 1) | reads_in_pairs(mask, twins, 2);
        group_size = (128 << ((flags & TS_TOUCH_KIND_BITS) == TS_TOUCH_READ && is_paired)) / width;
        own_group = ~0U >> (32 - group_size) << (thread_number() % 32 & -group_size);
    }
    if (shape.line_pieces > 1) {
        uint32_t lane = thread_number() % 32, across = shape.line_pieces;
        own_group =
            __match_any_sync(mask, (lane % across * (32 / across) + lane / across) / group_size);
    }
    if (width < 4)
        twins = __match_any_sync(mask, address / 4);
    uint32_t words = __ballot_sync(mask, is_first_of(twins & own_group));
    uint32_t in_bank = __popc(__match_any_sync(mask, address / 4 % 32) & words & own_group);
    uint32_t spent = 0, needed = 0;
    for (uint32_t pass = 0, waiting; (waiting = __ballot_sync(mask, in_bank > pass)); pass++) {
        spent += __popc(__ballot_sync(mask, in_bank > pass && is_first_of(waiting & own_group)));
        needed = pass ? needed : spent;
    }
    key->of.spent = spent;
    key->of.needed = needed;
}

// For the lanes in `mask`, which make one request to one region.
PROBE_INLINE void count_request(uint32_t mask, uint32_t twins, uint32_t site, uint32_t origin,
                                uint32_t flags, filter_shape shape, uint64_t address,
                                const filter_region &region)
{
    if (shape.is_free)
        return;
    constexpr uint32_t sector_bytes = 32;
    filter_key key{};
    key.of.site = site;
    key.of.origin = origin;
    key.of.space = region.space + 1;
    key.of.last_lane = __popc(mask) - 1;
    if (region.space == FILTER_SHARED)
        count_passes(mask, twins, (uint32_t)address, flags, shape, &key);
    if (region.space == FILTER_GLOBAL || flags & FILTER_IS_ATOMIC) {
        uint32_t distinct = __popc(__ballot_sync(mask, is_first_of(twins)));
        key.of.contended = flags & FILTER_IS_ATOMIC ? __popc(mask) - distinct : 0;
        if (region.space == FILTER_GLOBAL) {
            uint32_t sharers = __match_any_sync(mask, (uint32_t)(address / sector_bytes));
            key.of.spent = __popc(__ballot_sync(mask, is_first_of(sharers)));
            key.of.needed =
                (distinct * (flags >> FILTER_WIDTH_SHIFT) + sector_bytes - 1) / sector_bytes;
        }
    }
    if (is_first_of(mask))
        tally(key, processor() & (__tilestep_filter.tally_copies - 1), region.index,
              address - region.address);
}
