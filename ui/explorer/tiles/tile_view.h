// The tile view: global matrices to scale, beside the block's shared tiles and a thread's
// registers.
#ifndef EXPLORER_TILE_VIEW_H
#define EXPLORER_TILE_VIEW_H

#include "explorer/features/features.h"
#include "explorer/tiles/patches.h"

// tile_view.c

void show_tile_view(explorer *app, bool is_shown);
void say_why_no_tiles(explorer *app);

// model.c

typedef TS_VECTOR(matrix) matrix_list;

// Where a matrix's owners are out of the ordinary.
typedef struct ownership {
    bool is_known;
    const ts_owner *owners; // NULL if the launch does not write the region
    box_list unwritten, contested, rewritten;
    box_list wrong; // empty until they are asked for
    uint64_t unwritten_count, contested_count, rewritten_count;
} ownership;

// What a press of an arrow covers in an array, as it was last drawn.
typedef struct stride {
    uint64_t across, down;
} stride;

typedef struct tile_model {
    uint32_t revision, block;
    bool is_compared;    // then the buffers that are wrong are shown, used or not
    matrix_list globals; // those that the launch uses
    matrix_list shareds; // those that hold tiles first
    patch_list patches;
    ownership *ownerships; // these two have an entry for each of the arrays on show
    stride *strides;
    size_t array_count;
    uint32_t accumulator; // the scalar variable that the block stores, or TS_NONE
} tile_model;

const tile_model *model_of(explorer *app); // empty while the launch runs
stride *stride_in(explorer *app, const matrix *of);
const ownership *ownership_of(explorer *app, const matrix *of);
const box_list *wrong_cells_of(explorer *app, const matrix *of);           // which has a mismatch
const ts_owner *owner_of(explorer *app, uint32_t region, uint64_t offset); // or NULL
style matrix_hue(explorer *app, uint32_t region);
// The tile that a stage holds, or last gave out; failing that the next one, or NULL.
const patch *stage_patch(explorer *app, const matrix *shared, uint64_t stage, bool is_load);

// assignments.c

uint32_t stored_variable(const ts_module *module, uint32_t store_site); // or TS_NONE
uint64_t last_assignment(const explorer *app, variable_part part); // by the current thread, or 0

// cursor.c

// The move of the selected cell. The region of `other` is TS_NONE if the block has none.
typedef struct cell_link {
    memory_cell other;
    uint64_t step;
    uint32_t thread, phase;
    bool is_load;
} cell_link;

cell_link link_of(explorer *app, memory_cell cell, uint64_t step);
cell_link cursor_link(explorer *app);
// The byte of an array to keep in view: the cursor's, its counterpart's, or the latest touched.
// The result is how long ago that was, and TS_NONE if there is none.
uint32_t byte_of_interest(explorer *app, const shown_array *array, uint64_t *offset);
void point_at(explorer *app, uint32_t region, uint64_t offset);
void move_cursor(explorer *app, int across, int down);
void cycle_cursor(explorer *app, int direction); // from array to array, then to the source
void go_to_cursor(explorer *app);
void describe_cursor(explorer *app, ts_buffer *text);

// matrices.c

typedef void map_painter(explorer *app, const matrix *of, const matrix_map *map);
// Side by side. Without a painter they are shown as the view's paint and zoom say.
void draw_matrices(explorer *app, area place, map_painter *painter);
area matrices_extent(explorer *app, area room, bool is_painted); // what they would use of it
void draw_global(explorer *app, const matrix *of, area place);
// Draws a rule with a name in it, and returns what is left of the row.
area draw_panel_title(area place, const char *name, style look, bool has_cursor);

// paints.c

void paint_matrix(explorer *app, const matrix *of, const matrix_map *map);
void describe_paint(explorer *app, ts_buffer *text); // what the maps add up to
int draw_legend(explorer *app, area row, int x);     // returns the column after it
int draw_legend_entry(area row, int x, mark shown, const char *meaning);

// shared_tiles.c

void draw_shared_tiles(explorer *app, area place);
void draw_shared_stage(explorer *app, const matrix *of, uint64_t stage, area place);
int shared_tiles_height(explorer *app, int width);
const patch *logical_patch(explorer *app, const matrix *shared, uint64_t stage); // or NULL

// registers.c

bool has_registers(explorer *app);
int registers_width(explorer *app, int most);
void draw_registers(explorer *app, area place);
bool select_registers(explorer *app); // false if there are none
void move_in_registers(explorer *app, int across, int down);

// layout.c

void draw_tile_view(explorer *app, area place);
void draw_source_and_step(explorer *app, area place);

#endif
