// Finds where the lanes of an access land. No kernel's address reaches host memory another way.
#ifndef TILESTEP_SIM_LOCATE_H
#define TILESTEP_SIM_LOCATE_H

#include "sim/machine.h"

// Some lanes of an access that all lie in one region, or are all bad in one way.
typedef struct sim_landing {
    sim_row offsets; // as the event reports them
    uint32_t lanes;
    uint32_t region;       // TS_REGION_LOCAL for the stack, TS_NONE for parameters or nowhere
    uint8_t *bytes;        // NULL if the lanes are bad
    uint64_t first_offset; // the one that `bytes` has
    size_t lane_stride;    // between the lanes' stacks, else 0
    ts_fault fault;
} sim_landing;

// Takes the first of `lanes`, and as many of the others as go with it.
void ts_sim_locate(const sim_turn *turn, const sim_op *op, uint32_t lanes, sim_landing *landing);

SIM_INLINE uint8_t *sim_cell(const sim_landing *landing, size_t lane)
{
    return landing->bytes + lane * landing->lane_stride +
           (landing->offsets.lane[lane] - landing->first_offset);
}

#endif
