// wmma's loads and stores take one pointer and one stride for the whole warp. Lanes that give their
// own show in where their pieces of the matrix lie.
#include "check/analysis.h"

static uint32_t begin(launch_check *check, void *state)
{
    (void)state;
    return check->traits.has_wmma ? KIND(LOAD) | KIND(STORE) : 0;
}

// The first lane whose piece is out of line with those before it, or 0.
static uint32_t stray_lane(const ts_site *site, const ts_offsets *offsets)
{
    uint32_t per_line = site->request.line_pieces;
    int64_t start = ts_lane_offset(offsets, 0), pitch = ts_lane_offset(offsets, per_line) - start;
    for (uint32_t lane = 1; lane < TS_WARP_SIZE; lane++)
        if (ts_lane_offset(offsets, lane) !=
            start + lane / per_line * pitch + (int64_t)(lane % per_line) * site->width)
            return lane;
    return 0;
}

static void observe(launch_check *check, void *state, void *block_state, const observation *seen)
{
    (void)state, (void)block_state;
    const ts_event *event = seen->event;
    const ts_site *site = &check->launch->module->sites[event->site];
    if (!site->request.line_pieces || site->request.line_pieces >= TS_WARP_SIZE ||
        event->mask != UINT32_MAX)
        return;
    uint32_t lane = stray_lane(site, &event->offsets);
    finding_list *list = check->findings;
    ts_finding *finding = lane ? ts_count_finding(list, TS_FINDING_WARP_SYNC, TS_SEVERITY_ERROR,
                                                  event->origin, TS_NONE, 1)
                               : NULL;
    if (!finding)
        return;
    ts_add_party(list, finding, ts_party_of(check, seen, lane),
                 ts_words(list,
                          "%s a fragment, with another pointer or stride in lane %u than in lane 0",
                          event->kind == TS_EVENT_LOAD ? "loads" : "stores", lane));
    finding->message = finding->parties[0].label;
    finding->reason =
        "A fragment belongs to the whole warp, whose lanes must give the same arguments.";
    finding->remedy = "Work the tile out from the warp's number, such as threadIdx.x / 32.";
}

const analysis ts_fragment_analysis = {0, 0, begin, observe, NULL, NULL};
