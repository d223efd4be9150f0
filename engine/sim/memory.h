// Global and constant memory: device addresses, and the host bytes behind them.
#ifndef TILESTEP_SIM_MEMORY_H
#define TILESTEP_SIM_MEMORY_H

#include "event/heap.h"
#include "ptx/module.h"

typedef struct sim_allocation {
    uint64_t address, size;
    uint8_t *bytes;
    ts_heap *heap;    // if device malloc has used it
    bool is_borrowed; // the bytes are the caller's
    bool is_mapped;   // they are from mmap
} sim_allocation;

// Zeroed it is empty. No address is handed out twice, so a stale pointer stays bad.
typedef struct sim_memory {
    TS_VECTOR(sim_allocation) allocations; // by address
    uint64_t global_used, constant_used;
} sim_memory;

bool ts_sim_allocate(sim_memory *memory, ts_space space, uint64_t size, uint64_t *address,
                     ts_error *error);
bool ts_sim_borrow(sim_memory *memory, void *bytes, uint64_t size, ts_error *error);
bool ts_sim_map_file(sim_memory *memory, uint64_t address, uint64_t size, int descriptor,
                     ts_error *error);
void ts_sim_release(sim_memory *memory, uint64_t address);
void ts_sim_memory_free(sim_memory *memory);

// These return NULL unless one allocation holds all `size` bytes.
sim_allocation *ts_sim_allocation_at(const sim_memory *memory, uint64_t address, uint64_t size);
uint8_t *ts_sim_bytes_at(const sim_memory *memory, uint64_t address, uint64_t size);

// Allocates and initialises a program's global and constant variables.
bool ts_sim_load_variables(sim_memory *memory, const ts_module *module, uint64_t *addresses,
                           ts_error *error);

#endif
