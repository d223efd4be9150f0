// An accumulator that is used while a wgmma may still be writing it.
#include <stdlib.h>

#include "check/async.h"

// The latest wgmma of a warp that wrote some registers.
typedef struct pending_result {
    uint32_t function, first_register, count;
    size_t number; // among the warp's, from 1
    ts_party wgmma;
    uint64_t first_kept, kept_size; // where a -G build has stored them
} pending_result;

typedef struct block_results {
    TS_VECTOR(pending_result) warps[TS_MAX_BLOCK_WARPS];
} block_results;

static uint32_t begin(launch_check *check, void *state)
{
    (void)state;
    return check->traits.has_wgmma ? KIND(WARP) | KIND(WATCH) : 0;
}

static void note_wgmma(launch_check *check, block_results *results, const observation *seen,
                       const warp_async *warp)
{
    const ts_module *module = check->launch->module;
    const ts_site *site = &module->sites[seen->event->site];
    const ts_operand *written = module->instructions[site->instruction].operands;
    __auto_type pending = &results->warps[seen->event->warp];
    size_t kept = 0;
    for (size_t i = 0; i < pending->count; i++) {
        const pending_result *each = &pending->items[i];
        if (each->number > warp->wgmmas_done &&
            (each->function != site->function || each->first_register != written->items[0].index ||
             (each->kept_size && pending->count < TS_WARP_SIZE)))
            pending->items[kept++] = *each;
    }
    pending->count = kept;
    TS_PUSH(*pending, (pending_result){site->function, written->items[0].index, written->count,
                                       warp->wgmma_ends.count, ts_party_of(check, seen, 0)});
}

static void report(launch_check *check, const observation *seen, const pending_result *result)
{
    finding_list *list = check->findings;
    warp_async *warp = ts_warp_async(check, seen->block, seen->event->warp);
    if (warp->used_too_soon == warp->wgmma_ends.count) // later uses lack the same wait
        return;
    warp->used_too_soon = warp->wgmma_ends.count;
    ts_party user = ts_party_of(check, seen, first_lane(seen->event->mask));
    ts_finding *finding = ts_count_finding(list, TS_FINDING_DATA_RACE, TS_SEVERITY_ERROR,
                                           user.origin, result->wgmma.origin, 1);
    if (!finding)
        return;
    ts_add_party(list, finding, user, "uses the accumulator");
    ts_add_party(list, finding, result->wgmma, "issues the wgmma");
    finding->message =
        ts_words(list, "%s of a wgmma that no wait has covered yet", finding->parties[1].label);
    finding->reason = "Its accumulator may not be used until a wgmma.wait_group has covered it.";
    finding->remedy =
        "Run wgmma.commit_group and then wgmma.wait_group before this, and leave only "
        "later groups in flight.";
}

// Results that do not lie side by side are not followed.
static void note_kept(pending_result *result, uint64_t address)
{
    if (!result->first_kept)
        result->first_kept = address;
    else if (address - result->first_kept == (result->count - 1) * sizeof(float))
        result->kept_size = result->count * sizeof(float);
}

static void observe(launch_check *check, void *state, void *block_state, const observation *seen)
{
    (void)state;
    const ts_event *event = seen->event;
    const ts_site *site = &check->launch->module->sites[event->site];
    const ts_watch *watch = site->watch;
    block_results *results = block_state;
    if (site->agent == TS_AGENT_WGMMA && event->kind == TS_EVENT_WARP && event->mask & 1)
        note_wgmma(check, results, seen, ts_warp_async(check, seen->block, event->warp));
    __auto_type pending = &results->warps[event->warp];
    if (!watch || watch->kind < TS_WATCH_ACCUMULATOR_USE || !pending->count)
        return;
    uint64_t address = 0;
    if (event->data)
        memcpy(&address, event->data + (size_t)first_lane(event->mask) * site->width, site->width);
    address += (uint64_t)watch->constant_index;
    size_t done = ts_warp_async(check, seen->block, event->warp)->wgmmas_done;
    for (size_t i = pending->count; i--;) {
        pending_result *each = &pending->items[i];
        bool is_own = each->function == site->function && each->first_register == watch->slot;
        if (watch->kind == TS_WATCH_ACCUMULATOR_LOAD ? address - each->first_kept >= each->kept_size
                                                     : !is_own)
            continue;
        if (watch->kind == TS_WATCH_ACCUMULATOR_KEPT)
            note_kept(each, address);
        else if (each->number > done)
            report(check, seen, each);
        return;
    }
}

static void end_block(launch_check *check, void *block_state, block_check *block,
                      const ts_status *cut_short)
{
    (void)block, (void)cut_short;
    for (uint32_t warp = 0; warp < check->warps; warp++)
        free(((block_results *)block_state)->warps[warp].items);
}

const analysis ts_accumulator_analysis = {0, sizeof(block_results), begin, observe, end_block};
