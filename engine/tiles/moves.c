// A block's moves: its copies, cut by shared array and measured in their matrices.
#include <stdlib.h>

#include "tiles/layout.h"
#include "tiles/survey.h"

static void measure(const ts_tiles *tiles, ts_move *move, uint32_t begin)
{
    const ts_shared_array *array = &tiles->arrays.items[move->array];
    uint64_t pitch = tiles->matrices[move->region].pitch;
    ts_placement placement = ts_place_cells(move->cells, move->cell_count, pitch, begin, TS_NONE);
    for (int end = 0; end < 2; end++) {
        move->rows[end] = (uint64_t)placement.rows[end];
        move->columns[end] = (uint64_t)placement.columns[end];
    }
    move->first_step = move->cells[0].step;
    move->last_step = move->cells[move->cell_count - 1].step;
    move->layout = ts_layout_of(
        &placement, array->rows > 1 ? (int64_t)(array->pitch * array->element->size) : 0);
    free(placement.cells);
}

static void add_move(ts_tiles *tiles, const ts_tile_copy *copy, uint32_t index, uint32_t stage)
{
    const ts_shared_array *array = &tiles->arrays.items[index];
    uint32_t stage_bytes = array->rows * array->pitch * (uint32_t)array->element->size;
    uint32_t begin = array->offset + stage * stage_bytes;
    uint32_t size = TS_MIN(stage_bytes, array->offset + array->size - begin);
    size_t count = 0;
    for (size_t i = 0; i < copy->cells.count; i++)
        count += copy->cells.items[i].shared_offset - begin < size;
    if (!count)
        return;
    ts_moved_cell *cells = ts_arena_alloc(&tiles->moved_cells, count, sizeof *cells);
    ts_move move = {.block = tiles->moves_block,
                    .phase = copy->key.phase,
                    .location = copy->key.location,
                    .is_to_shared = copy->key.is_to_shared,
                    .region = copy->key.region,
                    .array = index,
                    .cells = cells};
    for (size_t i = 0; i < copy->cells.count; i++)
        if (copy->cells.items[i].shared_offset - begin < size)
            cells[move.cell_count++] = copy->cells.items[i];
    measure(tiles, &move, begin);
    TS_PUSH(tiles->moves, move);
}

static int compare_moves(const void *left, const void *right)
{
    const ts_move *a = left, *b = right;
    if (a->first_step != b->first_step)
        return a->first_step < b->first_step ? -1 : 1;
    return a->array != b->array ? (int)(a->array - b->array) : (int)(a->region - b->region);
}

static void find_moves(ts_tiles *tiles, uint32_t block)
{
    ts_tiles_survey(tiles);
    tiles->moves_block = block;
    tiles->moves.count = 0;
    ts_arena_free(&tiles->moved_cells);
    ts_tiles_trim(tiles);
    if (!tiles->arrays.count)
        return;
    ts_table copies = ts_find_copies(tiles, ts_tiles_flow(tiles, block, false));
    const ts_tile_copy *copy;
    TS_EACH_COPY (copy, copies)
        for (uint32_t i = 0; i < tiles->arrays.count; i++)
            for (uint32_t stage = 0; tiles->arrays.items[i].region == copy->key.shared_region &&
                                     stage < tiles->arrays.items[i].stages;
                 stage++)
                add_move(tiles, copy, i, stage);
    ts_copies_free(&copies);
    if (tiles->moves.count)
        qsort(tiles->moves.items, tiles->moves.count, sizeof(ts_move), compare_moves);
}

const ts_move *ts_block_moves(ts_tiles *tiles, uint32_t block, size_t *count)
{
    if (block != tiles->moves_block)
        find_moves(tiles, block);
    *count = tiles->moves.count;
    return tiles->moves.items;
}

typedef struct whole_move {
    struct whole_key {
        const char *array; // its stages may lie apart
        ts_location location;
        uint32_t phase, region;
        uint64_t is_to_shared;
    } key;
    size_t number; // from 1
} whole_move;

ts_move *ts_whole_moves(ts_tiles *tiles, uint32_t block, size_t *count)
{
    size_t part_count;
    const ts_move *parts = ts_block_moves(tiles, block, &part_count);
    ts_move *wholes = ts_alloc(part_count, sizeof *wholes);
    ts_table known = {0};
    *count = 0;
    for (size_t i = 0; i < part_count; i++) {
        const ts_move *part = &parts[i];
        struct whole_key key = {tiles->arrays.items[part->array].source_name, part->location,
                                part->phase, part->region, part->is_to_shared};
        whole_move *entry = ts_table_entry(&known, &key, sizeof key, sizeof *entry);
        if (!entry->number) {
            wholes[*count] = *part;
            entry->number = ++*count;
        }
        ts_move *whole = &wholes[entry->number - 1];
        whole->rows[0] = TS_MIN(whole->rows[0], part->rows[0]);
        whole->rows[1] = TS_MAX(whole->rows[1], part->rows[1]);
        whole->columns[0] = TS_MIN(whole->columns[0], part->columns[0]);
        whole->columns[1] = TS_MAX(whole->columns[1], part->columns[1]);
        whole->last_step = TS_MAX(whole->last_step, part->last_step);
        whole->layout = TS_MAX(whole->layout, part->layout);
        whole->cells = NULL;
        whole->cell_count = 0;
    }
    ts_table_free(&known);
    return wholes;
}

typedef struct cell_search {
    uint32_t region;
    uint64_t place; // an offset in shared memory, else an element
    uint64_t step;
    const ts_moved_cell *found;
    const ts_move *move;
} cell_search;

static bool is_nearer(uint64_t step, const cell_search *search)
{
    if (!search->found)
        return true;
    uint64_t best = search->found->step;
    return best <= search->step ? step > best && step <= search->step : step < best;
}

static bool may_hold(const ts_tiles *tiles, const ts_move *move, const cell_search *search)
{
    const ts_shared_array *array = &tiles->arrays.items[move->array];
    if (array->region == search->region)
        return search->place - array->offset < array->size;
    uint64_t pitch = tiles->matrices[move->region].pitch;
    uint64_t row = search->place / pitch, column = search->place % pitch;
    return move->region == search->region && row >= move->rows[0] && row < move->rows[1] &&
           column >= move->columns[0] && column < move->columns[1];
}

static void search_move(const ts_tiles *tiles, const ts_move *move, cell_search *search)
{
    bool may_be_nearer = is_nearer(move->first_step, search) ||
                         is_nearer(TS_MIN(move->last_step, search->step), search);
    if (!may_be_nearer || !may_hold(tiles, move, search))
        return;
    bool is_shared = move->region != search->region;
    for (const ts_moved_cell *cell = move->cells; cell < move->cells + move->cell_count; cell++) {
        bool matches = is_shared ? search->place - cell->shared_offset < cell->size
                                 : search->place == cell->element;
        if (matches && is_nearer(cell->step, search)) {
            search->found = cell;
            search->move = move;
        }
    }
}

// It goes outwards from the step, so that most moves are ruled out by their steps alone.
static const ts_moved_cell *nearest_cell(ts_tiles *tiles, uint32_t block, cell_search search,
                                         const ts_move **move)
{
    size_t count, begun = 0;
    const ts_move *moves = ts_block_moves(tiles, block, &count);
    while (begun < count && moves[begun].first_step <= search.step)
        begun++;
    for (size_t i = begun; i--;)
        search_move(tiles, &moves[i], &search);
    for (size_t i = begun; i < count && !(search.found && search.found->step <= search.step); i++)
        search_move(tiles, &moves[i], &search);
    *move = search.move;
    return search.found;
}

const ts_moved_cell *ts_moved_shared(ts_tiles *tiles, uint32_t block, uint32_t region,
                                     uint64_t offset, uint64_t step, const ts_move **move)
{
    return nearest_cell(tiles, block, (cell_search){.region = region, offset, step}, move);
}

const ts_moved_cell *ts_moved_element(ts_tiles *tiles, uint32_t block, uint32_t region,
                                      uint64_t element, uint64_t step, const ts_move **move)
{
    return nearest_cell(tiles, block, (cell_search){.region = region, element, step}, move);
}
