// A search through every order of accesses and every stale value that can matter,
// with partial-order reduction.
#ifndef TILESTEP_SCHEDULE_ENUMERATE_H
#define TILESTEP_SCHEDULE_ENUMERATE_H

#include "run/follow.h"

#define TS_ENUMERATED_STOPS (TS_SIM_STOP_AT_ACCESSES | TS_SIM_STOP(TS_EVENT_FENCE))

typedef struct ts_enumeration {
    // Takes over the result of each schedule. The schedule itself is only lent.
    void (*found)(void *context, ts_result *result, const ts_schedule *schedule);
    void *context;
    uint64_t schedules;
    bool has_finished;          // it got through all of them
    const char *why_incomplete; // NULL if they also cover all that the memory model allows
} ts_enumeration;

void ts_enumerate(const ts_run_spec *spec, ts_enumeration *enumeration);

#endif
