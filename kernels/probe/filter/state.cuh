// What the filter keeps of each block and thread, and how it tells the host what it has seen.
#pragma once

#include "../log.cuh"
#include "protocol.h"

extern "C" {
__constant__ filter_control __tilestep_filter;
}

// So large that the kernel's own shared memory keeps its alignment.
static __shared__ __align__(128) filter_block *own_state[16];

constexpr uint64_t golden_ratio = 0x9e3779b97f4a7c15;

// Each word of a thread's own lies beside its neighbours'.
template <class T = uint64_t>
PROBE_INLINE T &row_of(uint32_t row, uint32_t thread = thread_number())
{
    return *(T *)((uint64_t *)(own_state[0] + 1) + row * __tilestep_filter.thread_stride + thread);
}

struct __align__(8) thread_clock
{
    uint16_t epoch, warp_epoch;
    uint16_t group;                // of cp.async
    uint8_t first_copy, next_copy; // pending
};

struct __align__(8) thread_caller
{
    uint32_t origin; // the latest call from a line of the user's
    uint32_t path;   // a hash of all the calls under way
};

PROBE_INLINE ts_toucher own_toucher()
{
    thread_clock clock = row_of<thread_clock>(FILTER_ROW_CLOCK);
    return {block_number(), thread_number(), clock.epoch, clock.warp_epoch};
}

PROBE_INLINE uint32_t origin_of(uint32_t site, uint32_t flags)
{
    return flags & FILTER_HAS_LINE ? site : row_of<thread_caller>(FILTER_ROW_CALLER).origin;
}

// As fresh as the block's own processor has it, which is all that the cells' rule needs.
template <class T> PROBE_INLINE T nearby(const T *address)
{
    return __ldca(address);
}

PROBE_INLINE uint32_t processor()
{
    uint32_t number;
    asm("mov.u32 %0, %%smid;" : "=r"(number));
    return number;
}

// The host puts memory back, and tries again or traces the launch.
PROBE_ENTRY void __tilestep_filter_give_up()
{
    *(volatile uint32_t *)&control().stop = 1;
    end_thread();
}

// Processors count in copies of their own, as far as there is room, so that they seldom collide.
PROBE_INLINE void tally(filter_key key, uint32_t copy, uint32_t region, uint64_t offset)
{
    constexpr uint32_t most_probes = 256;
    uint32_t at = (key.bits + copy * golden_ratio) * golden_ratio >> 32;
#pragma unroll 1
    for (uint32_t probes = 0; probes < most_probes; probes++, at++) {
        filter_tally *entry =
            (filter_tally *)__tilestep_filter.tallies + (at & __tilestep_filter.tally_mask);
        uint64_t found = nearby(&entry->key.bits);
        if (!found && !(found = atomicCAS((unsigned long long *)&entry->key.bits, 0, key.bits))) {
            entry->block = block_number();
            entry->thread = thread_number();
            entry->region = region;
            entry->offset = offset;
            found = key.bits;
        }
        if (found != key.bits)
            continue;
        if (key.of.space)
            atomicAdd((unsigned long long *)&entry->count, 1);
        return;
    }
    __tilestep_filter_give_up();
}

PROBE_ENTRY void __tilestep_filter_doubt(uint32_t site, uint32_t flags, uint32_t doubt,
                                         uint32_t other_block)
{
    uint8_t *noted = (uint8_t *)__tilestep_filter.doubts + block_number();
    if (doubt != TS_DOUBT_SUM && !nearby(noted))
        *noted = 1;
    filter_key key{};
    key.of.site = site;
    key.of.origin = origin_of(site, flags);
    key.of.spent = doubt;
    // A pair of blocks shows more than one block does, so each has an entry.
    key.of.needed = other_block != block_number();
    tally(key, 0, other_block, 0);
}

PROBE_ENTRY void __tilestep_filter_own_doubt(uint32_t site, uint32_t flags)
{
    __tilestep_filter_doubt(site, flags, TS_DOUBT_BLOCK, block_number());
}
