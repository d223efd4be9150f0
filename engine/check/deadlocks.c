// Says where the threads of a launch that got stuck stand, and what they wait for.
#include <stdlib.h>

#include "check/async.h"

enum { MOST_STANDS = 6 };

// The latest event of a warp that may have been its last before a deadlock.
typedef struct stand {
    uint64_t step;
    uint32_t site, origin, lanes;
    uint32_t region, offset, parity; // of a poll of an mbarrier
} stand;

// Of the first blocks that are stuck, each line at which a warp stands.
typedef struct stuck_threads {
    ts_party parties[MOST_STANDS];
    const char *actions[MOST_STANDS];
    ts_party causes[2]; // steps that set the counts of an mbarrier that is part way through a phase
    uint32_t count;
    const char *remedy;
    bool polls, gave_up; // the latter if a thread aborted after a poll had failed
} stuck_threads;

static bool is_poll(const launch_check *check, const stand *at)
{
    return at->step && check->launch->module->sites[at->site].sync == TS_SYNC_WAIT;
}

static uint32_t begin(launch_check *check, void *state)
{
    check->stuck = state;
    const kernel_traits *traits = &check->traits;
    bool can_spin = traits->has_atomics || traits->has_strong_loads;
    return KIND(ARRIVE) | KIND(WARP) | KIND(SYNC) | (traits->has_async ? KIND(ABORT) : 0) |
           (can_spin ? KIND(ATOMIC) | KIND(LOAD) : 0);
}

// The lanes of an event that may be held up there.
static uint32_t lanes_held(const ts_event *event, const ts_site *site)
{
    if (event->kind != TS_EVENT_SYNC || site->sync == TS_SYNC_CLUSTER_ARRIVE)
        return event->mask;
    uint32_t failed = 0;
    TS_EACH_LANE (lane, site->sync == TS_SYNC_WAIT ? event->mask : 0)
        failed |= (uint32_t)((ts_sync_amount(event, lane) & TS_WAIT_FAILED) != 0) << lane;
    return failed;
}

static void observe(launch_check *check, void *state, void *block_state, const observation *seen)
{
    const ts_event *event = seen->event;
    stand *at = &((stand *)block_state)[event->warp];
    const ts_site *site = &check->launch->module->sites[event->site];
    bool polls = is_poll(check, at) && at->lanes;
    if (event->kind == TS_EVENT_ABORT) {
        ((stuck_threads *)state)->gave_up |= polls && at->lanes & event->mask;
        return;
    }
    if (polls && !(at->lanes & event->mask))
        return; // the rest of the warp may be waiting for these lanes
    uint32_t lanes = lanes_held(event, site);
    *at = (stand){seen->step, event->site, event->origin, .lanes = lanes};
    if (lanes && site->sync == TS_SYNC_WAIT) {
        at->region = event->region;
        at->offset = (uint32_t)ts_lane_offset(&event->offsets, first_lane(lanes));
        at->parity = ts_sync_amount(event, first_lane(lanes)) & TS_WAIT_PARITY;
    }
}

static const char *remedy_for(const ts_mbarrier *counts)
{
    if (counts->expected_bytes != counts->arrived_bytes)
        return "Give expect_tx exactly the bytes of the copies that signal this mbarrier.";
    if (counts->pending != counts->expected)
        return "Initialise the mbarrier with the number of arrivals in one phase, and see that "
               "every one of those threads arrives.";
    return NULL;
}

static const char *describe_poll(launch_check *check, const block_check *block, const stand *at)
{
    stuck_threads *stuck = check->stuck;
    const mbarrier *barrier = ts_find_mbarrier(block, at->region, at->offset);
    if (!barrier)
        return "waits on an mbarrier";
    const ts_mbarrier *counts = &barrier->counts;
    ts_buffer state = {0};
    ts_mbarrier_describe(counts, &state);
    const char *words =
        ts_words(check->findings, "waits on %s with parity %u for phase %u, which %s",
                 ts_mbarrier_name(check, at->region, at->offset), at->parity, counts->phase,
                 ts_buffer_text(&state));
    free(state.data);
    if (remedy_for(counts) && !stuck->remedy) {
        stuck->remedy = remedy_for(counts);
        bool is_of_bytes = counts->expected_bytes != counts->arrived_bytes;
        const ts_party *causes[] = {is_of_bytes ? &barrier->expectation : &barrier->init,
                                    &barrier->signal};
        for (unsigned i = 0; i < 1U + is_of_bytes; i++)
            stuck->causes[i] = *causes[i];
    }
    return words;
}

static const char *describe_stand(launch_check *check, const block_check *block, const stand *at)
{
    const ts_site *site = &check->launch->module->sites[at->site];
    if (is_poll(check, at))
        return describe_poll(check, block, at);
    if (site->sync == TS_SYNC_CLUSTER_ARRIVE)
        return "waits at the cluster barrier";
    return site->kind == TS_EVENT_ARRIVE && check->traits.has_async ? "waits at a block barrier"
                                                                    : "waits here for ever";
}

static void end_block(launch_check *check, void *block_state, block_check *block,
                      const ts_status *cut_short)
{
    stuck_threads *stuck = check->stuck;
    if (!cut_short || (cut_short->ending != TS_END_DEADLOCK && !stuck->gave_up))
        return;
    const stand *stands = block_state;
    for (uint32_t warp = 0; warp < check->warps && stuck->count < MOST_STANDS; warp++) {
        const stand *at = &stands[warp];
        uint32_t lanes = at->lanes & block->live[warp];
        if (!lanes)
            continue;
        uint32_t thread = warp * TS_WARP_SIZE + first_lane(lanes);
        ts_party party = {at->step,     check->launch->module->sites[at->site].kind,
                          block->index, thread,
                          at->site,     at->origin,
                          TS_NONE,      .call_site = ts_call_to(check, block, thread, at->origin)};
        bool is_new = true;
        for (uint32_t i = 0; i < stuck->count; i++)
            is_new &= stuck->parties[i].origin != party.origin ||
                      stuck->parties[i].call_site != party.call_site;
        if (!is_new)
            continue;
        stuck->actions[stuck->count] = describe_stand(check, block, at);
        stuck->parties[stuck->count++] = party;
        stuck->polls |= is_poll(check, at);
    }
}

static void explain_pipeline(launch_check *check, const stuck_threads *stuck, ts_finding *finding)
{
    finding_list *list = check->findings;
    const ts_site *sites = check->launch->module->sites;
    finding->reason = "";
    for (uint32_t i = 0; i < stuck->count; i++) {
        const ts_party *party = &stuck->parties[i];
        uint32_t site = party->call_site ? party->call_site : party->origin;
        finding->reason =
            ts_words(list, "%s%sAt line %u, %s %s.", finding->reason, i ? " " : "",
                     sites[site].location.line, ts_thread_words(list, party), stuck->actions[i]);
        ts_add_location(list, finding, party->origin);
        ts_add_location(list, finding, party->call_site);
    }
    for (unsigned i = 0; i < TS_COUNT(stuck->causes) && stuck->causes[i].step; i++) {
        ts_add_location(list, finding, stuck->causes[i].origin);
        ts_add_location(list, finding, stuck->causes[i].call_site);
    }
    finding->remedy = stuck->remedy ? stuck->remedy
                                    : PARITY_REMEDY
                          " A producer does not wait for a stage in its first round, and both "
                          "sides must make the same number of rounds.";
}

static void end(launch_check *check, void *state, const ts_status *status)
{
    const stuck_threads *stuck = state;
    if (status->ending != TS_END_DEADLOCK && !stuck->gave_up)
        return;
    finding_list *list = check->findings;
    const ts_party *parties = stuck->parties;
    ts_finding *finding = ts_count_finding(list, TS_FINDING_DEADLOCK, TS_SEVERITY_ERROR,
                                           stuck->count > 0 ? parties[0].origin : TS_NONE,
                                           stuck->count > 1 ? parties[1].origin : TS_NONE, 1);
    if (!finding)
        return;
    for (unsigned i = 0; i < TS_MIN(stuck->count, 2U); i++)
        ts_add_party(list, finding, parties[i], stuck->actions[i]);
    finding->message = ts_words(list,
                                stuck->gave_up ? "a thread of %s gave up waiting on an mbarrier"
                                               : "no thread of %s can move",
                                finding->kernel);
    finding->reason = ts_words(list, "%s", status->message);
    finding->remedy = "Check that every thread that a barrier counts on reaches it, and that "
                      "whatever a loop waits for is written by a thread that can run: later work "
                      "in its stream cannot, nor can a host that is waiting for it.";
    if (stuck->polls)
        explain_pipeline(check, stuck, finding);
}

const analysis ts_deadlock_analysis = {
    sizeof(stuck_threads), sizeof(stand[TS_MAX_BLOCK_WARPS]), begin, observe, end_block, end,
};
