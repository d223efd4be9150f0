// The simulator as a back end: loading, copies, and the set-up of each launch.
#include <inttypes.h>
#include <stdlib.h>

#include "sim/machine.h"

enum { FIRST_SHARED_ADDRESS = 1024, SHARED_GAP = 128, LONGEST_SWIZZLE = 1024 };

typedef struct loaded_module {
    uint32_t function_count;
    uint64_t *addresses; // per symbol
    sim_code **kernels;  // per function; decoded when first launched
} loaded_module;

typedef struct simulator {
    ts_backend backend; // first, so that a pointer to it is one to the whole
    ts_sim_options options;
    sim_memory memory;
    TS_VECTOR(loaded_module) modules;
    uint64_t random, clock;
    ts_buffer message;
} simulator;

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

// An instruction that the simulator lacks is its own fault, not a launch that CUDA would refuse.
static bool decode_once(simulator *self, const ts_launch *launch)
{
    sim_code **code = &self->modules.items[launch->module_index].kernels[launch->kernel];
    ts_error error = {0};
    if (!*code && !(*code = ts_sim_decode(launch->module, launch->kernel, &error)))
        ts_buffer_printf(&self->message, "%s", error.message);
    ts_error_clear(&error);
    return *code;
}

static void set_constants(const sim_machine *machine, const uint64_t *addresses, uint32_t rank)
{
    const sim_code *code = machine->code;
    const ts_launch *launch = machine->launch;
    sim_row *rows = machine->constant_rows[rank];
    for (size_t i = 0; i < code->constants.count; i++) {
        sim_constant constant = code->constants.items[i];
        uint64_t address = constant.symbol == TS_NONE ? 0 : addresses[constant.symbol];
        if (constant.symbol != TS_NONE && !address) {
            uint32_t region = ts_symbol_region(launch, constant.symbol);
            address = region == TS_NONE ? SIM_SHARED_BASE : launch->regions[region].address;
        }
        if (sim_space_of(address) == TS_SPACE_SHARED)
            address = sim_in_rank(address, rank);
        ts_sim_fill(&rows[i], sim_own_address(address) + constant.value, SIM_ALL_LANES);
    }
    for (size_t i = 0; i < code->setup.count; i++) {
        const sim_op *op = &code->setup.items[i];
        op->compute(&op->mode, rows + SIM_INDEX(op->out[0]), rows + SIM_INDEX(op->in[0]),
                    rows + SIM_INDEX(op->in[1]), rows + SIM_INDEX(op->in[2]), SIM_ALL_LANES);
    }
}

static void map_regions(sim_machine *machine)
{
    const ts_launch *launch = machine->launch;
    machine->region_bytes = ts_alloc(launch->region_count, sizeof *machine->region_bytes);
    for (uint32_t i = 0; i < launch->region_count; i++)
        machine->region_bytes[i] =
            ts_sim_bytes_at(machine->memory, launch->regions[i].address, launch->regions[i].size);
    machine->site_regions = ts_alloc(launch->module->site_count, sizeof *machine->site_regions);
    for (uint32_t i = 0; i < launch->module->site_count; i++)
        machine->site_regions[i] = TS_NONE;
}

static ts_status run(ts_backend *backend, const ts_launch *launch, const ts_reporter *reporter)
{
    simulator *self = (simulator *)backend;
    backend->blocks_done = 0;
    ts_buffer_clear(&self->message);
    if (!decode_once(self, launch))
        return (ts_status){TS_END_FAULT, self->message.data};
    const loaded_module *loaded = &self->modules.items[launch->module_index];
    sim_machine machine = {
        .launch = launch,
        .module = launch->module,
        .reporter = reporter,
        .options = &self->options,
        .code = loaded->kernels[launch->kernel],
        .memory = &self->memory,
        .blocks_done = &backend->blocks_done,
        .warp_count = (uint32_t)((ts_volume(launch->block) + TS_WARP_SIZE - 1) / TS_WARP_SIZE),
        .cluster_size = ts_cluster_size(launch),
        .is_directed = self->options.scheduler.choose,
        .clock = self->clock,
        .random = self->random,
        .message = &self->message,
    };
    for (uint32_t rank = 0; rank < machine.cluster_size; rank++) {
        machine.constant_rows[rank] =
            rank ? ts_sim_claim_rows(&machine, machine.code->constants.count, 0)
                 : machine.code->constant_rows;
        if (machine.constant_rows[rank])
            set_constants(&machine, loaded->addresses, rank);
    }
    ts_sim_choose_clusters(&machine);
    map_regions(&machine);

    ts_sim_run_launch(&machine);

    self->clock = machine.clock;
    self->random = machine.random;
    ts_sim_free_blocks(&machine);
    for (uint32_t rank = 1; rank < machine.cluster_size; rank++)
        free(machine.constant_rows[rank]);
    free(machine.candidates.items);
    free(machine.region_bytes);
    free(machine.site_regions);
    return (ts_status){machine.ending, ts_buffer_text(&self->message)};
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
        .place = place,
        .run = run,
        .close = close_simulator,
    };
    return &self->backend;
}
