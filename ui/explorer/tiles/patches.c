// Gathers a block's moves, and the accesses that are none, into tiles.
#include "explorer/tiles/patches.h"

#include <stdlib.h>

enum { PATCHES_SEARCHED = 64 }; // for the one that replaces another

// How often a phase has moved something new through a byte of shared memory.
typedef struct byte_use {
    uint64_t element;
    uint32_t phase, rounds;
} byte_use;

typedef struct gathering {
    explorer *app;
    patch_list patches;
    byte_use *uses[2]; // of the block's shared image, for stores and for loads
    bool *is_moved[2]; // by region, likewise
    matrix global, shared;
    uint32_t phase;
} gathering;

// Neighbouring cells nearly always lie in the same array.
static bool find_matrix(explorer *app, uint32_t region, uint64_t offset, matrix *latest)
{
    if (latest->array && latest->count && latest->array->region == region &&
        element_at(latest, offset) < latest->count)
        return true;
    return matrix_holding(app, region, offset, latest);
}

static bool is_same_tile(const patch *a, const patch *b)
{
    return a->global == b->global && a->shared == b->shared && a->stage == b->stage &&
           a->is_load == b->is_load && a->phase == b->phase && a->round == b->round;
}

static patch *patch_like(patch_list *patches, const patch *wanted, uint64_t step)
{
    patch *found = NULL;
    for (size_t i = patches->count; !found && i-- > 0 && patches->items[i].phase == wanted->phase;)
        found = is_same_tile(&patches->items[i], wanted) ? &patches->items[i] : NULL;
    if (!found) {
        TS_PUSH(*patches, *wanted);
        found = &patches->items[patches->count - 1];
        found->first_step = step;
    }
    found->first_step = TS_MIN(found->first_step, step);
    found->last_step = TS_MAX(found->last_step, step);
    found->layout = TS_MAX(found->layout, wanted->layout);
    return found;
}

static uint32_t round_of(gathering *search, const ts_move *move, uint32_t region,
                         const ts_moved_cell *cell)
{
    uint64_t byte = search->app->launch->regions[region].shared_offset + cell->shared_offset;
    byte_use *use = &search->uses[move->is_to_shared][byte];
    if (use->phase != move->phase)
        *use = (byte_use){.phase = move->phase};
    // One value may be stored to many elements.
    use->rounds += !use->rounds || (move->is_to_shared && use->element != cell->element);
    use->element = cell->element;
    return use->rounds;
}

static void add_move(gathering *search, const ts_move *move)
{
    ts_tiles *tiles = tiles_of(search->app);
    size_t count;
    uint32_t shared_region = ts_shared_arrays(tiles, &count)[move->array].region;
    uint64_t size = ts_matrix_of(tiles, move->region)->element->size;
    search->is_moved[move->is_to_shared][move->region] = true;
    for (const ts_moved_cell *cell = move->cells; cell < move->cells + move->cell_count; cell++) {
        if (!find_matrix(search->app, move->region, cell->element * size, &search->global) ||
            !find_matrix(search->app, shared_region, cell->shared_offset, &search->shared))
            continue;
        patch wanted = {.global = search->global.array,
                        .shared = search->shared.array,
                        .stage = stage_at(&search->shared, cell->shared_offset),
                        .is_load = move->is_to_shared,
                        .phase = move->phase,
                        .round = round_of(search, move, shared_region, cell),
                        .layout = move->layout};
        patch *tile = patch_like(&search->patches, &wanted, cell->step);
        tile->shared_bytes = span_hull(
            tile->shared_bytes, (span){cell->shared_offset, cell->shared_offset + cell->size});
        add_elements(&search->global, cell->element * size, size, &tile->elements);
    }
}

static void add_access(gathering *search, const ts_event *event, uint64_t step)
{
    const ts_launch *launch = search->app->launch;
    uint32_t width = launch->module->sites[event->site].width;
    patch *direct = NULL;
    TS_EACH_LANE (lane, event->mask) {
        uint64_t offset = (uint64_t)ts_lane_offset(&event->offsets, lane);
        if (!find_matrix(search->app, event->region, offset, &search->global))
            continue;
        patch wanted = {.global = search->global.array,
                        .is_load = event->kind == TS_EVENT_LOAD,
                        .phase = search->phase};
        if (!direct || direct->global != wanted.global)
            direct = patch_like(&search->patches, &wanted, step);
        add_elements(&search->global, offset, width, &direct->elements);
    }
    if (event->kind != TS_EVENT_LOAD && search->patches.store_site == TS_NONE)
        search->patches.store_site = event->site;
}

static bool is_direct(void *context, const ts_event *event)
{
    gathering *search = context;
    const ts_launch *launch = search->app->launch;
    search->phase += event->kind == TS_EVENT_RELEASE;
    return event->kind != TS_EVENT_RELEASE && event->region < launch->region_count &&
           launch->regions[event->region].space != TS_SPACE_SHARED &&
           !search->is_moved[event->kind == TS_EVENT_LOAD][event->region];
}

static void add_direct_accesses(gathering *search)
{
    ts_timeline *timeline = search->app->timeline;
    ts_search direct = {
        false, search->app->view.block, TS_NONE, ACCESS_KINDS | KIND(RELEASE), is_direct, search};
    ts_event event;
    for (uint64_t step = 0; (step = ts_timeline_find(timeline, step, &direct)) != TS_NO_STEP;)
        if (ts_timeline_event(timeline, step, &event))
            add_access(search, &event, step);
}

static int by_first_step(const void *first, const void *second)
{
    const patch *a = first, *b = second;
    return (a->first_step > b->first_step) - (a->first_step < b->first_step);
}

static bool replaces(const patch *later, const patch *earlier)
{
    if (later->phase == earlier->phase && later->round == earlier->round)
        return false;
    if (!earlier->shared || !earlier->is_load)
        return later->global == earlier->global && later->is_load == earlier->is_load;
    return later->is_load && later->shared == earlier->shared &&
           spans_meet(later->shared_bytes, earlier->shared_bytes);
}

static void finish(patch_list *patches, ts_block_span block)
{
    if (patches->count)
        qsort(patches->items, patches->count, sizeof *patches->items, by_first_step);
    for (size_t i = 0; i < patches->count; i++) {
        patch *each = &patches->items[i];
        each->boxes = boxes_of(&each->elements, matrix_of(each->global).pitch);
        each->until = TS_NO_STEP;
        // What is not kept in shared memory is done with once its phase is.
        if (!each->shared && each->phase + 1 < block.phase_count)
            each->until = block.phase_ends[each->phase] + 1;
        for (size_t j = TS_MIN(patches->count, i + PATCHES_SEARCHED); --j > i;)
            if (replaces(&patches->items[j], each))
                each->until = TS_MIN(each->until, patches->items[j].first_step);
    }
}

patch_list find_patches(explorer *app)
{
    gathering search = {app, .patches.store_site = TS_NONE};
    for (size_t i = 0; i < TS_COUNT(search.uses); i++) {
        search.uses[i] = ts_alloc(app->launch->shared_size + 1, sizeof(byte_use));
        search.is_moved[i] = ts_alloc(app->launch->region_count + 1, sizeof(bool));
    }
    size_t count;
    const ts_move *moves = ts_block_moves(tiles_of(app), app->view.block, &count);
    for (size_t i = 0; i < count; i++)
        add_move(&search, &moves[i]);
    add_direct_accesses(&search);
    finish(&search.patches, ts_timeline_block(app->timeline, app->view.block));
    for (size_t i = 0; i < TS_COUNT(search.uses); i++) {
        free(search.uses[i]);
        free(search.is_moved[i]);
    }
    return search.patches;
}

void free_patches(patch_list *patches)
{
    for (size_t i = 0; i < patches->count; i++)
        free(patches->items[i].boxes.items);
    free(patches->items);
    *patches = (patch_list){0};
}
