// The blocks that kernels take with malloc and new: overruns, use after free, and bad frees. The
// heap is one region, so a back end sees none of these.
#include <inttypes.h>
#include <stdlib.h>

#include "check/analysis.h"

enum { GRAIN = 16, MAX_GRAINS_TO_BLOCK = 256 };

typedef struct heap_block {
    uint64_t offset; // its key
    uint64_t size;
    ts_place taken, freed; // `freed.file` is NULL while it is in use
} heap_block;

typedef struct device_heap {
    ts_table blocks;
    uint32_t allocation;
    uint64_t grain_count;
    heap_block **owners; // per grain: the latest block that held it
    uint32_t region;     // in the launch under way
    bool is_unknown;     // a block that was not traced may have taken or freed anything
} device_heap;

static heap_block *block_at(const device_heap *heap, uint64_t offset)
{
    heap_block *block = offset / GRAIN < heap->grain_count ? heap->owners[offset / GRAIN] : NULL;
    return block && offset - block->offset < TS_MAX(block->size, 1) ? block : NULL;
}

// The block that an address outside all blocks most likely aimed at.
static const heap_block *nearest_block(const device_heap *heap, uint64_t offset)
{
    uint64_t grain = offset / GRAIN;
    bool is_near_next = offset % GRAIN >= GRAIN / 2 && !block_at(heap, grain * GRAIN) &&
                        block_at(heap, (grain + 1) * GRAIN);
    if (is_near_next)
        return block_at(heap, (grain + 1) * GRAIN);
    for (uint64_t back = 0; back <= TS_MIN(grain, MAX_GRAINS_TO_BLOCK); back++)
        if (block_at(heap, (grain - back) * GRAIN))
            return block_at(heap, (grain - back) * GRAIN);
    return NULL;
}

// Lines are kept without their text, which only a finding needs.
static ts_place line_of(launch_check *check, const ts_event *event)
{
    const ts_module *module = check->launch->module;
    ts_location location = module->sites[event->origin].location;
    return ts_host_place(check->findings, module->sources[location.source].path, location.line);
}

static void take(device_heap *heap, launch_check *check, const ts_event *event)
{
    ts_place place = line_of(check, event);
    TS_EACH_LANE (lane, event->data ? event->mask : 0) {
        uint64_t offset = (uint64_t)ts_lane_offset(&event->offsets, lane), size;
        memcpy(&size, event->data + lane * sizeof size, sizeof size);
        uint64_t end = heap->grain_count * GRAIN;
        if (offset >= end || size > end - offset)
            continue;
        heap_block *block = ts_table_entry(&heap->blocks, &offset, sizeof offset, sizeof *block);
        *block = (heap_block){offset, size, .taken = place};
        for (uint64_t at = offset; at < offset + TS_MAX(size, 1); at += GRAIN)
            heap->owners[at / GRAIN] = block;
    }
}

static ts_finding *report(launch_check *check, const observation *seen, uint32_t lane,
                          const char *verb, const heap_block *block)
{
    finding_list *list = check->findings;
    const ts_event *event = seen->event;
    ts_finding *finding = ts_count_finding(list, TS_FINDING_OUT_OF_BOUNDS, TS_SEVERITY_ERROR,
                                           event->origin, TS_NONE, 1);
    if (!finding)
        return NULL;
    const char *action = ts_words(list, "%s an address that malloc did not give", verb);
    if (block) {
        int64_t offset = ts_lane_offset(&event->offsets, lane) - (int64_t)block->offset;
        action = event->kind == TS_EVENT_FREE && !offset
                     ? ts_words(list, "%s a block of %" PRIu64 " bytes", verb, block->size)
                     : ts_words(list, "%s offset %" PRId64 " of a block of %" PRIu64 " bytes", verb,
                                offset, block->size);
        finding->reason = ts_words(list, "It was taken from the device heap at %s:%u.",
                                   block->taken.file, block->taken.line);
    }
    if (block && block->freed.file)
        finding->reason = ts_words(list, "%s It was freed at %s:%u.", finding->reason,
                                   block->freed.file, block->freed.line);
    ts_add_party(list, finding, ts_party_of(check, seen, lane), action);
    finding->message = finding->parties[0].label;
    return finding;
}

static void give_back(device_heap *heap, launch_check *check, const observation *seen)
{
    const ts_event *event = seen->event;
    ts_place place = line_of(check, event);
    TS_EACH_LANE (lane, event->mask) {
        uint64_t offset = (uint64_t)ts_lane_offset(&event->offsets, lane);
        heap_block *block = event->region == heap->region ? block_at(heap, offset) : NULL;
        bool is_start = block && block->offset == offset;
        if (is_start && !block->freed.file) {
            block->freed = place;
            continue;
        }
        ts_finding *finding = report(check, seen, lane, "frees", block);
        if (!finding)
            continue;
        if (is_start)
            finding->message = ts_words(check->findings, "%s a second time", finding->message);
        finding->remedy = is_start ? "Let one thread free a block, once."
                                   : "Give free() the very pointer that malloc() gave in a kernel.";
    }
}

static void judge_access(const device_heap *heap, launch_check *check, const observation *seen)
{
    const ts_site *site = &check->launch->module->sites[seen->event->site];
    TS_EACH_LANE (lane, seen->event->mask) {
        uint64_t offset = (uint64_t)ts_lane_offset(&seen->event->offsets, lane);
        const heap_block *block = block_at(heap, offset);
        bool is_inside = block && offset + site->width <= block->offset + block->size;
        if (is_inside && !block->freed.file)
            continue;
        block = block ? block : nearest_block(heap, offset);
        ts_finding *finding = report(check, seen, lane, ts_access_verb(site->kind), block);
        if (!finding || !block)
            continue;
        finding->message = ts_words(check->findings, "%s, %s", finding->message,
                                    is_inside                ? "which has been freed"
                                    : offset < block->offset ? "before its start"
                                                             : "past its end");
        finding->remedy = is_inside ? "Free a block only after its last use, by any thread."
                                    : "Check the index, and that the size given is in bytes.";
    }
}

static void forget(device_heap *heap)
{
    ts_table_free(&heap->blocks);
    free(heap->owners);
    *heap = (device_heap){.allocation = TS_NONE};
}

// A recording of format 1 has no sites for them.
static bool reports_heap_calls(const ts_launch *launch)
{
    const ts_module *module = launch->module;
    for (uint32_t i = 0; traces_all(launch) && i < module->site_count; i++)
        if (module->sites[i].kind == TS_EVENT_MALLOC || module->sites[i].kind == TS_EVENT_FREE)
            return true;
    return false;
}

static uint32_t begin_launch(void *state, launch_check *check)
{
    device_heap *heap = state;
    const ts_launch *launch = check->launch;
    heap->region = TS_NONE;
    for (uint32_t i = 0; i < launch->region_count; i++) {
        const ts_region *region = &launch->regions[i];
        if (region->role != TS_ROLE_HEAP)
            continue;
        if (!heap->owners || heap->allocation != region->allocation) {
            forget(heap);
            heap->allocation = region->allocation;
            heap->grain_count = TS_MIN(region->size, TS_MAX_ALLOCATION_BYTES) / GRAIN;
            heap->owners = ts_alloc(heap->grain_count, sizeof *heap->owners);
        }
        heap->region = i;
    }
    heap->is_unknown |= heap->region != TS_NONE && !reports_heap_calls(launch);
    if (heap->is_unknown)
        return 0;
    return KIND(FREE) | (heap->region == TS_NONE ? 0 : ACCESS_KINDS | KIND(MALLOC));
}

static void observe(void *state, launch_check *check, const observation *seen)
{
    device_heap *heap = state;
    const ts_event *event = seen->event;
    if (event->kind == TS_EVENT_FREE)
        give_back(heap, check, seen);
    else if (event->region == heap->region && event->kind == TS_EVENT_MALLOC)
        take(heap, check, event);
    else if (event->region == heap->region)
        judge_access(heap, check, seen);
}

static void *open_heap(finding_list *findings)
{
    (void)findings;
    return ts_alloc(1, sizeof(device_heap));
}

static void close_heap(void *state)
{
    forget(state);
    free(state);
}

const run_analysis ts_heap_analysis = {
    .open = open_heap, .begin_launch = begin_launch, .observe = observe, .close = close_heap};
