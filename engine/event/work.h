// The work of a whole program's streams and host threads, and the order that its waits give it.
//
// Each stream and each host thread is an agent that counts its own work from 1. A piece of work
// carries a clock: for every agent, how much of that agent's work must be over before it starts.
#ifndef TILESTEP_EVENT_WORK_H
#define TILESTEP_EVENT_WORK_H

#include "base/base.h"

#define TS_MAX_AGENTS 65536U
// The name of the buffer through which a kernel queues work.
#define TS_CHILD_QUEUE "queue of child grids"

// Recordings store these numbers: add to the end only.
typedef enum ts_work_kind {
    TS_WORK_LAUNCH,        // the next launch; its events say what it touches
    TS_WORK_COPY,          // or a memset
    TS_WORK_STAGED_COPY,   // cudaMemcpy from pageable memory, which returns before the bytes arrive
    TS_WORK_ALLOCATE,      // in stream order
    TS_WORK_FREE,          // likewise
    TS_WORK_HOST_FUNCTION, // one line's accesses, in a function that a stream called
    TS_WORK_HOST_CODE,     // one line's accesses, in a host thread
    TS_WORK_CHILD_START,   // of work that a kernel queued; it reads the flag that the kernel set
    TS_WORK_EARLY_START,   // the next launch runs beside the one before, until it waits for that
} ts_work_kind;

// `rows` runs of `size` bytes, `pitch` bytes apart.
typedef struct ts_extent {
    uint32_t allocation;
    bool writes;
    uint64_t offset, size, pitch, rows;
} ts_extent;

// A line of host code. `line` is 0, and the strings are empty, where it is not known.
typedef struct ts_host_line {
    const char *file, *text;
    uint32_t line;
} ts_host_line;

typedef struct ts_work {
    ts_work_kind kind;
    const char *call; // "cudaMemcpyAsync"; "" for host code
    ts_host_line place;
    uint32_t agent;
    const char *agent_name; // "the default stream"
    // The line of the agent's latest wait, if that was for an event not yet recorded; else 0.
    uint32_t idle_wait_line;
    uint32_t graph_launch; // which launch of a graph it is a node of, from 1; else 0
    const uint32_t *clock; // its own agent's entry is its own number
    uint32_t clock_size;   // later entries are 0
    const ts_extent *spans;
    uint32_t span_count;
} ts_work;

#endif
