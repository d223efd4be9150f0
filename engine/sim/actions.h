// Every action that an op can perform.
#ifndef TILESTEP_SIM_ACTIONS_H
#define TILESTEP_SIM_ACTIONS_H

#include "sim/code.h"

// execute.c
sim_action ts_do_jump, ts_do_branch, ts_do_report, ts_do_refuse;
sim_action ts_do_watch, ts_do_fill;
// calls.c
sim_action ts_do_call, ts_do_return, ts_do_exit;
// stack.c
sim_action ts_do_report_slot, ts_do_push_frame, ts_do_pop_frame, ts_do_alloca, ts_do_save_stack,
    ts_do_restore_stack;
// access.c
sim_action ts_do_load, ts_do_store, ts_do_atomic;
// barrier.c
sim_action ts_do_barrier;
// collective.c
sim_action ts_do_collective, ts_do_active_mask;
// warp_wide.c
sim_action ts_do_warp_wide;
// services.c
sim_action ts_do_printf, ts_do_assert, ts_do_trap, ts_do_malloc, ts_do_free, ts_do_sleep;
// specials.c
sim_action ts_do_read_special;

SIM_INLINE bool sim_has_target(const sim_op *op)
{
    return op->action == ts_do_jump || op->action == ts_do_branch;
}

// The variant of ts_do_read_special for a name such as "%tid.x", or TS_NONE.
uint32_t ts_sim_special_named(const char *name);

// The variants of ts_do_barrier.
enum { SIM_BARRIER_SYNC, SIM_BARRIER_ARRIVE, SIM_BARRIER_COUNT, SIM_BARRIER_AND, SIM_BARRIER_OR };

// The variants of ts_do_collective.
enum {
    SIM_WARP_SYNC,
    SIM_SHUFFLE_INDEX,
    SIM_SHUFFLE_UP,
    SIM_SHUFFLE_DOWN,
    SIM_SHUFFLE_BUTTERFLY,
    SIM_VOTE_ALL,
    SIM_VOTE_ANY,
    SIM_VOTE_UNIFORM,
    SIM_VOTE_BALLOT,
    SIM_MATCH_ANY,
    SIM_MATCH_ALL,
    SIM_REDUCE,
    SIM_ELECT,
};

#endif
