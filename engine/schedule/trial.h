// One run of a subject, on any back end and in any order.
#ifndef TILESTEP_SCHEDULE_TRIAL_H
#define TILESTEP_SCHEDULE_TRIAL_H

#include "tilestep/schedule.h"
#include "tilestep/sim.h"

// What can be seen from outside a thread, and so what a schedule has to put in order.
#define TS_OBSERVABLE_STOPS (TS_SIM_STOP_AT_ACCESSES | TS_SIM_STOP(TS_EVENT_PRINT))

typedef struct ts_trial {
    const ts_subject *subject;
    ts_detail detail;
    const ts_sink *sink; // may be NULL; it gets no ticks or host events
    const char *order;   // for the run's label; NULL leaves the back end's
    uint64_t steps;      // events of the running launch so far
} ts_trial;

// Both return the result for the caller to free, or NULL if the job could not be set up.
ts_result *ts_trial_on(ts_trial *trial, ts_backend *backend, ts_error *error);
ts_result *ts_trial_simulate(ts_trial *trial, const ts_sim_options *options, ts_error *error);

bool ts_subject_is_cancelled(const ts_subject *subject);
bool ts_subject_calls_malloc(const ts_subject *subject);

static inline const ts_site *ts_candidate_site(const ts_launch *launch,
                                               const ts_sim_candidate *candidate)
{
    return &launch->program->sites[candidate->site];
}

static inline bool ts_is_observable(ts_event_kind kind)
{
    return TS_SIM_STOP(kind) & TS_OBSERVABLE_STOPS;
}

static inline ts_turn ts_turn_of(const ts_launch *launch, const ts_sim_candidate *candidates,
                                 ts_sim_choice choice)
{
    const ts_sim_candidate *chosen = &candidates[choice.candidate];
    return (ts_turn){launch->index, chosen->site, chosen->block, chosen->warp, choice.mask};
}

#endif
