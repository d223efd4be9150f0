// Threads may take a lock in any order, but happens-before judges only the one that they took: the
// first holder's acquire and the last one's release are never put to the test. This finds locks,
// as cells that a thread swaps from 0 and later clears, and judges their holders in the other
// order.
#include <stdlib.h>

#include "check/order.h"

enum { MAX_GUARDED = 32, MAX_KEPT_SECTIONS = 4 };

// The fences round an access, each as 1 plus its ts_scope, or 0.
typedef struct guarded_access {
    const accessor *who;
    ts_party party;
    uint8_t acquired, released;
} guarded_access;

typedef struct lock_key {
    uint32_t region, block; // the latter only for shared memory
    int64_t offset;
} lock_key;

typedef struct section {
    lock_key lock;
    thread_access taking; // its accessor is NULL unless the thread holds a lock
    uint8_t acquired;
    uint64_t rivals[MAX_KEPT_SECTIONS]; // the steps at which they took it; nothing put them first
    uint32_t count;
    guarded_access *accesses; // with room for MAX_GUARDED while it is held
} section;

// The latest section of each sort.
typedef struct lock {
    lock_key key;
    uint32_t count;
    section kept[MAX_KEPT_SECTIONS];
} lock;

typedef struct locks {
    ts_table by_cell;
} locks;

typedef struct block_locks {
    section **held; // per thread; NULL until one swaps a cell
} block_locks;

static uint64_t lane_value(const uint8_t *values, uint32_t width, uint32_t lane)
{
    uint64_t value = 0;
    memcpy(&value, values + (size_t)lane * width, TS_MIN(width, sizeof value));
    return value;
}

static lock_key key_of(const observation *seen, uint32_t lane)
{
    return (lock_key){seen->event->region, seen->is_shared ? seen->owner->index : 0,
                      ts_lane_offset(&seen->event->offsets, lane)};
}

static void pass_fence(section *held, const ts_site *site)
{
    uint8_t reach = (uint8_t)(site->scope + 1);
    if (site->kind == TS_EVENT_FENCE ? site->memory_order != TS_MEMORY_RELEASE : acquires(site))
        held->acquired = TS_MAX(held->acquired, reach);
    if (site->kind == TS_EVENT_FENCE ? site->memory_order != TS_MEMORY_ACQUIRE : releases(site))
        for (uint32_t i = 0; i < held->count; i++)
            held->accesses[i].released = TS_MAX(held->accesses[i].released, reach);
}

static void report(launch_check *check, const guarded_access *earlier, const guarded_access *later,
                   const guarded_access *unfenced, bool lacks_acquire)
{
    finding_list *list = check->findings;
    ts_party parties[] = {earlier->party, later->party};
    race_family family = parties[0].block != parties[1].block ? FAMILY_GRID
                         : check->launch->regions[parties[0].region].space == TS_SPACE_SHARED
                             ? FAMILY_SHARED
                             : FAMILY_BLOCK;
    ts_finding *finding =
        ts_count_race(list, TS_FINDING_DATA_RACE, TS_SEVERITY_ERROR, family, parties, 1);
    if (!finding)
        return;
    ts_add_party(list, finding, parties[0], NULL);
    ts_add_party(list, finding, parties[1], NULL);
    finding->message = ts_words(list, "%s and %s, under a lock that lacks a fence",
                                finding->parties[0].label, finding->parties[1].label);
    bool is_narrow = lacks_acquire ? unfenced->acquired : unfenced->released;
    finding->reason = ts_words(
        list, "Either may hold the lock first, and %2$s it the thread at line %1$u has %3$s.",
        check->launch->module->sites[unfenced->party.origin].location.line,
        lacks_acquire ? "after taking" : "before freeing",
        is_narrow ? "only a fence of block scope, which orders nothing for another block"
                  : "no fence");
    finding->remedy = lacks_acquire ? "Call __threadfence() after taking the lock."
                                    : "Call __threadfence() before freeing the lock.";
}

static bool conflict(const guarded_access *a, const guarded_access *b)
{
    const ts_party *one = &a->party, *other = &b->party;
    return (a->who->writes || b->who->writes) && one->region == other->region &&
           one->offset < other->offset + other->size && other->offset < one->offset + one->size;
}

// The race detector has judged the order that they came in, but takes a volatile access that lacks
// only an acquire for a flag's harmless payload.
static void judge_pair(launch_check *check, const guarded_access *earlier,
                       const guarded_access *later)
{
    uint32_t blocks[] = {earlier->party.block, later->party.block};
    bool is_shared = check->launch->regions[later->party.region].space == TS_SPACE_SHARED;
    ts_scope needed = blocks[0] == blocks[1]    ? TS_SCOPE_BLOCK
                      : check->cluster_size > 1 ? TS_SCOPE_CLUSTER
                                                : TS_SCOPE_GPU;
    if (!conflict(earlier, later) || (is_shared && needed) || earlier->released <= needed)
        return;
    if (later->acquired <= needed) {
        if (later->who->strength != STRENGTH_PLAIN)
            report(check, earlier, later, later, true);
    } else if (earlier->acquired <= needed) {
        report(check, earlier, later, earlier, true);
    } else if (later->released <= needed) {
        report(check, earlier, later, later, false);
    }
}

static bool is_same_sort(const section *a, const section *b)
{
    return a->taking.accessor == b->taking.accessor && a->count == b->count &&
           a->accesses[0].acquired == b->accesses[0].acquired &&
           a->accesses[a->count - 1].released == b->accesses[b->count - 1].released;
}

static void free_lock(launch_check *check, locks *state, section *held)
{
    lock *freed = ts_table_entry(&state->by_cell, &held->lock, sizeof held->lock, sizeof *freed);
    uint32_t place = TS_MIN(freed->count, MAX_KEPT_SECTIONS - 1U);
    for (uint32_t k = 0; k < freed->count; k++) {
        const section *rival = &freed->kept[k];
        for (uint32_t i = 0; held->rivals[k] == rival->taking.step && i < rival->count; i++)
            for (uint32_t j = 0; j < held->count; j++)
                judge_pair(check, &rival->accesses[i], &held->accesses[j]);
        if (is_same_sort(rival, held))
            place = k;
    }
    guarded_access *accesses =
        ts_resize(freed->kept[place].accesses, held->count, sizeof *accesses);
    freed->kept[place] = *held;
    freed->kept[place].accesses = memcpy(accesses, held->accesses, held->count * sizeof *accesses);
    freed->count = TS_MAX(freed->count, place + 1);
}

static void take_lock(launch_check *check, const locks *state, section *held,
                      const observation *seen, uint32_t lane)
{
    const ts_event *event = seen->event;
    held->lock = key_of(seen, lane);
    held->taking = (thread_access){seen->step, event->block, event->warp * TS_WARP_SIZE + lane,
                                   .accessor = NULL};
    held->acquired = held->count = 0;
    const lock *taken = ts_table_find(&state->by_cell, &held->lock, sizeof held->lock);
    for (uint32_t k = 0; k < MAX_KEPT_SECTIONS; k++) {
        thread_access rival =
            taken && k < taken->count ? taken->kept[k].taking : (thread_access){0};
        rival.accessor = NULL;
        bool is_rival = rival.step &&
                        ts_precedence(check, &rival, seen->block, held->taking.thread) == UNORDERED;
        held->rivals[k] = is_rival ? rival.step : 0;
    }
    held->taking.accessor = seen->accessor;
}

// A lock is free at 0, or else freeing one would look like taking it.
static bool takes_lock(const ts_site *site, const observation *seen, uint32_t lane)
{
    const ts_event *event = seen->event;
    return event->kind == TS_EVENT_ATOMIC && event->data && event->after &&
           (site_does(site, "cas") || site_does(site, "exch")) &&
           !lane_value(event->data, site->width, lane) &&
           lane_value(event->after, site->width, lane);
}

static void observe_held(launch_check *check, locks *state, section *held, const observation *seen,
                         uint32_t lane)
{
    const ts_event *event = seen->event;
    const ts_site *site = &check->launch->module->sites[event->site];
    if (event->kind == TS_EVENT_FENCE || site->memory_order > TS_MEMORY_RELAXED)
        pass_fence(held, site);
    if (event->kind == TS_EVENT_FENCE)
        return;
    lock_key cell = key_of(seen, lane);
    const uint8_t *left = event->kind == TS_EVENT_ATOMIC ? event->after : event->data;
    if (memcmp(&cell, &held->lock, sizeof cell) != 0) {
        if (seen->accessor->strength != STRENGTH_ATOMIC && !site->agent &&
            held->count < MAX_GUARDED)
            held->accesses[held->count++] =
                (guarded_access){seen->accessor, ts_party_of(check, seen, lane), held->acquired};
    } else if (seen->accessor->writes) {
        if (held->count && left && !lane_value(left, site->width, lane))
            free_lock(check, state, held);
        held->taking.accessor = NULL;
    }
}

static uint32_t begin(launch_check *check, void *state)
{
    (void)state;
    return check->traits.has_atomics && check->traits.has_chains
               ? ACCESS_KINDS | KIND(FENCE) | KIND(ARRIVE) | KIND(WARP)
               : 0;
}

static void observe(launch_check *check, void *state, void *block_state, const observation *seen)
{
    const ts_event *event = seen->event;
    const ts_site *site = &check->launch->module->sites[event->site];
    block_locks *block = block_state;
    if (!block->held && event->kind != TS_EVENT_ATOMIC)
        return;
    if (!block->held)
        block->held = ts_alloc((size_t)check->warps * TS_WARP_SIZE, sizeof(section *));
    TS_EACH_LANE (lane, event->mask) {
        section **held = &block->held[event->warp * TS_WARP_SIZE + lane];
        bool holds = *held && (*held)->taking.accessor;
        // Threads that meet share their fences, which only the race detector follows.
        if (holds && (event->kind == TS_EVENT_ARRIVE || event->kind == TS_EVENT_WARP))
            (*held)->taking.accessor = NULL;
        else if (holds)
            observe_held(check, state, *held, seen, lane);
        if (!takes_lock(site, seen, lane))
            continue;
        if (!*held) {
            *held = ts_alloc(1, sizeof **held + MAX_GUARDED * sizeof(guarded_access));
            (*held)->accesses = (guarded_access *)(*held + 1);
        }
        take_lock(check, state, *held, seen, lane);
        pass_fence(*held, site);
    }
}

static void end_block(launch_check *check, void *block_state, block_check *block,
                      const ts_status *cut_short)
{
    (void)block, (void)cut_short;
    section **held = ((block_locks *)block_state)->held;
    for (uint32_t i = 0; held && i < check->warps * TS_WARP_SIZE; i++)
        free(held[i]);
    free(held);
}

static void end(launch_check *check, void *state, const ts_status *status)
{
    (void)check, (void)status;
    ts_table *table = &((locks *)state)->by_cell;
    for (size_t i = 0; i < table->entries.count; i++)
        for (unsigned k = 0; k < MAX_KEPT_SECTIONS; k++)
            free(((lock *)table->entries.items[i])->kept[k].accesses);
    ts_table_free(table);
}

const analysis ts_lock_analysis = {sizeof(locks), sizeof(block_locks), begin,
                                   observe,       end_block,           end};
