// What the parts of `why` share while they go back from a value.
#ifndef TILESTEP_TILES_TRACER_H
#define TILESTEP_TILES_TRACER_H

#include "tiles/survey.h"
#include "tiles/why.h"

// A value in some block.
typedef struct ts_traced {
    const flow_graph *flow;
    flow_value value;
} ts_traced;
typedef TS_VECTOR(ts_traced) ts_traced_values;

// One operation of one thread that flowed into the result.
typedef struct ts_operation_done {
    uint32_t block, thread, statement;
    ts_location location;
    flow_ref node;
    uint32_t step, phase;
    const char *name;
    bool is_product; // an unrolled loop's trips are told apart by these
    uint32_t first_read, read_count;
} ts_operation_done;

typedef struct ts_tracer {
    ts_tiles *tiles;
    ts_computation *found;
    bool wants_taints;
    TS_VECTOR(ts_operation_done) operations;
    TS_VECTOR(ts_read) reads;
} ts_tracer;

// reads.c
// A thread's access to `size` bytes, `within` a lane's data: what it found, or what it left.
ts_cell_access ts_lane_access(ts_tiles *tiles, const flow_graph *flow, const flow_access *access,
                              uint32_t lane, uint32_t within, uint32_t size, bool is_write);
ts_cell_access ts_load_of(ts_tiles *tiles, ts_traced loaded); // a value of a FLOW_LOAD
ts_cell_access ts_store_of(ts_tiles *tiles, const ts_stored_bytes *stored, ts_cell cell);
ts_read ts_read_of(const ts_tracer *tracer, ts_traced loaded);
// "fma", "expf", "atomic add". It lasts as long as the computation.
const char *ts_operation_name(const ts_tracer *tracer, const flow_graph *flow,
                              const flow_node *node);

// terms.c: makes the computation's terms and folds of the tracer's operations.
void ts_fold_terms(ts_tracer *tracer);

// not_finite.c
bool ts_is_not_finite(const ts_cell_access *access);
void ts_find_not_finite(const ts_tracer *tracer, const ts_traced *results, size_t count);

#endif
