// What a recorded launch says of its matrices, its tiles and who wrote what.
//
// A block is analysed when it is first asked about, by following its events through the PTX. All
// else is a look-up. Nothing here follows a recording that grows: open it anew.
#ifndef TILESTEP_TILES_TILES_H
#define TILESTEP_TILES_TILES_H

#include "trace/timeline.h"

typedef struct ts_tiles ts_tiles;

// Opening is quick. It has a timeline of its own, so it moves nobody's.
ts_tiles *ts_tiles_open(ts_run_ref run, uint32_t launch);
void ts_tiles_close(ts_tiles *tiles); // does nothing with NULL
const ts_launch *ts_tiles_launch(const ts_tiles *tiles);
// Why data flow cannot be followed in this launch, or NULL. Shapes and owners work all the
// same.
const char *ts_tiles_obstacle(ts_tiles *tiles);

// A global or constant region seen as rows of elements. The last row may be short.
typedef struct ts_matrix {
    const ts_type *element;
    uint64_t count, rows, pitch; // one row where nothing suggests more
    bool is_inferred;            // from addresses, as opposed to a type or a given shape
    bool is_read, is_written;    // by the blocks that were sampled
} ts_matrix;
const ts_matrix *ts_matrix_of(ts_tiles *tiles, uint32_t region);

// A shared variable, or the part of one that a field or a pointer in the source names.
typedef struct ts_shared_array {
    const char *name;        // "smem+8192", in bytes, for a later part of the same source name
    const char *source_name; // "smem"
    uint32_t region;
    uint32_t offset, size; // bytes of the region
    const ts_type *element;
    uint32_t stages, rows, pitch; // element[stages][rows][pitch]; the last row may be short
    bool is_inferred;             // its shape comes from addresses
} ts_shared_array;
// They cover the shared regions without overlap, by region and offset.
const ts_shared_array *ts_shared_arrays(ts_tiles *tiles, size_t *count);
uint32_t ts_shared_array_at(ts_tiles *tiles, uint32_t region, uint64_t offset); // or TS_NONE

// Appends "a[3][7]" or "a_tile[1][2]" for the element that holds a byte, in the shapes above.
void ts_shaped_name(ts_tiles *tiles, uint32_t region, uint64_t offset, ts_buffer *name);

// Appends "a[16:32, 0:8]", or "a[3, 0:8]" for one row.
void ts_box_text(ts_tiles *tiles, uint32_t region, const uint64_t rows[2],
                 const uint64_t columns[2], ts_buffer *text);

static inline const char *ts_location_file(const ts_module *module, ts_location location)
{
    return location.line ? module->sources[location.source].path : "";
}

// Appends "line 12" for the kernel's own file, and else "common.h:12".
void ts_line_text(const ts_launch *launch, ts_location location, ts_buffer *text);

// A local array of numbers, which ts_timeline_variable reads. Only -G builds have them.
typedef struct ts_register_tile {
    uint32_t variable;
    const ts_type *type, *element;
    uint32_t rows, columns;
    bool is_inferred;
    bool is_packed; // declared as 32-bit words, each of which holds two of `element` for an mma
} ts_register_tile;
// Floats come before integers, and then the largest first.
const ts_register_tile *ts_register_tiles(ts_tiles *tiles, size_t *count);

typedef enum ts_layout {
    TS_LAYOUT_PLAIN,
    TS_LAYOUT_TRANSPOSED,
    TS_LAYOUT_SWIZZLED,
    TS_LAYOUT_IRREGULAR,
} ts_layout;
const char *ts_layout_name(ts_layout layout); // "plain"...

typedef struct ts_moved_cell {
    uint64_t element;       // of the matrix
    uint64_t step;          // of the store
    uint32_t shared_offset; // bytes of the array's region
    uint16_t thread;
    uint16_t size; // bytes that it takes in shared memory
} ts_moved_cell;

// What one line of one block copies in one phase between a matrix and a shared array. The line
// and the phase are those of the store. If it fills several stages, or one several times, as a
// pipeline with no barriers does, each is a move of its own.
typedef struct ts_move {
    uint32_t block, phase;
    ts_location location;
    bool is_to_shared;
    uint32_t region, array;       // the matrix, and an index into ts_shared_arrays
    uint64_t rows[2], columns[2]; // half-open, in the matrix
    ts_layout layout;
    uint64_t first_step, last_step;
    const ts_moved_cell *cells; // by step
    size_t cell_count;
} ts_move;
// By first step. They last until the moves of another block are asked for.
const ts_move *ts_block_moves(ts_tiles *tiles, uint32_t block, size_t *count);

// The same with a line's stages and rounds in a phase joined, and no cells. The caller frees them.
ts_move *ts_whole_moves(ts_tiles *tiles, uint32_t block, size_t *count);
// Appends why some of a block's data flow may be missing, if there is a reason.
void ts_block_doubt(ts_tiles *tiles, uint32_t block, ts_buffer *text);

// The latest move, up to `step`, of a byte of shared memory or of a matrix's element; failing that
// the next one. It returns NULL if the block has none, and else sets `move`.
const ts_moved_cell *ts_moved_shared(ts_tiles *tiles, uint32_t block, uint32_t region,
                                     uint64_t offset, uint64_t step, const ts_move **move);
const ts_moved_cell *ts_moved_element(ts_tiles *tiles, uint32_t block, uint32_t region,
                                      uint64_t element, uint64_t step, const ts_move **move);

// Who wrote an element of a matrix, among the recorded blocks.
typedef struct ts_owner {
    uint64_t step; // of the last write; 0 if nobody wrote it
    uint32_t block;
    uint16_t thread;
    bool is_contested : 1; // more than one thread wrote the same byte of it
    bool is_rewritten : 1; // a byte of it was written more than once
    bool is_atomic : 1;    // by atomics alone
} ts_owner;
// One per element. NULL if the launch wrote nothing there.
const ts_owner *ts_owners(ts_tiles *tiles, uint32_t region);

#endif
