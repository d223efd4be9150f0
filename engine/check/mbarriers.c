// Happens-before through mbarriers. A wait gives only what it would give in any timing: the
// earliest phase on which it could have passed.
#include <stdlib.h>

#include "check/async.h"

// The signals of one warp's copies, in order. They outlast its block, as accesses to global memory
// do.
typedef struct warp_signals {
    uint32_t key[2]; // block and warp
    TS_VECTOR(copy_signal) signals;
} warp_signals;

const copy_signal *ts_signal_of(const launch_check *check, const warp_access *access, uint32_t lane)
{
    uint32_t key[] = {access->block, access->warp};
    const warp_signals *warp = ts_table_find(&check->order->signals, key, sizeof key);
    if (!warp)
        return NULL;
    size_t low = TS_LOWER_BOUND(i, warp->signals.count, warp->signals.items[i].step < access->step);
    while (low < warp->signals.count && !(warp->signals.items[low].lanes >> lane & 1))
        low++;
    return low < warp->signals.count ? &warp->signals.items[low] : NULL;
}

void ts_signals_free(ts_table *signals)
{
    for (size_t i = 0; i < signals->entries.count; i++)
        free(((warp_signals *)signals->entries.items[i])->signals.items);
    ts_table_free(signals);
}

static void keep_signal(launch_check *check, const mbarrier *barrier, const observation *seen,
                        uint32_t lanes)
{
    uint32_t key[] = {seen->event->block, seen->event->warp};
    warp_signals *warp = ts_table_entry(&check->order->signals, key, sizeof key, sizeof *warp);
    TS_PUSH(warp->signals, (copy_signal){seen->step, lanes, barrier->column, barrier->counts.phase,
                                         (uint32_t)barrier->key[0], (uint32_t)barrier->key[1]});
}

const mbarrier *ts_find_mbarrier(const block_check *block, uint32_t region, int64_t offset)
{
    uint64_t key[] = {region, (uint64_t)offset};
    return ts_table_find(&block->async->mbarriers, key, sizeof key);
}

static size_t arrived_size(const launch_check *check)
{
    return (size_t)check->cluster_size * check->warps * sizeof(uint32_t);
}

static void forget_arrivals(mbarrier *barrier)
{
    for (unsigned i = 0; i <= KEPT_PHASES; i++) {
        arrivals *each = i < KEPT_PHASES ? &barrier->past[i] : &barrier->open;
        ts_clock_clear(&each->near);
        ts_clock_clear(&each->far);
    }
}

static void initialize(launch_check *check, mbarrier *barrier, const observation *seen,
                       uint32_t lane)
{
    forget_arrivals(barrier);
    memset(barrier->waited, 0, sizeof barrier->waited);
    memset(barrier->arrived, 0, arrived_size(check));
    barrier->column = ++check->order->flag_count;
    barrier->init = ts_party_of(check, seen, lane);
    barrier->expectation.step = barrier->signal.step = barrier->closing.step = 0;
    ts_report_early_use(check, barrier);
    barrier->early_use.step = 0;
}

static uint32_t phases_in(const launch_check *check, const vector_clock *clock, uint32_t column)
{
    return (uint32_t)TS_MAX(flag_time(check, clock, column),
                            flag_time(check, ts_clock_layer(clock, LAYER_RAN), column));
}

// How many phases are complete by now in every timing, as far as the lanes can tell.
static uint32_t known_phases(launch_check *check, const mbarrier *barrier, const observation *seen,
                             uint32_t lanes)
{
    const thread_order *threads = ts_warp_order(check, seen->block, seen->event->warp);
    uint32_t waited = seen->event->peer ? 0 : barrier->waited[seen->event->warp];
    uint32_t known =
        TS_MAX(waited - (waited > 0), phases_in(check, seen->block->order->known, barrier->column));
    const vector_clock *previous = NULL;
    TS_EACH_LANE (lane, lanes) {
        if (threads[lane].known != previous)
            known = TS_MAX(known, phases_in(check, threads[lane].known, barrier->column));
        previous = threads[lane].known;
    }
    return known;
}

static void hand_on(launch_check *check, mbarrier *barrier, const observation *seen,
                    const ts_site *site, uint32_t lanes)
{
    const ts_event *event = seen->event;
    if (!lanes || site->sync == TS_SYNC_EXPECT_TX)
        return;
    // An arrival that follows cp.asyncs speaks for them, and not for the thread's own accesses.
    bool is_of_copies = site->agent == TS_AGENT_COPY;
    vector_clock *known = NULL;
    ts_add_knowledge(check, seen->block, event->warp, lanes, is_of_copies ? 0 : seen->step, &known);
    if (is_of_copies) {
        ts_clock_raise(&known, warp_row(check, ROW_OF_COPIES, event->block, event->warp), lanes,
                       seen->step);
        ts_warp_async(check, seen->block, event->warp)->copies_awaited = seen->step;
    }
    bool is_far = event->peer && !site->agent;
    vector_clock **into = is_far ? &barrier->open.far : &barrier->open.near;
    if (is_far || !releases(site))
        ts_add_loosely(&barrier->open.near, known);
    if (!is_far || site->scope >= TS_SCOPE_CLUSTER) {
        if (releases(site))
            ts_clock_join(into, known);
        else
            ts_add_fenced(check, seen->block, event->warp, lanes,
                          is_far ? REACH_CLUSTER : REACH_BLOCK, into);
    }
    ts_clock_clear(&known);
}

// The counts have just moved on to the next phase.
static void close_phase(const launch_check *check, mbarrier *barrier)
{
    uint32_t complete = barrier->counts.phase;
    raise_flag(check, &barrier->open.near, barrier->column, complete);
    arrivals *kept = &barrier->past[complete % KEPT_PHASES];
    ts_clock_assign(&kept->near, barrier->open.near);
    ts_clock_assign(&kept->far, barrier->open.far);
}

static void update(launch_check *check, mbarrier *barrier, const observation *seen,
                   const ts_site *site, uint32_t lanes)
{
    uint32_t known = known_phases(check, barrier, seen, lanes), run = 0;
    TS_EACH_LANE (lane, lanes) {
        ts_check_counts(check, barrier, seen, lane, known);
        if (site->copy_role == TS_COPY_SIGNAL)
            keep_signal(check, barrier, seen, 1U << lane);
        run |= 1U << lane;
        if (!ts_mbarrier_step(&barrier->counts, site->sync, ts_sync_amount(seen->event, lane)))
            continue;
        hand_on(check, barrier, seen, site, run);
        close_phase(check, barrier);
        barrier->closing = (thread_access){seen->step, seen->event->block,
                                           .thread = seen->event->warp * TS_WARP_SIZE + lane};
        run = 0;
    }
    hand_on(check, barrier, seen, site, run);
}

static void acquire(launch_check *check, const observation *seen, const ts_site *site,
                    uint32_t lanes, const arrivals *phase)
{
    thread_order *threads = ts_warp_order(check, seen->block, seen->event->warp);
    if (acquires(site)) {
        ts_acquire(threads, lanes, phase->near);
    } else {
        vector_clock *ran = NULL;
        ts_add_loosely(&ran, phase->near);
        ts_acquire(threads, lanes, ran);
        ts_clock_clear(&ran);
        ts_offer(threads, lanes, REACH_BLOCK, phase->near);
    }
    if (acquires(site) && site->scope >= TS_SCOPE_CLUSTER)
        ts_acquire(threads, lanes, phase->far);
    else if (site->scope >= TS_SCOPE_CLUSTER || acquires(site))
        ts_offer(threads, lanes, REACH_CLUSTER, phase->far);
}

// A wait for parity P passes while the number of complete phases is odd if P is 0, and even if it
// is 1. One that is given the state from an arrival means that arrival's phase.
static uint32_t phases_at_wait(launch_check *check, const mbarrier *barrier,
                               const observation *seen, const ts_site *site, uint32_t lanes)
{
    uint32_t parity = ts_sync_amount(seen->event, first_lane(lanes)) & TS_WAIT_PARITY;
    uint32_t least = known_phases(check, barrier, seen, lanes), complete = barrier->counts.phase;
    if (!ts_has_modifier(&check->launch->module->instructions[site->instruction], "parity"))
        least = TS_MAX(least, complete - (complete > 0));
    return least + (least % 2 == parity);
}

static void end_wait(launch_check *check, mbarrier *barrier, const observation *seen,
                     const ts_site *site, uint32_t lanes)
{
    const ts_event *event = seen->event;
    uint32_t bits = ts_sync_amount(event, first_lane(lanes));
    uint32_t phases = phases_at_wait(check, barrier, seen, site, lanes);
    uint32_t *waited = &barrier->waited[event->warp];
    mbarrier_wait *noted = &ts_warp_async(check, seen->block, event->warp)->wait;
    // Lanes of a warp may come to one wait apart.
    uint32_t before = *waited == phases + 1 ? barrier->waiting_lanes[event->warp] : 0;
    *noted = (mbarrier_wait){event->origin,
                             ts_party_of(check, seen, first_lane(lanes)).call_site,
                             event->region,
                             (uint32_t)barrier->key[1],
                             bits & TS_WAIT_PARITY,
                             bits & TS_WAIT_FAILED ? WAIT_FAILED
                             : before & lanes      ? WAIT_REPEATED
                             : phases              ? WAIT_PASSED
                                                   : WAIT_ON_FRESH};
    ts_mbarrier *counts = &barrier->counts;
    if (bits & TS_WAIT_FAILED) {
        if (phases < counts->phase && !barrier->late_wait.step)
            barrier->late_wait = ts_party_of(check, seen, first_lane(lanes));
        return;
    }
    if (barrier->late_wait.thread / TS_WARP_SIZE == event->warp)
        barrier->late_wait.step = 0;
    if (phases > counts->phase && counts->expected_bytes < counts->arrived_bytes) {
        // The hardware counts a copy's bytes as they come, and found the phase complete on the way.
        ts_report_byte_count(check, barrier);
        ts_mbarrier_advance(counts);
        close_phase(check, barrier);
    }
    if (!event->peer)
        barrier->passed[event->warp] =
            (passed_wait){seen->step, lanes, event->site, event->origin, noted->call_site};
    barrier->waiting_lanes[event->warp] = before | lanes;
    phases = TS_MIN(phases, counts->phase);
    *waited = phases + 1;
    if (phases && counts->phase - phases < KEPT_PHASES)
        acquire(check, seen, site, lanes, &barrier->past[phases % KEPT_PHASES]);
}

// The lanes that do with one mbarrier what the first of them does.
static uint32_t lanes_like_first(const ts_event *event, const ts_site *site, uint32_t lanes)
{
    uint32_t first = first_lane(lanes), alike = 0;
    int64_t offset = ts_lane_offset(&event->offsets, first);
    TS_EACH_LANE (lane, lanes) {
        bool is_alike = ts_lane_offset(&event->offsets, lane) == offset &&
                        (site->sync != TS_SYNC_WAIT ||
                         ts_sync_amount(event, lane) == ts_sync_amount(event, first));
        alike |= (uint32_t)is_alike << lane;
    }
    return alike;
}

void ts_mbarrier_event(launch_check *check, const observation *seen, const ts_site *site)
{
    const ts_event *event = seen->event;
    if (event->region >= check->launch->region_count)
        return;
    for (uint32_t left = event->mask, lanes; left; left &= ~lanes) {
        lanes = lanes_like_first(event, site, left);
        uint32_t lane = first_lane(lanes);
        uint64_t key[] = {event->region, (uint64_t)ts_lane_offset(&event->offsets, lane)};
        mbarrier *barrier = ts_table_entry(&seen->owner->async->mbarriers, key, sizeof key,
                                           sizeof *barrier + arrived_size(check));
        if (site->sync == TS_SYNC_INIT || site->sync == TS_SYNC_INVALIDATE)
            ts_check_reuse(check, barrier, seen, lane);
        if (site->sync == TS_SYNC_INIT)
            initialize(check, barrier, seen, lane);
        else
            ts_check_initialization(check, barrier, seen, lane);
        if (site->sync == TS_SYNC_WAIT)
            end_wait(check, barrier, seen, site, lanes);
        else
            update(check, barrier, seen, site, lanes);
    }
}

void ts_end_mbarriers(launch_check *check, block_check *block)
{
    ts_table *table = &block->async->mbarriers;
    for (size_t i = 0; i < table->entries.count; i++) {
        mbarrier *barrier = table->entries.items[i];
        const ts_mbarrier *counts = &barrier->counts;
        ts_report_early_use(check, barrier);
        ts_report_late_wait(check, barrier);
        if (counts->is_valid && !counts->pending && counts->expected_bytes < counts->arrived_bytes)
            ts_report_byte_count(check, barrier);
        forget_arrivals(barrier);
    }
    ts_table_free(table);
}
