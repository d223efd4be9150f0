// Turns an event into a record. Nothing of an inactive lane is stored.
#include "trace/event_codec.h"
#include "trace/event_record.h"

// Room for everything but text or an image.
enum { MAX_RECORD_BYTES = 2 * TS_LANE_DATA_BYTES + (TS_WARP_SIZE + 16) * TS_MAX_NUMBER_BYTES };

static uint8_t *put_offsets(uint8_t *at, const ts_offsets *offsets, uint32_t mask)
{
    if (!offsets->list) {
        *at++ = (uint8_t)offsets->split;
        at = ts_put_signed(at, offsets->base);
        at = ts_put_signed(at, offsets->inner);
        return ts_put_signed(at, offsets->outer);
    }
    *at++ = TS_OFFSETS_LISTED;
    uint64_t previous = 0;
    TS_EACH_LANE (lane, mask) {
        at = ts_put_signed(at, (int64_t)((uint64_t)offsets->list[lane] - previous));
        previous = (uint64_t)offsets->list[lane];
    }
    return at;
}

// Whether `count` values fall into runs of `length` equal ones.
static bool has_runs(const uint8_t *values, size_t width, uint32_t count, uint32_t length)
{
    for (uint32_t first = 0; first < count; first += length)
        if (memcmp(values + first * width, values + (first + 1) * width, (length - 1) * width) != 0)
            return false;
    return true;
}

// Rows and columns of a block make values repeat within a warp, in runs or with a period.
static uint8_t *put_whole_warp(uint8_t *at, const uint8_t *values, size_t width)
{
    uint32_t period = has_runs(values, width, TS_WARP_SIZE, TS_WARP_SIZE) ? 0 : TS_LANE_BITS;
    while (period && !memcmp(values, values + (width << (period - 1)), width << (period - 1)))
        period--;
    // From the longest down, since a short run takes many comparisons to confirm.
    uint32_t run = period > 1 && has_runs(values, width, 2, 2) ? period - 1 : 0;
    while (run && !has_runs(values, width, 1U << period, 1U << run))
        run--;
    *at++ = (uint8_t)(period * TS_PATTERN_RADIX + run);
    if (!run)
        return (uint8_t *)memcpy(at, values, width << period) + (width << period);
    for (uint32_t lane = 0; lane < 1U << period; lane += 1U << run, at += width)
        ts_copy_value(at, values + lane * width, width);
    return at;
}

static uint8_t *put_values(uint8_t *at, const uint8_t *values, size_t width, uint32_t mask)
{
    if (mask == UINT32_MAX)
        return put_whole_warp(at, values, width);
    TS_EACH_LANE (lane, mask) {
        ts_copy_value(at, values + lane * width, width);
        at += width;
    }
    return at;
}

static uint8_t *put_lanes(uint8_t *at, const ts_event *event, uint8_t *flags)
{
    at = ts_put_number(at, event->site);
    if (event->origin != event->site && event->origin != TS_NONE) {
        *flags |= TS_RECORD_HAS_ORIGIN;
        at = ts_put_number(at, event->origin);
    }
    at = ts_put_number(at, event->warp);
    return ts_put_number(at, ~event->mask);
}

static uint8_t *put_unless_zero(uint8_t *at, uint32_t number, uint8_t flag, uint8_t *flags)
{
    *flags |= number ? flag : 0;
    return number ? ts_put_number(at, number) : at;
}

static uint8_t *put_details(uint8_t *at, const ts_launch *launch, const ts_event *event,
                            uint8_t *flags)
{
    if (ts_event_has_region(launch, event)) {
        at = ts_put_number(at, (uint32_t)(event->region + TS_REGION_BIAS));
        at = put_unless_zero(at, event->peer, TS_RECORD_HAS_PEER, flags);
        at = put_unless_zero(at, event->lag, TS_RECORD_HAS_LAG, flags);
    }
    if (event->kind == TS_EVENT_WARP)
        at = put_unless_zero(at, event->segment_mask, TS_RECORD_HAS_SEGMENT_MASK, flags);
    if (event->kind == TS_EVENT_BAD_ACCESS)
        at = ts_put_number(at, event->fault);
    if (event->kind == TS_EVENT_ARRIVE || event->kind == TS_EVENT_RELEASE) {
        at = ts_put_number(at, event->barrier);
        at = ts_put_number(at, event->barrier_threads);
    }
    return ts_event_has_offsets(launch, event) ? put_offsets(at, &event->offsets, event->mask) : at;
}

void ts_event_encode(const ts_launch *launch, const ts_event *event, ts_buffer *record)
{
    size_t bulk = ts_kind_has_bulk(event->kind) && event->data ? event->size : 0;
    bulk = TS_MIN(bulk, TS_MAX_EVENT_TEXT);
    record->size = 0;
    uint8_t *start = ts_buffer_room(record, MAX_RECORD_BYTES + bulk), flags = 0;
    uint8_t *at = ts_put_number(start + TS_RECORD_HEAD_BYTES, event->block);
    if (ts_kind_has_lanes(event->kind))
        at = put_lanes(at, event, &flags);
    at = put_details(at, launch, event, &flags);
    if (bulk) {
        flags |= TS_RECORD_HAS_DATA;
        at = (uint8_t *)memcpy(at, event->data, bulk) + bulk;
    } else if (ts_kind_has_values(event->kind)) {
        size_t width = launch->module->sites[event->site].width;
        if (event->data && width) {
            flags |= TS_RECORD_HAS_DATA;
            at = put_values(at, event->data, width, event->mask);
        }
        if (event->kind == TS_EVENT_ATOMIC && event->after) {
            flags |= TS_RECORD_HAS_AFTER;
            at = put_values(at, event->after, width, event->mask);
        }
    }
    start[0] = (uint8_t)event->kind;
    start[1] = flags;
    record->size = (size_t)(at - start);
}
