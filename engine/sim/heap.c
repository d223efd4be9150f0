// Each search for room goes on from where the last one ended. So freed bytes are reused as late as
// can be, and a stale pointer stays visibly stale until then.
#include "sim/heap.h"

enum { GRAIN = 16, GAP_GRAINS = 1 }; // the gap after a block keeps an overrun out of the next

// All in grains.
struct sim_heap {
    uint32_t size, next;
    uint32_t too_long;  // no room of this length is left
    uint32_t lengths[]; // of the block that starts at each, or 0
};

sim_heap *ts_sim_heap_new(uint64_t size)
{
    uint32_t grains = (uint32_t)(size / GRAIN);
    sim_heap *heap = ts_alloc(1, sizeof *heap + grains * sizeof *heap->lengths);
    *heap = (sim_heap){.size = grains, .too_long = grains + 1};
    return heap;
}

static uint32_t find_room(const sim_heap *heap, uint32_t start, uint32_t length)
{
    for (uint32_t at = start; at < heap->size;) {
        if (heap->lengths[at])
            start = at += heap->lengths[at];
        else if (++at - start == length)
            return start;
    }
    return TS_NONE;
}

uint64_t ts_sim_heap_take(sim_heap *heap, uint64_t size)
{
    uint64_t length = size / GRAIN + (size % GRAIN != 0) + GAP_GRAINS;
    if (length >= heap->too_long)
        return SIM_HEAP_IS_FULL;
    uint32_t start = find_room(heap, heap->next, (uint32_t)length);
    if (start == TS_NONE)
        start = find_room(heap, 0, (uint32_t)length);
    if (start == TS_NONE) {
        heap->too_long = (uint32_t)length;
        return SIM_HEAP_IS_FULL;
    }
    heap->lengths[start] = (uint32_t)length;
    heap->next = start + (uint32_t)length;
    return (uint64_t)start * GRAIN;
}

void ts_sim_heap_give_back(sim_heap *heap, uint64_t offset)
{
    if (offset % GRAIN || offset / GRAIN >= heap->size)
        return;
    heap->lengths[offset / GRAIN] = 0;
    heap->too_long = heap->size + 1;
}
