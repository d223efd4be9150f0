// Happens-before through memory: a thread fences and writes a flag, and another reads the flag and
// fences. Release and acquire are the same with the fence built in.
#include "check/order.h"

// thread_order.polled is one of these, or the single cell that the thread has read.
#define POLLED_NOTHING 0
#define POLLED_SEVERAL UINT64_MAX

// A cell through which something was handed on. One in global memory has an entry in the launch's
// table, and one in the table of each block and cluster that wrote it.
typedef struct flag {
    uint64_t cell;
    vector_clock *released;
    uint32_t number;     // from 1; its column in clocks, which orders the writes to it
    uint32_t generation; // a store, unlike an atomic update, voids what was released before it
} flag;

// A thread's latest release on a cell, which its later writes there hand on too.
typedef struct own_release {
    uint64_t key[2]; // cell and thread
    vector_clock *released[REACHES];
} own_release;

typedef struct flag_pair {
    flag *home; // the entry that gives the number and the generation
    flag *of_reach[REACHES];
} flag_pair;

// Each block of a cluster has its own shared regions, which are far smaller than 4 GiB.
static uint64_t cell_of(uint32_t region, int64_t offset, uint32_t owner_rank)
{
    return ((uint64_t)region + 1) << 40 | (uint64_t)owner_rank << 32 | (uint64_t)offset;
}

static uint64_t lane_cell(const observation *seen, uint32_t lane)
{
    return cell_of(seen->event->region, ts_lane_offset(&seen->event->offsets, lane),
                   seen->is_shared ? seen->owner->rank : 0);
}

static ts_table *home_table(const launch_check *check, const block_check *block, uint32_t region)
{
    if (check->launch->regions[region].space != TS_SPACE_SHARED)
        return &check->order->flags;
    return check->cluster_size > 1 ? &block->leader->order->cluster_flags : &block->order->flags;
}

uint32_t ts_flag_number(const launch_check *check, const block_check *block,
                        const thread_access *write)
{
    if (!write->accessor || !write->accessor->writes ||
        write->accessor->strength == STRENGTH_PLAIN || write->accessor->agent)
        return TS_NONE;
    uint64_t cell = cell_of(write->region, write->offset, write->owner_rank);
    const flag *home = ts_table_find(home_table(check, block, write->region), &cell, sizeof cell);
    return home ? home->number : TS_NONE;
}

static flag *copy_in(ts_table *table, const flag *home)
{
    flag *copy = ts_table_entry(table, &home->cell, sizeof home->cell, sizeof *copy);
    if (copy->generation != home->generation)
        ts_clock_clear(&copy->released);
    copy->generation = home->generation;
    return copy;
}

// `home` is NULL unless the cell is a flag or `create` makes it one.
static flag_pair find_flag(launch_check *check, const observation *seen, uint32_t lane, bool create)
{
    const ts_event *event = seen->event;
    uint64_t cell = lane_cell(seen, lane);
    ts_table *table = home_table(check, seen->block, event->region);
    flag *home = create ? ts_table_entry(table, &cell, sizeof cell, sizeof *home)
                        : ts_table_find(table, &cell, sizeof cell);
    if (!home)
        return (flag_pair){0};
    if (!home->number)
        home->number = ++check->order->flag_count;
    unsigned reach = reach_of(seen->accessor->scope);
    flag_pair pair = {home, {copy_in(&seen->block->order->flags, home)}};
    if (reach >= REACH_CLUSTER && check->cluster_size > 1)
        pair.of_reach[REACH_CLUSTER] = copy_in(&seen->block->leader->order->cluster_flags, home);
    if (reach == REACH_GRID && !seen->is_shared)
        pair.of_reach[REACH_GRID] = home;
    return pair;
}

void ts_chain_fence(launch_check *check, const observation *seen)
{
    const ts_event *event = seen->event;
    const ts_site *site = &check->launch->module->sites[event->site];
    if (site_does(site, "mbarrier_init"))
        return;
    thread_order *threads = ts_warp_order(check, seen->block, event->warp);
    unsigned widest = reach_of(site->scope);

    // Lanes that knew the same before the fence know the same after it, and share the result.
    // Each has its own asynchronous work.
    thread_order before = {0};
    vector_clock *after = NULL, *snapshot = NULL;
    TS_EACH_LANE (lane, event->mask) {
        thread_order *thread = &threads[lane];
        if (lane == first_lane(event->mask) || thread->known != before.known ||
            memcmp(thread->offered, before.offered, sizeof before.offered) != 0 ||
            check->traits.has_async) {
            ts_clock_assign(&before.known, thread->known);
            memcpy(before.offered, thread->offered, sizeof before.offered);
            for (unsigned reach = 0; site->memory_order != TS_MEMORY_RELEASE && reach <= widest;
                 reach++) {
                ts_clock_join(&thread->known, thread->offered[reach]);
                ts_clock_join(&thread->known, seen->block->order->offered[reach]);
            }
            after = thread->known;
            ts_clock_clear(&snapshot);
            ts_add_knowledge(check, seen->block, event->warp, 1U << lane, 0, &snapshot);
        }
        ts_clock_assign(&thread->known, after);
        for (unsigned reach = 0; site->memory_order != TS_MEMORY_ACQUIRE && reach <= widest;
             reach++) {
            ts_clock_join(&thread->fenced[reach].known, snapshot);
            thread->fenced[reach].step = seen->step;
        }
        thread->polled = POLLED_NOTHING;
        if (thread->last_poll)
            thread->last_poll->is_acquired = true;
    }
    ts_clock_clear(&before.known);
    ts_clock_clear(&snapshot);
}

static bool has_fenced(const block_order *order, const thread_order *thread)
{
    const fence_point *fenced = &thread->fenced[REACH_BLOCK];
    return fenced->step || fenced->known || order->fenced[REACH_BLOCK];
}

static bool left_unchanged(const observation *seen, uint32_t lane)
{
    const ts_event *event = seen->event;
    size_t width = seen->accessor->width;
    return event->kind == TS_EVENT_ATOMIC && event->data && event->after &&
           !memcmp(event->data + lane * width, event->after + lane * width, width);
}

// A volatile store may be a flag's if it follows a fence. One that computes with other volatile
// cells, as each step of a warp-synchronous reduction does, is data.
static bool is_signal(const observation *seen, const thread_order *thread, uint32_t lane)
{
    uint64_t cell = lane_cell(seen, lane);
    return seen->accessor->strength == STRENGTH_ATOMIC || thread->polled == POLLED_NOTHING ||
           thread->polled == cell;
}

static void void_flag(launch_check *check, const observation *seen, uint32_t lane)
{
    flag *home = find_flag(check, seen, lane, false).home;
    if (!home)
        return;
    ts_clock_clear(&home->released);
    home->generation++;
}

// NULL if the thread has made no release on the cell, and makes none now.
static const own_release *latest_release(launch_check *check, const observation *seen,
                                         const ts_site *site, uint32_t lane)
{
    const ts_event *event = seen->event;
    ts_table *table = &seen->block->order->releases;
    uint64_t key[] = {lane_cell(seen, lane), event->warp * TS_WARP_SIZE + lane};
    if (!releases(site))
        return ts_table_find(table, key, sizeof key);
    own_release *own = ts_table_entry(table, key, sizeof key, sizeof *own);
    vector_clock *known = NULL;
    ts_add_knowledge(check, seen->block, event->warp, 1U << lane, seen->step, &known);
    for (unsigned reach = 0; reach <= reach_of(site->scope); reach++)
        ts_clock_assign(&own->released[reach], known);
    ts_clock_clear(&known);
    return own;
}

static void write_flag(launch_check *check, const observation *seen, const ts_site *site,
                       uint32_t lane)
{
    const ts_event *event = seen->event;
    const block_order *order = seen->block->order;
    const thread_order *thread = &ts_warp_order(check, seen->block, event->warp)[lane];
    accessor *who = seen->accessor;
    bool has_failed = who->is_compare_and_swap && left_unchanged(seen, lane);
    const own_release *own = has_failed ? NULL : latest_release(check, seen, site, lane);
    bool hands_on = own || (has_fenced(order, thread) && !has_failed);
    flag_pair pair = find_flag(check, seen, lane, hands_on);
    if (!pair.home)
        return;
    who->signals |= is_signal(seen, thread, lane);
    for (unsigned reach = 0; reach < REACHES; reach++) {
        if (!pair.of_reach[reach])
            continue;
        vector_clock **released = &pair.of_reach[reach]->released;
        raise_flag(check, released, pair.home->number, seen->step);
        if (own)
            ts_clock_join(released, own->released[reach]);
        if (hands_on)
            ts_add_fenced(check, seen->block, event->warp, 1U << lane, reach, released);
    }
}

static void read_flag(launch_check *check, const observation *seen, const ts_site *site,
                      uint32_t lane)
{
    const ts_event *event = seen->event;
    thread_order *thread = &ts_warp_order(check, seen->block, event->warp)[lane];
    if (seen->accessor->strength == STRENGTH_VOLATILE) {
        uint64_t cell = lane_cell(seen, lane);
        bool is_only = thread->polled == POLLED_NOTHING || thread->polled == cell;
        thread->polled = is_only ? cell : POLLED_SEVERAL;
    }
    flag_pair pair = find_flag(check, seen, lane, false);
    if (seen->accessor->strength == STRENGTH_VOLATILE)
        thread->last_poll = seen->accessor;
    for (unsigned reach = 0; reach < REACHES; reach++)
        if (pair.of_reach[reach])
            ts_clock_join(acquires(site) ? &thread->known : &thread->offered[reach],
                          pair.of_reach[reach]->released);
}

// The order in which the lanes of one atomic took their turns is not known, so each of them sees
// what all of them hand on.
void ts_chain_access(launch_check *check, const observation *seen)
{
    const ts_event *event = seen->event;
    const ts_site *site = &check->launch->module->sites[event->site];
    if (event->kind == TS_EVENT_ATOMIC && !site_does(site, "cas") && !site_does(site, "exch"))
        seen->accessor->counts |= !left_unchanged(seen, first_lane(event->mask));
    if (event->kind == TS_EVENT_STORE)
        TS_EACH_LANE (lane, event->mask)
            void_flag(check, seen, lane);
    if (event->kind != TS_EVENT_LOAD)
        TS_EACH_LANE (lane, event->mask)
            write_flag(check, seen, site, lane);
    if (event->kind == TS_EVENT_LOAD || (event->kind == TS_EVENT_ATOMIC && site->value))
        TS_EACH_LANE (lane, event->mask)
            read_flag(check, seen, site, lane);
}

void ts_flags_free(ts_table *flags)
{
    for (size_t i = 0; i < flags->entries.count; i++)
        ts_clock_clear(&((flag *)flags->entries.items[i])->released);
    ts_table_free(flags);
}

void ts_releases_free(ts_table *releases)
{
    for (size_t i = 0; i < releases->entries.count; i++)
        for (unsigned reach = 0; reach < REACHES; reach++)
            ts_clock_clear(&((own_release *)releases->entries.items[i])->released[reach]);
    ts_table_free(releases);
}
