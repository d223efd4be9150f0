// The counts of an mbarrier, followed through its SYNC events. A copy counts when it is reported.
#ifndef TILESTEP_EVENT_MBARRIER_H
#define TILESTEP_EVENT_MBARRIER_H

#include "event/event.h"

enum { TS_MAX_MBARRIER_COUNT = (1 << 20) - 1 };

// Zeroed it has not been initialised, and ignores every step but TS_SYNC_INIT.
typedef struct ts_mbarrier {
    bool is_valid;
    uint32_t phase;                        // the one under way, from 0
    int64_t expected, pending;             // arrivals: of each later phase, and still to come
    int64_t expected_bytes, arrived_bytes; // in this phase
} ts_mbarrier;

// Applies one lane's step, and returns whether that completed a phase.
bool ts_mbarrier_step(ts_mbarrier *mbarrier, ts_sync step, uint32_t amount);
// Starts the next phase.
void ts_mbarrier_advance(ts_mbarrier *mbarrier);
// Appends "has had 3 of 4 arrivals and 512 of 1024 bytes".
void ts_mbarrier_describe(const ts_mbarrier *mbarrier, ts_buffer *text);

// A lane's count, bytes or ts_wait_bits in the SYNC event of an mbarrier.
uint32_t ts_sync_amount(const ts_event *event, uint32_t lane);

static inline bool ts_is_arrival(ts_sync step)
{
    return step == TS_SYNC_ARRIVE || step == TS_SYNC_ARRIVE_DROP ||
           step == TS_SYNC_ARRIVE_AFTER_COPIES;
}

#endif
