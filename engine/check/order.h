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
enum { REACH_BLOCK, REACH_GRID, REACHES };

// What a thread knew at a fence. Its own step is added only when it is handed on.
typedef struct fence_point {
    vector_clock *known;
    uint64_t step;
} fence_point;

typedef struct thread_order {
    vector_clock *known;            // beyond what its whole block knows
    vector_clock *offered[REACHES]; // by flags that it read; a fence makes it known
    fence_point fenced[REACHES];    // what its next write to a flag hands on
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
} block_order;

typedef struct launch_order {
    ts_table flags; // in global memory
    uint32_t flag_count;
} launch_order;

// An access by one thread.
typedef struct thread_access {
    uint64_t step;
    uint32_t block, thread;
    accessor *accessor; // may be NULL
    uint32_t region;
    int64_t offset;
} thread_access;

// How `earlier` stands to what `thread` of `block` does now.
precedence ts_precedence(const launch_check *check, const thread_access *earlier,
                         const block_check *block, uint32_t thread);
// Whether all that another block did by `step` comes before what any thread of `block` does now.
bool ts_block_precedes(const launch_check *check, uint32_t other, uint64_t step,
                       const block_check *block);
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

// Shared between order.c and chains.c.

// A clock has a column for each flag, for each block as a whole and for each thread. Their rows
// are interleaved, so that small launches have small trees.
enum { ROW_OF_FLAGS, ROW_OF_BLOCKS, ROW_OF_THREADS, ROW_KINDS };

static inline uint32_t clock_row(uint32_t kind, uint32_t index)
{
    return index * ROW_KINDS + kind;
}

static inline uint32_t warp_row(const launch_check *check, uint32_t block, uint32_t warp)
{
    return clock_row(ROW_OF_THREADS, (block - check->launch->first_traced) * check->warps + warp);
}

thread_order *ts_warp_order(const launch_check *check, block_check *block, uint32_t warp);
// Joins into `clock` what a lane knows of other threads.
void ts_add_knowledge(const launch_check *check, block_check *block, uint32_t warp, uint32_t lane,
                      vector_clock **clock);
void ts_chain_fence(launch_check *check, const observation *seen);
void ts_chain_access(launch_check *check, const observation *seen);
uint32_t ts_flag_number(const launch_check *check, const block_check *block,
                        const thread_access *write);
void ts_flags_free(ts_table *flags);
void ts_releases_free(ts_table *releases);

#endif
