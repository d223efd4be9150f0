// What a filtered launch cost, from the filter's totals.
#include "check/analysis.h"

static ts_cost cost_of(const ts_launch *launch, const ts_requests *requests, uint64_t count)
{
    ts_space space = launch->regions[requests->region].space;
    ts_cost cost = {.requests = count, .lanes = count * requests->lanes};
    if (launch->module->sites[requests->site].kind == TS_EVENT_ATOMIC) {
        cost.atomic_lanes = cost.lanes;
        cost.contended_lanes = count * requests->contended_lanes;
    }
    if (space == TS_SPACE_SHARED) {
        cost.shared_requests = count;
        cost.passes = count * requests->spent;
        cost.conflicts = count * (requests->spent - requests->needed);
    } else if (space == TS_SPACE_GLOBAL) {
        cost.global_requests = count;
        cost.sectors = count * requests->spent;
        cost.ideal_sectors = count * requests->needed;
    }
    return cost;
}

void ts_take_summary(launch_check *check, const ts_summary *summary)
{
    const ts_launch *launch = check->launch;
    check->has_summary = true;
    for (uint32_t i = 0; i < summary->request_count; i++) {
        const ts_requests *requests = &summary->requests[i];
        const ts_site *site = &launch->module->sites[requests->site];
        ts_cost total = cost_of(launch, requests, requests->count);
        ts_add_line_cost(check->findings, requests->origin, 0, &total);
        waste wasted = {requests->count,
                        {.kind = site->kind,
                         .block = requests->block,
                         .thread = requests->thread,
                         .site = requests->site,
                         .origin = requests->origin,
                         .region = requests->region,
                         .offset = (int64_t)requests->offset,
                         .size = site->width},
                        cost_of(launch, requests, 1)};
        if (ts_is_wasteful(&wasted.cost))
            ts_report_waste(check, &wasted, wasted.cost.shared_requests);
    }
    if (summary->blocks_left_out)
        ts_fall_short(check->findings, (ts_place){0},
                      ts_words(check->findings,
                               "Many blocks of %s have faults. The findings and their counts are "
                               "those of a few; --filter never traces them all.",
                               launch->module->functions[launch->kernel].source_name));
}
