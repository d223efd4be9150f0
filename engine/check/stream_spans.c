#include "check/stream_spans.h"

span_set ts_span_set(ts_arena *arena, const ts_extent *spans, size_t count)
{
    ts_extent *kept = ts_arena_copy(arena, spans, count * sizeof *spans);
    for (ts_extent *span = kept; span < kept + count; span++) {
        if (span->pitch == span->size) {
            span->size = span->pitch = span->size * span->rows;
            span->rows = 1;
        }
    }
    return (span_set){kept, count};
}

// The first byte of the set at or after `from`, or UINT64_MAX.
static uint64_t next_byte(const span_set *set, uint64_t from)
{
    size_t low = TS_LOWER_BOUND(i, set->count, ts_span_end(&set->spans[i]) <= from);
    if (low == set->count)
        return UINT64_MAX;
    const ts_extent *span = &set->spans[low];
    if (from <= span->offset)
        return span->offset;
    uint64_t within = (from - span->offset) % span->pitch;
    return within < span->size ? from : from - within + span->pitch;
}

bool ts_spans_meet(const span_set *a, const span_set *b, uint64_t *offset)
{
    *offset = a->spans->offset;
    for (uint64_t in_b; (in_b = next_byte(b, *offset)) != *offset;) {
        *offset = next_byte(a, in_b);
        if (*offset == UINT64_MAX)
            return false;
    }
    return true;
}

bool ts_spans_meet_bytes(const span_set *set, int64_t origin, byte_set bytes, uint64_t *offset)
{
    while (bytes) {
        uint64_t first = (uint64_t)(origin + lowest_byte(bytes));
        *offset = next_byte(set, first);
        if (*offset == first)
            return true;
        if (*offset - first >= CHUNK_BYTES - lowest_byte(bytes))
            return false;
        bytes &= ~byte_range(0, (unsigned)((int64_t)*offset - origin));
    }
    return false;
}
