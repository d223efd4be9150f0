// What the GPU's filter says of a whole launch, in place of the events of the blocks it cleared.
#ifndef TILESTEP_EVENT_SUMMARY_H
#define TILESTEP_EVENT_SUMMARY_H

#include "event/work.h"
#include "ptx/module.h"

// Requests of one site and origin that all cost the same.
typedef struct ts_requests {
    uint32_t site, origin;
    uint64_t count;
    uint32_t lanes, contended_lanes;
    uint32_t spent, needed; // passes in shared memory, sectors in global memory
    // The first lane of one of them. All are to regions in the same space.
    uint32_t block, thread, region;
    uint64_t offset;
} ts_requests;

// Bytes of a buffer that the launch read, or wrote.
typedef struct ts_touched {
    ts_extent extent;
    uint32_t origin; // of one of its accesses to that buffer, or TS_NONE
    bool is_atomic;  // as are all its writes to that buffer
} ts_touched;

typedef struct ts_summary {
    const ts_requests *requests;
    const ts_touched *touched; // those of one buffer and direction stand together, in order
    uint32_t request_count, touched_count;
    uint32_t blocks_left_out; // that the filter did not clear, and whose events do not follow
} ts_summary;

#endif
