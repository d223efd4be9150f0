// The contents of regions: what events wrote, and what transfers say was there before and after.
#include "trace/state.h"

// Shared regions lie in their block's image; each of the others has pages of its own.
static uint64_t first_key(const ts_launch *launch, uint32_t region)
{
    return launch->regions[region].space == TS_SPACE_SHARED ? ts_page_key(TS_PAGE_SHARED, 0, 0, 0)
                                                            : region * TS_MAX_ALLOCATION_BYTES;
}

static uint64_t first_offset(const ts_region *region)
{
    return region->space == TS_SPACE_SHARED ? region->shared_offset : 0;
}

void ts_apply_write(ts_state *state, const ts_event *event, uint64_t step)
{
    (void)step;
    const uint8_t *values = ts_written_values(event);
    const ts_site *site = &state->launch->module->sites[event->site];
    // An asynchronous reduction reports its operand, so only a readback shows its result.
    if (!values || event->lag || (event->kind == TS_EVENT_STORE && site->agent && site->operation))
        return;
    uint32_t width = site->width;
    uint64_t key = first_key(state->launch, event->region);
    uint64_t start = first_offset(&state->launch->regions[event->region]);
    // Lanes that write one after another go in as one.
    for (uint32_t left = event->mask; left;) {
        uint32_t first = (uint32_t)__builtin_ctz(left), lane = first;
        int64_t offset = ts_lane_offset(&event->offsets, first);
        do
            left &= ~(1U << lane++);
        while (left && (left >> lane & 1) &&
               ts_lane_offset(&event->offsets, lane) == offset + (lane - first) * width);
        ts_bytes_write(&state->pages, key, start + (uint64_t)offset, values + first * width,
                       (lane - first) * width);
    }
}

void ts_state_read(const ts_state *state, uint32_t region, uint64_t offset, uint64_t size,
                   uint8_t *bytes, bool *written)
{
    ts_bytes_overlay(&state->pages, first_key(state->launch, region),
                     first_offset(&state->launch->regions[region]) + offset, size, bytes, written);
}

// A value that was not recorded reads as unwritten, never as a made-up number.
static void overlay_transfer(ts_recording *recording, ts_stored_transfer *stored, ts_stretch into)
{
    ts_transfer transfer = stored->transfer;
    uint64_t begin = TS_MAX(into.offset, transfer.offset);
    uint64_t end = TS_MIN(into.offset + into.size, transfer.offset + transfer.size);
    if (begin >= end || !ts_unpack_transfer(recording, stored, &transfer))
        return;
    for (uint64_t at = begin; at < end; at++) {
        uint64_t from = at - transfer.offset;
        bool known = transfer.bytes && (!transfer.written ||
                                        transfer.written[from / CHAR_BIT] >> from % CHAR_BIT & 1);
        into.bytes[at - into.offset] = known ? transfer.bytes[from] : 0;
        into.written[at - into.offset] = known;
    }
}

// How many of an allocation's writes come before a launch.
static size_t writes_before(const ts_stored_allocation *allocation, uint32_t launch)
{
    return TS_LOWER_BOUND(i, allocation->writes.count,
                          allocation->writes.items[i]->launches_before <= launch);
}

// The first of the writes before `end` that can still show in a stretch. It is enough to go back
// until they cover it, which the parts of one transfer do from the top down.
static size_t first_visible(const ts_stored_allocation *allocation, size_t end, ts_stretch stretch)
{
    uint64_t uncovered_end = stretch.offset + stretch.size;
    while (end && uncovered_end > stretch.offset) {
        const ts_transfer *transfer = &allocation->writes.items[--end]->transfer;
        if (transfer->offset + transfer->size >= uncovered_end)
            uncovered_end = TS_MIN(uncovered_end, transfer->offset);
    }
    return end;
}

void ts_read_before_launch(ts_recording *recording, const ts_stored_allocation *allocation,
                           uint32_t launch, ts_stretch into)
{
    size_t end = writes_before(allocation, launch);
    for (size_t i = first_visible(allocation, end, into); i < end; i++)
        overlay_transfer(recording, allocation->writes.items[i], into);
}

void ts_read_before_spell(ts_recording *recording, const ts_stored_allocation *allocation,
                          const ts_stored_spell *spell, ts_stretch into)
{
    size_t end = allocation->writes.count;
    while (end && allocation->writes.items[end - 1]->item > spell->item)
        end--;
    for (size_t i = first_visible(allocation, end, into); i < end; i++)
        overlay_transfer(recording, allocation->writes.items[i], into);
}

void ts_read_readbacks(ts_recording *recording, const ts_stored_allocation *allocation,
                       uint32_t launch, ts_stretch into)
{
    size_t end = writes_before(allocation, launch + 1);
    for (size_t i = writes_before(allocation, launch); i < end; i++) {
        ts_stored_transfer *stored = allocation->writes.items[i];
        if (stored->transfer.kind != TS_TRANSFER_READBACK)
            break;
        if (stored->has_bytes)
            overlay_transfer(recording, stored, into);
    }
}
