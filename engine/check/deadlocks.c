// Says where the threads of a launch that got stuck stand.
#include "check/analysis.h"

// The latest event of each warp that may have been its last before a deadlock.
typedef struct last_stand {
    uint64_t step;
    ts_event_kind kind;
    uint32_t site, origin, lanes;
} last_stand;

static uint32_t begin(launch_check *check, void *state)
{
    (void)state;
    bool can_spin = check->traits.has_atomics || check->traits.has_strong_loads;
    return KIND(ARRIVE) | KIND(WARP) | (can_spin ? KIND(ATOMIC) | KIND(LOAD) : 0);
}

static void observe(launch_check *check, void *state, void *block_state, const observation *seen)
{
    (void)check, (void)state;
    const ts_event *event = seen->event;
    last_stand *stands = block_state;
    stands[event->warp] =
        (last_stand){seen->step, event->kind, event->site, event->origin, event->mask};
}

// The first block that is stuck gives the example, with up to two lines at which its warps stand.
static void end_block(launch_check *check, void *block_state, block_check *block,
                      const ts_status *cut_short)
{
    if (!cut_short || cut_short->ending != TS_END_DEADLOCK)
        return;
    const last_stand *stands = block_state;
    ts_party *stuck = check->stuck;
    for (uint32_t warp = 0; warp < check->warps; warp++) {
        const last_stand *stand = &stands[warp];
        uint32_t lanes = stand->lanes & block->live[warp];
        if (!lanes || stuck[1].step || (stuck[0].step && stuck[0].origin == stand->origin))
            continue;
        stuck[stuck[0].step != 0] = (ts_party){
            stand->step, stand->kind,   block->index,     warp * TS_WARP_SIZE + first_lane(lanes),
            stand->site, stand->origin, .region = TS_NONE};
    }
}

static void report_deadlock(launch_check *check, const ts_status *status)
{
    finding_list *list = check->findings;
    const ts_party *stuck = check->stuck;
    ts_finding *finding = ts_count_finding(list, TS_FINDING_DEADLOCK, TS_SEVERITY_ERROR,
                                           stuck[0].step ? stuck[0].origin : TS_NONE,
                                           stuck[1].step ? stuck[1].origin : TS_NONE, 1);
    if (!finding)
        return;
    for (unsigned i = 0; i < 2 && stuck[i].step; i++)
        ts_add_party(list, finding, stuck[i], "waits here for ever");
    finding->message = ts_words(list, "no thread of %s can move", finding->kernel);
    finding->reason = ts_words(list, "%s", status->message);
    finding->remedy = "Check that every thread that a barrier counts on reaches it, and that "
                      "whatever a loop waits for is written by a thread that can run.";
}

static void end(launch_check *check, void *state, const ts_status *status)
{
    (void)state;
    if (status->ending == TS_END_DEADLOCK)
        report_deadlock(check, status);
}

const analysis ts_deadlock_analysis = {
    0, sizeof(last_stand[TS_MAX_BLOCK_WARPS]), begin, observe, end_block, end,
};
