// Sets a launch aside once its threads only poll, so that the host or another kernel can answer.
// Taking a busy launch for a waiting one costs only time, since it is resumed all the same.
#include <stdlib.h>

#include "sim/simulator.h"

enum {
    MOST_FLAG_READS = 1 << 16,
    FIRST_PATIENCE = 1 << 14,
    LATER_PATIENCE = 1 << 8, // of a launch that is known to wait
    TRIPS_PER_WARP = 16,
};

static void be_patient_for(sim_machine *machine, uint64_t trips)
{
    machine->waiting = (sim_waiting){.epoch = machine->epoch, .polls = machine->polls};
    if (machine->launch->may_wait && !machine->is_directed)
        machine->waiting.patience = trips;
}

void ts_sim_allow_waiting(sim_machine *machine)
{
    be_patient_for(machine, FIRST_PATIENCE);
}

// Spells grow while nothing changes, so that a loop which gives up in the end gets there.
static uint64_t next_patience(const sim_machine *machine, const ts_suspension *suspension)
{
    if (!suspension->state)
        return FIRST_PATIENCE;
    return suspension->has_moved ? LATER_PATIENCE
                                 : TS_MIN(2 * machine->waiting.patience, (uint64_t)FIRST_PATIENCE);
}

// A loop that works until a flag tells it to stop keeps changing things, so flag reads count too.
bool ts_sim_wait_if_polling(sim_machine *machine)
{
    sim_waiting *waiting = &machine->waiting;
    if (!waiting->patience || waiting->is_set_aside)
        return waiting->is_set_aside;
    if (waiting->epoch != machine->epoch) {
        waiting->epoch = machine->epoch;
        waiting->polls = machine->polls;
    }
    uint64_t rounds = machine->resident.count * machine->warp_count * TRIPS_PER_WARP;
    waiting->is_set_aside =
        machine->resident.count && (machine->polls - waiting->polls > waiting->patience + rounds ||
                                    waiting->flag_reads > MOST_FLAG_READS + rounds);
    if (waiting->is_set_aside && ts_sim_start_cluster(machine)) // it may be the awaited one
        waiting->is_set_aside = false;
    return waiting->is_set_aside;
}

bool ts_sim_wait_when_stuck(sim_machine *machine)
{
    machine->waiting.is_set_aside = machine->waiting.is_stuck = machine->waiting.patience;
    return machine->waiting.is_set_aside;
}

static sim_machine *start(simulator *self, const ts_launch *launch, const ts_reporter *reporter)
{
    sim_machine *machine = ts_alloc(1, sizeof *machine);
    *machine = ts_sim_machine_for(self, launch, reporter);
    ts_sim_choose_clusters(machine);
    ts_sim_start_machine(self, machine);
    return machine;
}

ts_status ts_sim_run_spell(ts_backend *backend, const ts_launch *launch,
                           const ts_reporter *reporter, ts_patience patience,
                           ts_suspension *suspension)
{
    simulator *self = (simulator *)backend;
    if (!ts_sim_code_for(self, launch))
        return (ts_status){TS_END_FAULT, self->message.data};
    sim_machine *machine = suspension->state ? suspension->state : start(self, launch, reporter);
    backend->blocks_done = machine->started_count * machine->cluster_size - machine->resident.count;
    machine->clock = self->clock;
    machine->random = self->random;
    machine->epoch += suspension->state != NULL; // which wakes its sleepers
    be_patient_for(machine, patience == TS_MAY_WAIT ? next_patience(machine, suspension) : 0);
    const uint64_t epoch = machine->epoch;
    if (patience == TS_ABANDON)
        machine->ending = TS_END_CANCELLED;
    else
        ts_sim_run_launch(machine);
    self->clock = machine->clock;
    self->random = machine->random;
    ts_status status = {machine->ending, ts_buffer_text(&self->message)};
    if (machine->waiting.is_set_aside && !machine->has_ended) {
        *suspension = (ts_suspension){machine, machine->epoch != epoch, machine->waiting.is_stuck};
        return status;
    }
    ts_sim_stop_machine(machine);
    free(machine);
    *suspension = (ts_suspension){.has_moved = true};
    return status;
}
