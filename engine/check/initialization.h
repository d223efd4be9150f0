// Which bytes of global memory have been written, from launch to launch.
#ifndef TILESTEP_CHECK_INITIALIZATION_H
#define TILESTEP_CHECK_INITIALIZATION_H

#include "check/analysis.h"

typedef struct written_allocation {
    uint64_t size;
    unsigned skew;    // where it starts in its first chunk
    byte_set *chunks; // NULL once all of it is written
} written_allocation;

// Zeroed it is empty.
typedef struct written_memory {
    TS_VECTOR(written_allocation) allocations;
} written_memory;

void ts_written_transfer(written_memory *memory, const ts_transfer *transfer);
void ts_written_free(written_memory *memory);

#endif
