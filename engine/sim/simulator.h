// What a simulator keeps from launch to launch.
#ifndef TILESTEP_SIM_SIMULATOR_H
#define TILESTEP_SIM_SIMULATOR_H

#include "sim/machine.h"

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
    sim_undo_log undo_log; // of a launch that runs in parts
} simulator;

// launch.c
sim_code *ts_sim_code_for(simulator *self, const ts_launch *launch); // or NULL, with a message
sim_machine ts_sim_machine_for(simulator *self, const ts_launch *launch,
                               const ts_reporter *reporter);
void ts_sim_start_machine(const simulator *self, sim_machine *machine);
void ts_sim_stop_machine(sim_machine *machine);                       // frees what it took
void ts_sim_run_machine(const simulator *self, sim_machine *machine); // from start to stop
ts_status ts_sim_run(ts_backend *backend, const ts_launch *launch, const ts_reporter *reporter);

// waiting.c
ts_status ts_sim_run_spell(ts_backend *backend, const ts_launch *launch,
                           const ts_reporter *reporter, ts_patience patience,
                           ts_suspension *suspension);

// parts.c, as ts_backend describes them
bool ts_sim_begin_parts(ts_backend *backend, const ts_launch *launch);
bool ts_sim_run_part(ts_backend *backend, const ts_launch *launch, const ts_reporter *reporter,
                     uint32_t first_cluster, uint32_t cluster_count);
ts_status ts_sim_retrace(ts_backend *backend, const ts_launch *launch, const bool *blocks,
                         const ts_reporter *reporter);
void ts_sim_end_parts(ts_backend *backend, const ts_launch *launch, bool keeps_results);

#endif
