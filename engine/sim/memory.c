// Allocates simulated memory, and loads a program's variables into it.
#include "sim/memory.h"

#include <errno.h>
#include <inttypes.h>
#include <stdlib.h>
#include <sys/mman.h>

#include "event/backend.h"
#include "sim/addresses.h"

// The number of allocations that start at or before an address.
static size_t count_up_to(const sim_memory *memory, uint64_t address)
{
    return TS_LOWER_BOUND(i, memory->allocations.count,
                          memory->allocations.items[i].address <= address);
}

static void insert(sim_memory *memory, sim_allocation allocation)
{
    size_t at = count_up_to(memory, allocation.address);
    TS_PUSH(memory->allocations, allocation);
    sim_allocation *items = memory->allocations.items;
    memmove(items + at + 1, items + at, (memory->allocations.count - 1 - at) * sizeof *items);
    items[at] = allocation;
}

bool ts_sim_allocate(sim_memory *memory, ts_space space, uint64_t size, uint64_t *address,
                     ts_error *error)
{
    bool is_constant = space == TS_SPACE_CONST;
    uint64_t *used = is_constant ? &memory->constant_used : &memory->global_used;
    uint64_t room = is_constant ? SIM_SPACE_BYTES : SIM_GLOBAL_END - SIM_GLOBAL_BASE;
    uint64_t start = ts_round_up(*used + TS_GUARD_BYTES, TS_GUARD_BYTES);
    bool fits = size <= TS_MAX_ALLOCATION_BYTES && start + size <= room;
    uint8_t *bytes = fits ? calloc(1, TS_MAX(size, 1)) : NULL;
    if (!bytes)
        return ts_fail(error, "the simulator cannot allocate %" PRIu64 " bytes", size);
    *used = start + size;
    *address = (is_constant ? SIM_CONST_BASE : SIM_GLOBAL_BASE) + start;
    insert(memory, (sim_allocation){.address = *address, .size = size, .bytes = bytes});
    return true;
}

bool ts_sim_borrow(sim_memory *memory, void *bytes, uint64_t size, ts_error *error)
{
    uint64_t address = (uintptr_t)bytes;
    size_t before = count_up_to(memory, address + TS_MAX(size, 1) - 1);
    const sim_allocation *last = before ? &memory->allocations.items[before - 1] : NULL;
    if ((last && last->address + last->size > address) ||
        (address < SIM_GLOBAL_END && address + size > SIM_WINDOW))
        return ts_fail(error, "the memory at %p overlaps memory that the simulator has", bytes);
    insert(memory,
           (sim_allocation){.address = address, .size = size, .bytes = bytes, .is_borrowed = true});
    return true;
}

sim_allocation *ts_sim_allocation_at(const sim_memory *memory, uint64_t address, uint64_t size)
{
    size_t before = count_up_to(memory, address);
    if (!before)
        return NULL;
    sim_allocation *allocation = &memory->allocations.items[before - 1];
    uint64_t offset = address - allocation->address;
    return offset <= allocation->size && size <= allocation->size - offset ? allocation : NULL;
}

uint8_t *ts_sim_bytes_at(const sim_memory *memory, uint64_t address, uint64_t size)
{
    const sim_allocation *allocation = ts_sim_allocation_at(memory, address, size);
    return allocation ? allocation->bytes + (address - allocation->address) : NULL;
}

static void free_allocation(sim_allocation *allocation)
{
    if (allocation->is_mapped)
        munmap(allocation->bytes, allocation->size);
    else if (!allocation->is_borrowed)
        free(allocation->bytes);
    free(allocation->heap);
}

bool ts_sim_map_file(sim_memory *memory, uint64_t address, uint64_t size, int descriptor,
                     ts_error *error)
{
    sim_allocation *allocation = ts_sim_allocation_at(memory, address, size);
    if (!allocation || allocation->is_borrowed ||
        (!allocation->is_mapped && size != allocation->size))
        return ts_fail(error, "no allocation can take a file at %#" PRIx64, address);
    uint8_t *place = allocation->is_mapped ? ts_sim_bytes_at(memory, address, size) : NULL;
    int kind = descriptor < 0 ? MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE : MAP_SHARED;
    place =
        mmap(place, size, PROT_READ | PROT_WRITE, kind | (place ? MAP_FIXED : 0), descriptor, 0);
    if (place == MAP_FAILED)
        return ts_fail(error, "the simulator cannot map %" PRIu64 " bytes: %s", size,
                       strerror(errno));
    if (!allocation->is_mapped) {
        free(allocation->bytes);
        allocation->bytes = place;
        allocation->is_mapped = true;
    }
    return true;
}

void ts_sim_release(sim_memory *memory, uint64_t address)
{
    sim_allocation *allocation = ts_sim_allocation_at(memory, address, 0);
    if (!allocation || allocation->address != address)
        return;
    free_allocation(allocation);
    const sim_allocation *last = memory->allocations.items + --memory->allocations.count;
    memmove(allocation, allocation + 1, (size_t)(last - allocation) * sizeof *allocation);
}

void ts_sim_memory_free(sim_memory *memory)
{
    for (size_t i = 0; i < memory->allocations.count; i++)
        free_allocation(&memory->allocations.items[i]);
    free(memory->allocations.items);
}

static uint64_t relocated(const ts_relocation *relocation, const uint64_t *addresses)
{
    if (relocation->target.kind == TS_OPERAND_FUNCTION)
        return TS_FUNCTION_BASE + relocation->target.index;
    uint64_t address = addresses[relocation->target.index];
    return (relocation->generic ? address : sim_own_address(address)) + relocation->target.value;
}

static void initialise(uint8_t *bytes, const ts_symbol *symbol, const uint64_t *addresses)
{
    if (symbol->initial_size)
        memcpy(bytes, symbol->initial, TS_MIN(symbol->initial_size, symbol->size));
    for (uint32_t i = 0; i < symbol->relocation_count; i++) {
        const ts_relocation *relocation = &symbol->relocations[i];
        uint64_t value = relocated(relocation, addresses) >> (8 * relocation->shift % 64);
        if (relocation->offset < symbol->size)
            memcpy(
                bytes + relocation->offset, &value,
                TS_MIN(TS_MIN(relocation->size, sizeof value), symbol->size - relocation->offset));
    }
}

static bool is_loaded(const ts_symbol *symbol)
{
    return symbol->space == TS_SPACE_GLOBAL || symbol->space == TS_SPACE_CONST;
}

bool ts_sim_load_variables(sim_memory *memory, const ts_module *module, uint64_t *addresses,
                           ts_error *error)
{
    for (uint32_t i = 0; i < module->symbol_count; i++) {
        const ts_symbol *symbol = &module->symbols[i];
        addresses[i] = 0;
        if (is_loaded(symbol) &&
            !ts_sim_allocate(memory, symbol->space, symbol->size, &addresses[i], error))
            return ts_fail(error, "%s for %s", error->message, symbol->source_name);
    }
    for (uint32_t i = 0; i < module->symbol_count; i++)
        if (is_loaded(&module->symbols[i]))
            initialise(ts_sim_bytes_at(memory, addresses[i], 0), &module->symbols[i], addresses);
    return true;
}
