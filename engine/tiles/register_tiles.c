// A thread's own tiles: its local arrays of numbers.
#include <stdlib.h>

#include "tiles/fragments.h"
#include "tiles/survey.h"

// 0 for what is no array of numbers.
static uint64_t number_count(const ts_variable *variable)
{
    const ts_type *element = ts_innermost_element(variable->type);
    bool is_number = element->kind >= TS_TYPE_SIGNED && element->kind <= TS_TYPE_BFLOAT;
    return is_number && element != variable->type ? variable->type->size / element->size : 0;
}

// An outer product's sums are as many as the two arrays that it multiplies make together.
static uint32_t rows_from_factors(const ts_module *module, const ts_variable *sums)
{
    const ts_function *function = &module->functions[sums->function];
    const ts_variable *first = module->variables + function->first_variable;
    const ts_variable *end = first + function->variable_count;
    for (const ts_variable *a = first; a < end; a++)
        for (const ts_variable *b = a + 1; number_count(a) > 1 && b < end; b++)
            if (number_count(b) > 1 && number_count(a) * number_count(b) == number_count(sums))
                return (uint32_t)number_count(a->line <= b->line ? a : b);
    return 1;
}

// An mma takes two or four words of a thread for each factor.
static void unpack_fragments(ts_tiles *tiles, ts_register_tile *tile)
{
    ts_element_type type = ts_type_of_packed_factors(tiles->launch->module);
    if (type == TS_ELEMENT_B16 || tile->element->kind != TS_TYPE_UNSIGNED ||
        tile->element->size != 4 || (tile->columns != 2 && tile->columns != 4))
        return;
    tile->element = ts_scalar_type(ts_element_scalar(type));
    tile->columns *= 2;
    tile->type = ts_array_type(&tiles->arena, tile->element, (uint64_t)tile->rows * tile->columns);
    tile->is_packed = tile->is_inferred = true;
}

static int rank_of(const ts_register_tile *tile)
{
    bool is_float = tile->element->kind == TS_TYPE_FLOAT || tile->element->kind == TS_TYPE_BFLOAT;
    return tile->is_packed ? 1 : is_float ? 0 : 2;
}

static int compare_tiles(const void *left, const void *right)
{
    const ts_register_tile *a = left, *b = right;
    if (rank_of(a) != rank_of(b))
        return rank_of(a) - rank_of(b);
    int64_t larger = (int64_t)b->rows * b->columns - (int64_t)a->rows * a->columns;
    return larger ? (larger > 0) - (larger < 0) : (int)(a->variable - b->variable);
}

static void find_register_tiles(ts_tiles *tiles)
{
    const ts_module *module = tiles->launch->module;
    bool *reachable = ts_reachable_functions(module, tiles->launch->kernel);
    for (uint32_t i = 0; i < module->variable_count; i++) {
        const ts_variable *variable = &module->variables[i];
        uint64_t count = number_count(variable);
        if (count < 2 || count > TS_MAX_LOCAL_BYTES || !reachable[variable->function])
            continue;
        const ts_type *row = variable->type;
        while (row->element->kind == TS_TYPE_ARRAY)
            row = row->element;
        bool is_flat = row == variable->type;
        uint32_t rows = TS_MAX(
            is_flat ? rows_from_factors(module, variable) : (uint32_t)(count / row->count), 1U);
        TS_PUSH(tiles->register_tiles,
                (ts_register_tile){i, variable->type, row->element, rows, (uint32_t)count / rows,
                                   is_flat && rows > 1});
        unpack_fragments(tiles, &tiles->register_tiles.items[tiles->register_tiles.count - 1]);
    }
    free(reachable);
    if (tiles->register_tiles.count)
        qsort(tiles->register_tiles.items, tiles->register_tiles.count, sizeof(ts_register_tile),
              compare_tiles);
    tiles->has_register_tiles = true;
}

const ts_register_tile *ts_register_tiles(ts_tiles *tiles, size_t *count)
{
    if (!tiles->has_register_tiles)
        find_register_tiles(tiles);
    *count = tiles->register_tiles.count;
    return tiles->register_tiles.items;
}
