// The allocator behind device malloc, for both back ends. Both C and CUDA.
//
// Each search for room goes on from where the last one ended. So freed bytes are reused as late as
// can be, and a stale pointer stays visibly stale until then.
#ifndef TILESTEP_EVENT_HEAP_H
#define TILESTEP_EVENT_HEAP_H

#include "event/anywhere.h"

// The gap after a block keeps an overrun out of the next.
enum { TS_HEAP_GRAIN = 16, TS_HEAP_GAP_GRAINS = 1 };
#define TS_HEAP_IS_FULL UINT64_MAX

// All in grains. Zeroed it is empty.
typedef struct ts_heap {
    uint32_t next, never_used;
    uint32_t too_long;  // no room of this length is left; or 0
    uint32_t lengths[]; // of the block that starts at each, or 0
} ts_heap;

TS_ANYWHERE uint64_t ts_heap_state_size(uint64_t heap_size)
{
    return sizeof(ts_heap) + heap_size / TS_HEAP_GRAIN * sizeof(uint32_t);
}

// Returns `grains` if there is none.
TS_ANYWHERE uint32_t ts_heap_find_room(const ts_heap *heap, uint32_t grains, uint32_t start,
                                       uint32_t length)
{
    for (uint32_t at = start; at < heap->never_used;) {
        if (heap->lengths[at])
            start = at += heap->lengths[at];
        else if (++at - start == length)
            return start;
    }
    return length <= grains - start ? start : grains;
}

// Returns the block's offset.
TS_ANYWHERE uint64_t ts_heap_take(ts_heap *heap, uint64_t heap_size, uint64_t size)
{
    uint32_t grains = (uint32_t)(heap_size / TS_HEAP_GRAIN);
    uint64_t wanted = size / TS_HEAP_GRAIN + (size % TS_HEAP_GRAIN != 0) + TS_HEAP_GAP_GRAINS;
    if (wanted > grains || (heap->too_long && wanted >= heap->too_long))
        return TS_HEAP_IS_FULL;
    uint32_t length = (uint32_t)wanted, start = ts_heap_find_room(heap, grains, heap->next, length);
    if (start == grains)
        start = ts_heap_find_room(heap, grains, 0, length);
    if (start == grains) {
        heap->too_long = length;
        return TS_HEAP_IS_FULL;
    }
    heap->lengths[start] = length;
    heap->next = start + length;
    if (heap->next > heap->never_used)
        heap->never_used = heap->next;
    return (uint64_t)start * TS_HEAP_GRAIN;
}

TS_ANYWHERE void ts_heap_give_back(ts_heap *heap, uint64_t heap_size, uint64_t offset)
{
    if (offset % TS_HEAP_GRAIN || offset / TS_HEAP_GRAIN >= heap_size / TS_HEAP_GRAIN)
        return;
    heap->lengths[offset / TS_HEAP_GRAIN] = 0;
    heap->too_long = 0;
}

#endif
