// Turns the filter's tables into a summary, and into the blocks that are still in doubt.
#include <stdlib.h>
#include <string.h>

#include "gpu/filter/filter.h"

enum { MOST_EXTENTS = 1 << 14 }; // of one buffer's loads, or of its stores

typedef TS_VECTOR(ts_touched) touched_list;
typedef TS_VECTOR(ts_requests) request_list;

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

// Loads that are too scattered to list count as covering all the rest of the buffer.
static bool add_extents(const uint64_t *bits, uint64_t size, ts_touched touched, touched_list *list)
{
    size_t first = list->count;
    for (uint64_t at = next_bit(bits, size, 0, true); at < size;
         at = next_bit(bits, size, at, true)) {
        bool is_last = list->count - first == MOST_EXTENTS;
        if (is_last && touched.extent.writes)
            return false;
        uint64_t length = (is_last ? size : next_bit(bits, size, at, false)) - at;
        if (list->count == first || !adds_a_row(&list->items[list->count - 1].extent, at, length)) {
            touched.extent.offset = at;
            touched.extent.size = touched.extent.pitch = length;
            TS_PUSH(*list, touched);
        }
        at += length;
    }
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

static bool gather_touched(ts_gpu *gpu, const ts_launch *launch, const uint32_t *needs,
                           ts_arena *arena, ts_filter_result *result)
{
    touched_list list = {0};
    bool is_whole = true;
    for (uint32_t i = 0; i < 2 * launch->region_count && is_whole; i++) {
        uint32_t index = i / 2;
        bool writes = i % 2;
        const ts_region *region = &launch->regions[index];
        const ts_region_tables *at = &gpu->filter->layout.tables[index];
        if (!(needs[index] & (writes ? FILTER_WAS_WRITTEN : FILTER_WAS_READ)))
            continue;
        size_t words = region->size / 64 + 1;
        uint64_t *bits = ts_resize(NULL, words, sizeof *bits);
        ts_touched touched = {{region->allocation, writes, .rows = 1},
                              origin_in(launch, &result->summary, index, writes),
                              writes && !(needs[index] & FILTER_WAS_STORED_TO)};
        is_whole = gpu->driver.cuMemcpyDtoH(
                       bits, gpu->filter->workspace + (writes ? at->stored : at->loaded),
                       words * sizeof *bits) == CUDA_SUCCESS &&
                   add_extents(bits, region->size, touched, &list);
        free(bits);
    }
    result->summary.touched = ts_arena_copy(arena, list.items, list.count * sizeof *list.items);
    result->summary.touched_count = (uint32_t)list.count;
    free(list.items);
    return is_whole;
}

static void take_doubt(const filter_tally *tally, ts_filter_result *result)
{
    result->has_doubts = true;
    result->needs_all_blocks |= tally->key.of.spent == TS_DOUBT_BLOCKS;
    result->examples[tally->block] = result->examples[tally->region] = true;
}

static int compare_requests(const void *one, const void *other)
{
    const ts_requests *a = one, *b = other;
    uint64_t left[] = {a->block, a->thread, a->site}, right[] = {b->block, b->thread, b->site};
    for (size_t i = 0; i < TS_COUNT(left); i++)
        if (left[i] != right[i])
            return left[i] < right[i] ? -1 : 1;
    return 0;
}

// Processors keep tallies of their own, which are added up here.
static void take_requests(const filter_tally *tally, ts_names *places, request_list *list)
{
    filter_key key = tally->key;
    ts_requests requests = {key.of.site,      key.of.origin, tally->count,  key.of.last_lane + 1,
                            key.of.contended, key.of.spent,  key.of.needed, tally->block,
                            tally->thread,    tally->region, tally->offset};
    uint32_t place = ts_names_get(places, (const char *)&tally->key, sizeof key);
    if (place == TS_NONE) {
        ts_names_set(places, (const char *)&tally->key, sizeof key, (uint32_t)list->count);
        TS_PUSH(*list, requests);
        return;
    }
    ts_requests *known = &list->items[place];
    requests.count = known->count += requests.count;
    if (compare_requests(&requests, known) < 0)
        *known = requests;
}

bool ts_gather_results(ts_gpu *gpu, const ts_launch *launch, const uint8_t *answers,
                       ts_arena *arena, ts_filter_result *result)
{
    const ts_filter_layout *layout = &gpu->filter->layout;
    uint64_t blocks = ts_volume(launch->grid);
    *result = (ts_filter_result){.doubted = ts_arena_copy(arena, answers + layout->doubts, blocks),
                                 .examples = ts_arena_alloc(arena, blocks, sizeof(bool))};
    request_list list = {0};
    ts_names places = {0};
    const filter_tally *tallies = (const filter_tally *)(answers + layout->tallies);
    for (const filter_tally *tally = tallies; tally <= tallies + layout->control.tally_mask;
         tally++) {
        if (tally->key.of.space)
            take_requests(tally, &places, &list);
        else if (tally->key.bits)
            take_doubt(tally, result);
    }
    ts_names_free(&places);
    if (list.count)
        qsort(list.items, list.count, sizeof *list.items, compare_requests);
    result->summary.requests = ts_arena_copy(arena, list.items, list.count * sizeof *list.items);
    result->summary.request_count = (uint32_t)list.count;
    free(list.items);
    return gather_touched(gpu, launch, (const uint32_t *)(answers + layout->needs), arena, result);
}
