// The two computations that a parting compares, as lists of the inputs that they used.
#ifndef TILESTEP_TILES_SIDES_H
#define TILESTEP_TILES_SIDES_H

#include "base/table.h"
#include "tiles/parting.h"

// One term's use of one input. The two runs know a buffer by its name.
typedef struct ts_use {
    const char *buffer;
    uint64_t element;
    ts_tiles *tiles;
    const ts_term *term;
    const ts_read *read;
} ts_use;
typedef TS_VECTOR(ts_use) ts_uses;

typedef struct ts_side {
    ts_run_ref run;
    ts_cell cell;
    ts_tiles *tiles; // of the launch that wrote the cell
    const ts_computation *computation;
    ts_uses uses; // in the order of time

    ts_table inputs;
    ts_tiles **opened; // per launch
    TS_VECTOR(ts_computation *) computations;
} ts_side;

// sides.c
void ts_side_open(ts_side *side, ts_run_ref run, uint32_t launch, ts_cell cell);
void ts_side_close(ts_side *side);
// Replaces inputs that recorded launches wrote by those launches' own inputs.
void ts_side_flatten(ts_side *side);
// The first use of the same input, or NULL. `count`, if it is not NULL, gets how many there are.
const ts_use *ts_side_use(const ts_side *side, const ts_use *like, size_t *count);
// Uses of inputs that were read and used before, and that the reference uses once. Free them.
ts_uses ts_uses_repeated(const ts_side *suspect, const ts_side *reference);
const ts_use *ts_first_use_of(const ts_uses *uses, const char *buffer); // or NULL

// Where to send the user.
typedef struct ts_blame {
    const ts_launch *launch;
    ts_location location;
    uint64_t step;
    uint32_t block, thread;
} ts_blame;

static inline ts_blame ts_blame_access(ts_tiles *tiles, const ts_cell_access *access)
{
    return (ts_blame){ts_tiles_launch(tiles), access->location, access->step, access->block,
                      access->thread};
}

static inline ts_blame ts_blame_term(ts_tiles *tiles, const ts_term *term)
{
    return (ts_blame){ts_tiles_launch(tiles), term->location, term->step, term->block,
                      term->thread};
}

// branches.c. Their line is 0 if there is none.
// The head of the innermost loop that holds both lines.
ts_location ts_loop_round(const ts_launch *launch, ts_location one, ts_location other);
ts_location ts_guard_of(const ts_module *module,
                        uint32_t instruction); // the last test that can skip it

// moved_pointers.c: the line that moved a load's pointer, if nothing else can have made it wrong.
ts_location ts_pointer_move_before(ts_tiles *tiles, const ts_cell_access *load);

// wrong_inputs.c: `extra` are the suspect's uses that the reference lacks, and `missing` the other
// way round. There is at least one. Appends a clause on where they part.
ts_blame ts_blame_inputs(const ts_side *suspect, const ts_uses *extra, const ts_uses *missing,
                         bool lacks_the_first, ts_buffer *text);
// wrong_arithmetic.c: likewise, where both have the same inputs.
ts_blame ts_blame_arithmetic(const ts_side *suspect, const ts_side *reference, ts_buffer *text);

// source_difference.c: if the reference is the same kernel but for a line or two, moves the blame
// to those and appends a line that says so.
void ts_blame_source(const ts_launch *reference, ts_blame *blame, ts_buffer *text);

#endif
