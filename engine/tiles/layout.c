#include "tiles/layout.h"

#include <stdlib.h>

enum { COORDINATE_BITS = 31, KEY_BITS = 2 * COORDINATE_BITS + 1 };

const char *ts_layout_name(ts_layout layout)
{
    static const char *const names[] = {"plain", "transposed", "swizzled", "irregular"};
    return names[layout];
}

static int compare_cells(const void *left, const void *right)
{
    const ts_placed_cell *a = left, *b = right;
    int64_t difference = a->row != b->row         ? a->row - b->row
                         : a->column != b->column ? a->column - b->column
                                                  : a->offset - b->offset;
    return (difference > 0) - (difference < 0);
}

static void widen(int64_t range[2], int64_t begin, int64_t size)
{
    range[0] = range[1] ? TS_MIN(range[0], begin) : begin;
    range[1] = TS_MAX(range[1], begin + size);
}

ts_placement ts_place_cells(const ts_moved_cell *cells, size_t count, uint64_t pitch,
                            uint32_t begin, uint32_t end)
{
    ts_placement placement = {.cells = ts_alloc(count, sizeof(ts_placed_cell))};
    size_t inside = 0;
    bool is_sorted = true;
    for (const ts_moved_cell *cell = cells; cell < cells + count; cell++) {
        if (cell->shared_offset < begin || cell->shared_offset >= end)
            continue;
        ts_placed_cell *placed = &placement.cells[inside];
        *placed = (ts_placed_cell){(int64_t)(cell->element / pitch),
                                   (int64_t)(cell->element % pitch), cell->shared_offset - begin};
        is_sorted &= !inside++ || compare_cells(placed - 1, placed) <= 0;
        widen(placement.rows, placed->row, 1);
        widen(placement.columns, placed->column, 1);
        widen(placement.offsets, placed->offset, cell->size);
        placement.cell_size = TS_MAX(placement.cell_size, (int64_t)cell->size);
    }
    if (!is_sorted)
        qsort(placement.cells, inside, sizeof *placement.cells, compare_cells);
    // An element may be stored twice, or a field at a time.
    ts_placed_cell last = {.row = -1};
    for (size_t i = 0; i < inside; i++) {
        ts_placed_cell cell = placement.cells[i];
        if (cell.row != last.row || cell.column != last.column ||
            cell.offset > last.offset + placement.cell_size)
            placement.cells[placement.count++] = cell;
        last = cell;
    }
    return placement;
}

bool ts_fit_strides(const ts_placement *placement, ts_strides *strides)
{
    const ts_placed_cell *first = placement->cells, *end = first + placement->count;
    *strides = (ts_strides){0};
    for (const ts_placed_cell *cell = first + 1; cell < end && !strides->across; cell++)
        if (cell->row == cell[-1].row && cell->column != cell[-1].column)
            strides->across = (cell->offset - cell[-1].offset) / (cell->column - cell[-1].column);
    for (const ts_placed_cell *cell = first; cell < end; cell++) {
        int64_t rest =
            cell->offset - first->offset - (cell->column - first->column) * strides->across;
        if (cell->row != first->row && !strides->down)
            strides->down = rest / (cell->row - first->row);
        if (rest != (cell->row - first->row) * strides->down)
            return false;
    }
    return true;
}

static ts_layout strided_layout(const ts_placement *placement, ts_strides strides,
                                int64_t row_bytes)
{
    int64_t height = placement->rows[1] - placement->rows[0];
    int64_t width = placement->columns[1] - placement->columns[0];
    if ((height > 1 && strides.down <= 0) || (width > 1 && strides.across <= 0))
        return TS_LAYOUT_IRREGULAR;
    bool is_transposed = width == 1    ? height > 1 && strides.down < row_bytes
                         : height == 1 ? row_bytes && strides.across >= row_bytes
                                       : strides.across > strides.down;
    return is_transposed ? TS_LAYOUT_TRANSPOSED : TS_LAYOUT_PLAIN;
}

// Whether each row, or each column, of the tile has a row of the array, in which it is rotated or
// its index is XORed by an amount of its own.
static bool permutes_lines(const ts_placement *placement, int64_t row_bytes, bool by_columns,
                           bool rotates)
{
    const int64_t *lines = by_columns ? placement->columns : placement->rows;
    const int64_t *places = by_columns ? placement->rows : placement->columns;
    int64_t length = row_bytes / placement->cell_size,
            first_row = placement->offsets[0] / row_bytes;
    if (lines[1] - lines[0] > (int64_t)placement->count || places[1] - places[0] > length)
        return false;
    int64_t *amounts = ts_alloc((size_t)(lines[1] - lines[0]), sizeof *amounts); // plus 1
    bool fits = true, varies = false;
    int64_t usual = 0;
    for (size_t i = 0; fits && i < placement->count; i++) {
        const ts_placed_cell *cell = &placement->cells[i];
        int64_t line = (by_columns ? cell->column : cell->row) - lines[0];
        int64_t from = (by_columns ? cell->row : cell->column) - places[0];
        int64_t to = cell->offset % row_bytes / placement->cell_size;
        int64_t amount = 1 + (rotates ? (to - from + length) % length : to ^ from);
        fits = cell->offset / row_bytes == first_row + line &&
               (!amounts[line] || amounts[line] == amount);
        amounts[line] = amount;
        usual = usual ? usual : amount;
        varies |= amount != usual;
    }
    free(amounts);
    return fits && varies;
}

// Whether each bit of the offset is an XOR of bits of the row and the column, and some of more than
// one. This takes in the swizzles of CuTe and of tensor maps. It solves for them by elimination.
static bool mixes_bits(const ts_placement *placement, int64_t origin)
{
    uint64_t keys[KEY_BITS] = {0}, images[KEY_BITS] = {0};
    size_t rank = 0;
    for (size_t i = 0; i < placement->count; i++) {
        const ts_placed_cell *cell = &placement->cells[i];
        uint64_t key = ((uint64_t)(cell->row - placement->rows[0]) << COORDINATE_BITS ^
                        (uint64_t)(cell->column - placement->columns[0]))
                           << 1 |
                       1;
        uint64_t image = (uint64_t)(cell->offset - origin);
        key &= (1ULL << KEY_BITS) - 1;
        while (key && keys[__builtin_ctzll(key)]) {
            image ^= images[__builtin_ctzll(key)];
            key ^= keys[__builtin_ctzll(key)];
        }
        if (!key && image)
            return false;
        if (key) {
            keys[__builtin_ctzll(key)] = key;
            images[__builtin_ctzll(key)] = image;
            rank++;
        }
    }
    bool mixes = false;
    for (size_t bit = 1; bit < KEY_BITS; bit++)
        mixes |= __builtin_popcountll(images[bit]) > __builtin_popcountll(keys[bit]);
    return mixes && placement->count >= 2 * rank;
}

ts_layout ts_layout_of(const ts_placement *placement, int64_t row_bytes)
{
    ts_strides strides;
    if (ts_fit_strides(placement, &strides))
        return strided_layout(placement, strides, row_bytes);
    bool is_swizzled = mixes_bits(placement, 0) || mixes_bits(placement, placement->offsets[0]);
    for (int way = 0; way < 4 && !is_swizzled && row_bytes >= placement->cell_size; way++)
        is_swizzled = permutes_lines(placement, row_bytes, way & 1, way & 2);
    return is_swizzled ? TS_LAYOUT_SWIZZLED : TS_LAYOUT_IRREGULAR;
}
