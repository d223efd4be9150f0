// The probes that stand in for malloc and free.
#pragma once

#include "access.cuh"
#include "event/heap.h"

// The lanes go one by one, and each is logged under the lock, so in its real order.
template <class Action> PROBE_INLINE void with_heap(uint32_t site, Action act)
{
    group lanes(lanes_at(site));
    if (lanes.rank == 0)
        __tilestep_wait_for_lock(&control().heap_lock);
#pragma unroll 1
    for (uint32_t turn = 0; turn < lanes.size; turn++) {
        __syncwarp(lanes.mask);
        __threadfence();
        if (turn == lanes.rank)
            act((ts_heap *)control().heap_state, 1U << lanes.lane);
        __threadfence();
    }
    __syncwarp(lanes.mask);
    if (lanes.rank == 0)
        unlock(&control().heap_lock);
}

PROBE_ENTRY uint64_t __tilestep_malloc(uint64_t size, uint32_t site)
{
    uint64_t address = 0;
    with_heap(site, [&](ts_heap *heap, uint32_t lane) {
        uint64_t offset = ts_heap_take(heap, control().heap_size, size);
        if (offset == TS_HEAP_IS_FULL)
            return;
        address = control().heap + offset;
        if (is_traced())
            __tilestep_log_access(lane, PROBE_RECORD_ACCESS, site, sizeof size | PROBE_VALUES,
                                  address, size, 0, 0, 0);
    });
    return address;
}

PROBE_ENTRY void __tilestep_free(uint64_t address, uint32_t site)
{
    with_heap(site, [&](ts_heap *heap, uint32_t lane) {
        if (address && is_traced())
            __tilestep_log_access(lane, PROBE_RECORD_ACCESS, site, 0, address, 0, 0, 0, 0);
        ts_heap_give_back(heap, control().heap_size, address - control().heap);
    });
}
