// The simulator as a back end: loading, copies, and where shared memory lies.
#include "sim/simulator.h"

#include <inttypes.h>
#include <stdlib.h>

enum { FIRST_SHARED_ADDRESS = 1024, SHARED_GAP = 128, LONGEST_SWIZZLE = 1024 };

static bool load(ts_backend *backend, const ts_module *module, ts_detail detail,
                 uint64_t *addresses, ts_error *error)
{
    (void)detail;
    simulator *self = (simulator *)backend;
    if (!ts_sim_load_variables(&self->memory, module, addresses, error))
        return false;
    TS_PUSH(self->modules,
            (loaded_module){module->function_count,
                            ts_copy(addresses, module->symbol_count * sizeof *addresses),
                            ts_alloc(module->function_count, sizeof(sim_code *))});
    return true;
}

static bool allocate(ts_backend *backend, uint64_t size, uint64_t *address, ts_error *error)
{
    return ts_sim_allocate(&((simulator *)backend)->memory, TS_SPACE_GLOBAL, size, address, error);
}

static bool share(ts_backend *backend, void *memory, uint64_t size, ts_error *error)
{
    return ts_sim_borrow(&((simulator *)backend)->memory, memory, size, error);
}

static bool map_file(ts_backend *backend, uint64_t address, uint64_t size, int descriptor,
                     ts_error *error)
{
    return ts_sim_map_file(&((simulator *)backend)->memory, address, size, descriptor, error);
}

static void release(ts_backend *backend, uint64_t address)
{
    ts_sim_release(&((simulator *)backend)->memory, address);
}

static uint8_t *bytes_to_copy(ts_backend *backend, uint64_t address, uint64_t size, ts_error *error)
{
    uint8_t *bytes = ts_sim_bytes_at(&((simulator *)backend)->memory, address, size);
    if (!bytes)
        ts_error_set(error, "no allocation holds %" PRIu64 " bytes at %#" PRIx64, size, address);
    return bytes;
}

static bool write_bytes(ts_backend *backend, uint64_t address, const void *bytes, uint64_t size,
                        ts_error *error)
{
    uint8_t *to = bytes_to_copy(backend, address, size, error);
    if (to && size)
        memmove(to, bytes, size);
    return to;
}

static bool read_bytes(ts_backend *backend, uint64_t address, void *bytes, uint64_t size,
                       ts_error *error)
{
    const uint8_t *from = bytes_to_copy(backend, address, size, error);
    if (from && size)
        memmove(bytes, from, size);
    return from;
}

// In spite of the gaps, each cell is in the bank and the place in a swizzle that it has on a GPU.
static void place_shared_regions(ts_launch *launch)
{
    uint64_t end = FIRST_SHARED_ADDRESS - SHARED_GAP;
    for (ts_region *region = launch->regions; region < launch->regions + launch->region_count;
         region++) {
        if (region->space != TS_SPACE_SHARED)
            continue;
        uint64_t declared =
            region->symbol == TS_NONE ? 1 : launch->module->symbols[region->symbol].align;
        uint64_t period = region->size >= LONGEST_SWIZZLE ? LONGEST_SWIZZLE : SHARED_GAP;
        uint64_t alignment = TS_MIN(TS_MAX(declared, period), TS_GUARD_BYTES);
        uint64_t start = ts_round_up(end + SHARED_GAP, alignment) + region->shared_offset % period;
        region->address = SIM_SHARED_BASE + start;
        end = start + region->size;
    }
}

static bool place(ts_backend *backend, ts_launch *launch, ts_error *error)
{
    (void)backend;
    place_shared_regions(launch);
    uint64_t warps = (ts_volume(launch->block) + TS_WARP_SIZE - 1) / TS_WARP_SIZE;
    uint64_t most_blocks =
        TS_MIN(SIM_MAX_RESIDENT_BLOCKS, SIM_MAX_RESIDENT_WARPS / TS_MAX(warps, 1));
    if (ts_cluster_size(launch) > SIM_MAX_CLUSTER_BLOCKS)
        return ts_fail(error, "a cluster can have at most %d blocks", SIM_MAX_CLUSTER_BLOCKS);
    if (launch->cooperative && ts_volume(launch->grid) > most_blocks)
        return ts_fail(error,
                       "a cooperative launch can have at most %" PRIu64 " blocks of this size",
                       most_blocks);
    return true;
}

static void close_simulator(ts_backend *backend)
{
    simulator *self = (simulator *)backend;
    for (size_t i = 0; i < self->modules.count; i++) {
        loaded_module *loaded = &self->modules.items[i];
        for (uint32_t k = 0; k < loaded->function_count; k++)
            ts_sim_code_free(loaded->kernels[k]);
        free(loaded->kernels);
        free(loaded->addresses);
    }
    free(self->modules.items);
    ts_sim_memory_free(&self->memory);
    free(self->message.data);
    free(self);
}

ts_backend *ts_sim_open(const ts_sim_options *options)
{
    simulator *self = ts_alloc(1, sizeof *self);
    if (options)
        self->options = *options;
    self->random = self->options.seed;
    self->backend = (ts_backend){
        .info = {.backend = TS_BACKEND_SIM,
                 .device = "",
                 .driver = "",
                 .order = ts_sim_order_name(self->options.order),
                 .seed = self->options.seed,
                 .title = "",
                 .scenario = "",
                 .variant = ""},
        .arch = TS_SIM_ARCH,
        .load = load,
        .allocate = allocate,
        .release = release,
        .write = write_bytes,
        .read = read_bytes,
        .share = share,
        .map_file = map_file,
        .place = place,
        .run = ts_sim_run,
        .run_spell = ts_sim_run_spell,
        .begin_parts = ts_sim_begin_parts,
        .run_part = ts_sim_run_part,
        .retrace = ts_sim_retrace,
        .end_filter = ts_sim_end_parts,
        .close = close_simulator,
    };
    return &self->backend;
}
