// Searches a timeline for a cell's writers, its lost updates, and values that are not finite.
#include "tiles/explain.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "base/table.h"

typedef struct witness_search {
    const ts_launch *launch;
    ts_cell cell;
    uint32_t lanes; // that matched
} witness_search;

typedef struct latest_read {
    uint32_t key[2]; // block, thread
    size_t entry;    // from 1; 0 once the thread has written
} latest_read;

static ts_thread_step thread_step_of(uint64_t step, const ts_event *event, uint32_t lane,
                                     ts_cell cell)
{
    return (ts_thread_step){step, event->block, event->warp * TS_WARP_SIZE + lane, event->origin,
                            cell};
}

static bool touches_cell(void *context, const ts_event *event)
{
    witness_search *wanted = context;
    int64_t width = wanted->launch->module->sites[event->site].width;
    wanted->lanes = 0;
    TS_EACH_LANE (lane, event->region == wanted->cell.region ? event->mask : 0) {
        int64_t offset = ts_lane_offset(&event->offsets, lane);
        if (offset < (int64_t)(wanted->cell.offset + wanted->cell.size) &&
            offset > (int64_t)wanted->cell.offset - width)
            wanted->lanes |= 1U << lane;
    }
    return wanted->lanes != 0;
}

// Among the lanes of the store at `step`, one whose value the cell's first byte holds afterwards.
static uint32_t winning_lane(ts_timeline *timeline, const witness_search *found, uint64_t step)
{
    enum { MOST = sizeof(uint64_t) };
    const ts_cell *cell = &found->cell;
    uint8_t held[MOST];
    bool written[MOST];
    uint64_t now = ts_timeline_step(timeline), size = TS_MIN(cell->size, MOST);
    ts_timeline_seek(timeline, step);
    ts_timeline_read(timeline, cell->region, cell->block, cell->offset, size, held, written);
    ts_timeline_seek(timeline, now);

    ts_event event;
    uint32_t winner = first_lane(found->lanes);
    if (!ts_timeline_event(timeline, step, &event))
        return winner;
    uint64_t width = found->launch->module->sites[event.site].width;
    TS_EACH_LANE (lane, found->lanes) {
        uint64_t within = cell->offset - (uint64_t)ts_lane_offset(&event.offsets, lane);
        if (event.kind == TS_EVENT_ATOMIC || !event.data || within >= width ||
            !memcmp(event.data + lane * width + within, held, TS_MIN(size, width - within)))
            winner = lane;
    }
    return winner;
}

ts_thread_step ts_last_write(ts_timeline *timeline, ts_cell cell, uint64_t step)
{
    witness_search wanted = {&ts_timeline_launch(timeline)->launch, cell, 0};
    bool is_shared = wanted.launch->regions[cell.region].space == TS_SPACE_SHARED;
    ts_search search = {true,         is_shared ? cell.block : TS_NONE,
                        TS_NONE,      KIND(STORE) | KIND(ATOMIC),
                        touches_cell, &wanted};
    uint64_t found = ts_timeline_find(timeline, TS_MIN(step, TS_NO_STEP - 2) + 1, &search);
    ts_event event;
    if (found == TS_NO_STEP || !ts_timeline_event(timeline, found, &event))
        return (ts_thread_step){.step = TS_NO_STEP};
    touches_cell(&wanted, &event);
    uint32_t lane = lane_count(wanted.lanes) > 1 ? winning_lane(timeline, &wanted, found)
                                                 : first_lane(wanted.lanes);
    return thread_step_of(found, &event, lane, cell);
}

static size_t phase_of(const ts_block_span *span, uint64_t step)
{
    return TS_LOWER_BOUND(i, span->phase_count, span->phase_ends[i] < step);
}

// A read from before a barrier is not taken for the first half of an update.
static void mark_lost(ts_timeline *timeline, ts_history_entry *entries, size_t count)
{
    ts_table reads = {0};
    size_t *read_before = ts_alloc(count, sizeof *read_before);
    for (size_t i = 0; i < count; i++) {
        const ts_touch *touch = &entries[i].touch;
        uint32_t key[] = {touch->block, touch->thread};
        latest_read *read = ts_table_entry(&reads, key, sizeof key, sizeof *read);
        ts_block_span span = ts_timeline_block(timeline, touch->block);
        if (touch->kind == TS_EVENT_STORE && read->entry &&
            phase_of(&span, entries[read->entry - 1].touch.step) == phase_of(&span, touch->step))
            read_before[i] = read->entry;
        read->entry = touch->kind == TS_EVENT_LOAD ? i + 1 : 0;
    }
    size_t stale_from = count; // the earliest read that a later store goes on from
    for (size_t i = count; i--;) {
        ts_event_kind kind = entries[i].touch.kind;
        entries[i].is_lost = i >= stale_from && (kind == TS_EVENT_STORE || kind == TS_EVENT_ATOMIC);
        if (read_before[i])
            stale_from = TS_MIN(stale_from, read_before[i]);
    }
    free(read_before);
    ts_table_free(&reads);
}

ts_history_entry *ts_cell_history(ts_timeline *timeline, ts_cell cell, size_t *count)
{
    ts_touch *touches = ts_timeline_history(timeline, cell.region, cell.block, cell.offset,
                                            (uint32_t)cell.size, false, count);
    ts_history_entry *entries = ts_alloc(*count, sizeof *entries);
    for (size_t i = 0; i < *count; i++)
        entries[i].touch = touches[i];
    free(touches);
    mark_lost(timeline, entries, *count);
    return entries;
}

// The type of the variable or region that an event's data is part of, and where in it.
static const ts_type *whole_type(const ts_launch *launch, const ts_event *event, uint32_t lane,
                                 uint64_t *offset)
{
    const ts_site *site = &launch->module->sites[event->site];
    if (event->kind == TS_EVENT_VARIABLE) {
        *offset = site->variable_offset;
        return launch->module->variables[site->variable].type;
    }
    *offset = (uint64_t)ts_lane_offset(&event->offsets, lane);
    return event->region < launch->region_count ? launch->regions[event->region].type : NULL;
}

// The instruction's own type where that is a float's: untyped moves carry floats too.
static const ts_type *type_at(const ts_site *site, const ts_type *whole, uint64_t offset)
{
    if (site->kind != TS_EVENT_VARIABLE && site->scalar != TS_NO_SCALAR &&
        ts_scalar_kind(site->scalar) == TS_TYPE_FLOAT)
        return ts_builtin_type(TS_TYPE_FLOAT, ts_scalar_size(site->scalar));
    if (!whole || offset >= whole->size)
        return NULL;
    ts_leaf leaf = ts_part_at(whole, offset, 1, NULL);
    return leaf.offset == offset ? leaf.type : NULL;
}

static bool holds_not_finite(void *context, const ts_event *event)
{
    witness_search *found = context;
    const ts_site *site = &found->launch->module->sites[event->site];
    const uint8_t *data = event->after ? event->after : event->data;
    TS_EACH_LANE (lane, data ? event->mask : 0) {
        uint64_t offset;
        const ts_type *whole = whole_type(found->launch, event, lane, &offset), *type;
        for (uint64_t at = 0; at < site->width && (type = type_at(site, whole, offset + at)) &&
                              type->size && at + type->size <= site->width;
             at += type->size) {
            if ((type->kind != TS_TYPE_FLOAT && type->kind != TS_TYPE_BFLOAT) ||
                isfinite(ts_value_number(type, data + (size_t)lane * site->width + at)))
                continue;
            bool is_cell = event->kind != TS_EVENT_VARIABLE && whole;
            found->cell =
                (ts_cell){is_cell ? event->region : TS_NONE, event->block, offset + at, type->size};
            found->lanes = 1U << lane;
            return true;
        }
    }
    return false;
}

ts_thread_step ts_first_not_finite(ts_timeline *timeline, uint64_t from)
{
    witness_search found = {.launch = &ts_timeline_launch(timeline)->launch};
    ts_search search = {false, TS_NONE, TS_NONE, ACCESS_KINDS | KIND(VARIABLE), holds_not_finite,
                        &found};
    uint64_t step = ts_timeline_find(timeline, from, &search);
    ts_event event;
    if (step == TS_NO_STEP || !ts_timeline_event(timeline, step, &event) ||
        !holds_not_finite(&found, &event))
        return (ts_thread_step){.step = TS_NO_STEP};
    return thread_step_of(step, &event, first_lane(found.lanes), found.cell);
}
