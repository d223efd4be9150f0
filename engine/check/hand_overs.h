// The order that flags in memory give to kernels, copies and the host, beyond that of their clocks.
#ifndef TILESTEP_CHECK_HAND_OVERS_H
#define TILESTEP_CHECK_HAND_OVERS_H

#include "check/stream_race.h"

// A place in an agent's work: its number in the high half, and a stage in the low. A kernel's plain
// accesses are of stage 1 until its first fence, then of stage 2, and so on. All others are of 0.
typedef uint64_t work_moment;
#define LAST_STAGE UINT32_MAX

static inline work_moment moment_of(const past_work *work, uint32_t stage)
{
    return (uint64_t)work->number << 32 | stage;
}

// How far a launch had fenced when it wrote a flag.
typedef struct release {
    work_moment to_device, to_host;
    uint32_t warp, phase; // as in work_access
    const struct release *next;
} release;

// A launch's latest strong writes. An access is handed over only if one follows it, in its own warp
// or behind a barrier of its block.
typedef struct signal_log {
    work_moment *by_warp;
    uint32_t *phase_by_block;
} signal_log;

// What an agent has learnt from one of its pieces of work on.
typedef struct taken_over {
    uint32_t number;
    uint32_t size;
    work_moment *moments; // by agent
} taken_over;

typedef TS_VECTOR(taken_over) taken_list;

// Zeroed it is empty.
typedef struct hand_overs {
    ts_arena arena;
    TS_VECTOR(taken_list) by_agent; // each by rising number
} hand_overs;

void ts_inherit_hand_overs(hand_overs *all, past_work *work); // once, when it is announced
// From now on `taker`, and all that follows it, comes after `giver` up to that moment.
void ts_hand_over(hand_overs *all, const past_work *giver, work_moment until, past_work *taker);
void ts_hand_overs_free(hand_overs *all);

static inline bool comes_after(const past_work *later, const past_work *earlier, uint32_t stage)
{
    uint32_t agent = earlier->agent;
    const taken_over *known = later->inherited;
    return (agent < later->clock_size && later->clock[agent] >= earlier->number) ||
           (known && agent < known->size && known->moments[agent] >= moment_of(earlier, stage));
}

// Likewise, but a flag or a child's launch covers other warps' accesses only by way of a barrier.
bool ts_is_ordered(const past_work *later, const work_access *earlier);
// Whether that holds only if such a barrier is there, in a launch whose warps were not followed.
bool ts_is_ordered_on_trust(const past_work *later, const work_access *earlier);

#endif
