// Hands the events of asynchronous work to the file for their kind.
#include "check/async.h"

#include <stdlib.h>

#include "ptx/async.h"

warp_async *ts_warp_async(const launch_check *check, const block_check *block, uint32_t warp)
{
    if (!block->async->warps)
        block->async->warps = ts_alloc(check->warps, sizeof(warp_async));
    return &block->async->warps[warp];
}

// All that the lanes know, they now know in the async proxy too.
static void fence_proxy(launch_check *check, const observation *seen, const ts_site *site)
{
    const ts_event *event = seen->event;
    vector_clock *known = NULL, *fenced = NULL;
    ts_add_knowledge(check, seen->block, event->warp, event->mask, seen->step, &known);
    if (site->space != TS_SPACE_GLOBAL)
        ts_clock_join_layer(&fenced, LAYER_FENCED_SHARED, ts_clock_layer(known, LAYER_KNOWN));
    if (site->space != TS_SPACE_SHARED)
        ts_clock_join_layer(&fenced, LAYER_FENCED_GLOBAL, ts_clock_layer(known, LAYER_KNOWN));
    ts_acquire(ts_warp_order(check, seen->block, event->warp), event->mask, fenced);
    ts_clock_clear(&known);
    ts_clock_clear(&fenced);
}

static void take_step(launch_check *check, const observation *seen, const ts_site *site)
{
    if (ts_is_mbarrier_step(site->sync))
        ts_mbarrier_event(check, seen, site);
    else if (site->sync == TS_SYNC_CLUSTER_ARRIVE || site->sync == TS_SYNC_CLUSTER_WAIT)
        ts_cluster_barrier_step(check, seen, site);
    else if (site->sync != TS_SYNC_PROXY_FENCE)
        ts_group_step(check, seen, site);
    else if (site_does(site, "async"))
        fence_proxy(check, seen, site);
}

static uint32_t begin(launch_check *check, void *state)
{
    (void)state;
    const kernel_traits *traits = &check->traits;
    if (!traits->has_async)
        return 0;
    return ACCESS_KINDS | KIND(SYNC) | KIND(EXIT) | (traits->has_wgmma ? KIND(WARP) : 0);
}

static void observe(launch_check *check, void *state, void *block_state, const observation *seen)
{
    (void)state, (void)block_state;
    const ts_event *event = seen->event;
    const ts_site *site = &check->launch->module->sites[event->site];
    if (event->kind == TS_EVENT_SYNC)
        take_step(check, seen, site);
    else if (event->kind == TS_EVENT_EXIT)
        ts_cluster_exit(check, seen);
    else if (site->agent == TS_AGENT_WGMMA)
        ts_wgmma_step(check, seen, site);
    if (event->peer || (seen->is_shared && site->agent == TS_AGENT_BULK))
        ts_note_visit(check, seen);
}

static void end_block(launch_check *check, void *block_state, block_check *block,
                      const ts_status *cut_short)
{
    block_async *async = block_state;
    if (!cut_short) {
        ts_report_wgmmas(check, block);
        ts_report_visits(check, block);
    }
    ts_end_mbarriers(check, block);
    for (uint32_t i = 0; async->warps && i < check->warps; i++) {
        for (size_t agent = 0; agent < TS_COUNT(async->warps[i].queues); agent++)
            free(async->warps[i].queues[agent].commits.items);
        free(async->warps[i].wgmma_ends.items);
    }
    free(async->warps);
    ts_table_free(&async->visits);
    ts_clock_clear(&async->cluster_arrivals[0]);
    ts_clock_clear(&async->cluster_arrivals[1]);
}

static void end(launch_check *check, void *state, const ts_status *status)
{
    (void)state, (void)status;
    ts_signals_free(&check->order->signals);
}

const analysis ts_async_analysis = {0, sizeof(block_async), begin, observe, end_block, end};
