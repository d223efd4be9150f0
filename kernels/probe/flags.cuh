// A launch that waits for the host or for another launch: noticing that, and standing still.
#pragma once

#include "log.cuh"

// What a warp keeps finding. There is room for more warps than a GPU runs at once.
struct repeated_read {
    uint64_t key;
    uint32_t hits, misses;
};
constexpr uint32_t repeat_slots = 1 << 14;
static __device__ repeated_read repeated_reads[repeat_slots];

// A few misses leave the key, since a loop may look at several flags.
PROBE_ENTRY void __tilestep_count_poll(uint64_t address)
{
    constexpr uint32_t enough_hits = 16, most_misses = 8;
    uint32_t warp = block_number() * ((block_threads() + 31) / 32) + thread_number() / 32;
    repeated_read *read = &repeated_reads[warp % repeat_slots];
    uint64_t key = address ^ (uint64_t)fresh(*(const uint32_t *)(address & ~3ULL)) << 32;
    if (key != read->key) {
        if (++read->misses > most_misses)
            *read = {key};
        return;
    }
    read->misses = 0;
    if (++read->hits % enough_hits == 0)
        *(volatile uint32_t *)&mailbox()->is_polling = 1;
}

// A traced thread has the lock, so every earlier access to a flag has its place in the log.
PROBE_ENTRY void __tilestep_wait_while_set_aside()
{
    deadline wait{2 * host_patience, PROBE_HOST_SILENT};
    *(volatile uint64_t *)&mailbox()->parked_at = fresh(control().head) + 1;
    while (fresh(control().is_set_aside))
        wait.nap(20000, 0);
}

// Goes before each access that may read or set a flag. Others learn of this launch only by those,
// so holding them holds the launch.
PROBE_INLINE void heed_host(const group &lanes, uint64_t address)
{
    uint32_t outside = __ballot_sync(lanes.mask, address && __isGlobal((void *)address));
    if (lanes.lane + 1 == __ffs(outside) && fresh(control().counts_polls)) {
        __tilestep_count_poll(address);
        if (fresh(control().is_set_aside))
            __tilestep_wait_while_set_aside();
    }
    __syncwarp(lanes.mask);
}
