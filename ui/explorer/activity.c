// Gathers the accesses of the current phase by reading the timeline backwards, once per step.
#include "explorer/activity.h"

#include <stdlib.h>
#include <string.h>

enum { MOST_EVENTS = 4096 }; // looked back over in all, so that a long phase stays quick

typedef struct warp_access {
    touches how;
    uint32_t region, block, warp, mask, width;
    int64_t low, high; // it lies within these bytes
    int64_t offsets[TS_WARP_SIZE];
} warp_access;

typedef struct activity {
    uint64_t step;
    uint32_t block;
    bool is_partial;
    TS_VECTOR(warp_access) accesses; // the current block's first, and the latest first
    TS_VECTOR(skipped_span) skipped; // one for each region
} activity;

typedef struct gathering {
    activity *found;
    const ts_launch *launch;
    uint32_t events_left;
    bool began;    // an event of a thread has been seen
    bool is_fresh; // still within the latest line of the warp that moved last
    uint32_t warp;
} gathering;

static touches touch_of(ts_event_kind kind)
{
    return kind == TS_EVENT_LOAD     ? TOUCH_READ
           : kind == TS_EVENT_STORE  ? TOUCH_WRITE
           : kind == TS_EVENT_ATOMIC ? TOUCH_ATOMIC
                                     : TOUCH_SKIPPED;
}

static void add_skipped(activity *found, uint32_t region, uint32_t width, int64_t offset)
{
    for (size_t i = 0; i < found->skipped.count; i++) {
        skipped_span *span = &found->skipped.items[i];
        if (span->region == region) {
            span->low = TS_MIN(span->low, offset);
            span->high = TS_MAX(span->high, offset);
            return;
        }
    }
    TS_PUSH(found->skipped, (skipped_span){region, width, offset, offset});
}

static void add_access(gathering *search, const ts_event *event)
{
    bool fresh = search->is_fresh && event->warp == search->warp;
    warp_access added = {.how = (touches)(touch_of(event->kind) << (fresh ? TOUCH_KINDS : 0)),
                         .region = event->region,
                         .block = event->block,
                         .warp = event->warp,
                         .mask = event->mask,
                         .width = search->launch->module->sites[event->site].width,
                         .low = INT64_MAX,
                         .high = INT64_MIN};
    int64_t size = (int64_t)search->launch->regions[event->region].size;
    TS_EACH_LANE (lane, event->mask) {
        int64_t offset = added.offsets[lane] = ts_lane_offset(&event->offsets, lane);
        if (event->kind == TS_EVENT_BAD_ACCESS)
            add_skipped(search->found, event->region, added.width, offset);
        if (offset < 0 || offset >= size) {
            added.mask &= ~(1U << lane);
            continue;
        }
        added.low = TS_MIN(added.low, offset);
        added.high = TS_MAX(added.high, offset + added.width);
    }
    if (added.mask)
        TS_PUSH(search->found->accesses, added);
}

// Ends the search at the barrier that opened the phase. A phase that has just ended still counts.
static bool gather_event(void *context, const ts_event *event)
{
    gathering *search = context;
    if (event->kind == TS_EVENT_RELEASE || event->kind == TS_EVENT_BLOCK_END) {
        search->is_fresh = false;
        return search->began;
    }
    if (!search->began)
        search->warp = event->warp;
    search->began = true;
    if (event->kind == TS_EVENT_LINE && event->warp == search->warp)
        search->is_fresh = false;
    if (event_is_access(event) && event->region < search->launch->region_count)
        add_access(search, event);
    return --search->events_left == 0;
}

static void gather_block(explorer *app, uint32_t block, uint32_t most_events)
{
    ts_event latest;
    if (!app->view.step || !ts_timeline_event(app->timeline, app->view.step, &latest))
        return;
    gathering search = {app->activity, app->launch, most_events, .is_fresh = latest.block == block};
    ts_timeline_find(app->timeline, app->view.step + 1,
                     &(ts_search){true, block, TS_NONE, 0, gather_event, &search});
    app->activity->is_partial |= search.events_left == 0;
}

static const activity *current_activity(explorer *app)
{
    activity *found = app->activity;
    if (found && found->step == app->view.step && found->block == app->view.block)
        return found;
    if (!found)
        found = app->activity = ts_alloc(1, sizeof *found);
    found->step = app->view.step;
    found->block = app->view.block;
    found->accesses.count = found->skipped.count = 0;
    found->is_partial = false;
    uint32_t first, count = shown_blocks(app, &first);
    gather_block(app, found->block, MOST_EVENTS / count);
    for (uint32_t block = first; block < first + count; block++)
        if (block != found->block)
            gather_block(app, block, MOST_EVENTS / count);
    return found;
}

void activity_forget(explorer *app)
{
    if (!app->activity)
        return;
    free(app->activity->accesses.items);
    free(app->activity->skipped.items);
    free(app->activity);
    app->activity = NULL;
}

bool activity_is_partial(explorer *app)
{
    return current_activity(app)->is_partial;
}

skipped_span skipped_accesses(explorer *app, uint32_t region)
{
    const activity *found = current_activity(app);
    for (size_t i = 0; i < found->skipped.count; i++)
        if (found->skipped.items[i].region == region)
            return found->skipped.items[i];
    return (skipped_span){0};
}

static bool overlaps(const warp_access *made, memory_cell cell)
{
    return made->region == cell.region && made->high > (int64_t)cell.offset &&
           made->low < (int64_t)(cell.offset + cell.size);
}

static bool may_reach(const explorer *app, const warp_access *made, memory_cell cell)
{
    return overlaps(made, cell) && (made->block == cell.block ||
                                    app->launch->regions[cell.region].space != TS_SPACE_SHARED);
}

static uint32_t current_lane(const explorer *app, const warp_access *made)
{
    bool same = made->block == app->view.block && made->warp == app->view.thread / TS_WARP_SIZE;
    return same ? made->mask & 1U << app->view.thread % TS_WARP_SIZE : 0;
}

void cell_touches(explorer *app, memory_cell first, uint64_t stride, size_t count, touches *how)
{
    const activity *found = current_activity(app);
    memory_cell all = first;
    all.size += (count - 1) * stride;
    memset(how, 0, count * sizeof *how);
    for (size_t i = 0; i < found->accesses.count; i++) {
        const warp_access *made = &found->accesses.items[i];
        if (!may_reach(app, made, all))
            continue;
        uint32_t selected = app->view.thread_selected ? current_lane(app, made) : 0;
        TS_EACH_LANE (lane, made->mask) {
            int64_t begin = made->offsets[lane] - (int64_t)first.offset, end = begin + made->width;
            int64_t past = begin - (int64_t)first.size;
            for (uint64_t cell = past < 0 ? 0 : (uint64_t)past / stride + 1;
                 cell < count && (int64_t)(cell * stride) < end; cell++)
                how[cell] |= made->how | (selected >> lane & 1 ? TOUCH_SELECTED : 0);
        }
    }
}

void lane_touches(explorer *app, memory_cell cell, uint32_t block, uint32_t warp,
                  touches how[TS_WARP_SIZE])
{
    const activity *found = current_activity(app);
    memset(how, 0, TS_WARP_SIZE * sizeof *how);
    for (size_t i = 0; i < found->accesses.count; i++) {
        const warp_access *made = &found->accesses.items[i];
        if (made->block != block || made->warp != warp || !may_reach(app, made, cell))
            continue;
        TS_EACH_LANE (lane, made->mask)
            if (made->offsets[lane] < (int64_t)(cell.offset + cell.size) &&
                made->offsets[lane] + made->width > (int64_t)cell.offset)
                how[lane] |= made->how;
    }
}

uint32_t latest_touch(explorer *app, memory_cell range, uint64_t *offset)
{
    const activity *found = current_activity(app);
    uint32_t age = TS_NONE;
    for (uint32_t i = 0; i < found->accesses.count; i++) {
        const warp_access *made = &found->accesses.items[i];
        uint32_t own = current_lane(app, made);
        if (!overlaps(made, range) || (!own && age != TS_NONE))
            continue;
        *offset = (uint64_t)made->offsets[__builtin_ctz(own ? own : made->mask)];
        age = own && app->view.thread_selected ? i : TS_MIN(age, i);
        if (own)
            break;
    }
    return age;
}

mark touch_mark(touches how)
{
    static const struct {
        touches kind;
        mark fresh, earlier;
    } marks[] = {
        {TOUCH_SKIPPED, {"X", ROLE_ERROR | STYLE_REVERSE}, {"x", ROLE_ERROR}},
        {TOUCH_ATOMIC, {"A", ROLE_JUST_WRITTEN}, {"a", ROLE_WRITTEN}},
        {TOUCH_WRITE, {"W", ROLE_JUST_WRITTEN}, {"w", ROLE_WRITTEN}},
        {TOUCH_READ, {"R", ROLE_JUST_READ}, {"r", ROLE_READ}},
    };
    for (size_t i = 0; i < TS_COUNT(marks); i++)
        if (how >> TOUCH_KINDS & marks[i].kind)
            return marks[i].fresh;
    for (size_t i = 0; i < TS_COUNT(marks); i++)
        if (how & marks[i].kind)
            return marks[i].earlier;
    return (mark){0};
}
