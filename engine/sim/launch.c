// Sets a machine up for a launch, and takes it down again.
#include <stdlib.h>

#include "sim/simulator.h"
#include "sim/weak/weak.h"

sim_code *ts_sim_code_for(simulator *self, const ts_launch *launch)
{
    sim_code **code = &self->modules.items[launch->module_index].kernels[launch->kernel];
    ts_error error = {0};
    ts_buffer_clear(&self->message);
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

sim_machine ts_sim_machine_for(simulator *self, const ts_launch *launch,
                               const ts_reporter *reporter)
{
    return (sim_machine){
        .launch = launch,
        .module = launch->module,
        .reporter = reporter,
        .options = &self->options,
        .code = self->modules.items[launch->module_index].kernels[launch->kernel],
        .memory = &self->memory,
        .blocks_done = &self->backend.blocks_done,
        .warp_count = (uint32_t)((ts_volume(launch->block) + TS_WARP_SIZE - 1) / TS_WARP_SIZE),
        .cluster_size = ts_cluster_size(launch),
        .cluster_count = ts_volume(launch->grid) / ts_cluster_size(launch),
        .is_directed = self->options.scheduler.choose,
        .clock = self->clock,
        .random = self->random,
        .message = &self->message,
    };
}

void ts_sim_start_machine(const simulator *self, sim_machine *machine)
{
    for (uint32_t rank = 0; rank < machine->cluster_size; rank++) {
        machine->constant_rows[rank] =
            ts_sim_claim_rows(machine, machine->code->constants.count, 0);
        if (machine->constant_rows[rank])
            set_constants(machine, self->modules.items[machine->launch->module_index].addresses,
                          rank);
    }
    map_regions(machine);
    ts_weak_open(machine);
}

void ts_sim_stop_machine(sim_machine *machine)
{
    if (machine->weak)
        ts_weak_close(machine);
    ts_sim_free_blocks(machine);
    for (uint32_t rank = 0; rank < machine->cluster_size; rank++)
        free(machine->constant_rows[rank]);
    free(machine->candidates.items);
    free(machine->promises.items);
    free(machine->region_bytes);
    free(machine->site_regions);
}

void ts_sim_run_machine(const simulator *self, sim_machine *machine)
{
    ts_sim_start_machine(self, machine);
    ts_sim_run_launch(machine);
    ts_sim_stop_machine(machine);
}

ts_status ts_sim_run(ts_backend *backend, const ts_launch *launch, const ts_reporter *reporter)
{
    simulator *self = (simulator *)backend;
    backend->blocks_done = 0;
    // An instruction that the simulator lacks is its own fault, not a launch that CUDA would
    // refuse.
    if (!ts_sim_code_for(self, launch))
        return (ts_status){TS_END_FAULT, self->message.data};
    sim_machine machine = ts_sim_machine_for(self, launch, reporter);
    ts_sim_choose_clusters(&machine);
    ts_sim_run_machine(self, &machine);
    self->clock = machine.clock;
    self->random = machine.random;
    return (ts_status){machine.ending, ts_buffer_text(&self->message)};
}
