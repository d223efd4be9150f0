#include "check/request_tally.h"

#include <stdlib.h>

typedef struct request_key {
    uint32_t site, origin, region;
    uint8_t lanes, contended_lanes, spent, needed;
} request_key;

typedef struct request_kind {
    request_key key;
    ts_requests requests;
    uint64_t step; // of the example, which orders it within its block
} request_kind;

static request_kind *kind_for(request_tally *tally, const request_key *key)
{
    return ts_table_entry(&tally->kinds, key, sizeof *key, sizeof(request_kind));
}

void ts_tally_request(request_tally *tally, const ts_launch *launch, const observation *seen)
{
    const ts_event *event = seen->event;
    const ts_cost *cost = &seen->footprint->cost;
    const request_key key = {event->site,
                             event->origin,
                             event->region,
                             (uint8_t)cost->lanes,
                             (uint8_t)cost->contended_lanes,
                             (uint8_t)(cost->passes + cost->sectors),
                             (uint8_t)(cost->passes - cost->conflicts + cost->ideal_sectors)};
    if (!tally->latest)
        tally->latest = ts_alloc(launch->module->site_count, sizeof(request_kind *));
    request_kind **kind = &tally->latest[event->site];
    if (!*kind || memcmp(&(*kind)->key, &key, sizeof key) != 0)
        *kind = kind_for(tally, &key);
    if ((*kind)->requests.count++)
        return;
    const uint32_t lane = first_lane(event->mask);
    (*kind)->step = seen->step;
    (*kind)->requests = (ts_requests){key.site,
                                      key.origin,
                                      1,
                                      key.lanes,
                                      key.contended_lanes,
                                      key.spent,
                                      key.needed,
                                      event->block,
                                      event->warp * TS_WARP_SIZE + lane,
                                      key.region,
                                      (uint64_t)ts_lane_offset(&event->offsets, lane)};
}

void ts_merge_tallies(request_tally *into, const request_tally *from)
{
    for (size_t i = 0; i < from->kinds.entries.count; i++) {
        const request_kind *part = from->kinds.entries.items[i];
        request_kind *whole = kind_for(into, &part->key);
        uint64_t before = whole->requests.count;
        if (!before || part->requests.block < whole->requests.block)
            *whole = *part;
        whole->requests.count = before + part->requests.count;
    }
}

static int by_example(const void *one, const void *other)
{
    const request_kind *a = *(request_kind *const *)one, *b = *(request_kind *const *)other;
    if (a->requests.block != b->requests.block)
        return a->requests.block < b->requests.block ? -1 : 1;
    return (a->step > b->step) - (a->step < b->step);
}

void ts_list_requests(const request_tally *tally, ts_arena *arena, ts_summary *summary)
{
    size_t count = tally->kinds.entries.count;
    request_kind **sorted = ts_copy(tally->kinds.entries.items, count * sizeof(request_kind *));
    qsort(sorted, count, sizeof(request_kind *), by_example);
    ts_requests *requests = ts_arena_alloc(arena, count, sizeof *requests);
    for (size_t i = 0; i < count; i++)
        requests[i] = sorted[i]->requests;
    summary->requests = requests;
    summary->request_count = (uint32_t)count;
    free(sorted);
}

void ts_tally_free(request_tally *tally)
{
    ts_table_free(&tally->kinds);
    free(tally->latest);
}
