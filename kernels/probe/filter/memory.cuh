// Clears accesses: their bounds, that what they read was written, and that they race with none.
#pragma once

#include "costs.cuh"

PROBE_INLINE const filter_region *region_of(uint64_t address, uint32_t base)
{
    const filter_region *regions = (const filter_region *)__tilestep_filter.regions;
    uint32_t known =
        base ? __ldg((const uint32_t *)__tilestep_filter.bases + base - 1) : UINT32_MAX;
    if (known != UINT32_MAX)
        return regions + known;
    // The first is empty and lies at 0, so every address has one at or below it.
    uint32_t low = 0;
    for (uint32_t count = __tilestep_filter.region_count; count > 1; count -= count / 2)
        low += __ldg(&regions[low + count / 2].address) <= address ? count / 2 : 0;
    return regions + low;
}

PROBE_INLINE filter_region fetch_region(const filter_region *stored)
{
    union {
        filter_region region;
        uint4 parts[sizeof(filter_region) / sizeof(uint4)];
    } copy;
    for (uint32_t i = 0; i < sizeof copy / sizeof(uint4); i++)
        copy.parts[i] = __ldg((const uint4 *)stored + i);
    return copy.region;
}

PROBE_INLINE bool writes(uint32_t flags)
{
    return (flags & TS_TOUCH_KIND_BITS) != TS_TOUCH_READ;
}

PROBE_INLINE bool is_aligned(uint64_t address, uint32_t flags)
{
    uint32_t width = flags >> FILTER_WIDTH_SHIFT;
    return !(address & ((flags & FILTER_IS_PIECE ? min(width, 16U) : width) - 1)) &&
           !(flags & FILTER_IS_MISALIGNED);
}

PROBE_INLINE bool fits(const filter_region &region, uint64_t address, uint32_t flags)
{
    uint64_t offset = address - region.address;
    return is_aligned(address, flags) && offset < region.size &&
           flags >> FILTER_WIDTH_SHIFT <= region.size - offset &&
           !(region.space == FILTER_CONSTANT && writes(flags));
}

PROBE_INLINE void require_preparation(const filter_region &region, uint32_t flags)
{
    uint32_t width = flags >> FILTER_WIDTH_SHIFT, needs = 0;
    if (region.space != FILTER_SHARED) {
        needs |= region.loaded ? 0 : FILTER_NEEDS_READING;
        needs |= writes(flags) && !region.cells ? FILTER_NEEDS_WRITING : 0;
        width = max(width, FILTER_SMALLEST_GLOBAL_CELL);
    }
    if ((region.cells || needs) && width >> region.cell_shift == 0)
        needs |= FILTER_NEEDS_CELLS_OF_1 * width;
    if (needs) {
        atomicOr((uint32_t *)__tilestep_filter.needs + region.index, needs);
        __tilestep_filter_give_up();
    }
}

// A bitmap's bits for the bytes of one access, which may run on into a second word.
struct byte_bits {
    uint64_t word, bits;

    __device__ __forceinline__ byte_bits(uint64_t offset, uint32_t width)
        : word(offset / 32), bits(((1ULL << width) - 1) << offset % 32)
    {
    }

    __device__ __forceinline__ uint64_t missing_from(uint64_t bitmap) const
    {
        const uint32_t *words = (const uint32_t *)bitmap + word;
        return bits & ~(nearby(words) | (bits >> 32 ? (uint64_t)nearby(words + 1) << 32 : 0));
    }

    __device__ __forceinline__ void add_to(uint64_t bitmap) const
    {
        uint64_t missing = missing_from(bitmap);
        if ((uint32_t)missing)
            atomicOr((uint32_t *)bitmap + word, (uint32_t)missing);
        if (missing >> 32)
            atomicOr((uint32_t *)bitmap + word + 1, missing >> 32);
    }

    // An atomic that changes nothing sees past the caches.
    __device__ __forceinline__ bool lacks_any_of(uint64_t wanted, uint64_t bitmap) const
    {
        uint32_t *words = (uint32_t *)bitmap + word;
        return wanted & missing_from(bitmap) &&
               wanted & ~(atomicOr(words, 0) | (uint64_t)atomicOr(words + 1, 0) << 32);
    }
};

PROBE_INLINE void mark_bytes(const filter_region &region, uint64_t address, uint32_t site,
                             uint32_t flags)
{
    byte_bits bytes(address - region.address, flags >> FILTER_WIDTH_SHIFT);
    if (region.written && !(flags & TS_TOUCH_OVERWRITES)) {
        uint64_t unwritten = bytes.missing_from(region.written);
        if (unwritten && (!region.stored || bytes.lacks_any_of(unwritten, region.stored)))
            __tilestep_filter_own_doubt(site, flags);
    }
    bytes.add_to(writes(flags) ? region.stored : region.loaded);
    uint32_t done = writes(flags) ? FILTER_WAS_WRITTEN : FILTER_WAS_READ;
    done |= (flags & TS_TOUCH_KIND_BITS) == TS_TOUCH_EXCLUSIVE ? FILTER_WAS_STORED_TO : 0;
    uint32_t *noted = (uint32_t *)__tilestep_filter.needs + region.index;
    if (done & ~nearby(noted))
        atomicOr(noted, done);
}

struct cell_run {
    uint64_t *first;
    uint32_t count;
};

PROBE_INLINE cell_run cells_of(const filter_region &region, uint64_t address, uint32_t flags)
{
    uint64_t start = region.space == FILTER_SHARED ? (uint64_t)own_state[0] : 0;
    uint32_t shift = region.cell_shift;
    return {(uint64_t *)(start + region.cells) + ((address >> shift) - (region.address >> shift)),
            max(flags >> FILTER_WIDTH_SHIFT >> shift, 1U)};
}

// The loop ends, since a swap fails only when another has moved the cell on.
PROBE_INLINE void touch_cells(cell_run cells, uint32_t site, uint32_t flags)
{
    ts_toucher who = own_toucher();
#pragma unroll 1
    for (uint64_t *at = cells.first; at < cells.first + cells.count; at++) {
        ts_cell cell;
        ts_doubt doubt;
        for (uint64_t found = nearby(at), expected;;) {
            cell.bits = expected = found;
            doubt = ts_touch_cell(&cell, who, flags);
            if (cell.bits == expected ||
                (found = atomicCAS((unsigned long long *)at, expected, cell.bits)) == expected)
                break;
        }
        if (doubt)
            __tilestep_filter_doubt(site, flags, doubt, cell.seen.block);
    }
}

// The fields of a cp.async that has yet to be waited for.
struct __align__(8) pending_copy
{
    uint32_t first_cell; // counted from the start of the block's state
    uint16_t cell_count, group;
};

PROBE_INLINE pending_copy &pending(uint32_t number)
{
    return row_of<pending_copy>(FILTER_ROW_COPIES + number % FILTER_PENDING_COPIES);
}

PROBE_INLINE void remember_copy(cell_run cells)
{
    thread_clock &clock = row_of<thread_clock>(FILTER_ROW_CLOCK);
    if ((uint8_t)(clock.next_copy - clock.first_copy) == FILTER_PENDING_COPIES)
        __tilestep_filter_give_up();
    pending(clock.next_copy++) = {(uint32_t)(cells.first - (uint64_t *)own_state[0]),
                                  (uint16_t)cells.count, clock.group};
}

// Memory that is in no region, and that no other thread can write.
PROBE_ENTRY uint32_t __tilestep_filter_private(uint32_t site, uint32_t flags, uint64_t address)
{
    bool is_local = __isLocal((void *)address);
    bool is_allowed = is_aligned(address, flags) &&
                      (is_local || (__isGridConstant((void *)address) && !writes(flags)));
    if (!is_allowed || (is_local && flags & FILTER_WATCHES_STACK))
        __tilestep_filter_own_doubt(site, flags);
    return is_allowed;
}

// `base` is 0 or a slot plus 1. Returns whether the access may be made.
PROBE_ENTRY uint32_t __tilestep_filter_access(uint32_t site, uint32_t flags, uint64_t address,
                                              uint32_t base, uint32_t shape)
{
    uint32_t arrived = __activemask(), origin = origin_of(site, flags);
    filter_region region = fetch_region(region_of(address, base));
    bool is_good = fits(region, address, flags);
    uint32_t mask = __match_any_sync(arrived, (uint64_t)(is_good ? region.index + 1 : 0) << 40 |
                                                  (uint64_t)origin << FILTER_SITE_BITS | site);
    if (is_good) {
        require_preparation(region, flags);
        uint32_t twins = __match_any_sync(mask, (uint32_t)address);
        count_request(mask, twins, site, origin, flags, shape, address, region);
        if (is_first_of(twins)) {
            flags |= twins & (twins - 1) ? TS_TOUCH_BY_SEVERAL : 0;
            flags |= region.space == FILTER_SHARED ? TS_TOUCH_IN_SHARED : 0;
            if (region.space != FILTER_SHARED)
                mark_bytes(region, address, site, flags);
            if (region.cells)
                touch_cells(cells_of(region, address, flags), site, flags);
            if (flags & TS_TOUCH_TAKES_OFF)
                remember_copy(cells_of(region, address, flags));
        }
    } else {
        is_good = __tilestep_filter_private(site, flags, address);
    }
    __syncwarp(arrived);
    return is_good;
}
