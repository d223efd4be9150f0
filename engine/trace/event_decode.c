// Turns a record into an event, and holds it to its program and launch so that no consumer has to.
#include "trace/event_codec.h"
#include "trace/event_record.h"

static void take_offsets(ts_scanner *record, ts_held_event *held)
{
    ts_offsets *offsets = &held->event.offsets;
    uint32_t split = (uint32_t)ts_take_up_to(record, TS_OFFSETS_LISTED);
    if (split != TS_OFFSETS_LISTED) {
        offsets->split = split;
        offsets->base = ts_take_signed(record);
        offsets->inner = (int32_t)ts_take_signed(record);
        offsets->outer = (int32_t)ts_take_signed(record);
        return;
    }
    uint64_t offset = 0;
    memset(held->list, 0, sizeof held->list);
    TS_EACH_LANE (lane, held->event.mask) {
        offset += (uint64_t)ts_take_signed(record);
        held->list[lane] = (int64_t)offset;
    }
    offsets->list = held->list;
}

static bool lane_is_below(const ts_offsets *offsets, uint32_t lane, uint64_t end)
{
    return (uint64_t)ts_lane_offset(offsets, lane) < end;
}

static bool offsets_are_below(const ts_offsets *offsets, uint32_t mask, uint64_t end)
{
    // In the compact form, every lane lies between the ends of the first and the last run.
    uint32_t within = (1U << offsets->split) - 1, last = TS_WARP_SIZE - 1;
    if (!offsets->list && lane_is_below(offsets, 0, end) && lane_is_below(offsets, within, end) &&
        lane_is_below(offsets, last - within, end) && lane_is_below(offsets, last, end))
        return true;
    TS_EACH_LANE (lane, mask) {
        if (!lane_is_below(offsets, lane, end))
            return false;
    }
    return true;
}

static void take_whole_warp(ts_scanner *record, size_t width, uint8_t *values)
{
    uint32_t pattern = ts_take_word(record);
    uint32_t period = pattern / TS_PATTERN_RADIX, run = pattern % TS_PATTERN_RADIX;
    if (!ts_require(record, period <= TS_LANE_BITS && run <= period))
        return;
    const uint8_t *stored = ts_take_raw(record, width << (period - run));
    if (!stored)
        return;
    if (width == sizeof(uint32_t) && period - run < TS_LANE_BITS) {
        for (uint32_t lane = 0; lane < TS_WARP_SIZE; lane++)
            memcpy(values + lane * width, stored + (lane % (1U << period) >> run) * width, width);
        return;
    }
    if (!run)
        memcpy(values, stored, width << period);
    for (uint32_t lane = 0; run && lane < 1U << period; lane++)
        memcpy(values + lane * width, stored + (lane >> run) * width, width);
    for (; period < TS_LANE_BITS; period++)
        memcpy(values + (width << period), values, width << period);
}

static const uint8_t *take_values(ts_scanner *record, size_t width, uint32_t mask, uint8_t *values)
{
    if (mask == UINT32_MAX) {
        take_whole_warp(record, width, values);
        return values;
    }
    const uint8_t *stored = ts_take_raw(record, width * (size_t)__builtin_popcount(mask));
    memset(values, 0, width * TS_WARP_SIZE);
    TS_EACH_LANE (lane, stored ? mask : 0) {
        ts_copy_value(values + lane * width, stored, width);
        stored += width;
    }
    return values;
}

static bool take_lanes(ts_scanner *record, const ts_launch *launch, uint8_t flags, ts_event *event)
{
    const ts_module *module = launch->module;
    uint32_t threads = (uint32_t)ts_volume(launch->block);
    event->origin = event->site = ts_take_index(record, module->site_count);
    if (flags & TS_RECORD_HAS_ORIGIN)
        event->origin = ts_take_index(record, module->site_count);
    event->warp = ts_take_index(record, (threads + TS_WARP_SIZE - 1) / TS_WARP_SIZE);
    event->mask = ~ts_take_word(record);
    uint32_t lanes = TS_MIN(threads - event->warp * TS_WARP_SIZE, TS_WARP_SIZE);
    if (!ts_require(record, event->mask && !((uint64_t)event->mask >> lanes)))
        return false;
    const ts_site *site = &module->sites[event->site];
    bool fits_site = event->kind == TS_EVENT_BAD_ACCESS
                         ? ts_kind_is_access(site->kind) || site->kind == TS_EVENT_SYNC
                         : event->kind == site->kind;
    return ts_require(record, fits_site && site->width <= TS_MAX_ACCESS_BYTES);
}

static bool peer_is_valid(const ts_launch *launch, const ts_event *event)
{
    uint32_t owner = ts_owning_block(event);
    if (owner == event->block || owner >= ts_volume(launch->grid) ||
        ts_cluster_member(launch, event->block, ts_cluster_rank(launch, owner)) != owner)
        return false;
    return event->kind == TS_EVENT_BAD_ACCESS ||
           (event->region < launch->region_count &&
            launch->regions[event->region].space == TS_SPACE_SHARED);
}

static bool place_is_valid(const ts_launch *launch, const ts_event *event)
{
    if (event->peer && !peer_is_valid(launch, event))
        return false;
    if (event->kind == TS_EVENT_WARP)
        return offsets_are_below(&event->offsets, event->mask, TS_WARP_SIZE);
    if (event->kind == TS_EVENT_BAD_ACCESS || event->kind == TS_EVENT_FREE)
        return event->region < launch->region_count || event->region >= TS_REGION_LOCAL;
    if (!ts_event_has_region(launch, event))
        return true;
    if (event->region >= launch->region_count)
        return event->region == TS_REGION_LOCAL && (KIND(LOAD) | KIND(STORE)) >> event->kind & 1;
    uint64_t size = launch->regions[event->region].size;
    if (event->kind == TS_EVENT_MALLOC)
        return offsets_are_below(&event->offsets, event->mask, size);
    uint32_t width = launch->module->sites[event->site].width;
    return width && width <= size &&
           offsets_are_below(&event->offsets, event->mask, size - width + 1);
}

static void take_details(ts_scanner *record, const ts_launch *launch, uint8_t flags,
                         ts_held_event *held)
{
    ts_event *event = &held->event;
    if (ts_event_has_region(launch, event)) {
        event->region = ts_take_word(record) - TS_REGION_BIAS;
        event->peer = flags & TS_RECORD_HAS_PEER ? ts_take_word(record) : 0;
        event->lag =
            flags & TS_RECORD_HAS_LAG ? (uint32_t)ts_take_up_to(record, TS_LAG_PROMISED) : 0;
    }
    if (flags & TS_RECORD_HAS_SEGMENT_MASK)
        event->segment_mask = ts_take_index(record, UINT16_MAX + 1);
    if (event->kind == TS_EVENT_BAD_ACCESS)
        event->fault = (ts_fault)ts_take_up_to(record, TS_FAULT_READ_ONLY);
    if (event->kind == TS_EVENT_ARRIVE || event->kind == TS_EVENT_RELEASE) {
        event->barrier = ts_take_index(record, TS_MAX_BARRIERS);
        event->barrier_threads = ts_take_word(record);
    }
    if (ts_event_has_offsets(launch, event))
        take_offsets(record, held);
}

// Text is never NULL and ends in a NUL; an image is whole or absent.
static void take_bulk(ts_scanner *record, const ts_launch *launch, ts_held_event *held)
{
    size_t size = (size_t)(record->end - record->at);
    bool is_text = ts_kind_has_text(held->event.kind);
    if (!is_text && !size)
        return;
    if (!ts_require(record, is_text ? size <= TS_MAX_EVENT_TEXT : size == launch->shared_size))
        return;
    held->bulk.size = 0;
    ts_buffer_add(&held->bulk, ts_take_raw(record, size), size);
    held->event.data = (const uint8_t *)held->bulk.data;
    held->event.size = (uint32_t)size;
}

static void take_all_values(ts_scanner *record, const ts_launch *launch, uint8_t flags,
                            ts_held_event *held)
{
    ts_event *event = &held->event;
    const ts_site *site = &launch->module->sites[event->site];
    size_t width = site->width;
    if (flags & TS_RECORD_HAS_DATA)
        event->data = take_values(record, width, event->mask, held->data);
    if (flags & TS_RECORD_HAS_AFTER)
        event->after = take_values(record, width, event->mask, held->after);
    bool may_lack_data = event->kind == TS_EVENT_SYNC    ? !ts_event_has_region(launch, event)
                         : event->kind == TS_EVENT_STORE ? site->agent != TS_AGENT_THREAD
                                                         : event->kind == TS_EVENT_LOAD || !width;
    ts_require(record, event->data || may_lack_data);
    ts_require(record, !event->after == (event->kind != TS_EVENT_ATOMIC));
}

static bool block_may_report(const ts_launch *launch, const ts_event *event)
{
    return ts_block_is_traced(launch, event->block) || ts_kind_has_text(event->kind) ||
           event->kind == TS_EVENT_BAD_ACCESS;
}

bool ts_event_decode(const ts_launch *launch, ts_scanner record, ts_held_event *held)
{
    const uint8_t *head = ts_take_raw(&record, TS_RECORD_HEAD_BYTES);
    if (!head || head[0] >= TS_EVENT_KIND_COUNT)
        return false;
    ts_event *event = &held->event;
    *event = (ts_event){.kind = head[0], .site = TS_NONE, .origin = TS_NONE, .region = TS_NONE};
    event->block = ts_take_index(&record, ts_volume(launch->grid));
    if (ts_kind_has_lanes(event->kind) && !take_lanes(&record, launch, head[1], event))
        return false;
    take_details(&record, launch, head[1], held);
    if (ts_kind_has_bulk(event->kind))
        take_bulk(&record, launch, held);
    else if (ts_kind_has_values(event->kind))
        take_all_values(&record, launch, head[1], held);
    return !record.failed && block_may_report(launch, event) && place_is_valid(launch, event);
}
