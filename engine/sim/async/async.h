// Work that goes on beside the threads, and what waits for it: copies, groups, mbarriers and
// clusters. Work is reported when it is issued. It is done then too, unless the order makes it
// late.
#ifndef TILESTEP_SIM_ASYNC_ASYNC_H
#define TILESTEP_SIM_ASYNC_ASYNC_H

#include "ptx/async.h"
#include "sim/weak/weak.h"

// What a copy's op has for details.
typedef struct sim_copy_op {
    ts_async_copy parts;
    uint32_t sites[TS_COPY_SIGNAL + 1]; // by role
    bool ignores_source;                // cp.async's `source_size` is a predicate
} sim_copy_op;

// A copy's inputs. SIM_ADDRESS is that of its first site: the source, unless that is a value. Up to
// four SIM_VALUES are those of st.async and red.async. The extension has a tensor's coordinates.
enum { SIM_DESTINATION = SIM_VALUES + 4, SIM_SIZE, SIM_MBARRIER, SIM_RANKS };

// One piece of a copy.
typedef struct sim_piece {
    uint8_t *to;
    const uint8_t *from; // NULL once it has been read
    uint8_t read_size, write_size;
    uint8_t bytes[TS_BULK_PIECE_BYTES]; // the fill, until they are read
} sim_piece;

// An mbarrier's word in shared memory, and its address there in rank 0.
typedef struct sim_mbarrier {
    uint8_t *word; // NULL for none
    sim_block *block;
    uint32_t address;
} sim_mbarrier;

// An asynchronous operation.
struct sim_async {
    ts_agent agent;
    uint32_t lanes;
    uint64_t number;  // among the launch's late ones
    uint32_t commits; // of its agent's groups, since it was issued
    bool is_late;
    bool is_awaited; // by a wait for its group, or an op that needs its registers

    TS_VECTOR(sim_piece) pieces;
    sim_compute *reduce; // or NULL
    sim_mode mode;
    bool rounds_to_tf32;

    sim_mbarrier mbarrier; // that it signals when it is done
    uint32_t signalled_bytes;
    bool arrives; // once the lane's cp.asyncs before it are done

    sim_op multiply; // a wgmma, with its own inputs in `saved`
    sim_row *saved;
    uint32_t frame;
};

// cp_async.c and bulk.c
sim_action ts_do_cp_async, ts_do_store_async, ts_do_bulk_copy;

// pieces.c
// Fails for a type that has no such reduction.
bool ts_sim_set_reduction(sim_async *work, const char *operation, ts_scalar type, ts_space space);
void ts_sim_read_piece(const sim_async *work, sim_piece *piece);
void ts_sim_move_pieces(sim_machine *machine, sim_async *work);

// late_work.c
bool ts_sim_is_late(sim_machine *machine, const sim_op *op); // asked once for each issue
// Does the work now or later. It takes over the pieces.
void ts_sim_issue(sim_turn *turn, sim_async work, bool is_late);
sim_action ts_do_commit_group, ts_do_wait_group;
void ts_sim_wake_warpgroup(sim_warp *warp); // its waits for groups look again
bool ts_sim_has_late_copies(const sim_warp *warp, unsigned lane);
// If a wgmma is late, this moves the path past it. `action` then runs with SIM_SAVED rows, before
// any other op touches the extension's.
bool ts_sim_put_off_multiply(sim_turn *turn, const sim_op *op, sim_action *action);
bool ts_sim_waits_for_registers(sim_turn *turn, const sim_op *op); // makes the path wait if so
// Does what one warp waits for, or else the oldest work. Returns false if none is left.
bool ts_sim_do_late_work(sim_machine *machine);
void ts_sim_finish_late_work(sim_machine *machine, sim_warp *warp);
void ts_sim_free_late_work(sim_warp *warp);

// mbarrier.c. The first takes its count or bytes from SIM_VALUES, and the second its parity.
sim_action ts_do_mbarrier, ts_do_mbarrier_wait;
// Finds and reports the mbarrier that the turn's first lane signals with a copy of so many bytes.
bool ts_sim_aim_signal(sim_turn *turn, uint32_t site, uint64_t address, uint32_t bytes,
                       sim_async *work);
void ts_sim_signal(sim_machine *machine, const sim_async *work);
bool ts_sim_is_polled(const sim_machine *machine, const sim_mbarrier *mbarrier);
void ts_sim_describe_mbarrier(const sim_machine *machine, const sim_block *block, uint32_t address);

// cluster.c
sim_action ts_do_cluster_arrive, ts_do_cluster_wait;
void ts_sim_leave_cluster(sim_turn *turn); // for lanes that exit

// Lets the paths that wait so, and have any of `lanes`, try their op again.
static inline void sim_wake(sim_warp *warp, sim_wait wait, uint32_t lanes)
{
    for (sim_path *path = warp->paths; path < warp->paths + warp->path_count; path++)
        if (path->wait == wait && path->lanes & lanes)
            path->wait = SIM_NOT_WAITING;
}

// Leaves `lanes` waiting at the op. Returns whether the turn has others.
static inline bool sim_hold_back(sim_turn *turn, uint32_t lanes, sim_wait wait)
{
    if (lanes)
        ts_sim_split(turn->warp, turn->path, lanes)->wait = wait;
    turn->lanes &= ~lanes;
    return turn->lanes;
}

// What an action returns once the turn's lanes are done, after `sim_hold_back` with `held`.
static inline bool sim_go_on_without(sim_turn *turn, uint32_t held)
{
    turn->path->pc += held != 0;
    return !held && !turn->machine->has_ended;
}

#endif
