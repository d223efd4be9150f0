#include "gpu/ring.h"

// The GPU wrote the ring past this core's caches.
enum { PREFETCH_SLOTS = 256 };

static bool take_word(const ts_ring *ring, uint64_t position, uint32_t *word)
{
    uint64_t slot = ring->slots[position % PROBE_RING_SLOTS];
    *word = (uint32_t)slot;
    return (uint32_t)(slot >> 32) == (uint32_t)((position >> PROBE_RING_BITS) + 1);
}

const uint32_t *ts_ring_take(ts_ring *ring)
{
    uint32_t shape;
    if (!take_word(ring, ring->position, &shape))
        return NULL;
    __builtin_prefetch(
        (const void *)&ring->slots[(ring->position + PREFETCH_SLOTS) % PROBE_RING_SLOTS]);
    uint32_t length = TS_MAX(ts_record_length(&shape), PROBE_HEADER_WORDS);
    if (length > ring->capacity)
        ring->record = ts_grow(ring->record, &ring->capacity, length, sizeof *ring->record);
    for (uint32_t i = 0; i < length; i++)
        if (!take_word(ring, ring->position + i, &ring->record[i]))
            return NULL;
    ring->position += length;
    return ring->record;
}
