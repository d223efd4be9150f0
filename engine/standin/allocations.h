// The table of all memory that CUDA knows of.
#ifndef TILESTEP_STANDIN_ALLOCATIONS_H
#define TILESTEP_STANDIN_ALLOCATIONS_H

#include <cuda_runtime_api.h>

#include "event/work.h"

typedef enum memory_kind {
    MEMORY_DEVICE,
    MEMORY_ARRAY,
    MEMORY_VARIABLE, // __device__ or __constant__
    MEMORY_MANAGED,
    MEMORY_MANAGED_VARIABLE, // the host's copy of one
    MEMORY_PINNED,
    MEMORY_REGISTERED,
} memory_kind;

typedef struct allocation {
    char *start;
    size_t size;
    memory_kind kind;
    unsigned flags;
    int device;
    cudaMemPool_t pool; // if it was allocated in stream order
    char *on_device;    // of a managed variable: the device's copy
    unsigned open_to;   // of ranges that cuMemMap made: a bit for each device with access
    bool is_misused;    // host code has been reported for it
} allocation;

// Pointers to allocations last until memory is next allocated or freed.
allocation *allocation_at(const void *pointer);
allocation *allocation_before(const void *pointer); // the last that starts there or earlier
// The allocation that holds an address, or else NULL, and the bounds of it, a guard or a gap.
const allocation *stretch_at(uintptr_t address, uintptr_t *low, uintptr_t *size);
// Sets a span's allocation and offset. False for memory that the device does not reach.
bool locate_span(const void *start, ts_extent *span);
bool is_on_device(const allocation *memory); // the host cannot touch it; false for NULL
bool has_guard(const allocation *memory);    // TS_GUARD_BYTES of the host's follow it; likewise
const char *memory_name(const allocation *memory); // "pinned host memory"; NULL is the host's

// These are of the current device.
allocation *add_allocation(void *start, size_t size, memory_kind kind, unsigned flags);
cudaError_t allocate(void **pointer, size_t size, memory_kind kind, unsigned flags);
size_t allocated_device_bytes(void);
void free_all_memory(void);

cudaError_t check_release(const void *pointer, memory_kind kind, memory_kind other_kind);
void remove_allocation(allocation *memory);

#endif
