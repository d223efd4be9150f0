// Questions about a launch's events: the next one of a sort, and a cell's history.
#include <stdlib.h>

#include "trace/timeline_private.h"

static bool involves(const ts_event *event, uint32_t block, uint32_t thread)
{
    if (block != TS_NONE && event->block != block)
        return false;
    return thread == TS_NONE || !ts_kind_has_lanes(event->kind) ||
           (event->warp == thread / TS_WARP_SIZE && event->mask >> thread % TS_WARP_SIZE & 1);
}

// A mark lacks its shared image, so the event itself stands in for it.
static bool fetch_original(const ts_timeline *timeline, uint64_t step, ts_held_event *held)
{
    ts_walk walk;
    return ts_timeline_walk(timeline, held->event.block, step - 1, &walk) &&
           ts_walk_next(&walk, held) && walk.step == step;
}

uint64_t ts_timeline_find(ts_timeline *timeline, uint64_t from, const ts_search *search)
{
    bool among_marks = search->kinds && !(search->kinds & ~TS_MARK_KINDS);
    ts_walk walk;
    if (!ts_timeline_walk(timeline, among_marks ? TS_TRACK_MARKS : search->block, from, &walk))
        return TS_NO_STEP;
    walk.backwards = search->backwards;
    walk.kinds = search->kinds;
    ts_held_event held = {0};
    bool found = false;
    while (!found && ts_walk_next(&walk, &held)) {
        found = involves(&held.event, search->block, search->thread);
        if (found && search->matches)
            found = (!among_marks || fetch_original(timeline, walk.step, &held)) &&
                    search->matches(search->context, &held.event);
    }
    free(held.bulk.data);
    return found ? walk.step : TS_NO_STEP;
}

typedef struct history {
    int64_t offset, size;
    uint8_t cell[sizeof((ts_touch){0}.value)]; // as the accesses so far left it
    TS_VECTOR(ts_touch) touches;
} history;

// Lays the part of a lane's value that falls in the cell over `cell`.
static void overlay_lane(const history *list, int64_t offset, int64_t width, const uint8_t *value,
                         uint8_t *cell)
{
    int64_t begin = TS_MAX(offset, list->offset);
    int64_t end = TS_MIN(offset + width, list->offset + list->size);
    memcpy(cell + (begin - list->offset), value + (begin - offset), (size_t)(end - begin));
}

// Lanes take their turns at an address in order, so each leaves what the next one finds.
static const uint8_t *left_by_atomic(const ts_event *event, uint32_t lane, uint32_t width)
{
    TS_EACH_LANE (next, event->mask & ~(UINT32_MAX >> (TS_WARP_SIZE - 1 - lane))) {
        if (ts_lane_offset(&event->offsets, next) == ts_lane_offset(&event->offsets, lane))
            return event->data + next * width;
    }
    return event->after + lane * width;
}

static void note_touches(history *list, const ts_event *event, uint32_t width, uint64_t step)
{
    TS_EACH_LANE (lane, event->mask) {
        int64_t offset = ts_lane_offset(&event->offsets, lane);
        if (offset >= list->offset + list->size || offset <= list->offset - width ||
            list->touches.count == TS_MAX_HISTORY)
            continue;
        ts_touch touch = {step,          event->block, event->warp * TS_WARP_SIZE + lane,
                          event->origin, event->kind,  {0}};
        memcpy(touch.value, list->cell, sizeof touch.value);
        if (event->kind == TS_EVENT_ATOMIC)
            overlay_lane(list, offset, width, left_by_atomic(event, lane, width), touch.value);
        else if (event->data)
            overlay_lane(list, offset, width, event->data + lane * width, touch.value);
        if (ts_kind_is_write(event->kind))
            memcpy(list->cell, touch.value, sizeof list->cell);
        TS_PUSH(list->touches, touch);
    }
}

ts_touch *ts_timeline_history(ts_timeline *timeline, uint32_t region, uint32_t block,
                              uint64_t offset, uint32_t size, bool writes_only, size_t *count)
{
    const ts_launch *launch = timeline->launch;
    history list = {.offset = (int64_t)offset};
    bool written[sizeof list.cell] = {false};
    ts_walk walk;
    *count = 0;
    if (region >= launch->region_count || offset >= launch->regions[region].size || !size)
        return NULL;
    uint32_t global_track = writes_only ? TS_TRACK_WRITES : TS_NONE;
    bool is_shared = launch->regions[region].space == TS_SPACE_SHARED;
    if (!ts_timeline_walk(timeline, is_shared ? block : global_track, 0, &walk))
        return NULL;
    list.size = (int64_t)TS_MIN(size, sizeof list.cell);
    ts_timeline_read_initial(timeline, region,
                             (ts_stretch){offset, (uint64_t)list.size, list.cell, written});
    walk.touches = ts_region_bit(region);
    walk.kinds = 1U << TS_EVENT_STORE | 1U << TS_EVENT_ATOMIC |
                 (writes_only ? 0 : 1U << TS_EVENT_LOAD | 1U << TS_EVENT_BAD_ACCESS);
    ts_held_event held = {0};
    while (list.touches.count < TS_MAX_HISTORY && ts_walk_next(&walk, &held))
        if (held.event.region == region && (!is_shared || ts_owning_block(&held.event) == block))
            note_touches(&list, &held.event, launch->module->sites[held.event.site].width,
                         walk.step);
    *count = list.touches.count;
    return list.touches.items;
}
