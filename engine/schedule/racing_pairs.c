// Finds more examples of a race, since flipping the first may happen to change nothing.
#include "schedule/racing_pairs.h"

#include <stdlib.h>

enum { MAX_ACCESSES = 1 << 20, SAMPLED_PAIRS = 48, TRIES_PER_PAIR = 64 };

typedef struct seen_access {
    ts_racing_access access;
    uint32_t owner; // the block, for shared memory
    uint32_t phase;
} seen_access;

typedef struct access_log {
    const ts_finding *finding;
    const ts_launch *launch; // NULL outside the finding's
    uint64_t step;
    uint32_t *phases; // per traced block
    TS_VECTOR(seen_access) accesses[2];
} access_log;

static void begin_launch(void *context, const ts_launch *launch)
{
    access_log *state = context;
    state->launch = launch->index == state->finding->launch ? launch : NULL;
    if (state->launch && !state->phases)
        state->phases = ts_alloc(launch->traced_count, sizeof *state->phases);
}

static void take_event(void *context, const ts_event *event)
{
    access_log *state = context;
    const ts_launch *launch = state->launch;
    state->step += launch != NULL;
    if (!launch || !ts_block_is_traced(launch, event->block))
        return;
    uint32_t *phase = &state->phases[event->block - launch->first_traced];
    *phase += event->kind == TS_EVENT_RELEASE && !event->barrier_threads;
    for (int side = 0; side < 2; side++) {
        const ts_party *party = &state->finding->parties[side];
        if (event->kind != party->kind || event->site != party->site ||
            event->origin != party->origin || event->region != party->region ||
            event->region >= launch->region_count || state->accesses[side].count >= MAX_ACCESSES)
            continue;
        bool is_shared = launch->regions[event->region].space == TS_SPACE_SHARED;
        TS_EACH_LANE (lane, event->mask)
            TS_PUSH(state->accesses[side],
                    (seen_access){{state->step, event->block, event->warp * TS_WARP_SIZE + lane,
                                   event->site, event->origin, event->region,
                                   ts_lane_offset(&event->offsets, lane)},
                                  is_shared ? event->block : 0,
                                  *phase});
    }
}

static int64_t cell_order(const seen_access *a, const seen_access *b)
{
    return a->owner != b->owner ? (int64_t)a->owner - b->owner
                                : a->access.offset - b->access.offset;
}

static int by_cell(const void *a, const void *b)
{
    const seen_access *first = a, *second = b;
    int64_t order = cell_order(first, second);
    if (!order)
        order = (int64_t)(first->access.step - second->access.step);
    if (!order)
        order = (int64_t)first->access.thread - second->access.thread;
    return (order > 0) - (order < 0);
}

// The number of sorted accesses whose cell comes before `wanted`'s, or, if `inclusive`, is it.
static size_t count_before(const seen_access *sorted, size_t count, const seen_access *wanted,
                           bool inclusive)
{
    return TS_LOWER_BOUND(i, count, cell_order(&sorted[i], wanted) < inclusive);
}

static bool may_race(const seen_access *a, const seen_access *b)
{
    return a->access.block != b->access.block ||
           (a->access.thread != b->access.thread && a->phase == b->phase);
}

static bool is_listed(const ts_racing_pairs *pairs, const ts_racing_pair *pair)
{
    for (const ts_racing_pair *other = pairs->items; other < pairs->items + pairs->count; other++)
        if (other->earlier.step == pair->earlier.step && other->later.step == pair->later.step &&
            other->earlier.thread == pair->earlier.thread &&
            other->later.thread == pair->later.thread)
            return true;
    return false;
}

static size_t random_below(uint64_t *state, size_t bound)
{
    *state = *state * 6364136223846793005ULL + 1442695040888963407ULL;
    return (size_t)(*state >> 33) % bound;
}

static void sample(access_log *state, ts_racing_pairs *pairs)
{
    seen_access *others = state->accesses[1].items;
    size_t other_count = state->accesses[1].count;
    qsort(others, other_count, sizeof *others, by_cell);
    uint64_t random = 0;
    for (int tries = 0; tries < SAMPLED_PAIRS * TRIES_PER_PAIR && pairs->count < SAMPLED_PAIRS;
         tries++) {
        const seen_access *one =
            &state->accesses[0].items[random_below(&random, state->accesses[0].count)];
        size_t first = count_before(others, other_count, one, false);
        size_t end = count_before(others, other_count, one, true);
        const seen_access *other =
            first < end ? &others[first + random_below(&random, end - first)] : NULL;
        if (!other || !may_race(one, other))
            continue;
        ts_racing_pair pair = {one->access, other->access};
        if (by_cell(one, other) > 0)
            pair = (ts_racing_pair){other->access, one->access};
        if (!is_listed(pairs, &pair))
            TS_PUSH(*pairs, pair);
    }
}

static ts_racing_access access_of(const ts_party *party)
{
    return (ts_racing_access){party->step,   party->block,  party->thread, party->site,
                              party->origin, party->region, party->offset};
}

ts_racing_pairs ts_racing_pairs_of(ts_run_ref run, const ts_finding *finding)
{
    ts_racing_pairs pairs = {0};
    TS_PUSH(pairs,
            (ts_racing_pair){access_of(&finding->parties[0]), access_of(&finding->parties[1])});
    access_log state = {.finding = finding};
    ts_recording_play(
        run.recording, run.index,
        &(ts_sink){.context = &state, .launch_begin = begin_launch, .event = take_event});
    if (state.accesses[0].count && state.accesses[1].count)
        sample(&state, &pairs);
    free(state.accesses[0].items);
    free(state.accesses[1].items);
    free(state.phases);
    return pairs;
}
