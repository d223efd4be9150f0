// An array seen as stages of rows and columns.
#ifndef EXPLORER_MATRIX_H
#define EXPLORER_MATRIX_H

#include "explorer/arrays.h"
#include "explorer/tiles/grid.h"

// Rows are numbered on through the stages. Only a shared array has more than one of those.
typedef struct matrix {
    const shown_array *array;
    const ts_type *element;
    uint64_t count, stages, stage_rows, pitch;
    uint64_t fields; // scalars in an element
    bool is_flat;    // it has one dimension, and wraps to fit
} matrix;

matrix matrix_of(const shown_array *array);
bool matrix_holding(const explorer *app, uint32_t region, uint64_t offset, matrix *found);

static inline bool matrix_is_shared(const matrix *of)
{
    return of->array->memory.space == TS_SPACE_SHARED;
}

static inline uint64_t element_offset(const matrix *of, uint64_t element)
{
    return of->array->offset + element * of->element->size;
}

static inline uint64_t element_at(const matrix *of, uint64_t offset)
{
    return (offset - of->array->offset) / of->element->size;
}

static inline uint64_t stage_at(const matrix *of, uint64_t offset)
{
    return element_at(of, offset) / of->pitch / of->stage_rows;
}

box matrix_box(const matrix *of);                   // all of it
box element_box(const matrix *of, uint64_t offset); // the element that holds a byte
// Adds the elements that hold bytes of the region, as far as they lie in the matrix.
void add_elements(const matrix *of, uint64_t offset, uint64_t size, span_list *elements);

// These append: "64×64", with a mark before it if it was inferred; "a[16:32, 0:16]".
void describe_matrix_shape(const matrix *of, ts_buffer *text);
void describe_boxes(const matrix *of, const box_list *boxes, ts_buffer *text);

// What a grid needs to show a stage of a matrix. It must outlive the grid.
typedef struct matrix_reader {
    explorer *app;
    matrix shown;
    uint64_t stage;
    memory_cell linked; // the cursor's counterpart; its region is TS_NONE if there is none
} matrix_reader;
value_grid matrix_grid(matrix_reader *reader, uint64_t offset_in_view);
void read_matrix_cells(const matrix_reader *reader, uint64_t first_scalar, size_t count,
                       bool is_drawn, grid_cell *cells);

#endif
