// The layout of an event's record, shared by its encoder and its decoder.
#ifndef TILESTEP_TRACE_EVENT_RECORD_H
#define TILESTEP_TRACE_EVENT_RECORD_H

#include "trace/event_codec.h"

enum {
    TS_RECORD_HEAD_BYTES = 2, // the kind and the flags
    TS_RECORD_HAS_ORIGIN = 1,
    TS_RECORD_HAS_DATA = 2,
    TS_RECORD_HAS_AFTER = 4,
    TS_RECORD_HAS_PEER = 8,
    TS_RECORD_HAS_SEGMENT_MASK = 16,
    TS_RECORD_HAS_LAG = 32,
};

enum {
    TS_LANE_BITS = 5,
    TS_OFFSETS_LISTED = TS_LANE_BITS + 1, // in place of a split
    TS_PATTERN_RADIX = 8,                 // a pattern is log2(period) * 8 + log2(run length)
    TS_REGION_BIAS = 2,                   // makes TS_REGION_LOCAL 0 and TS_NONE 1
};

static inline bool ts_event_has_offsets(const ts_launch *launch, const ts_event *event)
{
    return ts_event_has_region(launch, event) || event->kind == TS_EVENT_ENTER ||
           event->kind == TS_EVENT_WARP;
}

static inline bool ts_kind_has_values(ts_event_kind kind)
{
    return (ACCESS_KINDS | KIND(VARIABLE) | KIND(WARP) | KIND(SYNC) | KIND(MALLOC) | KIND(WATCH)) >>
               kind &
           1;
}

static inline bool ts_kind_has_text(ts_event_kind kind)
{
    return kind == TS_EVENT_PRINT || kind == TS_EVENT_ABORT;
}

static inline bool ts_kind_has_bulk(ts_event_kind kind)
{
    return ts_kind_has_text(kind) || !ts_kind_has_lanes(kind);
}

#endif
