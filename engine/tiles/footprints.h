// The tile that each load and store of a Triton program covers, masked cells included.
#ifndef TILESTEP_TILES_FOOTPRINTS_H
#define TILESTEP_TILES_FOOTPRINTS_H

#include "tiles/tiles.h"

typedef enum ts_cell_use {
    TS_CELL_APART,
    TS_CELL_MASKED,
    TS_CELL_USED,
    TS_CELL_OUTSIDE
} ts_cell_use;

typedef struct ts_covered_cell {
    int64_t row, column; // in the matrix, whose rows and columns go on counting past its edges
    ts_cell_use use;
} ts_covered_cell;

// One execution of a line's access to one global buffer, by all of a block's warps.
typedef struct ts_tile_access {
    ts_location location;
    ts_event_kind kind; // LOAD, STORE or ATOMIC
    uint32_t region;
    bool is_copy; // asynchronous, to or from shared memory
    uint64_t first_step;
    int64_t rows[2], columns[2]; // half-open
    uint64_t counts[TS_CELL_OUTSIDE + 1];
    TS_VECTOR(ts_covered_cell) cells; // each once
} ts_tile_access;

typedef TS_VECTOR(ts_tile_access) ts_tile_accesses;

ts_tile_accesses ts_block_accesses(ts_tiles *tiles, uint32_t block); // by first step
void ts_tile_accesses_free(ts_tile_accesses *accesses);

#endif
