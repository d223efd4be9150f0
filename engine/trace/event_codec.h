// One event as bytes, and back.
#ifndef TILESTEP_TRACE_EVENT_CODEC_H
#define TILESTEP_TRACE_EVENT_CODEC_H

#include "trace/format.h"

enum { TS_LANE_DATA_BYTES = TS_WARP_SIZE * TS_MAX_ACCESS_BYTES };

// An event with the memory that it points to. Zero it first, and free `bulk.data` when done.
typedef struct ts_held_event {
    ts_event event;
    int64_t list[TS_WARP_SIZE];
    uint8_t data[TS_LANE_DATA_BYTES], after[TS_LANE_DATA_BYTES];
    ts_buffer bulk; // text, or a shared image
} ts_held_event;

// Replaces the contents of `record`. Its first byte is the event's kind.
void ts_event_encode(const ts_launch *launch, const ts_event *event, ts_buffer *record);
// False unless the record is an event that this launch could have reported.
bool ts_event_decode(const ts_launch *launch, ts_scanner record, ts_held_event *held);

static inline bool ts_kind_has_lanes(ts_event_kind kind)
{
    return kind != TS_EVENT_RELEASE && kind != TS_EVENT_BLOCK_END;
}

static inline bool ts_kind_is_access(ts_event_kind kind)
{
    return kind == TS_EVENT_LOAD || kind == TS_EVENT_STORE || kind == TS_EVENT_ATOMIC;
}

static inline bool ts_kind_is_write(ts_event_kind kind)
{
    return kind == TS_EVENT_STORE || kind == TS_EVENT_ATOMIC;
}

static inline bool ts_kind_has_region(ts_event_kind kind)
{
    return ts_kind_is_access(kind) || kind == TS_EVENT_BAD_ACCESS || kind == TS_EVENT_MALLOC ||
           kind == TS_EVENT_FREE;
}

// Of the SYNC events, only an mbarrier's have a region, offsets and data.
static inline bool ts_event_has_region(const ts_launch *launch, const ts_event *event)
{
    if (event->kind == TS_EVENT_SYNC)
        return launch->module->sites[event->site].sync >= TS_SYNC_INIT;
    return ts_kind_has_region(event->kind);
}

// What a store or an atomic leaves in memory; NULL if that was not reported.
static inline const uint8_t *ts_written_values(const ts_event *event)
{
    return event->kind == TS_EVENT_ATOMIC ? event->after : event->data;
}

// Most values are four bytes, which this copies without a call.
static inline void ts_copy_value(uint8_t *to, const uint8_t *from, size_t width)
{
    if (width == sizeof(uint32_t))
        memcpy(to, from, sizeof(uint32_t));
    else
        memcpy(to, from, width);
}

#endif
