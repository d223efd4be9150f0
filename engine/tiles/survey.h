// What the parts of `tiles` share: a launch's flows, and the shapes worked out from a few of them.
#ifndef TILESTEP_TILES_SURVEY_H
#define TILESTEP_TILES_SURVEY_H

#include "base/table.h"
#include "tiles/explain.h"
#include "tiles/flow/flow.h"
#include "tiles/writes.h"

enum { TS_SAMPLED_BLOCKS = 3 };

// A move before shapes are known, so to or from a whole shared region.
typedef struct ts_tile_copy {
    struct ts_tile_copy_key {
        uint32_t phase;
        ts_location location;
        uint32_t region, shared_region, is_to_shared;
        uint32_t round; // tells apart the tiles that one line moves with no barrier between
    } key;
    TS_VECTOR(ts_moved_cell) cells; // by step
} ts_tile_copy;

// A block from whose accesses shapes are inferred.
typedef struct ts_sample {
    const flow_graph *flow;
    ts_table copies; // of ts_tile_copy
} ts_sample;

struct ts_tiles {
    ts_run_ref run;
    ts_timeline *timeline;
    const ts_launch *launch;
    ts_arena arena;

    flow_code *code; // NULL until it is needed, or if there is an obstacle
    ts_error obstacle;
    ts_table flows;
    size_t flow_bytes;
    ts_write_index writes;

    ts_matrix *matrices;                  // per region; NULL until the survey
    ts_sample samples[TS_SAMPLED_BLOCKS]; // during the survey only
    uint32_t sample_count;
    TS_VECTOR(ts_shared_array) arrays;
    TS_VECTOR(ts_register_tile) register_tiles;
    bool has_register_tiles;
    struct ts_owner_map {
        ts_owner *owners;
        bool is_known;
    } * owner_maps; // per region

    uint32_t moves_block; // or TS_NONE
    TS_VECTOR(ts_move) moves;
    ts_arena moved_cells;
};

// tiles.c. If there is an obstacle, a flow has only accesses. It lasts until ts_tiles_trim, or
// until that block's is first asked for with taints.
const flow_graph *ts_tiles_flow(ts_tiles *tiles, uint32_t block, bool wants_taints);
void ts_tiles_trim(ts_tiles *tiles); // lets go of the flows if they take much memory
void ts_tiles_survey(ts_tiles *tiles);

static inline bool ts_is_shared(const ts_tiles *tiles, uint32_t region)
{
    return tiles->launch->regions[region].space == TS_SPACE_SHARED;
}

static inline const ts_launch *ts_launch_of(ts_run_ref run, uint32_t index)
{
    return &ts_recording_run(run.recording, run.index)->launches[index]->launch;
}

static inline uint32_t ts_launch_count(ts_run_ref run)
{
    return ts_recording_run(run.recording, run.index)->launch_count;
}

static inline uint64_t ts_element_at(ts_tiles *tiles, ts_cell cell)
{
    return cell.offset / ts_matrix_of(tiles, cell.region)->element->size;
}

static inline const ts_type *ts_scalar_type(ts_scalar scalar)
{
    return ts_builtin_type(ts_scalar_kind(scalar), ts_scalar_size(scalar));
}

// copies.c. It needs the matrices' elements, but not their pitches.
ts_table ts_find_copies(const ts_tiles *tiles, const flow_graph *flow);
void ts_copies_free(ts_table *copies);
#define TS_EACH_COPY(copy, copies)                                                                 \
    for (size_t copy##_at = 0;                                                                     \
         copy##_at < (copies).entries.count && ((copy) = (copies).entries.items[copy##_at]);       \
         copy##_at++)

// matrices.c
ts_matrix ts_declared_matrix(const ts_region *region);
typedef TS_VECTOR(uint64_t) ts_elements;
void ts_sort_elements(ts_elements *elements); // and drops repeats; there is at least one

// The survey's steps, in their order.
void ts_declare_matrices(ts_tiles *tiles); // matrices.c
void ts_infer_pitches(ts_tiles *tiles);
void ts_find_shared_arrays(ts_tiles *tiles);                         // shared_arrays.c
void ts_infer_shared_shape(ts_tiles *tiles, ts_shared_array *array); // shared_shapes.c

// tensors.c: goes through the launch's tensor maps. `row_bytes` is 0 for a tensor of one row.
typedef void ts_tensor_visit(void *context, uint32_t region, const ts_type *element,
                             uint64_t row_bytes);
void ts_each_tensor(ts_tiles *tiles, ts_tensor_visit *visit, void *context);

// strides.c: the pitch, in elements, that the threads' first pass over each access to some bytes
// of a region suggests; or 0.
uint64_t ts_pitch_from_threads(const ts_tiles *tiles, uint32_t region, uint64_t begin, uint64_t end,
                               uint64_t element_size);
// Likewise from all that a block touches in a phase.
uint64_t ts_pitch_from_phases(const ts_tiles *tiles, uint32_t region, uint64_t element_size);
bool ts_is_argument(const ts_launch *launch, uint64_t number); // of the kernel, in 32 bits

#endif
