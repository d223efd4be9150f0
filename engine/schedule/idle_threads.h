// Finds the threads that have gone round a polling loop to no effect. A schedule with that trip
// has no outcome that the one without it lacks, so the systematic search need not move them again.
#ifndef TILESTEP_SCHEDULE_IDLE_THREADS_H
#define TILESTEP_SCHEDULE_IDLE_THREADS_H

#include "run/follow.h"

// Zeroed it is empty. Threads are numbered through the whole launch.
typedef struct ts_idle_threads {
    const ts_launch *launch;
    struct thread_trail *trails;
} ts_idle_threads;

void ts_idle_begin(ts_idle_threads *idle, const ts_launch *launch);
void ts_idle_observe(ts_idle_threads *idle, const ts_event *event);
// For the lane that is chosen, before it moves.
void ts_idle_note_move(ts_idle_threads *idle, const ts_sim_candidate *candidate, unsigned lane);
// Whether it has stood there before in the very same state, and has only read since.
bool ts_is_idle(const ts_idle_threads *idle, const ts_sim_candidate *candidate, unsigned lane);
void ts_idle_free(ts_idle_threads *idle);

#endif
