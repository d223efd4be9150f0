// Vector clocks over one launch's accesses, for the systematic search.
#include "schedule/happens_before.h"

#include <stdlib.h>
#include <string.h>

#include "base/table.h"
#include "ptx/commuting.h"

enum { BUCKETS = 1 << 10, FENCE_ADDRESS = 0 };

typedef struct past_access {
    ts_access access;
    uint32_t older;    // the one before it in its bucket, or TS_NONE
    bool has_commuted; // with an earlier atomic that it is not ordered with
} past_access;

#define PLAIN_STORES TS_NONE // as a class

typedef struct known_class {
    uintptr_t site, kernel;
    uint32_t class;
} known_class;

typedef struct waiter {
    uint32_t barrier; // at which the thread waits, or TS_NONE
    uint32_t members; // of the warp operation at which it waits, or 0
} waiter;

// A clock has, for each thread, one more than the number of its latest access that is known to
// come before.
struct ts_clocks {
    const ts_launch *launch;
    uint32_t threads;
    uint32_t *thread_clocks, *joined;
    waiter *waiters;
    uint32_t *last_meetings; // per thread: the accesses before its latest barrier
    uint32_t *arrivers;      // per block and barrier: the warps that have come to it with a count
    bool has_contended_barrier; // in any launch so far
    bool follows_commuted_atomics, has_missed_wait;
    ts_table classes;
    TS_VECTOR(past_access) past;
    uint32_t *past_clocks;
    size_t past_clock_capacity;
    uint32_t newest[BUCKETS];
};

static uint32_t numbers_per_block(const ts_launch *launch)
{
    return (uint32_t)ts_volume(launch->block);
}

uint64_t ts_numbered_threads(const ts_launch *launch)
{
    return ts_volume(launch->grid) * numbers_per_block(launch);
}

uint32_t ts_first_thread(const ts_launch *launch, uint32_t block, uint32_t warp)
{
    return block * numbers_per_block(launch) + warp * TS_WARP_SIZE;
}

static uint32_t commuting_class(ts_clocks *clocks, const ts_site *site)
{
    const ts_module *module = clocks->launch->module;
    const uintptr_t key[] = {(uintptr_t)site, clocks->launch->kernel};
    known_class *known = ts_table_find(&clocks->classes, key, sizeof key);
    if (!known) {
        known = ts_table_entry(&clocks->classes, key, sizeof key, sizeof *known);
        known->class = ts_commuting_class(module, clocks->launch->kernel, site);
    }
    return known->class;
}

ts_access ts_access_of(ts_clocks *clocks, const ts_sim_candidate *candidate, unsigned lane)
{
    const ts_launch *launch = clocks->launch;
    const ts_site *site = ts_candidate_site(launch, candidate);
    const bool is_wide = site->scope >= TS_SCOPE_GPU || ts_volume(launch->grid) == 1;
    ts_access access = {.thread = ts_first_thread(launch, candidate->block, candidate->warp) + lane,
                        .owner = TS_NONE,
                        .reads = site->kind == TS_EVENT_LOAD || site->kind == TS_EVENT_ATOMIC,
                        .writes = site->kind != TS_EVENT_LOAD,
                        .is_atomic = site->kind == TS_EVENT_ATOMIC,
                        .site = candidate->site,
                        .time = ts_sim_next_time(candidate)};
    if (site->kind == TS_EVENT_FENCE) { // the order of fence.sc matters as that of writes does
        access.address = FENCE_ADDRESS;
        access.size = site->memory_order == TS_MEMORY_SEQ_CST;
        return access;
    }
    access.address = candidate->addresses[lane];
    const uint32_t region = ts_region_at(launch, access.address);
    if (region == TS_NONE) // a bad access is skipped
        return access;
    access.size = site->width;
    if (launch->regions[region].space == TS_SPACE_SHARED)
        access.owner = candidate->block;
    access.is_coherent =
        site->memory_order != TS_MEMORY_PLAIN && (is_wide || access.owner != TS_NONE);
    if (!ts_sim_is_scalar(site))
        return access;
    if (site->kind == TS_EVENT_STORE && site->memory_order == TS_MEMORY_PLAIN) {
        access.class = PLAIN_STORES;
        memcpy(&access.value, &candidate->values[lane], site->width);
    } else if (access.is_atomic && (is_wide || access.owner != TS_NONE)) {
        access.class = commuting_class(clocks, site);
        // A compare-and-swap that fails is a read.
        access.writes = strcmp(site->operation, "cas") != 0 ||
                        ts_sim_holds_value(candidate, lane) || ts_sim_lags(candidate, lane) > 1;
    }
    return access;
}

static bool commute(const ts_access *a, const ts_access *b)
{
    return a->class && a->class == b->class && a->value == b->value && a->owner == b->owner &&
           a->address == b->address && a->size == b->size;
}

bool ts_accesses_conflict(const ts_access *a, const ts_access *b)
{
    return (a->writes || b->writes) && a->owner == b->owner && !commute(a, b) &&
           TS_MAX(a->address, b->address) < TS_MIN(a->address + a->size, b->address + b->size);
}

ts_clocks *ts_clocks_open(void)
{
    return ts_alloc(1, sizeof(ts_clocks));
}

static void free_threads(ts_clocks *clocks)
{
    free(clocks->thread_clocks);
    free(clocks->joined);
    free(clocks->waiters);
    free(clocks->last_meetings);
    free(clocks->arrivers);
}

void ts_clocks_close(ts_clocks *clocks)
{
    free_threads(clocks);
    ts_table_free(&clocks->classes);
    free(clocks->past.items);
    free(clocks->past_clocks);
    free(clocks);
}

void ts_clocks_begin(ts_clocks *clocks, const ts_launch *launch)
{
    size_t threads = ts_numbered_threads(launch);
    free_threads(clocks);
    clocks->launch = launch;
    clocks->threads = (uint32_t)threads;
    clocks->thread_clocks = ts_alloc(threads * threads, sizeof(uint32_t));
    clocks->joined = ts_alloc(threads, sizeof(uint32_t));
    clocks->waiters = ts_alloc(threads, sizeof(waiter));
    clocks->last_meetings = ts_alloc(threads, sizeof(uint32_t));
    clocks->arrivers = ts_alloc(ts_volume(launch->grid) * TS_MAX_BARRIERS, sizeof(uint32_t));
    for (size_t i = 0; i < threads; i++)
        clocks->waiters[i].barrier = TS_NONE;
    clocks->past.count = 0;
    clocks->has_missed_wait = false;
    memset(clocks->newest, UINT8_MAX, sizeof clocks->newest);
}

static uint32_t *thread_clock(const ts_clocks *clocks, uint32_t thread)
{
    return clocks->thread_clocks + (size_t)thread * clocks->threads;
}

static uint32_t *past_clock(const ts_clocks *clocks, uint32_t number)
{
    return clocks->past_clocks + (size_t)number * clocks->threads;
}

static void join(const ts_clocks *clocks, uint32_t *clock, const uint32_t *other)
{
    for (uint32_t i = 0; i < clocks->threads; i++)
        clock[i] = TS_MAX(clock[i], other[i]);
}

// Those among `count` threads that wait for the same thing learn all that any of them knows. A
// block's barrier has also waited for the others to exit.
static void meet(ts_clocks *clocks, uint32_t first, uint32_t count, waiter awaited)
{
    size_t size = clocks->threads * sizeof(uint32_t);
    memset(clocks->joined, 0, size);
    for (uint32_t thread = first; thread < first + count; thread++)
        if (!awaited.members || memcmp(&clocks->waiters[thread], &awaited, sizeof awaited) == 0)
            join(clocks, clocks->joined, thread_clock(clocks, thread));
    for (uint32_t thread = first; thread < first + count; thread++) {
        if (memcmp(&clocks->waiters[thread], &awaited, sizeof awaited) != 0)
            continue;
        memcpy(thread_clock(clocks, thread), clocks->joined, size);
        clocks->last_meetings[thread] = (uint32_t)clocks->past.count;
        clocks->waiters[thread] = (waiter){TS_NONE, 0};
    }
}

static void observe_warp_operation(ts_clocks *clocks, const ts_event *event)
{
    uint32_t first = ts_first_thread(clocks->launch, event->block, event->warp);
    uint32_t lanes =
        TS_MIN(TS_WARP_SIZE, numbers_per_block(clocks->launch) - event->warp * TS_WARP_SIZE);
    TS_EACH_LANE (lane, event->mask) {
        waiter *own = &clocks->waiters[first + lane];
        *own = (waiter){.barrier = TS_NONE};
        memcpy(&own->members, event->data + lane * sizeof own->members, sizeof own->members);
        bool all_are_here = own->members;
        TS_EACH_LANE (member, own->members)
            all_are_here &=
                member >= lanes || clocks->waiters[first + member].members == own->members;
        if (all_are_here)
            meet(clocks, first, lanes, *own);
    }
}

void ts_clocks_observe(ts_clocks *clocks, const ts_event *event)
{
    const ts_launch *launch = clocks->launch;
    if (event->kind == TS_EVENT_WARP)
        observe_warp_operation(clocks, event);
    if (event->kind == TS_EVENT_RELEASE && !event->barrier_threads)
        meet(clocks, ts_first_thread(launch, event->block, 0), numbers_per_block(launch),
             (waiter){event->barrier, 0});
    if (event->kind == TS_EVENT_ARRIVE && event->barrier_threads) {
        uint32_t *warps = &clocks->arrivers[event->block * TS_MAX_BARRIERS + event->barrier];
        *warps |= 1U << event->warp;
        clocks->has_missed_wait = true;
        clocks->has_contended_barrier |= lane_count(*warps) * TS_WARP_SIZE > event->barrier_threads;
    }
    if (event->kind != TS_EVENT_ARRIVE || event->barrier_threads ||
        strcmp(launch->module->sites[event->site].operation, "arrive") == 0)
        return;
    TS_EACH_LANE (lane, event->mask)
        clocks->waiters[ts_first_thread(launch, event->block, event->warp) + lane] =
            (waiter){event->barrier, 0};
}

// An access that is carried out is aligned, so it stays inside one such stretch.
static size_t bucket_of(const ts_access *access)
{
    return access->address / TS_MAX_ACCESS_BYTES % BUCKETS;
}

static bool covers(const ts_access *outer, const ts_access *inner)
{
    return outer->address <= inner->address &&
           inner->address + inner->size <= outer->address + outer->size;
}

// Whether a write follows from something that could overtake the read. An atomic may be the first
// to read that, unless coherence puts it before the reader's next write to the cell.
static bool follows_overtaker(const ts_clocks *clocks, uint32_t read, const ts_access *write,
                              uint64_t *work)
{
    const ts_access *reading = &clocks->past.items[read].access;
    const uint32_t *clock = thread_clock(clocks, write->thread);
    const bool may_read_it = write->is_atomic && !(write->is_coherent && reading->is_coherent);
    const size_t end = may_read_it ? clocks->past.count : clock[reading->thread];
    if (clock[reading->thread] > read && clocks->last_meetings[reading->thread] > read)
        return true;
    for (uint32_t number = read + 1; number < end; number++, ++*work) {
        const ts_access *later = &clocks->past.items[number].access;
        if (later->thread == reading->thread && later->writes && later->address != FENCE_ADDRESS &&
            (number < clock[reading->thread] || later->address == write->address))
            return true;
    }
    return false;
}

uint64_t ts_clocks_overtaken_reads(const ts_clocks *clocks, const ts_sim_candidate *candidate,
                                   const ts_access *write, ts_access_numbers *reads)
{
    const uint32_t per_block = numbers_per_block(clocks->launch);
    uint64_t work = 0;
    reads->count = 0;
    for (uint32_t number = write->writes ? clocks->newest[bucket_of(write)] : TS_NONE;
         number != TS_NONE; number = clocks->past.items[number].older, work++) {
        const ts_access *read = &clocks->past.items[number].access;
        if (read->reads && read->thread != write->thread && ts_accesses_conflict(read, write) &&
            !ts_sim_is_ordered_after(candidate, write->thread % per_block % TS_WARP_SIZE,
                                     read->thread / per_block, read->thread % per_block,
                                     read->time) &&
            follows_overtaker(clocks, number, write, &work))
            TS_PUSH(*reads, number);
    }
    return work;
}

void ts_clocks_add(ts_clocks *clocks, const ts_access *access, ts_access_numbers *races_with)
{
    uint32_t *clock = thread_clock(clocks, access->thread);
    uint32_t *newest = &clocks->newest[bucket_of(access)];
    bool has_commuted = false;
    races_with->count = 0;
    clocks->follows_commuted_atomics = false;
    for (uint32_t number = *newest; number != TS_NONE; number = clocks->past.items[number].older) {
        const ts_access *earlier = &clocks->past.items[number].access;
        has_commuted |=
            access->is_atomic && commute(earlier, access) && clock[earlier->thread] <= number;
        if (!ts_accesses_conflict(earlier, access))
            continue;
        clocks->follows_commuted_atomics |= clocks->past.items[number].has_commuted;
        if (clock[earlier->thread] <= number) {
            TS_PUSH(*races_with, number);
            join(clocks, clock, past_clock(clocks, number));
        }
        if (earlier->writes && !earlier->class && covers(earlier, access))
            break; // any older conflict also comes before that one
    }
    uint32_t number = (uint32_t)clocks->past.count;
    clock[access->thread] = number + 1;
    clocks->has_missed_wait |= clocks->waiters[access->thread].members != 0;
    clocks->waiters[access->thread] = (waiter){TS_NONE, 0};
    TS_PUSH(clocks->past, (past_access){*access, *newest, has_commuted});
    *newest = number;
    clocks->past_clocks = ts_grow(clocks->past_clocks, &clocks->past_clock_capacity,
                                  clocks->past.count * clocks->threads, sizeof *clock);
    memcpy(past_clock(clocks, number), clock, clocks->threads * sizeof *clock);
}

bool ts_clocks_have_missed_wait(const ts_clocks *clocks)
{
    return clocks->has_missed_wait;
}

bool ts_clocks_have_contended_barrier(const ts_clocks *clocks)
{
    return clocks->has_contended_barrier;
}

bool ts_clocks_follows_commuted_atomics(const ts_clocks *clocks)
{
    return clocks->follows_commuted_atomics;
}

const ts_access *ts_clocks_access(const ts_clocks *clocks, uint32_t number)
{
    return &clocks->past.items[number].access;
}

bool ts_clocks_is_repeat(const ts_clocks *clocks)
{
    const past_access *latest = &clocks->past.items[clocks->past.count - 1];
    for (uint32_t number = latest->older; number != TS_NONE;
         number = clocks->past.items[number].older) {
        const ts_access *earlier = ts_clocks_access(clocks, number);
        if (earlier->thread == latest->access.thread && earlier->address == latest->access.address)
            return true;
    }
    return false;
}

// Of the accesses since the earlier one that do not depend on it, those that depend on none of the
// others.
void ts_clocks_initials(const ts_clocks *clocks, uint32_t earlier, ts_access_numbers *threads)
{
    uint32_t earlier_thread = clocks->past.items[earlier].access.thread;
    uint32_t *first_kept = memset(clocks->joined, UINT8_MAX, clocks->threads * sizeof(uint32_t));
    threads->count = 0;
    for (uint32_t number = earlier + 1; number < clocks->past.count; number++) {
        const uint32_t *clock = past_clock(clocks, number);
        uint32_t thread = clocks->past.items[number].access.thread;
        bool is_latest = number + 1 == clocks->past.count;
        if (first_kept[thread] != TS_NONE || (clock[earlier_thread] > earlier && !is_latest))
            continue;
        bool is_initial = true;
        for (uint32_t other = 0; is_initial && other < clocks->threads; other++)
            is_initial = clock[other] <= first_kept[other];
        if (is_initial)
            TS_PUSH(*threads, thread);
        first_kept[thread] = number;
    }
}
