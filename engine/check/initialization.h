// Which bytes of global memory have been written, from launch to launch.
#ifndef TILESTEP_CHECK_INITIALIZATION_H
#define TILESTEP_CHECK_INITIALIZATION_H

#include "check/analysis.h"

typedef struct written_allocation {
    uint64_t address, size;
    bool is_freed, is_heap;
    unsigned skew;    // where it starts in its first chunk
    byte_set *chunks; // NULL once all of it is written
} written_allocation;

// Zeroed it is empty.
typedef struct written_memory {
    TS_VECTOR(written_allocation) allocations;
    bool trusts_readbacks;                 // of the latest launch
    TS_VECTOR(ts_finding *) copy_findings; // one for each line that copies to the host
} written_memory;

void ts_written_transfer(written_memory *memory, const ts_transfer *transfer);
// Starts a region's allocation off with a bit for each byte that has been written.
void ts_written_adopt(written_memory *memory, const ts_region *region, const uint8_t *bits);
// The latest allocation that held the address and has been freed, or NULL.
const written_allocation *ts_freed_allocation_at(const written_memory *memory, uint64_t address);
// Takes a TS_HOST_UNWRITTEN_COPY or a TS_HOST_PARTLY_WRITTEN_COPY.
void ts_report_unwritten_copy(written_memory *memory, finding_list *list,
                              const ts_host_event *event);
void ts_written_free(written_memory *memory);

#endif
