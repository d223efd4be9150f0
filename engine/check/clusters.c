// The cluster barrier, and the lifetime of shared memory: whatever another block or a bulk copy
// does there must come after its block has started and before that exits.
#include "check/async.h"

// A thread's latest use of a block's shared memory through one site.
typedef struct visit {
    uint32_t key[3]; // site, block, warp
    const accessor *accessor;
    uint32_t origin, call_site, region;
    uint64_t steps[TS_WARP_SIZE];
    int32_t offsets[TS_WARP_SIZE];
} visit;

static void arrive(launch_check *check, const observation *seen, bool is_release)
{
    const ts_event *event = seen->event;
    const warp_async *warp = ts_warp_async(check, seen->block, event->warp);
    for (uint32_t odd = 0; odd < 2; odd++) {
        uint32_t lanes = event->mask & (odd ? warp->cluster_parity : ~warp->cluster_parity);
        if (!lanes)
            continue;
        vector_clock **round = &seen->block->leader->async->cluster_arrivals[odd], *known = NULL;
        ts_add_knowledge(check, seen->block, event->warp, lanes, seen->step,
                         is_release ? round : &known);
        if (!is_release) {
            ts_add_loosely(round, known);
            ts_add_fenced(check, seen->block, event->warp, lanes, REACH_CLUSTER, round);
        }
        ts_clock_clear(&known);
    }
}

// A thread that has exited counts as arrived at the cluster barrier.
void ts_cluster_exit(launch_check *check, const observation *seen)
{
    seen->block->async->last_exit = ts_party_of(check, seen, first_lane(seen->event->mask));
    if (check->cluster_size > 1)
        arrive(check, seen, true);
}

static void report_second_arrival(launch_check *check, const observation *seen, uint32_t lane)
{
    finding_list *list = check->findings;
    ts_finding *finding = ts_count_finding(list, TS_FINDING_BARRIER_DIVERGENCE, TS_SEVERITY_ERROR,
                                           seen->event->origin, TS_NONE, 1);
    if (!finding)
        return;
    ts_add_party(list, finding, ts_party_of(check, seen, lane), "arrives at the cluster barrier");
    finding->message = ts_words(list, "%s again, with no wait since", finding->parties[0].label);
    finding->reason = "A thread may arrive only once before the barrier completes.";
    finding->remedy = "Follow every barrier.cluster.arrive with a barrier.cluster.wait.";
}

void ts_cluster_barrier_step(launch_check *check, const observation *seen, const ts_site *site)
{
    const ts_event *event = seen->event;
    warp_async *warp = ts_warp_async(check, seen->block, event->warp);
    if (site->sync == TS_SYNC_CLUSTER_ARRIVE) {
        if (event->mask & warp->cluster_arrived)
            report_second_arrival(check, seen, first_lane(event->mask & warp->cluster_arrived));
        arrive(check, seen, releases(site));
        warp->cluster_arrived |= event->mask;
        warp->cluster_parity ^= event->mask;
        return;
    }
    thread_order *threads = ts_warp_order(check, seen->block, event->warp);
    vector_clock **rounds = seen->block->leader->async->cluster_arrivals;
    uint32_t lanes = event->mask & warp->cluster_arrived;
    ts_acquire(threads, lanes & warp->cluster_parity, rounds[0]);
    ts_acquire(threads, lanes & ~warp->cluster_parity, rounds[1]);
    warp->cluster_arrived &= ~lanes;
}

static const char *visit_words(const launch_check *check, const ts_party *party, uint32_t owner)
{
    finding_list *list = check->findings;
    const ts_site *site = &check->launch->module->sites[party->site];
    const char *use = site->kind == TS_EVENT_SYNC
                          ? ts_words(list, "signals %s", ts_cell_words(list, party))
                          : ts_access_words(list, party);
    return party->block == owner ? use : ts_words(list, "%s of block %u", use, owner);
}

static void check_start(launch_check *check, const observation *seen)
{
    const ts_event *event = seen->event;
    uint32_t lane = first_lane(event->mask);
    for (uint32_t thread = 0; thread < check->threads; thread++) {
        thread_access start = {1, seen->owner->index, .thread = thread};
        uint32_t own = event->warp * TS_WARP_SIZE + lane;
        if (ts_precedence(check, &start, seen->block, own) != UNORDERED ||
            ts_is_in_layer(check, &start, seen->block, own, LAYER_RAN))
            return;
    }
    finding_list *list = check->findings;
    ts_party party = ts_party_of(check, seen, lane);
    ts_finding *finding = ts_count_race(list, TS_FINDING_DATA_RACE, TS_SEVERITY_ERROR, FAMILY_GRID,
                                        (ts_party[]){party, party}, 1);
    if (!finding)
        return;
    ts_add_party(list, finding, party, visit_words(check, &party, seen->owner->index));
    finding->message = ts_words(list, "%s, which may not have started", finding->parties[0].label);
    finding->reason = "A block has shared memory only while it runs, and nothing of that block "
                      "comes before this access.";
    finding->remedy = "Put a cluster.sync() before the first use of another block's shared memory.";
}

void ts_note_visit(launch_check *check, const observation *seen)
{
    const ts_event *event = seen->event;
    if (check->launch->module->sites[event->site].copy_role == TS_COPY_SIGNAL)
        return; // the copy's accesses stand for it
    uint32_t *started = &ts_warp_async(check, seen->block, event->warp)->started_ranks;
    uint32_t rank = 1U << seen->owner->rank % TS_WARP_SIZE;
    if (event->peer && seen->accessor && !(*started & rank)) {
        check_start(check, seen);
        *started |= rank;
    }
    block_async *owner = seen->owner->async;
    uint32_t key[] = {event->site, event->block, event->warp};
    if (!owner->last_visit || memcmp(owner->last_visit->key, key, sizeof key) != 0)
        owner->last_visit = ts_table_entry(&owner->visits, key, sizeof key, sizeof(visit));
    visit *latest = owner->last_visit;
    latest->accessor = seen->accessor;
    latest->origin = event->origin;
    latest->call_site = ts_call_to(
        check, seen->block, event->warp * TS_WARP_SIZE + first_lane(event->mask), event->origin);
    latest->region = event->region;
    TS_EACH_LANE (lane, event->mask) {
        latest->steps[lane] = seen->step;
        latest->offsets[lane] = (int32_t)ts_lane_offset(&event->offsets, lane);
    }
}

static const char *remedy_for_exit(const visit *use, bool is_own)
{
    if (!is_own)
        return "Put a cluster.sync() at the end of the kernel, after every use of another block's "
               "shared memory and every wait for a copy.";
    if (!use->accessor->is_signalled)
        return "Commit the copy, and run cp.async.bulk.wait_group.read 0 before its thread exits.";
    return use->accessor->writes
               ? "Wait on the mbarrier of every copy, or issue none past the last tile."
               : "Let the receiver wait for the copy, and put a cluster.sync() after that.";
}

static void report_exit(launch_check *check, const block_check *block, const visit *use,
                        uint32_t lane)
{
    finding_list *list = check->findings;
    const ts_site *site = &check->launch->module->sites[use->key[0]];
    ts_party party = {use->steps[lane], site->kind,
                      use->key[1],      use->key[2] * TS_WARP_SIZE + lane,
                      use->key[0],      use->origin,
                      use->region,      use->offsets[lane],
                      site->width,      .call_site = use->call_site};
    ts_finding *finding = ts_count_race(list, TS_FINDING_DATA_RACE, TS_SEVERITY_ERROR,
                                        party.block == block->index ? FAMILY_SHARED : FAMILY_EXIT,
                                        (ts_party[]){party, block->async->last_exit}, 1);
    if (!finding)
        return;
    ts_add_party(list, finding, party, visit_words(check, &party, block->index));
    finding->message = ts_words(list, "%s, and nothing keeps block %u from exiting first",
                                finding->parties[0].label, block->index);
    ts_add_party(list, finding, block->async->last_exit, "exits");
    finding->reason = "When a block exits, its shared memory goes to the next one.";
    finding->remedy = remedy_for_exit(use, party.block == block->index);
}

// At its end a block knows all that any of its threads did.
void ts_report_visits(launch_check *check, block_check *block)
{
    const ts_table *visits = &block->async->visits;
    const vector_clock *known = block->order->known;
    for (size_t i = 0; i < visits->entries.count; i++) {
        const visit *use = visits->entries.items[i];
        for (uint32_t lane = 0; lane < TS_WARP_SIZE; lane++) {
            warp_access access = {use->steps[lane], use->key[1], use->key[2], 1U << lane,
                                  use->accessor};
            if (access.step && !ts_clock_knows(check, known, &access) &&
                !ts_clock_knows(check, ts_clock_layer(known, LAYER_RAN), &access))
                report_exit(check, block, use, lane);
        }
    }
}
