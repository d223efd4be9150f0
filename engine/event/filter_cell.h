// The rule by which the GPU's filter clears accesses to one cell of memory. Both C and CUDA.
//
// It knows three things that order accesses: a thread's own program, __syncwarp of a whole warp,
// and a barrier of the whole block. What it cannot clear by those, the host's checker judges.
#ifndef TILESTEP_EVENT_FILTER_CELL_H
#define TILESTEP_EVENT_FILTER_CELL_H

#include "event/anywhere.h"

// Threads may share a cell, unordered, if all that they do is of one kind short of the last.
typedef enum ts_touch_kind {
    TS_TOUCH_NONE,
    TS_TOUCH_READ,
    TS_TOUCH_ATOMIC_4,
    TS_TOUCH_ATOMIC_8,
    TS_TOUCH_SUM_4, // an atomic whose result may depend on the order, which earns a note
    TS_TOUCH_SUM_8,
    TS_TOUCH_EXCLUSIVE,
} ts_touch_kind;

enum ts_touch_flags {
    TS_TOUCH_KIND_BITS = 7,
    TS_TOUCH_OVERWRITES = 1 << 3, // needs no earlier value
    TS_TOUCH_ANY_TIME = 1 << 4,   // nothing orders it: __ldg, or the source of a cp.async
    TS_TOUCH_TAKES_OFF = 1 << 5,  // a cp.async's write, when it is issued
    TS_TOUCH_LANDS = 1 << 6,      // and when it has been waited for
    TS_TOUCH_BY_SEVERAL = 1 << 7, // lanes of the warp at once
    TS_TOUCH_IN_SHARED = 1 << 8,
};

enum { TS_CELL_BLOCK_BITS = 22, TS_CELL_EPOCH_BITS = 12, TS_CELL_WARP_EPOCH_BITS = 6 };

// Epochs count a thread's barriers and __syncwarps. Where they wrap round, less is cleared.
typedef struct ts_toucher {
    uint32_t block, thread;
    uint32_t epoch, warp_epoch;
} ts_toucher;

// Who has touched a cell and how: in the launch, in the block's latest epoch, and in the warp's.
// Zeroed it is untouched.
typedef union ts_cell {
    uint64_t bits;
    struct {
        uint32_t block : TS_CELL_BLOCK_BITS, has_blocks : 1, launch_kind : 3;
        uint32_t warp_epoch : TS_CELL_WARP_EPOCH_BITS;
        uint32_t epoch : TS_CELL_EPOCH_BITS, warp : 5, has_warps : 1, epoch_kind : 3;
        uint32_t lane : 5, has_lanes : 1, warp_kind : 3, is_in_flight : 1;
    } seen;
} ts_cell;

typedef enum ts_doubt {
    TS_DOUBT_NONE,
    TS_DOUBT_SUM,    // unordered, but at worst a note
    TS_DOUBT_BLOCK,  // its own block's events settle it
    TS_DOUBT_BLOCKS, // another block is involved
} ts_doubt;

TS_ANYWHERE uint32_t ts_join_kinds(uint32_t earlier, uint32_t kind)
{
    return !earlier || earlier == kind ? kind : (uint32_t)TS_TOUCH_EXCLUSIVE;
}

TS_ANYWHERE ts_doubt ts_doubt_of_sharing(uint32_t kind, ts_doubt of_conflict)
{
    return kind == TS_TOUCH_EXCLUSIVE ? of_conflict
           : kind >= TS_TOUCH_SUM_4   ? TS_DOUBT_SUM
                                      : TS_DOUBT_NONE;
}

// An access by the one block that has touched the cell so far.
TS_ANYWHERE ts_doubt ts_touch_in_block(ts_cell *cell, ts_toucher who, uint32_t flags, bool is_first)
{
    uint32_t kind = flags & TS_TOUCH_KIND_BITS, warp = who.thread / 32, lane = who.thread % 32;
    uint32_t epoch = who.epoch % (1U << TS_CELL_EPOCH_BITS);
    uint32_t warp_epoch = who.warp_epoch % (1U << TS_CELL_WARP_EPOCH_BITS);
    bool is_new_epoch = is_first || cell->seen.epoch != epoch;
    if (is_new_epoch) {
        cell->seen.epoch = epoch;
        cell->seen.warp = warp;
        cell->seen.has_warps = cell->seen.epoch_kind = 0;
    }
    cell->seen.epoch_kind = ts_join_kinds(cell->seen.epoch_kind, kind);
    cell->seen.has_warps |= cell->seen.warp != warp;
    if (cell->seen.has_warps)
        return ts_doubt_of_sharing(cell->seen.epoch_kind, TS_DOUBT_BLOCK);

    if (is_new_epoch || cell->seen.warp_epoch != warp_epoch) {
        cell->seen.warp_epoch = warp_epoch;
        cell->seen.lane = lane;
        cell->seen.has_lanes = cell->seen.warp_kind = 0;
    }
    cell->seen.warp_kind = ts_join_kinds(cell->seen.warp_kind, kind);
    cell->seen.has_lanes |= cell->seen.lane != lane || flags & TS_TOUCH_BY_SEVERAL;
    return cell->seen.has_lanes ? ts_doubt_of_sharing(cell->seen.warp_kind, TS_DOUBT_BLOCK)
                                : TS_DOUBT_NONE;
}

// Adds an access to a cell. One that leaves it unchanged need not be stored, even if the cell that
// it saw was stale: whatever conflicts with it conflicts with what the cell already held.
TS_ANYWHERE ts_doubt ts_touch_cell(ts_cell *cell, ts_toucher who, uint32_t flags)
{
    bool in_shared = flags & TS_TOUCH_IN_SHARED;
    // Blocks take a shared cell's shadow over from each other, uncleared.
    bool is_first = !cell->seen.launch_kind || (in_shared && cell->seen.block != who.block);
    if (is_first) {
        cell->bits = 0;
        cell->seen.block = who.block;
    }
    bool is_unwritten = in_shared && is_first && !(flags & TS_TOUCH_OVERWRITES);
    bool is_early = cell->seen.is_in_flight && !(flags & TS_TOUCH_LANDS);
    cell->seen.is_in_flight = (flags & TS_TOUCH_TAKES_OFF) != 0;
    cell->seen.launch_kind = ts_join_kinds(cell->seen.launch_kind, flags & TS_TOUCH_KIND_BITS);
    cell->seen.has_blocks |= cell->seen.block != who.block || flags & TS_TOUCH_ANY_TIME;
    if (cell->seen.has_blocks)
        return ts_doubt_of_sharing(cell->seen.launch_kind, TS_DOUBT_BLOCKS);
    ts_doubt doubt = ts_touch_in_block(cell, who, flags, is_first);
    return is_unwritten || is_early ? TS_DOUBT_BLOCK : doubt;
}

#endif
