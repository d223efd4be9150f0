// Values in rows and columns, packed close: a window onto a tile, or all of it as a heat map.
#ifndef EXPLORER_GRID_H
#define EXPLORER_GRID_H

#include "explorer/describe.h"
#include "explorer/tiles/map.h"

typedef struct grid_cell {
    leaf_value value; // with no type, there is no cell
    style look;       // ROLE_TEXT leaves it to the grid
    mark after;
    request click;
} grid_cell;

typedef struct value_grid {
    box cells;            // the numbers of its rows and columns
    uint64_t row, column; // to keep in view
    uint64_t fields;      // columns to an index in the heading; 0 counts as 1
    uint64_t row_stride;  // if not 0, rows are labelled by their first index
    // Fills in `count` cells of a row. Only their values matter unless `is_drawn`.
    void (*read)(void *context, uint64_t row, uint64_t column, size_t count, bool is_drawn,
                 grid_cell *cells);
    void *context;
} value_grid;

// Both say in the title's right end what lies out of sight, or what the scale is.
void draw_grid(explorer *app, const value_grid *grid, area place, area title);
matrix_map draw_grid_heat(const value_grid *grid, area place, area title);
int grid_width(explorer *app, const value_grid *grid, int most); // that would show every column

#endif
