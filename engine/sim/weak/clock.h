// What a thread knows of the others' accesses: a sparse vector clock. Clocks never change, so
// threads share them. NULL knows nothing.
#ifndef TILESTEP_SIM_WEAK_CLOCK_H
#define TILESTEP_SIM_WEAK_CLOCK_H

#include "base/base.h"

// One thread's access or fence. Times count through the whole launch.
typedef struct weak_moment {
    uint32_t block, thread, time;
} weak_moment;

enum { WEAK_WHOLE_BLOCK = 0 };

// All that some threads did up to a time.
typedef struct weak_stamp {
    uint32_t block;
    uint32_t group; // WEAK_WHOLE_BLOCK, or 1 plus a warp
    uint32_t lanes, time;
} weak_stamp;

typedef struct weak_clock {
    uint32_t count;
    weak_stamp stamps[]; // by block and group, the latest first
} weak_clock;

// Zeroed it is empty.
typedef struct weak_clocks {
    ts_arena arena;
    TS_VECTOR(weak_stamp) scratch;
} weak_clocks;

bool ts_weak_clock_has(const weak_clock *clock, weak_moment moment);
bool ts_weak_clock_has_block(const weak_clock *clock, uint32_t block, uint32_t time);
const weak_clock *ts_weak_joined(weak_clocks *clocks, const weak_clock *a, const weak_clock *b);
const weak_clock *ts_weak_stamped(weak_clocks *clocks, const weak_clock *clock, weak_stamp stamp);

#endif
