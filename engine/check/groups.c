// Groups of cp.async, bulk copies and wgmma: a wait covers all but the latest few that its thread
// has committed.
#include "check/async.h"
#include "ptx/matrix.h"

bool ts_is_committed(const group_queue *queue, uint32_t lane, uint64_t step)
{
    for (size_t i = queue->commits.count; i--;)
        if (queue->commits.items[i].lanes >> lane & 1)
            return queue->commits.items[i].bound >= step;
    return false;
}

// The bound of the latest group that a lane's wait covers, or 0.
static uint64_t covered_bound(const group_queue *queue, uint32_t lane, uint32_t groups_left)
{
    for (size_t i = queue->lanes >> lane & 1 ? queue->commits.count : 0; i--;)
        if (queue->commits.items[i].lanes >> lane & 1 && !groups_left--)
            return queue->commits.items[i].bound;
    return 0;
}

static void retire_groups(group_queue *queue, uint32_t lanes, uint32_t groups_left)
{
    commit *commits = queue->commits.items;
    TS_EACH_LANE (lane, lanes & queue->lanes) {
        uint32_t seen = 0;
        for (size_t i = queue->commits.count; i--;)
            if (commits[i].lanes >> lane & 1 && seen++ >= groups_left)
                commits[i].lanes &= ~(1U << lane);
    }
    size_t kept = 0;
    for (size_t i = 0; i < queue->commits.count; i++)
        if (commits[i].lanes)
            commits[kept++] = commits[i];
    queue->commits.count = kept;
}

static void wait_for_copies(launch_check *check, const observation *seen, const ts_site *site,
                            const group_queue *queue)
{
    thread_order *threads = ts_warp_order(check, seen->block, seen->event->warp);
    TS_EACH_LANE (lane, seen->event->mask) {
        uint64_t bound = covered_bound(queue, lane, site->groups_left), *done = threads[lane].done;
        unsigned kind = site->agent == TS_AGENT_COPY ? DONE_COPIES : DONE_BULK_READS;
        done[kind] = TS_MAX(done[kind], bound);
        if (site->agent == TS_AGENT_BULK && site->sync == TS_SYNC_WAIT_GROUP)
            done[DONE_BULK_WRITES] = TS_MAX(done[DONE_BULK_WRITES], bound);
    }
}

// The four warps do a wgmma together, so one warp's wait covers the others' parts.
static void wait_for_wgmmas(launch_check *check, const observation *seen, size_t count)
{
    const ts_event *event = seen->event;
    warp_async *own = ts_warp_async(check, seen->block, event->warp);
    own->wgmmas_done = TS_MAX(own->wgmmas_done, count);
    uint32_t first = event->warp - event->warp % TS_WARPGROUP_WARPS;
    vector_clock *done = NULL;
    for (uint32_t warp = first; warp < TS_MIN(first + TS_WARPGROUP_WARPS, check->warps); warp++) {
        const warp_async *other = ts_warp_async(check, seen->block, warp);
        size_t issued = TS_MIN(count, other->wgmma_ends.count);
        if (issued)
            ts_clock_raise(&done, warp_row(check, ROW_OF_WGMMAS, event->block, warp), UINT32_MAX,
                           other->wgmma_ends.items[issued - 1]);
    }
    ts_acquire(ts_warp_order(check, seen->block, event->warp), event->mask, done);
    ts_clock_clear(&done);
}

void ts_group_step(launch_check *check, const observation *seen, const ts_site *site)
{
    const ts_event *event = seen->event;
    warp_async *warp = ts_warp_async(check, seen->block, event->warp);
    group_queue *queue = &warp->queues[site->agent];
    bool is_wgmma = site->agent == TS_AGENT_WGMMA;
    if (site->sync == TS_SYNC_WGMMA_FENCE) {
        warp->has_wgmma_fence = true;
        return;
    }
    if (site->sync == TS_SYNC_COMMIT_GROUP) {
        TS_PUSH(queue->commits,
                (commit){is_wgmma ? warp->wgmma_ends.count : seen->step, event->mask});
        queue->lanes |= event->mask;
        return;
    }
    if (is_wgmma)
        wait_for_wgmmas(check, seen,
                        covered_bound(queue, first_lane(event->mask), site->groups_left));
    else
        wait_for_copies(check, seen, site, queue);
    if (site->sync == TS_SYNC_WAIT_GROUP)
        retire_groups(queue, event->mask, site->groups_left);
    queue->wait_step = seen->step;
    queue->wait_origin = event->origin;
    queue->groups_left = site->groups_left;
}

static ts_finding *count_wgmma(launch_check *check, ts_finding_kind kind, const ts_party *wgmma,
                               const char *fault)
{
    finding_list *list = check->findings;
    ts_finding *finding =
        ts_count_finding(list, kind, TS_SEVERITY_ERROR, wgmma->origin, TS_NONE, 1);
    if (!finding)
        return NULL;
    ts_add_party(list, finding, *wgmma, "issues a wgmma");
    finding->message = ts_words(list, "%s %s", finding->parties[0].label, fault);
    return finding;
}

void ts_wgmma_step(launch_check *check, const observation *seen, const ts_site *site)
{
    const ts_event *event = seen->event;
    warp_async *warp = ts_warp_async(check, seen->block, event->warp);
    if (site->kind == TS_EVENT_WARP && event->mask & 1) {
        TS_PUSH(warp->wgmma_ends, seen->step);
        warp->last_wgmma = ts_party_of(check, seen, 0);
        ts_finding *finding = warp->has_wgmma_fence
                                  ? NULL
                                  : count_wgmma(check, TS_FINDING_DATA_RACE, &warp->last_wgmma,
                                                "with no wgmma.fence before it");
        if (finding) {
            finding->reason = "Only wgmma.fence orders a thread's writes to the accumulator and to "
                              "A's registers before a wgmma's use of them.";
            finding->remedy = "Run wgmma.fence before the first wgmma, and again whenever other "
                              "code has touched its registers.";
        }
    }
    if (warp->wgmma_ends.count)
        warp->wgmma_ends.items[warp->wgmma_ends.count - 1] = seen->step;
}

static void report_unawaited(launch_check *check, const warp_async *warp)
{
    ts_finding *finding =
        count_wgmma(check, TS_FINDING_DATA_RACE, &warp->last_wgmma, "that it never waits for");
    if (!finding)
        return;
    const group_queue *queue = &warp->queues[TS_AGENT_WGMMA];
    finding->reason = "Its accumulator may not be used until a wgmma.wait_group has covered it.";
    finding->remedy = "Run wgmma.commit_group and then wgmma.wait_group 0 after the last wgmma, "
                      "before the results are read.";
    if (queue->wait_step > warp->last_wgmma.step)
        ts_add_location(check->findings, finding, queue->wait_origin);
}

static void report_lone_wgmma(launch_check *check, const warp_async *warp, uint32_t absent)
{
    const char *fault = ts_words(check->findings,
                                 absent < check->warps ? "that warp %u of its warpgroup skips"
                                                       : "in a warpgroup that has no warp %u",
                                 absent);
    ts_finding *finding = count_wgmma(check, TS_FINDING_WARP_SYNC, &warp->last_wgmma, fault);
    if (!finding)
        return;
    finding->reason = "All four warps of a warpgroup must run the same wgmma instructions.";
    finding->remedy = "Give the work to 128 threads that start at a multiple of 128, and branch "
                      "only on the warpgroup's number.";
}

void ts_report_wgmmas(launch_check *check, const block_check *block)
{
    const warp_async *warps = block->async->warps;
    for (uint32_t i = 0; warps && i < check->warps; i++) {
        size_t issued = warps[i].wgmma_ends.count;
        if (warps[i].wgmmas_done < issued && warps[i].used_too_soon != issued)
            report_unawaited(check, &warps[i]);
        uint32_t first = i - i % TS_WARPGROUP_WARPS;
        for (uint32_t other = first; other < first + TS_WARPGROUP_WARPS; other++)
            if (issued > (other < check->warps ? warps[other].wgmma_ends.count : 0))
                report_lone_wgmma(check, &warps[i], other);
    }
}
