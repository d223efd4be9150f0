#include "event/touched.h"

#include <stdlib.h>

enum { MOST_EXTENTS = 1 << 14 }; // of one buffer's loads, or of its stores

// The first bit from `at` on that has this value, or else `size`.
static uint64_t next_bit(const uint64_t *words, uint64_t size, uint64_t at, bool value)
{
    uint64_t flip = value ? 0 : UINT64_MAX;
    for (; at < size; at = at / 64 * 64 + 64) {
        uint64_t word = (words[at / 64] ^ flip) >> at % 64;
        if (word)
            return TS_MIN(at + (uint64_t)__builtin_ctzll(word), size);
    }
    return size;
}

static bool adds_a_row(ts_extent *extent, uint64_t offset, uint64_t size)
{
    uint64_t pitch = extent->rows == 1 ? offset - extent->offset : extent->pitch;
    if (size != extent->size || offset != extent->offset + extent->rows * pitch)
        return false;
    extent->pitch = pitch;
    extent->rows++;
    return true;
}

static uint32_t origin_in(const ts_launch *launch, const ts_summary *summary, uint32_t region,
                          bool writes)
{
    for (uint32_t i = 0; i < summary->request_count; i++) {
        const ts_requests *requests = &summary->requests[i];
        if (requests->region == region &&
            (launch->module->sites[requests->site].kind != TS_EVENT_LOAD) == writes)
            return requests->origin;
    }
    return TS_NONE;
}

bool ts_list_touched(const ts_launch *launch, const ts_summary *summary,
                     const ts_touched_bytes *bytes, ts_touched_list *list)
{
    const ts_region *region = &launch->regions[bytes->region];
    const uint64_t end = bytes->first_bit + region->size;
    const size_t first = list->count;
    ts_touched touched = {{region->allocation, bytes->writes, .rows = 1},
                          origin_in(launch, summary, bytes->region, bytes->writes),
                          bytes->is_atomic};
    for (uint64_t at = next_bit(bytes->bits, end, 0, true); at < end;
         at = next_bit(bytes->bits, end, at, true)) {
        bool is_last = list->count - first == MOST_EXTENTS;
        if (is_last && bytes->writes)
            return false;
        uint64_t length = (is_last ? end : next_bit(bytes->bits, end, at, false)) - at;
        touched.extent.offset = at - bytes->first_bit;
        touched.extent.size = touched.extent.pitch = length;
        if (list->count == first ||
            !adds_a_row(&list->items[list->count - 1].extent, touched.extent.offset, length))
            TS_PUSH(*list, touched);
        at += length;
    }
    return true;
}

void ts_keep_touched(ts_touched_list *list, ts_arena *arena, ts_summary *summary)
{
    summary->touched = ts_arena_copy(arena, list->items, list->count * sizeof *list->items);
    summary->touched_count = (uint32_t)list->count;
    free(list->items);
}
