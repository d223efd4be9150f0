// Takes a run's result from the back end after each launch, and counts its steps.
#ifndef TILESTEP_RUN_OBSERVER_H
#define TILESTEP_RUN_OBSERVER_H

#include "run/run.h"

typedef struct ts_observer {
    ts_run *run;
    ts_backend *backend;
    ts_sink next; // gets no ticks or host events
    ts_error *error;
    const ts_launch *launch;
    bool lost_result; // the error says why
} ts_observer;

ts_sink ts_observer_sink(ts_observer *observer);

#endif
