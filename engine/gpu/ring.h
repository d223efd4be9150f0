// The host's end of the probe's log.
#ifndef TILESTEP_GPU_RING_H
#define TILESTEP_GPU_RING_H

#include "base/base.h"
#include "probe/protocol.h"

typedef struct ts_ring {
    const volatile uint64_t *slots;
    uint64_t position; // runs on from launch to launch, so that old laps never look new
    uint32_t *record;
    size_t capacity;
} ts_ring;

// The next record's words, or NULL until all of them have arrived.
const uint32_t *ts_ring_take(ts_ring *ring);

static inline uint32_t ts_record_length(const uint32_t *record)
{
    return record[PROBE_SHAPE] >> PROBE_LENGTH_SHIFT;
}

#endif
