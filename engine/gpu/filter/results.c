// Turns the filter's tables into a summary, and into the blocks that are still in doubt.
#include <stdlib.h>
#include <string.h>

#include "event/touched.h"
#include "gpu/filter/filter.h"

typedef TS_VECTOR(ts_requests) request_list;

static bool gather_touched(ts_gpu *gpu, const ts_launch *launch, const uint32_t *needs,
                           ts_arena *arena, ts_filter_result *result)
{
    ts_touched_list list = {0};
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
        ts_touched_bytes touched = {index, writes, writes && !(needs[index] & FILTER_WAS_STORED_TO),
                                    bits};
        is_whole = gpu->driver.cuMemcpyDtoH(
                       bits, gpu->filter->workspace + (writes ? at->stored : at->loaded),
                       words * sizeof *bits) == CUDA_SUCCESS &&
                   ts_list_touched(launch, &result->summary, &touched, &list);
        free(bits);
    }
    ts_keep_touched(&list, arena, &result->summary);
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
    if (place >= list->count) {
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
