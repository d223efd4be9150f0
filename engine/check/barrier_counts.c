// Barriers that take a number of threads: counts that cannot be met, or that disagree.
#include <stdlib.h>

#include "check/order.h"

// The arrivals at one barrier since it last opened.
typedef struct tally {
    ts_party first; // a step of 0 is none
    uint32_t threads;
    bool reduces;
    uint32_t sites[TS_MAX_BLOCK_WARPS], origins[TS_MAX_BLOCK_WARPS], lanes[TS_MAX_BLOCK_WARPS];
} tally;

static ts_finding *count_error(launch_check *check, uint32_t origin, uint32_t other_origin)
{
    return ts_count_finding(check->findings, TS_FINDING_BARRIER_DIVERGENCE, TS_SEVERITY_ERROR,
                            origin, other_origin, 1);
}

static const char *arrival_words(finding_list *list, uint32_t barrier, uint32_t threads)
{
    if (!threads)
        return ts_words(list, "comes to barrier %u with no count", barrier);
    return ts_words(list, "comes to barrier %u with a count of %u", barrier, threads);
}

// Why no arrivals can make up this count, or NULL.
static const char *impossibility(const launch_check *check, const ts_event *event)
{
    if (event->barrier_threads % TS_WARP_SIZE)
        return "which is no multiple of 32";
    if (event->barrier_threads > check->warps * TS_WARP_SIZE)
        return "which is more than its block has";
    bool waits = !site_does(&check->launch->module->sites[event->site], "arrive");
    return event->barrier_threads || waits ? NULL : "which an arrival that does not wait needs";
}

static void check_count(launch_check *check, const observation *seen)
{
    const ts_event *event = seen->event;
    const char *why = impossibility(check, event);
    ts_finding *finding = why ? count_error(check, event->origin, TS_NONE) : NULL;
    if (!finding)
        return;
    finding_list *list = check->findings;
    ts_add_party(list, finding, ts_party_of(check, seen, first_lane(event->mask)),
                 arrival_words(list, event->barrier, event->barrier_threads));
    finding->message = ts_words(list, "%s, %s", finding->parties[0].label, why);
    finding->reason = ts_words(list,
                               "A barrier counts whole warps as 32 threads each, and the "
                               "block has %u.",
                               check->warps);
    finding->remedy = "Give 32 times the number of warps that arrive or wait there.";
}

static void report_disagreement(launch_check *check, const tally *known, const observation *seen)
{
    const ts_event *event = seen->event;
    ts_finding *finding = count_error(check, known->first.origin, event->origin);
    if (!finding)
        return;
    finding_list *list = check->findings;
    ts_add_party(list, finding, known->first, arrival_words(list, event->barrier, known->threads));
    ts_add_party(list, finding, ts_party_of(check, seen, first_lane(event->mask)),
                 arrival_words(list, event->barrier, event->barrier_threads));
    finding->message =
        ts_words(list, "%s, and %s", finding->parties[0].label, finding->parties[1].label);
    finding->reason = "All that meet at a barrier must give the same count, and either all of them "
                      "reduce or none does.";
    finding->remedy = "Give one count on both sides, or a barrier number of its own to each group.";
}

static void report_split_warp(launch_check *check, uint32_t other_origin, const observation *seen)
{
    const ts_event *event = seen->event;
    ts_finding *finding = count_error(check, other_origin, event->origin);
    if (!finding)
        return;
    finding_list *list = check->findings;
    ts_add_party(list, finding, ts_party_of(check, seen, first_lane(event->mask)),
                 ts_words(list, "comes to barrier %u", event->barrier));
    finding->message =
        ts_words(list, "%s by another way than the rest of its warp", finding->parties[0].label);
    finding->reason = "All lanes of a warp must run the same bar.sync or bar.arrive.";
    finding->remedy =
        "Branch on the warp's number, or use barrier.sync, which lanes may reach apart.";
}

static void arrive(launch_check *check, tally *known, const observation *seen)
{
    const ts_event *event = seen->event;
    const ts_module *module = check->launch->module;
    bool reduces = site_does(&module->sites[event->site], "red");
    uint32_t all = check->warps * TS_WARP_SIZE, warp = event->warp;
    check_count(check, seen);
    if (!known->first.step) {
        known->first = ts_party_of(check, seen, first_lane(event->mask));
        known->threads = event->barrier_threads;
        known->reduces = reduces;
    }
    bool has_count = known->threads || event->barrier_threads;
    bool differs = (known->threads ? known->threads : all) !=
                   (event->barrier_threads ? event->barrier_threads : all);
    if (has_count && (differs || reduces != known->reduces))
        report_disagreement(check, known, seen);
    if (has_count && known->lanes[warp] && known->sites[warp] != event->site &&
        is_aligned_barrier(module, event->site))
        report_split_warp(check, known->origins[warp], seen);
    known->sites[warp] = event->site;
    known->origins[warp] = event->origin;
    known->lanes[warp] |= event->mask;
    if (!(seen->block->live[warp] & ~known->lanes[warp]))
        known->lanes[warp] = 0;
}

static uint32_t begin(launch_check *check, void *state)
{
    (void)state;
    return check->traits.has_counted_barriers ? KIND(ARRIVE) | KIND(RELEASE) | KIND(EXIT) : 0;
}

static void observe(launch_check *check, void *state, void *block_state, const observation *seen)
{
    (void)state;
    const ts_event *event = seen->event;
    tally **tallies = block_state;
    if (!*tallies)
        *tallies = ts_alloc(TS_MAX_BARRIERS, sizeof **tallies);
    if (event->kind == TS_EVENT_ARRIVE)
        arrive(check, &(*tallies)[event->barrier], seen);
    else if (event->kind == TS_EVENT_RELEASE)
        (*tallies)[event->barrier].first.step = 0;
    for (tally *each = *tallies; event->kind == TS_EVENT_EXIT && each < *tallies + TS_MAX_BARRIERS;
         each++)
        if (!(seen->block->live[event->warp] & ~each->lanes[event->warp]))
            each->lanes[event->warp] = 0;
}

static void end_block(launch_check *check, void *block_state, block_check *block,
                      const ts_status *cut_short)
{
    (void)check, (void)block, (void)cut_short;
    free(*(tally **)block_state);
}

const analysis ts_barrier_count_analysis = {0, sizeof(tally *), begin, observe, end_block, NULL};
