// Threads may take a lock in any order, but happens-before judges only the one that they took: the
// first holder's acquire and the last one's release are never put to the test. This finds locks,
// as cells that a thread swaps from 0 and later clears, and lists what is done under each.
#include <stdlib.h>

#include "check/guarded_cells.h"

// A cell that is claimed for good looks like a lock that is still held, so the lists are bounded:
// in all threads together, beyond a few that each may always have.
enum { MOST_LISTED = 1 << 21, ALWAYS_LISTED = 32, RECENT_ACCESSES = 8 };

typedef struct listed_access {
    const accessor *who;
    cell_key cell;
    uint64_t step, acquired[REACHES]; // the latter as its thread had them
} listed_access;

typedef struct locking_thread {
    uint32_t held_count;
    TS_VECTOR(listed_access) accesses; // since it last held no lock
    // The steps of its latest fences, lock, barrier, and access that found no room in the list.
    uint64_t acquired[REACHES], released[REACHES], taken, met, unlisted;
    // A failed try shows it the holders so far, which it might yet have come before.
    vector_clock *before_trying;
    cell_key tried;
} locking_thread;

typedef struct held_lock {
    cell_key cell;
    locking_thread *holder; // or NULL
    uint64_t taken;
    size_t first_access;
    vector_clock *before;
} held_lock;

typedef struct locks {
    guarded_cells guarded;
    size_t listed;
} locks;

typedef struct block_locks {
    locks *launch;
    locking_thread *threads; // NULL until one swaps a cell
    ts_table held;
} block_locks;

static uint64_t lane_value(const uint8_t *values, uint32_t width, uint32_t lane)
{
    uint64_t value = 0;
    memcpy(&value, values + (size_t)lane * width, TS_MIN(width, sizeof value));
    return value;
}

static void pass_fence(locking_thread *thread, const ts_site *site, uint64_t step)
{
    bool is_fence = site->kind == TS_EVENT_FENCE;
    for (unsigned reach = 0; reach <= reach_of(site->scope); reach++) {
        if (is_fence ? site->memory_order != TS_MEMORY_RELEASE : acquires(site))
            thread->acquired[reach] = step;
        if (is_fence ? site->memory_order != TS_MEMORY_ACQUIRE : releases(site))
            thread->released[reach] = step;
    }
}

static uint8_t reaches_since(const uint64_t fences[REACHES], uint64_t step)
{
    uint8_t count = 0;
    while (count < REACHES && fences[count] >= step)
        count++;
    return count;
}

static void forget_accesses(locks *launch, locking_thread *thread)
{
    launch->listed -= thread->accesses.count;
    thread->accesses.count = thread->held_count = 0;
}

static bool is_held(const held_lock *lock)
{
    return lock && lock->holder && lock->taken > lock->holder->met;
}

static void let_go(locks *launch, held_lock *lock)
{
    if (is_held(lock) && !--lock->holder->held_count)
        forget_accesses(launch, lock->holder);
    lock->holder = NULL;
    ts_clock_clear(&lock->before);
}

static guarded_access as_guarded(const held_lock *lock, size_t index, const ts_event *freeing,
                                 uint32_t lane)
{
    const listed_access *access = &lock->holder->accesses.items[index];
    return (guarded_access){access->who,
                            access->cell,
                            access->step,
                            lock->taken,
                            freeing->block,
                            freeing->warp * TS_WARP_SIZE + lane,
                            reaches_since(access->acquired, lock->taken),
                            reaches_since(lock->holder->released, access->step)};
}

static void free_lock(launch_check *check, locks *launch, const held_lock *lock,
                      const ts_event *event, uint32_t lane)
{
    if (lock->holder->unlisted > lock->taken)
        ts_fall_short_at(check->findings, event->origin,
                         "Too many accesses were made under this lock to judge its fences.");
    for (size_t i = lock->first_access; i < lock->holder->accesses.count; i++) {
        guarded_access access = as_guarded(lock, i, event, lane);
        ts_judge_guarded(check, &launch->guarded, lock->cell, &access, lock->before);
    }
    for (size_t i = lock->first_access; i < lock->holder->accesses.count; i++) {
        guarded_access access = as_guarded(lock, i, event, lane);
        ts_keep_guarded(check, &launch->guarded, lock->cell, &access);
    }
}

// A loop over the same cells takes no more room: it keeps the first acquire and the last step.
static bool renew_repeat(locking_thread *thread, const listed_access *again)
{
    size_t count = thread->accesses.count;
    for (size_t i = count; i-- > count - TS_MIN(count, (size_t)RECENT_ACCESSES);) {
        listed_access *access = &thread->accesses.items[i];
        if (access->who == again->who && access->step > thread->taken &&
            !memcmp(&access->cell, &again->cell, sizeof again->cell)) {
            access->step = again->step;
            return true;
        }
    }
    return false;
}

static void observe_holder(launch_check *check, block_locks *block, locking_thread *thread,
                           const observation *seen, uint32_t lane)
{
    const ts_event *event = seen->event;
    const accessor *who = seen->accessor;
    listed_access access = {who, cell_key_of(seen, lane), seen->step};
    held_lock *lock = ts_table_find(&block->held, &access.cell, sizeof access.cell);
    if (is_held(lock) && lock->holder == thread) {
        const uint8_t *left = event->kind == TS_EVENT_ATOMIC ? event->after : event->data;
        if (who->writes && left && !lane_value(left, who->width, lane))
            free_lock(check, block->launch, lock, event, lane);
        if (who->writes)
            let_go(block->launch, lock);
    } else if (who->strength == STRENGTH_ATOMIC || who->agent || renew_repeat(thread, &access)) {
        return;
    } else if (thread->accesses.count < ALWAYS_LISTED || block->launch->listed < MOST_LISTED) {
        memcpy(access.acquired, thread->acquired, sizeof access.acquired);
        TS_PUSH(thread->accesses, access);
        block->launch->listed++;
    } else {
        thread->unlisted = seen->step;
    }
}

static void try_lock(launch_check *check, block_locks *block, locking_thread *thread,
                     const observation *seen, uint32_t lane)
{
    const ts_event *event = seen->event;
    if (!thread->before_trying) {
        const thread_order *order = &ts_warp_order(check, seen->block, event->warp)[lane];
        thread->tried = cell_key_of(seen, lane);
        ts_add_knowledge(check, seen->block, event->warp, 1U << lane, seen->step,
                         &thread->before_trying);
        for (unsigned reach = 0; reach < REACHES; reach++) {
            ts_clock_join(&thread->before_trying, order->offered[reach]);
            ts_clock_join(&thread->before_trying, seen->block->order->offered[reach]);
        }
    }
    if (lane_value(event->data, seen->accessor->width, lane))
        return;
    held_lock *lock =
        ts_table_entry(&block->held, &thread->tried, sizeof thread->tried, sizeof *lock);
    let_go(block->launch, lock);
    *lock = (held_lock){thread->tried, thread, seen->step, thread->accesses.count,
                        thread->before_trying};
    thread->before_trying = NULL;
    thread->taken = seen->step;
    thread->held_count++;
}

static bool swaps(const ts_site *site, const ts_event *event)
{
    return event->kind == TS_EVENT_ATOMIC && event->data && event->after &&
           (site_does(site, "cas") || site_does(site, "exch"));
}

static uint32_t begin(launch_check *check, void *state)
{
    (void)state;
    return check->traits.has_atomics && check->traits.has_chains
               ? ACCESS_KINDS | KIND(FENCE) | KIND(ARRIVE) | KIND(WARP)
               : 0;
}

static bool keeps_trying(const locking_thread *thread, const observation *seen, uint32_t lane)
{
    if (!seen->accessor)
        return false;
    cell_key cell = cell_key_of(seen, lane);
    return !memcmp(&cell, &thread->tried, sizeof cell);
}

static void observe(launch_check *check, void *state, void *block_state, const observation *seen)
{
    const ts_event *event = seen->event;
    const ts_site *site = &check->launch->module->sites[event->site];
    block_locks *block = block_state;
    bool is_swap = swaps(site, event);
    if (!block->threads && !is_swap)
        return;
    block->launch = state;
    if (!block->threads)
        block->threads = ts_alloc((size_t)check->warps * TS_WARP_SIZE, sizeof *block->threads);
    TS_EACH_LANE (lane, event->mask) {
        locking_thread *thread = &block->threads[event->warp * TS_WARP_SIZE + lane];
        if (thread->before_trying && !keeps_trying(thread, seen, lane))
            ts_clock_clear(&thread->before_trying);
        // Threads that meet share their fences, which only the race detector follows.
        if (event->kind == TS_EVENT_ARRIVE || event->kind == TS_EVENT_WARP) {
            thread->met = seen->step;
            forget_accesses(state, thread);
            continue;
        }
        if (event->kind == TS_EVENT_FENCE || site->memory_order > TS_MEMORY_RELAXED)
            pass_fence(thread, site, seen->step);
        if (thread->held_count && seen->accessor)
            observe_holder(check, block, thread, seen, lane);
        // A lock is free at 0, or else freeing one would look like taking it.
        if (is_swap && lane_value(event->after, site->width, lane))
            try_lock(check, block, thread, seen, lane);
    }
}

static void end_block(launch_check *check, void *block_state, block_check *ended,
                      const ts_status *cut_short)
{
    (void)ended, (void)cut_short;
    block_locks *block = block_state;
    for (size_t i = 0; i < block->held.entries.count; i++)
        let_go(block->launch, block->held.entries.items[i]);
    for (uint32_t i = 0; block->threads && i < check->warps * TS_WARP_SIZE; i++) {
        ts_clock_clear(&block->threads[i].before_trying);
        free(block->threads[i].accesses.items);
    }
    ts_table_free(&block->held);
    free(block->threads);
}

static void end(launch_check *check, void *state, const ts_status *status)
{
    (void)status;
    ts_end_guarded(check, &((locks *)state)->guarded);
}

const analysis ts_lock_analysis = {sizeof(locks), sizeof(block_locks), begin,
                                   observe,       end_block,           end};
