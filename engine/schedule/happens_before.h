// Which accesses of one execution had to come before which, kept as vector clocks.
#ifndef TILESTEP_SCHEDULE_HAPPENS_BEFORE_H
#define TILESTEP_SCHEDULE_HAPPENS_BEFORE_H

#include "run/follow.h"

// What one thread does at a stop. Threads are numbered through the whole launch.
typedef struct ts_access {
    uint32_t thread;
    uint32_t owner; // the block, for shared memory; else TS_NONE
    uint64_t address;
    uint32_t size;
    bool reads, writes, is_atomic;
    bool is_coherent; // it is not plain, and its scope has all who can reach the cell
    // Accesses to one cell with the same nonzero class and value commute: atomics whose results
    // nobody reads, and plain stores of one value.
    uint32_t class;
    uint64_t value;
    uint32_t site, time; // by the memory model
} ts_access;

bool ts_accesses_conflict(const ts_access *a, const ts_access *b);
uint64_t ts_numbered_threads(const ts_launch *launch);
uint32_t ts_first_thread(const ts_launch *launch, uint32_t block, uint32_t warp);

typedef struct ts_clocks ts_clocks;
typedef TS_VECTOR(uint32_t) ts_access_numbers;

ts_clocks *ts_clocks_open(void);
void ts_clocks_close(ts_clocks *clocks);
// Forgets everything, since all of one launch comes before all of the next.
void ts_clocks_begin(ts_clocks *clocks, const ts_launch *launch);
ts_access ts_access_of(ts_clocks *clocks, const ts_sim_candidate *candidate, unsigned lane);
// Barriers and warp operations order accesses.
void ts_clocks_observe(ts_clocks *clocks, const ts_event *event);
// Accesses are numbered from 0 as they are added. `races_with` gets the earlier ones that conflict
// with this one and come before it for no other reason.
void ts_clocks_add(ts_clocks *clocks, const ts_access *access, ts_access_numbers *races_with);
// Whether the latest access is a thread's second to its address, as in a loop that polls.
bool ts_clocks_is_repeat(const ts_clocks *clocks);
// Whether a thread may have waited for others with no trace in the clocks, as at a counted barrier.
bool ts_clocks_have_missed_wait(const ts_clocks *clocks);
// Whether more warps have used a barrier than it counts, so that their order may say which meet.
bool ts_clocks_have_contended_barrier(const ts_clocks *clocks);
// Whether it comes after atomics on its cell that were tried in one order only.
bool ts_clocks_follows_commuted_atomics(const ts_clocks *clocks);
const ts_access *ts_clocks_access(const ts_clocks *clocks, uint32_t number);
// The earlier reads that could find the value of this write, which is yet to be added, if what
// their threads did next overtook them. Returns how many accesses it looked at.
uint64_t ts_clocks_overtaken_reads(const ts_clocks *clocks, const ts_sim_candidate *candidate,
                                   const ts_access *write, ts_access_numbers *reads);
// The threads that could move in `earlier`'s place in an execution where the latest access
// overtakes it.
void ts_clocks_initials(const ts_clocks *clocks, uint32_t earlier, ts_access_numbers *threads);

#endif
