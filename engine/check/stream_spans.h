// Sets of bytes that are given as spans, and where two of them meet.
#ifndef TILESTEP_CHECK_STREAM_SPANS_H
#define TILESTEP_CHECK_STREAM_SPANS_H

#include "check/footprint.h"

// At least one span, in rising order, each ending before the next begins.
typedef struct span_set {
    const ts_extent *spans;
    size_t count;
} span_set;

span_set ts_span_set(ts_arena *arena, const ts_extent *spans, size_t count);

// NOLINTBEGIN(bugprone-macro-parentheses): it declares its first two arguments
#define TS_EACH_ROW(first, span, set)                                                              \
    for (const ts_extent *span = (set)->spans; span < (set)->spans + (set)->count; span++)         \
        for (uint64_t first = span->offset; first < ts_span_end(span); first += span->pitch)
// NOLINTEND(bugprone-macro-parentheses)

static inline uint64_t ts_span_end(const ts_extent *span)
{
    return span->offset + (span->rows - 1) * span->pitch + span->size;
}

// These set `offset` to a byte that both have.
bool ts_spans_meet(const span_set *a, const span_set *b, uint64_t *offset);
// `bytes` are counted from `origin`.
bool ts_spans_meet_bytes(const span_set *set, int64_t origin, byte_set bytes, uint64_t *offset);

#endif
