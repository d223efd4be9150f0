// Finds where the lanes of an access land. No kernel's address reaches host memory another way.
#ifndef TILESTEP_SIM_LOCATE_H
#define TILESTEP_SIM_LOCATE_H

#include "sim/machine.h"

// What the lanes of a warp ask of memory.
typedef struct sim_access {
    const sim_row *addresses;        // generic
    uint64_t offset;                 // added to each
    const sim_row *stack_base;       // if they must stay inside a variable: its frame's address
    uint32_t base_offset, base_size; // and its place there
    uint32_t site;                   // or TS_NONE
    uint32_t width;                  // bytes per lane
    uint32_t alignment;              // a power of two
    ts_space space;                  // that the instruction names
    uint32_t watched_lanes;          // that report it even if it lands on the stack
    bool writes;
    bool is_deferred; // a store that is only checked and reported for now
} sim_access;

// Some lanes of an access that all lie in one region, or are all bad in one way.
typedef struct sim_landing {
    sim_row offsets; // as the event reports them
    uint32_t lanes;
    uint32_t region; // TS_REGION_LOCAL for the stack, TS_NONE for parameters or nowhere
    uint32_t peer;   // as in ts_event
    uint8_t *bytes;  // of the region, or the sim_stacks; NULL if the lanes are bad
    ts_fault fault;
    uint32_t lag;
} sim_landing;

// Takes the first of `lanes`, and as many of the others as go with it.
void ts_sim_locate(const sim_turn *turn, const sim_access *access, uint32_t lanes,
                   sim_landing *landing);

// `size` bytes in a region, which a thread's copy or mbarrier operation names.
typedef struct sim_place {
    uint8_t *bytes;  // NULL if they are bad
    uint64_t offset; // as the event reports it
    uint32_t region, peer;
    ts_fault fault;
} sim_place;

// Of the access it takes all but the addresses.
sim_place ts_sim_place(const sim_turn *turn, const sim_access *access, uint64_t address);
// The event has the turn's first lane, and no data.
ts_event ts_sim_event_in(const sim_turn *turn, uint32_t site, const sim_place *place);

// access.c. These check and make a whole access, and report it if its site is a load or a store.
// `bytes` has `width` for each of the 32 lanes; a bad lane is reported, and reads zeros. They
// return whether the launch goes on.
bool ts_sim_read(sim_turn *turn, const sim_access *access, uint32_t lanes, uint8_t *bytes);
bool ts_sim_write(sim_turn *turn, const sim_access *access, uint32_t lanes, const uint8_t *bytes);
bool ts_sim_report_lanes(sim_turn *turn, uint32_t site, ts_event_kind kind,
                         const sim_landing *landing, const uint8_t *data, const uint8_t *after);
bool ts_sim_report_bad_lanes(sim_turn *turn, const sim_access *access, const sim_landing *landing);
// An atomic as it is done in a space: a GPU's global memory has adders with their own habits.
sim_op ts_sim_atomic_in(ts_space space, const sim_op *op);

// stack.c. The first two do an op at once if its lanes all name one good place on their stacks.
bool ts_sim_load_stack_row(sim_turn *turn, const sim_op *op);
bool ts_sim_store_stack_row(sim_turn *turn, const sim_op *op);
void ts_sim_stack_transfer(const sim_stacks *stacks, unsigned lane, uint64_t height, uint8_t *bytes,
                           size_t size, bool writes);

// Not for the stack, whose bytes do not lie together.
SIM_INLINE uint8_t *sim_cell(const sim_landing *landing, size_t lane)
{
    return landing->bytes + landing->offsets.lane[lane];
}

// The lanes of a load or a store with a stack watch that must report it.
uint32_t ts_sim_watched_lanes(const sim_turn *turn, const sim_op *op);

#endif
