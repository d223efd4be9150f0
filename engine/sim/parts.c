// Runs a launch in parts, which several threads may do at once, and takes it back if asked.
#include <stdlib.h>

#include "sim/simulator.h"

bool ts_sim_begin_parts(ts_backend *backend, const ts_launch *launch)
{
    simulator *self = (simulator *)backend;
    if (self->options.order != TS_SIM_GPU_LIKE || self->options.scheduler.choose ||
        launch->cooperative || ts_sim_region_with_role(launch, TS_ROLE_HEAP))
        return false;
    sim_code *code = ts_sim_code_for(self, launch);
    if (!code)
        return false;
    ts_sim_listing(code, launch->detail); // before threads share it
    backend->blocks_done = 0;
    ts_sim_open_undo_log(&self->undo_log, &self->memory, launch);
    return true;
}

bool ts_sim_run_part(ts_backend *backend, const ts_launch *launch, const ts_reporter *reporter,
                     uint32_t first_cluster, uint32_t cluster_count)
{
    simulator *self = (simulator *)backend;
    ts_buffer message = {0};
    sim_machine machine = ts_sim_machine_for(self, launch, reporter);
    machine.message = &message;
    machine.undo_log = &self->undo_log;
    machine.started_count = first_cluster;
    machine.cluster_count = (uint64_t)first_cluster + cluster_count;
    ts_sim_allow_waiting(&machine);
    ts_sim_run_machine(self, &machine);
    free(message.data);
    return machine.ending == TS_END_FINISHED && !machine.waiting.is_set_aside &&
           machine.clock == self->clock;
}

ts_status ts_sim_retrace(ts_backend *backend, const ts_launch *launch, const bool *blocks,
                         const ts_reporter *reporter)
{
    simulator *self = (simulator *)backend;
    ts_sim_set_results_aside(&self->undo_log);
    backend->blocks_done = 0;
    sim_machine machine = ts_sim_machine_for(self, launch, reporter);
    for (uint32_t block = 0; block < ts_volume(launch->grid); block++)
        if (blocks[block] && !ts_cluster_rank(launch, block))
            TS_PUSH(machine.chosen_clusters, block);
    machine.cluster_count = machine.chosen_clusters.count;
    ts_sim_run_machine(self, &machine);
    return (ts_status){machine.ending, ts_buffer_text(&self->message)};
}

void ts_sim_end_parts(ts_backend *backend, const ts_launch *launch, bool keeps_results)
{
    (void)launch;
    ts_sim_close_undo_log(&((simulator *)backend)->undo_log, keeps_results);
}
