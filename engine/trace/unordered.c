// Finds conflicting accesses whose order in a GPU's log is no proof of their real order.
//
// Only synchronising events are logged in their real order. So one access provably came first if
// its warp logged such an event after it, and the other's warp logged one later still, before the
// other access.
#include <stdlib.h>

#include "trace/timeline_private.h"

enum { NEARBY_EVENTS = 256, NEARBY_STEPS = 4096, MAX_PROOFS = 8 };

typedef struct access {
    uint64_t step;
    uint32_t block, warp;
} access;

static bool is_in_real_order(const ts_module *module, const ts_event *event)
{
    const uint32_t kinds = 1U << TS_EVENT_ATOMIC | 1U << TS_EVENT_FENCE | 1U << TS_EVENT_ARRIVE |
                           1U << TS_EVENT_WARP | 1U << TS_EVENT_PRINT | 1U << TS_EVENT_RELEASE |
                           KIND(SYNC);
    return (kinds >> event->kind & 1) ||
           (ts_kind_is_access(event->kind) &&
            module->sites[event->site].memory_order != TS_MEMORY_PLAIN);
}

// The first step from `from` to `to` at which the access's warp does something in its real order.
static uint64_t next_anchor(const ts_timeline *timeline, access by, uint64_t from, uint64_t to,
                            ts_held_event *held)
{
    ts_walk walk;
    if (!ts_timeline_walk(timeline, by.block, from - 1, &walk))
        return TS_NO_STEP;
    walk.limit = to;
    walk.kinds = ~(1U << TS_EVENT_LINE | 1U << TS_EVENT_VARIABLE);
    while (ts_walk_next(&walk, held))
        if (held->event.block == by.block &&
            (held->event.kind == TS_EVENT_RELEASE || held->event.warp == by.warp) &&
            is_in_real_order(timeline->launch->module, &held->event))
            return walk.step;
    return TS_NO_STEP;
}

static bool order_is_proved(const ts_timeline *timeline, access a, access b, ts_held_event *held)
{
    access first = a.step < b.step ? a : b, second = a.step < b.step ? b : a;
    uint64_t anchor = next_anchor(timeline, first, first.step, second.step, held);
    return anchor != TS_NO_STEP &&
           next_anchor(timeline, second, anchor, second.step, held) != TS_NO_STEP;
}

static bool conflicts(const ts_module *module, const ts_event *a, const ts_event *b)
{
    if (a->region != b->region || (a->block == b->block && a->warp == b->warp))
        return false;
    int64_t a_width = module->sites[a->site].width, b_width = module->sites[b->site].width;
    int64_t lowest = INT64_MAX, highest = INT64_MIN;
    TS_EACH_LANE (lane, a->mask) {
        lowest = TS_MIN(lowest, ts_lane_offset(&a->offsets, lane));
        highest = TS_MAX(highest, ts_lane_offset(&a->offsets, lane));
    }
    TS_EACH_LANE (other, b->mask) {
        int64_t offset = ts_lane_offset(&b->offsets, other);
        bool in_range = offset < highest + a_width && offset + b_width > lowest;
        TS_EACH_LANE (lane, in_range ? a->mask : 0) {
            int64_t own = ts_lane_offset(&a->offsets, lane);
            if (offset < own + a_width && own < offset + b_width)
                return true;
        }
    }
    return false;
}

static uint64_t look_nearby(const ts_timeline *timeline, const ts_event *event, uint64_t step,
                            bool backwards, ts_held_event *held)
{
    bool is_shared = timeline->launch->regions[event->region].space == TS_SPACE_SHARED;
    bool is_store = event->kind == TS_EVENT_STORE;
    uint32_t global_track = is_store ? TS_NONE : TS_TRACK_WRITES;
    ts_walk walk;
    if (!ts_timeline_walk(timeline, is_shared ? ts_owning_block(event) : global_track, step, &walk))
        return TS_NO_STEP;
    walk.backwards = backwards;
    if (!is_shared)
        walk.limit = backwards ? step - TS_MIN(step - 1, NEARBY_STEPS) : step + NEARBY_STEPS;
    walk.kinds = 1U << TS_EVENT_STORE | 1U << TS_EVENT_ATOMIC | is_store << TS_EVENT_LOAD |
                 is_shared << TS_EVENT_RELEASE;
    walk.touches = ts_region_bit(event->region);
    for (uint32_t seen = 0, proofs = 0;
         seen < NEARBY_EVENTS && proofs < MAX_PROOFS && ts_walk_next(&walk, held); seen++) {
        if (held->event.kind == TS_EVENT_RELEASE && !held->event.barrier_threads)
            break;
        if ((is_shared && ts_owning_block(&held->event) != ts_owning_block(event)) ||
            !conflicts(timeline->launch->module, event, &held->event))
            continue;
        access other = {walk.step, held->event.block, held->event.warp};
        if (!order_is_proved(timeline, (access){step, event->block, event->warp}, other, held))
            return other.step;
        proofs++;
    }
    return TS_NO_STEP;
}

uint64_t ts_timeline_unordered_with(ts_timeline *timeline, uint64_t step)
{
    ts_walk walk;
    ts_held_event own = {0}, other = {0};
    const ts_event *event = &own.event;
    uint64_t found = TS_NO_STEP;
    if (timeline->run->public.info.backend == TS_BACKEND_GPU && step &&
        ts_timeline_walk(timeline, TS_NONE, step - 1, &walk) && ts_walk_next(&walk, &own) &&
        ts_kind_is_access(event->kind) && event->region != TS_REGION_LOCAL &&
        !is_in_real_order(timeline->launch->module, event)) {
        found = look_nearby(timeline, event, step, true, &other);
        if (found == TS_NO_STEP)
            found = look_nearby(timeline, event, step, false, &other);
    }
    free(own.bulk.data);
    free(other.bulk.data);
    return found;
}
