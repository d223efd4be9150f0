// Takes the schedule out of a recorded run, and makes the simulator keep to one.
#ifndef TILESTEP_RUN_FOLLOW_H
#define TILESTEP_RUN_FOLLOW_H

#include "run/run.h"

// What can be seen from outside a thread, and so what a schedule has to put in order.
#define TS_OBSERVABLE_STOPS (TS_SIM_STOP_AT_ACCESSES | TS_SIM_STOP(TS_EVENT_PRINT))

static inline const ts_site *ts_candidate_site(const ts_launch *launch,
                                               const ts_sim_candidate *candidate)
{
    return &launch->module->sites[candidate->site];
}

static inline bool ts_is_observable(ts_event_kind kind)
{
    return TS_SIM_STOP(kind) & TS_OBSERVABLE_STOPS;
}

static inline ts_turn ts_turn_of(const ts_launch *launch, const ts_sim_candidate *candidates,
                                 ts_sim_choice choice)
{
    const ts_sim_candidate *chosen = &candidates[choice.candidate];
    return (ts_turn){launch->index, chosen->site, chosen->block, chosen->warp,
                     choice.mask,   choice.lag,   choice.value};
}

typedef enum ts_grain {
    TS_GRAIN_FORCED,     // as ts_gpu_options wants them
    TS_GRAIN_OBSERVABLE, // also the accesses that were skipped as bad
    TS_GRAIN_EVENTS,     // every event at which a thread can be stopped
} ts_grain;

// The turns up to and including a step of a launch.
ts_schedule ts_schedule_of_run(ts_run_ref run, ts_grain grain, uint32_t launch, uint64_t step);

// All the turns of a run, for the GPU. It fails unless the run was traced whole.
bool ts_whole_schedule(ts_run_ref run, ts_schedule *schedule, ts_error *error);

// Zeroed apart from the turns, it stands at the first.
typedef struct ts_follower {
    const ts_turn *turns;
    size_t count, next;
    uint32_t lanes_done; // of the next turn
    uint64_t strayed;    // turns that their threads were in no position to take
} ts_follower;

// A ts_sim_scheduler's `choose`, for any stops that include those of the turns. It returns false
// once the launch's turns are used up.
bool ts_follow(void *context, const ts_launch *launch, const ts_sim_candidate *candidates,
               uint32_t count, ts_sim_choice *choice);

#endif
