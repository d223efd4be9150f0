// One array as a table. Elements run across; a struct's fields each take a row.
#ifndef EXPLORER_SHEET_H
#define EXPLORER_SHEET_H

#include "explorer/arrays.h"
#include "explorer/describe.h"

typedef struct sheet {
    const shown_array *array;
    const ts_type *element; // what is left when the array dimensions are taken off
    uint64_t elements, fields;
    uint64_t row_length; // of an array of two or more dimensions; 0 if it wraps where it likes
    uint64_t interest;   // the byte of the array to keep in view

    // Set by sheet_fit:
    uint64_t columns; // elements in a band of rows
    uint64_t first_column, column_count;
    uint64_t row_total, first_row, row_count;
    int label_width, value_width;
} sheet;

sheet sheet_of(explorer *app, const shown_array *array);
bool sheet_is_single(const sheet *table); // one number, shown beside its name
void sheet_fit(explorer *app, sheet *table, int width, int rows);
int sheet_draw(explorer *app, sheet *table, area place); // returns the columns that it took
// Where in the region the cell that far from the one of interest is; false off the top or bottom.
bool sheet_neighbour(const sheet *table, int across, int down, uint64_t *offset);

void draw_heat_map(explorer *app, const sheet *table, area place, area caption);

#endif
