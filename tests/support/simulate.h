// Simulates a few lines of PTX, with no need for nvcc.
#ifndef TILESTEP_SIMULATE_H
#define TILESTEP_SIMULATE_H

#include "session/session.h"
#include "sim/sim.h"
#include "testing.h"

enum { SIMULATED_CELLS = 256 };

// `body` is that of a kernel in which %data points to zeroed cells, %own to the thread's cell, and
// %t is the thread's index in the grid. %r0 to %r7, %d0 to %d3 and %p0 to %p3 are free.
typedef struct simulation {
    const char *body;
    const char *declarations;      // functions and variables; may be NULL
    uint32_t blocks, threads;      // 0 counts as 1
    uint32_t cluster, stack_limit; // 0 for none
    bool cooperative;
    uint32_t first_traced, traced_count; // 0 traces all
    ts_sim_options sim;
    ts_session_options session;
} simulation;

typedef struct simulated {
    uint32_t data[SIMULATED_CELLS]; // if it finished
    ts_ending ending;               // TS_END_REFUSED also for PTX that cannot be read
    char message[512];
    uint64_t lanes[TS_EVENT_KIND_COUNT];
    uint64_t history; // a hash of who did what, in order
} simulated;

simulated simulate_ptx(simulation request);

#endif
