// How the cells of a move lie in shared memory.
#ifndef TILESTEP_TILES_LAYOUT_H
#define TILESTEP_TILES_LAYOUT_H

#include "tiles/tiles.h"

typedef struct ts_placed_cell {
    int64_t row, column; // in the matrix
    int64_t offset;      // in shared memory
} ts_placed_cell;

// Cells by row and column, each once for each place that it has. Free `cells`.
typedef struct ts_placement {
    ts_placed_cell *cells;
    size_t count;
    int64_t rows[2], columns[2], offsets[2]; // half-open
    int64_t cell_size;
} ts_placement;

// Of the cells that lie in the bytes [begin, end) of shared memory. Offsets count from `begin`.
ts_placement ts_place_cells(const ts_moved_cell *cells, size_t count, uint64_t pitch,
                            uint32_t begin, uint32_t end);

// Bytes from a cell to the one below it, and to the one beside it; 0 where there is none.
typedef struct ts_strides {
    int64_t down, across;
} ts_strides;
bool ts_fit_strides(const ts_placement *placement, ts_strides *strides); // false if none fit all

// `row_bytes` are those of a row of the shared array, or 0 if it has one row.
ts_layout ts_layout_of(const ts_placement *placement, int64_t row_bytes);

#endif
