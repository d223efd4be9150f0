// Uses of an mbarrier that are wrong whatever they guard: before its initialisation, or with
// counts that let a phase end too soon.
#include <inttypes.h>

#include "check/async.h"

const char *ts_mbarrier_name(const launch_check *check, uint32_t region, int64_t offset)
{
    ts_party cell = {.region = region, .offset = offset, .size = sizeof(uint64_t)};
    return ts_cell_words(check->findings, &cell);
}

static const char *name_of(const launch_check *check, const mbarrier *barrier)
{
    return ts_mbarrier_name(check, (uint32_t)barrier->key[0], (int64_t)barrier->key[1]);
}

static const char *step_words(const launch_check *check, const mbarrier *barrier,
                              const ts_party *party)
{
    ts_sync step = check->launch->module->sites[party->site].sync;
    const char *verb = step == TS_SYNC_INIT          ? "initialises"
                       : step == TS_SYNC_WAIT        ? "waits on"
                       : step == TS_SYNC_EXPECT_TX   ? "expects bytes on"
                       : step == TS_SYNC_COMPLETE_TX ? "starts a copy that signals"
                       : step == TS_SYNC_INVALIDATE  ? "invalidates"
                                                     : "arrives at";
    return ts_words(check->findings, "%s %s", verb, name_of(check, barrier));
}

// A race between two steps of an mbarrier, of which the first may be missing.
static ts_finding *count_race(launch_check *check, const mbarrier *barrier, const ts_party *other,
                              const ts_party *culprit)
{
    finding_list *list = check->findings;
    const ts_party parties[] = {*culprit, other->step ? *other : *culprit};
    ts_finding *finding =
        ts_count_race(list, TS_FINDING_DATA_RACE, TS_SEVERITY_ERROR, FAMILY_SHARED, parties, 1);
    if (!finding)
        return NULL;
    ts_add_party(list, finding, *culprit, step_words(check, barrier, culprit));
    finding->message = finding->parties[0].label;
    if (other->step)
        ts_add_party(list, finding, *other, step_words(check, barrier, other));
    return finding;
}

static void report_init_race(launch_check *check, const mbarrier *barrier, const ts_party *use)
{
    ts_finding *finding = count_race(check, barrier, &barrier->init, use);
    if (!finding)
        return;
    finding->message = ts_words(check->findings, "%s and %s, in no fixed order",
                                finding->parties[0].label, finding->parties[1].label);
    finding->reason = "An mbarrier may be used only once it has been initialised.";
    finding->remedy = use->block == barrier->init.block
                          ? "Put a __syncthreads() after the initialisation."
                          : "Put a cluster.sync() after the initialisation.";
}

void ts_report_early_use(launch_check *check, const mbarrier *barrier)
{
    const ts_party *use = &barrier->early_use;
    if (!use->step)
        return;
    if (barrier->init.step > use->step) {
        report_init_race(check, barrier, use);
        return;
    }
    finding_list *list = check->findings;
    ts_finding *finding = ts_count_finding(list, TS_FINDING_UNINITIALIZED_READ, TS_SEVERITY_ERROR,
                                           use->origin, TS_NONE, 1);
    if (!finding)
        return;
    ts_add_party(list, finding, *use, step_words(check, barrier, use));
    finding->message =
        ts_words(list, "%s, which %s", finding->parties[0].label,
                 barrier->init.step ? "has been invalidated" : "nobody has initialised");
    finding->reason = "An mbarrier has no counts but those that mbarrier.init gives it.";
    finding->remedy = "Let one thread initialise every mbarrier, and put a __syncthreads() after "
                      "that.";
}

// It is enough that the initialisation has run: kernels publish it with a fence of its own and a
// relaxed barrier.
void ts_check_initialization(launch_check *check, mbarrier *barrier, const observation *seen,
                             uint32_t lane)
{
    if (!barrier->counts.is_valid) {
        if (!barrier->early_use.step)
            barrier->early_use = ts_party_of(check, seen, lane);
        return;
    }
    thread_access init = {barrier->init.step, barrier->init.block, .thread = barrier->init.thread};
    uint32_t thread = seen->event->warp * TS_WARP_SIZE + lane;
    if (ts_precedence(check, &init, seen->block, thread) == ORDERED ||
        ts_is_in_layer(check, &init, seen->block, thread, LAYER_RAN))
        return;
    ts_party use = ts_party_of(check, seen, lane);
    report_init_race(check, barrier, &use);
}

static void report_reuse(launch_check *check, const mbarrier *barrier, const ts_party *ending,
                         const passed_wait *wait, uint32_t block, uint32_t thread)
{
    ts_party waiter = {
        wait->step,   TS_EVENT_SYNC,  block,          thread,       wait->site,
        wait->origin, ending->region, ending->offset, ending->size, .call_site = wait->call_site};
    ts_finding *finding = count_race(check, barrier, &waiter, ending);
    if (!finding)
        return;
    finding->message = ts_words(check->findings, "%s and %s, in no fixed order",
                                finding->parties[0].label, finding->parties[1].label);
    finding->reason = "A thread that has yet to see the phase end would wait on the new counts.";
    finding->remedy =
        "Put a __syncthreads() after the last wait, or keep the mbarrier and flip the "
        "parity.";
}

// Lanes pass a wait together, so one speaks for all, as when cuda::pipeline ends.
void ts_check_reuse(launch_check *check, mbarrier *barrier, const observation *seen, uint32_t lane)
{
    ts_party ending = ts_party_of(check, seen, lane);
    for (uint32_t warp = 0; warp < check->warps; warp++) {
        const passed_wait *wait = &barrier->passed[warp];
        thread_access waiter = {wait->step, .block = seen->owner->index};
        bool is_over = !wait->lanes;
        for (uint32_t other = 0; !is_over && other < TS_WARP_SIZE; other++) {
            waiter.thread = warp * TS_WARP_SIZE + other;
            is_over = ts_precedence(check, &waiter, seen->block, ending.thread) != UNORDERED ||
                      ts_is_in_layer(check, &waiter, seen->block, ending.thread, LAYER_RAN);
        }
        if (!is_over)
            report_reuse(check, barrier, &ending, wait, waiter.block,
                         warp * TS_WARP_SIZE + first_lane(wait->lanes));
    }
    memset(barrier->passed, 0, sizeof barrier->passed);
}

static void report_count(launch_check *check, const mbarrier *barrier, const observation *seen,
                         uint32_t lane, bool is_init)
{
    finding_list *list = check->findings;
    ts_finding *finding = ts_count_finding(list, TS_FINDING_BARRIER_DIVERGENCE, TS_SEVERITY_ERROR,
                                           seen->event->origin, barrier->init.origin, 1);
    if (!finding)
        return;
    ts_party party = ts_party_of(check, seen, lane);
    ts_add_party(list, finding, party, step_words(check, barrier, &party));
    const char *label = finding->parties[0].label;
    uint32_t count = ts_sync_amount(seen->event, lane);
    if (is_init) {
        finding->message = ts_words(list, "%s with a count of %u", label, count);
        finding->reason = "An mbarrier's count is from 1 to 1,048,575.";
    } else {
        finding->message =
            ts_words(list, "%s with a count of %u, when phase %u has room for %" PRId64, label,
                     TS_MAX(count, 1U), barrier->counts.phase, barrier->counts.pending);
        finding->reason = "A phase may not have more arrivals than its mbarrier expects.";
    }
    finding->remedy = "Initialise it with the number of arrivals in one phase.";
}

static void report_extra_arrival(launch_check *check, const mbarrier *barrier,
                                 const ts_party *arrival)
{
    ts_finding *finding = count_race(check, barrier, &barrier->init, arrival);
    if (!finding)
        return;
    finding_list *list = check->findings;
    finding->message = ts_words(list, "%s, whose count of %" PRId64 " other threads have made up",
                                finding->message, barrier->counts.expected);
    finding->reason = "More threads arrive than it counts, so whichever come first complete the "
                      "phase, and a wait may pass while the others are still at work.";
    finding->remedy = "Initialise it with the number of threads that arrive in one phase, or let "
                      "one thread arrive for its group after a __syncwarp() or a barrier.";
}

static void report_extra_copy(launch_check *check, const mbarrier *barrier, const ts_party *copy)
{
    ts_finding *finding = count_race(check, barrier, &barrier->expectation, copy);
    if (!finding)
        return;
    finding->message =
        ts_words(check->findings, "%s, but phase %u can be complete without its bytes",
                 finding->message, barrier->counts.phase - 1);
    finding->reason = "That phase's expected bytes are made up already and nobody is known to have "
                      "waited for it, so a wait may pass while a copy is still under way.";
    finding->remedy = "Give expect_tx the bytes of all copies of the phase. If this copy is meant "
                      "for the next phase, wait first until its stage is free.";
}

void ts_report_byte_count(launch_check *check, const mbarrier *barrier)
{
    const ts_mbarrier *counts = &barrier->counts;
    ts_finding *finding = count_race(check, barrier, &barrier->expectation, &barrier->signal);
    if (!finding)
        return;
    finding->message = ts_words(
        check->findings, "%s, whose phase %u expects %" PRId64 " bytes and is sent %" PRId64,
        finding->message, counts->phase, counts->expected_bytes, counts->arrived_bytes);
    finding->reason = "Depending on when the bytes arrive, the phase completes too early or never.";
    finding->remedy = "Give expect_tx the size of all copies of the phase, in bytes.";
}

void ts_report_late_wait(launch_check *check, const mbarrier *barrier)
{
    ts_finding *finding = barrier->late_wait.step
                              ? count_race(check, barrier, &barrier->signal, &barrier->late_wait)
                              : NULL;
    if (!finding)
        return;
    finding->message =
        ts_words(check->findings, "%s with the parity of a phase that is over", finding->message);
    finding->reason = "If the next phase is slow, the wait passes before that is complete. If it "
                      "is quick, as it was here, the wait goes on for ever.";
    finding->remedy = PARITY_REMEDY;
}

// A thread's first arrival must know of the phases before its own, or it could have been theirs.
static void check_arrival(launch_check *check, mbarrier *barrier, const observation *seen,
                          uint32_t lane, bool may_be_earlier)
{
    uint32_t warp = seen->event->warp;
    uint32_t *arrived = &barrier->arrived[seen->block->rank * check->warps + warp];
    bool is_first = !(*arrived >> lane & 1);
    *arrived |= 1U << lane;
    if (!is_first || !may_be_earlier ||
        ts_precedence(check, &barrier->closing, seen->block, warp * TS_WARP_SIZE + lane) == ORDERED)
        return;
    ts_party arrival = ts_party_of(check, seen, lane);
    report_extra_arrival(check, barrier, &arrival);
}

void ts_check_counts(launch_check *check, mbarrier *barrier, const observation *seen, uint32_t lane,
                     uint32_t known_phases)
{
    const ts_site *site = &check->launch->module->sites[seen->event->site];
    const ts_mbarrier *counts = &barrier->counts;
    uint32_t amount = ts_sync_amount(seen->event, lane);
    if (site->sync == TS_SYNC_INIT && (!amount || amount > TS_MAX_MBARRIER_COUNT))
        report_count(check, barrier, seen, lane, true);
    if (!counts->is_valid)
        return;
    bool may_be_earlier = known_phases < counts->phase;
    if (site->sync == TS_SYNC_EXPECT_TX) {
        barrier->expectation = ts_party_of(check, seen, lane);
    } else if (site->sync == TS_SYNC_COMPLETE_TX) {
        barrier->signal = ts_party_of(check, seen, lane);
        if (may_be_earlier && !counts->expected_bytes)
            report_extra_copy(check, barrier, &barrier->signal);
    } else if (ts_is_arrival(site->sync)) {
        if (counts->expected && TS_MAX(amount, 1U) > counts->pending)
            report_count(check, barrier, seen, lane, false);
        check_arrival(check, barrier, seen, lane, may_be_earlier);
    }
}
