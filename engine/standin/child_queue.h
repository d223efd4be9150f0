// How a kernel queues work: what device_runtime.cu writes, and child_grids.c reads once it has
// ended.
#ifndef TILESTEP_STANDIN_CHILD_QUEUE_H
#define TILESTEP_STANDIN_CHILD_QUEUE_H

// The head, each call and its parameters start at multiples of this, as the checker's chunks do.
enum { CHILD_QUEUE_UNIT = 128 };

typedef struct child_queue {
    unsigned capacity, call_bytes;
    unsigned count; // of calls; past the capacity, they all share one more place
    unsigned handles;
} child_queue;

typedef enum child_call_kind {
    CHILD_LAUNCH,
    CHILD_COPY,
    CHILD_FILL,
    CHILD_RECORD,
    CHILD_WAIT
} child_call_kind;

typedef struct child_call {
    unsigned is_made, kind;
    unsigned long long stream;   // its handle, made unique within the grid
    unsigned long long to, from; // `to` is also the kernel or the event, and `from` the value
    unsigned long long size;     // of a launch: its shared memory
    unsigned grid[3], block[3];
} child_call;

// Handles below the first are CUDA's constants.
enum { CHILD_TAIL_STREAM = 3, CHILD_OWN_STREAM = 4, FIRST_CHILD_HANDLE = 16 };

#endif
