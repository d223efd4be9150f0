// A search through every order of accesses that can matter, with partial-order reduction.
#ifndef TILESTEP_SCHEDULE_ENUMERATE_H
#define TILESTEP_SCHEDULE_ENUMERATE_H

#include "run/follow.h"

typedef struct ts_enumeration {
    // Takes over the result of each schedule. The schedule itself is only lent.
    void (*found)(void *context, ts_result *result, const ts_schedule *schedule);
    void *context;
    uint64_t schedules;
    const char *why_incomplete; // NULL if it got through all of them
} ts_enumeration;

void ts_enumerate(const ts_run_spec *spec, ts_enumeration *enumeration);

#endif
