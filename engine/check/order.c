// Happens-before through barriers and __syncwarp. While threads only meet as whole blocks or whole
// warps, one step for each says it all; vector clocks come in when they meet in other ways.
#include "check/order.h"

#include <stdlib.h>

thread_order *ts_warp_order(const launch_check *check, block_check *block, uint32_t warp)
{
    block_order *order = block->order;
    if (!order->threads)
        order->threads = ts_alloc((size_t)check->warps * TS_WARP_SIZE, sizeof *order->threads);
    return &order->threads[warp * TS_WARP_SIZE];
}

// Lanes that have waited up to the same step are raised together.
static void add_done(const launch_check *check, const thread_order *threads, uint32_t block,
                     uint32_t warp, uint32_t lanes, vector_clock **clock)
{
    for (unsigned kind = 0; check->traits.has_async && kind < DONE_KINDS; kind++) {
        for (uint32_t left = lanes, alike; left; left &= ~alike) {
            uint64_t step = threads[first_lane(left)].done[kind];
            alike = 0;
            TS_EACH_LANE (lane, left)
                alike |= (uint32_t)(threads[lane].done[kind] == step) << lane;
            ts_clock_raise(clock, warp_row(check, ROW_OF_COPIES + kind, block, warp), alike, step);
        }
    }
}

void ts_add_knowledge(const launch_check *check, block_check *block, uint32_t warp, uint32_t lanes,
                      uint64_t step, vector_clock **clock)
{
    const block_order *order = block->order;
    const thread_order *threads = ts_warp_order(check, block, warp);
    uint32_t index = block->index - check->launch->first_traced;
    uint32_t row = warp_row(check, ROW_OF_THREADS, block->index, warp);
    vector_clock *previous = order->known;
    ts_clock_join(clock, previous);
    TS_EACH_LANE (lane, lanes)
        if (threads[lane].known != previous)
            ts_clock_join(clock, previous = threads[lane].known);
    add_done(check, threads, block->index, warp, lanes, clock);
    ts_clock_raise(clock, clock_row(check, ROW_OF_BLOCKS, index / TS_WARP_SIZE),
                   1U << index % TS_WARP_SIZE, order->barrier_step);
    if (order->warp_steps[warp] > order->barrier_step)
        ts_clock_raise(clock, row, UINT32_MAX, order->warp_steps[warp]);
    ts_clock_raise(clock, row, lanes, step);
}

void ts_add_fenced(const launch_check *check, block_check *block, uint32_t warp, uint32_t lanes,
                   unsigned reach, vector_clock **clock)
{
    const thread_order *threads = ts_warp_order(check, block, warp);
    ts_clock_join(clock, block->order->fenced[reach]);
    TS_EACH_LANE (lane, lanes) {
        const fence_point *fenced = &threads[lane].fenced[reach];
        ts_clock_join(clock, fenced->known);
        ts_clock_raise(clock, warp_row(check, ROW_OF_THREADS, block->index, warp), 1U << lane,
                       fenced->step);
    }
}

void ts_add_loosely(vector_clock **clock, const vector_clock *known)
{
    for (clock_layer layer = 0; layer < LAYERS; layer++)
        ts_clock_join_layer(clock, layer == LAYER_KNOWN ? LAYER_RAN : layer,
                            ts_clock_layer(known, layer));
}

// Lanes that had the same clock share the result. `reach` is REACHES for what they know.
static void join_lanes(thread_order *threads, uint32_t lanes, unsigned reach, vector_clock *clock)
{
    vector_clock *before = NULL, *after = clock;
    TS_EACH_LANE (lane, clock ? lanes : 0) {
        vector_clock **own =
            reach == REACHES ? &threads[lane].known : &threads[lane].offered[reach];
        if (*own == before) {
            ts_clock_assign(own, after);
            continue;
        }
        ts_clock_assign(&before, *own);
        ts_clock_join(own, clock);
        after = *own;
    }
    ts_clock_clear(&before);
}

void ts_acquire(thread_order *threads, uint32_t lanes, vector_clock *clock)
{
    join_lanes(threads, lanes, REACHES, clock);
}

void ts_offer(thread_order *threads, uint32_t lanes, unsigned reach, vector_clock *clock)
{
    join_lanes(threads, lanes, reach, clock);
}

static void clear_thread(thread_order *thread)
{
    ts_clock_clear(&thread->known);
    for (unsigned reach = 0; reach < REACHES; reach++) {
        ts_clock_clear(&thread->offered[reach]);
        ts_clock_clear(&thread->fenced[reach].known);
    }
    *thread = (thread_order){.last_poll = thread->last_poll};
}

// Threads that meet share their fences and the flags they read: it is usual for all of them to
// fence and for one to write the flag, or for one to read the flag and all to fence.
static void pool_lanes(const launch_check *check, block_check *block, uint32_t warp, uint32_t lanes,
                       thread_order *pool)
{
    const thread_order *threads = ts_warp_order(check, block, warp);
    uint32_t row = warp_row(check, ROW_OF_THREADS, block->index, warp);
    static const thread_order nobody = {0};
    const thread_order *previous = &nobody;
    TS_EACH_LANE (lane, lanes) {
        const thread_order *thread = &threads[lane];
        if (thread->known != previous->known)
            ts_clock_join(&pool->known, thread->known);
        for (unsigned reach = 0; reach < REACHES; reach++) {
            const fence_point *fenced = &thread->fenced[reach];
            if (thread->offered[reach] != previous->offered[reach])
                ts_clock_join(&pool->offered[reach], thread->offered[reach]);
            if (fenced->known != previous->fenced[reach].known)
                ts_clock_join(&pool->fenced[reach].known, fenced->known);
            ts_clock_raise(&pool->fenced[reach].known, row, 1U << lane, fenced->step);
        }
        previous = thread;
    }
    add_done(check, threads, block->index, warp, lanes, &pool->known);
}

// The pool has all that the lanes had.
static void share_pool(thread_order *threads, uint32_t lanes, const thread_order *pool)
{
    TS_EACH_LANE (lane, lanes) {
        thread_order *thread = &threads[lane];
        ts_clock_assign(&thread->known, pool->known);
        for (unsigned reach = 0; reach < REACHES; reach++) {
            ts_clock_assign(&thread->offered[reach], pool->offered[reach]);
            ts_clock_assign(&thread->fenced[reach].known, pool->fenced[reach].known);
            thread->fenced[reach].step = 0;
        }
    }
}

void ts_order_lanes(launch_check *check, block_check *block, uint32_t warp, uint32_t lanes,
                    uint64_t step)
{
    uint32_t present = TS_MIN(check->threads - warp * TS_WARP_SIZE, TS_WARP_SIZE);
    bool is_whole = lane_count(lanes) == present;
    if (is_whole)
        block->order->warp_steps[warp] = step;
    if (is_whole && !block->order->threads)
        return;

    thread_order *threads = ts_warp_order(check, block, warp), pool = {0};
    pool_lanes(check, block, warp, lanes, &pool);
    if (!is_whole)
        ts_clock_raise(&pool.known, warp_row(check, ROW_OF_THREADS, block->index, warp), lanes,
                       step);
    share_pool(threads, lanes, &pool);
    clear_thread(&pool);
}

// Threads that have exited count as having arrived, as they do in the hardware.
static void order_block(launch_check *check, block_check *block, uint64_t step)
{
    block_order *order = block->order;
    order->barrier_step = step;
    if (!order->threads)
        return;
    thread_order pool = {0};
    for (uint32_t warp = 0; warp < check->warps; warp++) {
        thread_order *threads = ts_warp_order(check, block, warp);
        pool_lanes(check, block, warp, UINT32_MAX, &pool);
        for (unsigned lane = 0; lane < TS_WARP_SIZE; lane++)
            clear_thread(&threads[lane]);
    }
    ts_clock_join(&order->known, pool.known);
    for (unsigned reach = 0; reach < REACHES; reach++) {
        ts_clock_join(&order->offered[reach], pool.offered[reach]);
        ts_clock_join(&order->fenced[reach], pool.fenced[reach].known);
    }
    clear_thread(&pool);
}

// A barrier counts warps, so one that arrives brings its lanes that have exited.
static void bring_lanes(launch_check *check, block_check *block, counted_barrier *barrier,
                        uint32_t warp, uint32_t lanes, uint64_t step)
{
    uint32_t row = warp_row(check, ROW_OF_THREADS, block->index, warp);
    lanes |= ~block->live[warp];
    pool_lanes(check, block, warp, lanes, &barrier->pool);
    ts_clock_raise(&barrier->pool.known, row, lanes, step);
}

static void arrive(launch_check *check, const observation *seen)
{
    const ts_event *event = seen->event;
    block_order *order = seen->block->order;
    if (!order->counted_barriers)
        order->counted_barriers = ts_alloc(TS_MAX_BARRIERS, sizeof *order->counted_barriers);
    counted_barrier *barrier = &order->counted_barriers[event->barrier];
    barrier->in_use |= event->barrier_threads != 0;
    barrier->arrived[event->warp] |= event->mask;
    if (site_does(&check->launch->module->sites[event->site], "arrive"))
        bring_lanes(check, seen->block, barrier, event->warp, event->mask, seen->step);
    else
        barrier->waiting[event->warp] |= event->mask;
}

// Lanes whose warp has yet to arrive as a whole wait for the next time.
static void open_counted_barrier(launch_check *check, const observation *seen,
                                 counted_barrier *barrier)
{
    block_check *block = seen->block;
    uint32_t whole = 0;
    barrier->in_use = false;
    for (uint32_t warp = 0; warp < check->warps; warp++) {
        if (!barrier->arrived[warp])
            continue;
        if (block->live[warp] & ~barrier->arrived[warp]) {
            barrier->in_use = true;
            continue;
        }
        whole |= 1U << warp;
        if (barrier->waiting[warp])
            bring_lanes(check, block, barrier, warp, barrier->waiting[warp], seen->step);
    }
    TS_EACH_LANE (warp, whole) {
        share_pool(ts_warp_order(check, block, warp), barrier->waiting[warp], &barrier->pool);
        barrier->arrived[warp] = barrier->waiting[warp] = 0;
    }
    clear_thread(&barrier->pool);
}

static void release(launch_check *check, const observation *seen)
{
    counted_barrier *barriers = seen->block->order->counted_barriers;
    if (!ts_releases_whole_block(seen)) {
        open_counted_barrier(check, seen, &barriers[seen->event->barrier]);
        return;
    }
    order_block(check, seen->block, seen->step);
    if (!barriers)
        return;
    clear_thread(&barriers[seen->event->barrier].pool);
    barriers[seen->event->barrier] = (counted_barrier){0};
}

bool ts_releases_whole_block(const observation *seen)
{
    const counted_barrier *counted_barriers = seen->block->order->counted_barriers;
    return !counted_barriers || !counted_barriers[seen->event->barrier].in_use;
}

static uint32_t begin(launch_check *check, void *state)
{
    check->order = state;
    uint32_t chains =
        ACCESS_KINDS | KIND(FENCE) | (check->traits.has_counted_barriers ? KIND(ARRIVE) : 0);
    return KIND(RELEASE) | (check->traits.has_chains ? chains : 0) |
           (check->traits.has_async ? KIND(BLOCK_END) : 0);
}

static void observe(launch_check *check, void *state, void *block_state, const observation *seen)
{
    (void)state, (void)block_state;
    const ts_event *event = seen->event;
    if (event->kind == TS_EVENT_FENCE)
        ts_chain_fence(check, seen);
    else if (event->kind == TS_EVENT_ARRIVE)
        arrive(check, seen);
    else if (event->kind == TS_EVENT_RELEASE)
        release(check, seen);
    else if (event->kind == TS_EVENT_BLOCK_END)
        order_block(check, seen->block, seen->step);
    else if (seen->accessor && seen->accessor->strength != STRENGTH_PLAIN && !seen->accessor->agent)
        ts_chain_access(check, seen);
}

static void end_block(launch_check *check, void *block_state, block_check *block,
                      const ts_status *cut_short)
{
    (void)block, (void)cut_short;
    block_order *order = block_state;
    for (uint32_t i = 0; order->threads && i < check->warps * TS_WARP_SIZE; i++)
        clear_thread(&order->threads[i]);
    for (uint32_t i = 0; order->counted_barriers && i < TS_MAX_BARRIERS; i++)
        clear_thread(&order->counted_barriers[i].pool);
    ts_clock_clear(&order->known);
    for (unsigned reach = 0; reach < REACHES; reach++) {
        ts_clock_clear(&order->offered[reach]);
        ts_clock_clear(&order->fenced[reach]);
    }
    ts_flags_free(&order->flags);
    ts_flags_free(&order->cluster_flags);
    ts_releases_free(&order->releases);
    free(order->threads);
    free(order->counted_barriers);
}

static void end(launch_check *check, void *state, const ts_status *status)
{
    (void)check, (void)status;
    ts_flags_free(&((launch_order *)state)->flags);
}

const analysis ts_order_analysis = {
    sizeof(launch_order), sizeof(block_order), begin, observe, end_block, end,
};
