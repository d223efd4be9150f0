// The probes around a load, a store or an atomic.
#pragma once

#include "cluster.cuh"
#include "flags.cuh"
#include "pace.cuh"

PROBE_INLINE probe_range range_at(uint64_t address)
{
    const probe_range *ranges = (const probe_range *)control().ranges;
    uint32_t low = 0, high = control().range_count;
    while (low < high) {
        uint32_t middle = (low + high) / 2;
        if (ranges[middle].address <= address)
            low = middle + 1;
        else
            high = middle;
    }
    return low ? ranges[low - 1] : probe_range{};
}

// Memory that is in no region, and that no other thread can write.
PROBE_INLINE bool is_private_address(uint64_t address)
{
    return __isLocal((void *)address) || __isGridConstant((void *)address);
}

PROBE_INLINE bool is_aligned(uint64_t address, uint32_t flags)
{
    uint32_t width = flags & PROBE_WIDTH_BITS;
    uint32_t alignment = flags & PROBE_PIECE ? min(width, 16U) : width;
    alignment = flags >> PROBE_PIECE_SHIFT ? flags >> PROBE_PIECE_SHIFT : alignment;
    return !(address & (alignment - 1)) && !(flags & PROBE_MISALIGNED);
}

// `base` is an address if `base_size` is given, and otherwise 0 or a base's number plus 1.
PROBE_INLINE bool is_allowed(uint64_t address, uint32_t flags, uint64_t base, uint32_t base_size)
{
    uint32_t width = flags & PROBE_WIDTH_BITS;
    if (!is_aligned(address, flags))
        return false;
    address = in_rank(address, 0);
    probe_range range{base, base_size, base_size};
    if (base && !base_size)
        range = ((const probe_range *)control().bases)[base - 1];
    if (!range.address && is_private_address(address))
        return __isLocal((void *)address) || !(flags & PROBE_WRITES);
    if (!range.address)
        range = range_at(address);
    uint64_t offset = address - range.address;
    uint64_t size = flags & PROBE_WRITES ? range.writable_size : range.size;
    return offset < size && width <= size - offset;
}

PROBE_ENTRY uint32_t __tilestep_allows(uint32_t flags, uint64_t address)
{
    return is_allowed(address, flags, 0, 0);
}

struct pattern {
    uint64_t base;
    int32_t inner, outer;
    uint32_t split;
};

PROBE_INLINE pattern find_pattern(const group &lanes, uint64_t address)
{
    uint64_t first = lanes.from_leader(address);
    uint32_t neighbour = lanes.mask >> lanes.leader & 2 ? lanes.leader + 1 : lanes.leader;
    int32_t inner = (int32_t)(__shfl_sync(lanes.mask, (uint32_t)address, neighbour) - first);
    uint64_t base = first - (int64_t)inner * lanes.leader;
    uint32_t strays = __ballot_sync(lanes.mask, address != base + (int64_t)inner * lanes.lane);
    if (!strays)
        return {base, inner, 0, PROBE_ONE_RUN};
    // The first lane that breaks the stride tells where a run ends.
    uint32_t run = __ffs(strays) - 1, split = __ffs(run) - 1;
    int32_t outer = (int32_t)(__shfl_sync(lanes.mask, (uint32_t)address, run) - base);
    uint64_t expected = base + (int64_t)inner * (lanes.lane & ((1U << split) - 1)) +
                        (int64_t)outer * (lanes.lane >> split);
    return {base, inner, outer, __all_sync(lanes.mask, address == expected) ? split : PROBE_LISTED};
}

PROBE_INLINE lane_value read_cell(uint64_t address, uint32_t width)
{
    if (width == 1)
        return {fresh(*(const uint8_t *)address)};
    if (width == 2)
        return {fresh(*(const uint16_t *)address)};
    if (width == 4)
        return {fresh(*(const uint32_t *)address)};
    const uint64_t *parts = (const uint64_t *)address;
    return {fresh(parts[0]), width > 8 ? fresh(parts[1]) : 0, width > 16 ? fresh(parts[2]) : 0,
            width > 16 ? fresh(parts[3]) : 0};
}

// Ordered accesses to a block's shared memory wait only for each other, unless others can reach it.
template <class Action>
PROBE_INLINE void for_locks(const group &lanes, uint64_t address, Action act)
{
    uint32_t in_shared = __ballot_sync(lanes.mask, __isShared((void *)address) && !has_clusters());
    if (lanes.rank == 0 && in_shared != lanes.mask)
        act(&control().lock);
    if (lanes.rank == 0 && in_shared)
        act(&this_block()->lock);
    __syncwarp(lanes.mask);
}

PROBE_ENTRY void __tilestep_log_access(uint32_t mask, probe_record_type type, uint32_t site,
                                       uint32_t flags, uint64_t address, uint64_t part0,
                                       uint64_t part1, uint64_t part2, uint64_t part3)
{
    group lanes(mask);
    pattern found = find_pattern(lanes, address);
    uint32_t width = flags & PROBE_WIDTH_BITS;
    uint32_t address_rows = found.split == PROBE_LISTED ? 2 : 0;
    uint32_t value_rows = flags & PROBE_VALUES ? (width + 3) / 4 : 0;
    uint32_t after_rows = flags & PROBE_ATOMIC ? value_rows : 0;
    uint32_t words = PROBE_HEADER_WORDS + PROBE_PATTERN_WORDS +
                     (address_rows + value_rows + after_rows) * lanes.size;
    lane_value after = after_rows ? read_cell(address, width) : lane_value{};
    uint64_t position = reserve(lanes, words);
    if (flags & PROBE_ORDERED) {
        __threadfence();
        for_locks(lanes, address, unlock);
    }
    make_room(position + words);

    uint32_t first_word = shape(type, words, found.split), block = block_number();
#pragma unroll 1
    for (uint32_t i = lanes.rank; i < PROBE_HEADER_WORDS + PROBE_PATTERN_WORDS; i += lanes.size)
        put(position + i, i < PROBE_HEADER_WORDS
                              ? pick(i, first_word, site, block, mask)
                              : pick(i, found.base, found.base >> 32, found.inner, found.outer));
    position += PROBE_HEADER_WORDS + PROBE_PATTERN_WORDS;
    position = put_rows(lanes, position, address_rows, {address});
    position = put_rows(lanes, position, value_rows, {part0, part1, part2, part3});
    put_rows(lanes, position, after_rows, after);
}

PROBE_INLINE bool holds_filler(uint64_t address, uint32_t width)
{
    if (width == 1 || address % 2)
        return width > 1 || *(const volatile uint8_t *)address == PROBE_FILLER;
    bool holds = false;
#pragma unroll 1
    for (uint32_t at = 0; at < width; at += 2)
        holds |= *(const volatile uint16_t *)(address + at) == PROBE_FILLER * 0x101;
    return holds;
}

PROBE_INLINE bool logs_on_stack(uint64_t address, uint32_t flags)
{
    return __isLocal((void *)address) &&
           (flags & PROBE_LOGS_STACK ||
            (flags & PROBE_LOGS_FILLED && holds_filler(address, flags & PROBE_WIDTH_BITS)));
}

// Returns 0 if the access must be skipped, and otherwise a token for __tilestep_accessed: the
// lanes that hold a lock together, or else any lanes.
PROBE_ENTRY uint32_t __tilestep_access(uint32_t site, uint32_t flags, uint64_t address,
                                       uint64_t base, uint32_t base_size, uint64_t part0,
                                       uint64_t part1, uint64_t part2, uint64_t part3)
{
    uint32_t arrived = lanes_at(site);
    bool allowed = is_allowed(address, flags, base, base_size);
    bool is_private = is_private_address(address);
    uint32_t bad = __ballot_sync(arrived, !allowed);
    uint32_t misaligned = __ballot_sync(arrived, !is_aligned(address, flags));
    uint32_t logged = __ballot_sync(arrived, allowed && is_traced() && !(flags & PROBE_UNLOGGED) &&
                                                 (!is_private || logs_on_stack(address, flags)));
    uint32_t private_lanes = __ballot_sync(arrived, is_private);
    // Touching the shared memory of a block that has gone would end the kernel.
    bool is_gone = allowed && owner_has_exited(address);
    uint32_t gone = __ballot_sync(arrived, is_gone);
    if (flags & PROBE_MAY_SIGNAL && !is_traced())
        heed_host(group(arrived), allowed ? address : 0);
    if (!allowed) {
        bool is_off = misaligned >> thread_number() % 32 & 1;
        __tilestep_log_access(is_off ? misaligned : bad & ~misaligned,
                              is_off ? PROBE_RECORD_MISALIGNED : PROBE_RECORD_BAD_ACCESS, site, 0,
                              address, 0, 0, 0, 0);
    } else if (is_gone) {
        if (!(flags & PROBE_UNLOGGED))
            __tilestep_log_access(gone, PROBE_RECORD_ACCESS, site,
                                  flags & (PROBE_WIDTH_BITS | PROBE_VALUES), address, part0, part1,
                                  part2, part3);
        return 0;
    } else if (logged >> thread_number() % 32 & 1) {
        uint32_t mask = logged & ~gone & (is_private ? private_lanes : ~private_lanes);
        if (is_private || !(flags & PROBE_LOGS_LATER)) {
            // A load from the stack is logged before it has a value.
            uint32_t values = is_private && !(flags & PROBE_WRITES) ? 0 : PROBE_VALUES;
            __tilestep_log_access(mask, PROBE_RECORD_ACCESS, site,
                                  flags & (PROBE_WIDTH_BITS | values), address, part0, part1, part2,
                                  part3);
        } else if (control().turns) {
            __tilestep_wait_for_turn(site);
        } else if (flags & PROBE_ORDERED) {
            for_locks(group(mask), address, __tilestep_wait_for_lock);
            heed_host(group(mask), address);
            __threadfence();
            return mask;
        }
    }
    return allowed && !owner_has_exited(address) ? arrived : 0;
}

PROBE_ENTRY void __tilestep_accessed(uint32_t site, uint32_t flags, uint64_t address,
                                     uint32_t token, uint64_t part0, uint64_t part1, uint64_t part2,
                                     uint64_t part3)
{
    if (!is_traced() || is_private_address(address))
        return;
    // A forced schedule orders accesses by itself.
    if (control().turns)
        flags &= ~PROBE_ORDERED;
    if (flags & PROBE_ORDERED) {
        __threadfence();
        __syncwarp(token);
    }
    __tilestep_log_access(flags & PROBE_ORDERED ? token : lanes_at(site), PROBE_RECORD_ACCESS, site,
                          flags, address, part0, part1, part2, part3);
    end_turn();
}
