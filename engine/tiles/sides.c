#include "tiles/sides.h"

#include <stdlib.h>
#include <string.h>
#include <xxhash.h>

#include "tiles/survey.h"

enum { MOST_COMPUTATIONS = 8192, MOST_USES = 1 << 21 };

typedef struct input {
    uint64_t key[2]; // a digest of the buffer's name, and the element
    size_t first, count;
} input;

static input input_like(const ts_use *use)
{
    return (input){.key = {XXH3_64bits(use->buffer, strlen(use->buffer)), use->element}};
}

static const ts_computation *add_uses(ts_side *side, uint32_t launch, ts_cell cell)
{
    if (!side->opened[launch])
        side->opened[launch] = ts_tiles_open(side->run, launch);
    ts_tiles *tiles = side->opened[launch];
    ts_computation *found = ts_why_cell(tiles, cell, TS_NO_STEP);
    TS_PUSH(side->computations, found);
    for (const ts_fold *fold = found->folds; fold < found->folds + found->fold_count; fold++) {
        for (const ts_term *term = fold->terms; term < fold->terms + fold->term_count; term++) {
            for (const ts_read *read = term->reads; read < term->reads + term->read_count; read++) {
                ts_cell source = read->source.cell;
                for (uint64_t end = source.offset + source.size;
                     read->is_input && source.offset < end;
                     source.offset += ts_matrix_of(tiles, source.region)->element->size)
                    TS_PUSH(side->uses, (ts_use){tiles->launch->regions[source.region].name,
                                                 ts_element_at(tiles, source), tiles, term, read});
            }
        }
    }
    return found;
}

static int compare_uses(const void *left, const void *right)
{
    const ts_use *a = left, *b = right;
    if (a->tiles != b->tiles)
        return a->tiles->launch->index < b->tiles->launch->index ? -1 : 1;
    if (a->term->step != b->term->step)
        return a->term->step < b->term->step ? -1 : 1;
    return (a->read > b->read) - (a->read < b->read);
}

static void index_uses(ts_side *side)
{
    if (side->uses.count)
        qsort(side->uses.items, side->uses.count, sizeof(ts_use), compare_uses);
    ts_table_free(&side->inputs);
    side->inputs = (ts_table){0};
    for (size_t i = 0; i < side->uses.count; i++) {
        input wanted = input_like(&side->uses.items[i]);
        input *known = ts_table_entry(&side->inputs, wanted.key, sizeof wanted.key, sizeof *known);
        known->first = known->count++ ? known->first : i;
    }
}

void ts_side_open(ts_side *side, ts_run_ref run, uint32_t launch, ts_cell cell)
{
    *side = (ts_side){
        .run = run, .cell = cell, .opened = ts_alloc(ts_launch_count(run), sizeof(ts_tiles *))};
    side->computation = add_uses(side, launch, cell);
    side->tiles = side->opened[launch];
    index_uses(side);
}

typedef struct expansion {
    uint64_t key[3]; // the launch that read it, its region there, and its offset
    bool is_known, is_replaced;
} expansion;

void ts_side_flatten(ts_side *side)
{
    ts_table expansions = {0};
    size_t kept = 0;
    for (size_t i = 0; i < side->uses.count; i++) {
        ts_use use = side->uses.items[i];
        ts_cell cell = use.read->source.cell;
        uint32_t reader = use.tiles->launch->index;
        const uint64_t key[] = {reader, cell.region, cell.offset};
        expansion *each = ts_table_entry(&expansions, key, sizeof key, sizeof *each);
        if (!each->is_known && side->computations.count < MOST_COMPUTATIONS &&
            side->uses.count < MOST_USES) {
            uint32_t writer = ts_launch_that_wrote(side->run, reader, reader, &cell);
            each->is_replaced = writer != TS_NONE && add_uses(side, writer, cell)->result.step;
        }
        each->is_known = true;
        if (!each->is_replaced)
            side->uses.items[kept++] = use;
    }
    side->uses.count = kept;
    ts_table_free(&expansions);
    index_uses(side);
}

const ts_use *ts_side_use(const ts_side *side, const ts_use *like, size_t *count)
{
    input wanted = input_like(like);
    const input *known = ts_table_find(&side->inputs, wanted.key, sizeof wanted.key);
    if (count)
        *count = known ? known->count : 0;
    return known ? &side->uses.items[known->first] : NULL;
}

ts_uses ts_uses_repeated(const ts_side *suspect, const ts_side *reference)
{
    ts_uses found = {0};
    for (const ts_use *use = suspect->uses.items; use < suspect->uses.items + suspect->uses.count;
         use++) {
        size_t count;
        const ts_use *first = ts_side_use(suspect, use, NULL);
        ts_side_use(reference, use, &count);
        if (count == 1 && first->term != use->term &&
            first->read->load.step != use->read->load.step)
            TS_PUSH(found, *use);
    }
    return found;
}

const ts_use *ts_first_use_of(const ts_uses *uses, const char *buffer)
{
    for (size_t i = 0; i < uses->count; i++)
        if (!strcmp(uses->items[i].buffer, buffer))
            return &uses->items[i];
    return NULL;
}

void ts_side_close(ts_side *side)
{
    for (size_t i = 0; i < side->computations.count; i++)
        ts_computation_free(side->computations.items[i]);
    for (uint32_t i = 0; i < ts_launch_count(side->run); i++)
        ts_tiles_close(side->opened[i]);
    free(side->computations.items);
    free(side->opened);
    free(side->uses.items);
    ts_table_free(&side->inputs);
}
