// The arrays that the panes show: the launch's regions, cut up and shaped as the user has chosen,
// or else as the kernel's pointers and addresses suggest.
#ifndef EXPLORER_ARRAYS_H
#define EXPLORER_ARRAYS_H

#include "explorer/state.h"
#include "tiles/tiles.h"

typedef enum shape_origin { SHAPE_DECLARED, SHAPE_INFERRED, SHAPE_CHOSEN } shape_origin;

typedef struct shown_array {
    ts_region memory; // the region, with this part's own name, type and size
    uint32_t region;
    uint64_t offset;
    shape_origin origin;
} shown_array;

typedef TS_VECTOR(shown_array) shown_arrays;

// A type that the user has given to bytes of a region, or to a variable, in every launch of a
// kernel that has room for it.
typedef struct shape_choice {
    const char *kernel, *within, *name, *type;
    uint64_t offset;
} shape_choice;

typedef TS_VECTOR(shape_choice) shape_choices;

typedef struct array_shelf array_shelf;
array_shelf *shelf_new(void);
void shelf_free(array_shelf *shelf);

ts_tiles *tiles_of(const explorer *app); // NULL until the launch has ended, or if none is traced

// In the order of the regions, less the internal ones. They last until the launch or a choice
// changes, which also changes the revision.
const shown_arrays *arrays_of(const explorer *app);
uint32_t arrays_revision(const explorer *app);
void arrays_forget(explorer *app);
const shown_array *array_holding(const explorer *app, uint32_t region, uint64_t offset); // or NULL
// Likewise; failing that, the whole region.
shown_array array_at(const explorer *app, uint32_t region, int64_t offset);
// Appends a name such as "tile[3][7]" if `name` is not NULL, and returns that part of the region.
ts_leaf part_of_array(const explorer *app, uint32_t region, int64_t offset, uint64_t size,
                      ts_buffer *name);

static inline memory_cell array_bytes(const explorer *app, const shown_array *array)
{
    return (memory_cell){array->region, app->view.block, array->offset, array->memory.size};
}

static inline bool array_is_selected(const explorer *app, const shown_array *array)
{
    return app->view.region == array->region &&
           app->view.offset - array->offset < array->memory.size;
}

const shape_choices *chosen_shapes(const explorer *app);
void choose_shape(explorer *app, shape_choice choice); // copies it; later ones lie on top
bool drop_shapes(explorer *app, const char *within);   // of this kernel; false if it had none
void drop_all_shapes(explorer *app);
// As the user has retyped it, or else as it is declared.
const ts_type *variable_type(const explorer *app, uint32_t variable);

// Reads "half[2][128][32]". With no name before the brackets the element stays, and "[]" for the
// first dimension takes what fits in `room` bytes.
const ts_type *parse_shape(const char *text, const ts_type *element, uint64_t room, ts_arena *arena,
                           ts_error *error);

#endif
