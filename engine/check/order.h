// Happens-before: which earlier accesses of other threads a thread may count on.
#ifndef TILESTEP_CHECK_ORDER_H
#define TILESTEP_CHECK_ORDER_H

#include "check/analysis.h"
#include "check/clock.h"

typedef enum precedence {
    UNORDERED,
    OBSERVED,              // the later thread read what the earlier wrote to a flag, and no more
    ORDERED_BUT_FOR_FENCE, // it would be, had the later thread run a fence after reading the flag
    ORDERED,
} precedence;

// How far a fence or a flag reaches.
enum { REACH_BLOCK, REACH_CLUSTER, REACH_GRID, REACHES };

static inline unsigned reach_of(ts_scope scope)
{
    return scope >= TS_SCOPE_GPU       ? REACH_GRID
           : scope == TS_SCOPE_CLUSTER ? REACH_CLUSTER
                                       : REACH_BLOCK;
}

// A thread's asynchronous work that goes in groups. A bulk copy reads its source before it is done.
enum { DONE_COPIES, DONE_BULK_READS, DONE_BULK_WRITES, DONE_KINDS };

// What a thread knew at a fence. Its own step is added only when it is handed on.
typedef struct fence_point {
    vector_clock *known;
    uint64_t step;
} fence_point;

typedef struct thread_order {
    vector_clock *known;            // beyond what its whole block knows
    vector_clock *offered[REACHES]; // by flags that it read; a fence makes it known
    fence_point fenced[REACHES];    // what its next write to a flag hands on
    uint64_t done[DONE_KINDS];      // the steps up to which it has waited for that
    uint64_t polled;                // the cell of its volatile reads since then: see chains.c
    accessor *last_poll;            // its latest volatile read
} thread_order;

// A barrier that takes a number of threads.
typedef struct counted_barrier {
    thread_order pool;
    uint32_t arrived[TS_MAX_BLOCK_WARPS], waiting[TS_MAX_BLOCK_WARPS]; // lanes
    bool in_use;
} counted_barrier;

typedef struct block_order {
    uint64_t barrier_step;                   // of the latest barrier of the whole block
    uint64_t warp_steps[TS_MAX_BLOCK_WARPS]; // of each warp's latest __syncwarp of all its lanes
    vector_clock *known, *offered[REACHES], *fenced[REACHES]; // pooled at barriers
    thread_order *threads;                                    // NULL until one differs
    counted_barrier *counted_barriers;                        // likewise
    ts_table flags, releases;
    ts_table cluster_flags; // in a cluster's leader
} block_order;

typedef struct launch_order {
    ts_table flags;      // in global memory
    uint32_t flag_count; // mbarriers too
    ts_table signals;
} launch_order;

// An access by one thread.
typedef struct thread_access {
    uint64_t step;
    uint32_t block, thread;
    accessor *accessor; // may be NULL
    uint32_t region;
    int64_t offset;
    uint32_t owner_rank; // in shared memory
} thread_access;

typedef struct warp_access {
    uint64_t step;
    uint32_t block, warp, lanes;
    const accessor *accessor; // may be NULL
} warp_access;

// How `earlier` stands to what `thread` of `block` does now.
precedence ts_precedence(const launch_check *check, const thread_access *earlier,
                         const block_check *block, uint32_t thread);
// Whether the clocks of `thread` have `earlier` in this layer.
bool ts_is_in_layer(const launch_check *check, const thread_access *earlier,
                    const block_check *block, uint32_t thread, clock_layer layer);
// Likewise for all of a warp's `lanes`. It may say no where they do not share one clock.
bool ts_lanes_know(const launch_check *check, const warp_access *earlier, const block_check *block,
                   uint32_t warp, uint32_t lanes, clock_layer layer);
bool ts_clock_knows(const launch_check *check, const vector_clock *clock,
                    const warp_access *access);
// Whether the thread that issued a copy has waited for its group since the latest block barrier.
bool ts_has_waited_for(const block_check *block, const thread_access *own);
// The lanes of a __syncwarp have all arrived.
void ts_order_lanes(launch_check *check, block_check *block, uint32_t warp, uint32_t lanes,
                    uint64_t step);
// Whether a RELEASE, which the order has yet to see, is of a barrier of the whole block.
bool ts_releases_whole_block(const observation *seen);

static inline bool is_aligned_barrier(const ts_module *module, uint32_t site)
{
    const ts_instruction *instruction = &module->instructions[module->sites[site].instruction];
    return !strcmp(instruction->opcode, "bar") || ts_has_modifier(instruction, "aligned");
}

// For the files that add to the order.

// A clock has a column for each flag, for each block as a whole, for each thread, and for each kind
// of a thread's asynchronous work. Their rows are interleaved, so that small launches have small
// trees.
enum {
    ROW_OF_FLAGS,
    ROW_OF_BLOCKS,
    ROW_OF_THREADS,
    ROW_OF_COPIES, // it and the next two are in the order of DONE_KINDS
    ROW_OF_BULK_READS,
    ROW_OF_BULK_WRITES,
    ROW_OF_WGMMAS,
    ROW_KINDS,
};

static inline uint32_t clock_row(const launch_check *check, uint32_t kind, uint32_t index)
{
    return index * (check->traits.has_async ? ROW_KINDS : ROW_OF_COPIES) + kind;
}

static inline uint32_t warp_row(const launch_check *check, uint32_t kind, uint32_t block,
                                uint32_t warp)
{
    return clock_row(check, kind, (block - check->launch->first_traced) * check->warps + warp);
}

static inline uint64_t flag_time(const launch_check *check, const vector_clock *clock,
                                 uint32_t flag)
{
    return ts_clock_get(clock, clock_row(check, ROW_OF_FLAGS, flag / TS_WARP_SIZE),
                        flag % TS_WARP_SIZE);
}

static inline void raise_flag(const launch_check *check, vector_clock **clock, uint32_t flag,
                              uint64_t time)
{
    ts_clock_raise(clock, clock_row(check, ROW_OF_FLAGS, flag / TS_WARP_SIZE),
                   1U << flag % TS_WARP_SIZE, time);
}

thread_order *ts_warp_order(const launch_check *check, block_check *block, uint32_t warp);
// Joins into `clock` what these lanes know, and their own accesses up to `step`, which may be 0.
void ts_add_knowledge(const launch_check *check, block_check *block, uint32_t warp, uint32_t lanes,
                      uint64_t step, vector_clock **clock);
// Joins into `clock` what their fences of this reach hand on.
void ts_add_fenced(const launch_check *check, block_check *block, uint32_t warp, uint32_t lanes,
                   unsigned reach, vector_clock **clock);
// Joins in `known` as having run, and no more.
void ts_add_loosely(vector_clock **clock, const vector_clock *known);
// These join `clock` into what a warp's lanes know, or will know after a fence.
void ts_acquire(thread_order *threads, uint32_t lanes, vector_clock *clock);
void ts_offer(thread_order *threads, uint32_t lanes, unsigned reach, vector_clock *clock);
void ts_chain_fence(launch_check *check, const observation *seen);
void ts_chain_access(launch_check *check, const observation *seen);
uint32_t ts_flag_number(const launch_check *check, const block_check *block,
                        const thread_access *write);
void ts_flags_free(ts_table *flags);
void ts_releases_free(ts_table *releases);

#endif
