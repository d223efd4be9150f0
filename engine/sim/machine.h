// The state of a running launch: blocks, their warps, and the paths that a warp's lanes have taken.
#ifndef TILESTEP_SIM_MACHINE_H
#define TILESTEP_SIM_MACHINE_H

#include "sim/actions.h"
#include "sim/addresses.h"
#include "sim/memory.h"
#include "sim/sim.h"
#include "sim/undo_log.h"

// What a large GPU holds at once. A launch that needs more of its blocks to run together is stuck.
enum { SIM_MAX_RESIDENT_WARPS = 132 * 64, SIM_MAX_RESIDENT_BLOCKS = 132 * 32 };

// A call in progress. Lanes that came by the same calls share one, and so can reconverge.
typedef struct sim_frame {
    uint32_t parent; // for a free frame, the next free one
    uint32_t call;   // the op in the parent
    uint32_t function, depth;
    uint32_t first_row, end_row; // different lanes' frames may overlap: each has its own column
    uint32_t lanes;              // those inside it or its callees
    uint32_t stack_height;       // of its first lane at the call
    uint32_t origin;             // the innermost call in the user's source, or TS_NONE
} sim_frame;

typedef enum sim_wait {
    SIM_NOT_WAITING,
    SIM_AT_BARRIER,
    SIM_AT_COLLECTIVE,
    SIM_AT_WARP_WIDE,
    // Once these are over, the path runs its op again.
    SIM_AT_MBARRIER,
    SIM_AT_GROUP,
    SIM_AT_CLUSTER_BARRIER,
    SIM_AT_LATE_ACCESS,
} sim_wait;

// Lanes that stand at the same op in the same frame.
typedef struct sim_path {
    uint32_t lanes, pc, frame;
    sim_wait wait;
    uint32_t barrier;
    uint64_t asleep_in; // an epoch in which it was found to spin to no effect
} sim_path;

// The state that a lane was in when it last went round a loop.
typedef struct sim_spin_mark {
    uint64_t epoch, hash;
    uint32_t age;
} sim_spin_mark;

// Eight bytes at one height of all the lanes' stacks.
typedef struct sim_stack_word {
    uint64_t common; // what each lane has there, unless it varies
    bool varies;
} sim_stack_word;

typedef struct sim_stacks {
    sim_stack_word *words;
    sim_row *rows; // of the words that vary; the others' are never touched
    uint32_t capacity;
} sim_stacks;

// The lanes whose last poll of an mbarrier failed, and what each asked.
typedef struct sim_polls {
    uint32_t lanes;
    uint32_t timed_out; // their next poll fails rather than waits
    bool reads_flags;   // the warp has also polled plain memory meanwhile
    uint32_t sites[TS_WARP_SIZE], addresses[TS_WARP_SIZE];
} sim_polls;

typedef struct sim_async sim_async;

typedef struct sim_warp {
    sim_row stack_top; // per lane, in bytes from the start of its stack
    struct sim_block *block;
    uint32_t index;
    uint32_t live;    // lanes that have not exited
    uint32_t yielded; // lanes that let the others go first
    uint32_t excused; // lanes that the next warp-wide op does not wait for
    uint32_t path_count;
    sim_path paths[TS_WARP_SIZE];
    TS_VECTOR(sim_frame) frames; // the first is the kernel's
    uint32_t free_frame;
    uint32_t *open_frames; // how many each function has, if the stack has a limit
    sim_row *rows;
    uint32_t row_capacity;
    sim_stacks stacks;

    TS_VECTOR(sim_async) late_work; // issued and not yet done, the oldest first
    uint32_t late_multiplies;       // among that
    uint32_t wgmma_groups;          // committed so far
    sim_polls failed_polls;
    uint32_t cluster_arrived; // lanes, at the cluster barrier's current phase
    uint32_t cluster_passed;  // lanes whose phase is complete, until they have waited

    bool may_pass_late_access; // once
    bool is_stalled;           // it sits out the next round
    bool has_polled;           // since it last went round a loop
    uint32_t stale_lanes[2];   // that read an old value since their marks were set: plainly, or not
    uint32_t starved_lanes;    // whose strong reads are to be fresh until then
    uint32_t trips, patience_used;
    uint64_t sampled_epoch;
    sim_spin_mark marks[TS_WARP_SIZE];
} sim_warp;

// A warp counts as arrived once all its live lanes have.
typedef struct sim_barrier {
    uint32_t early_lanes[TS_MAX_BLOCK_WARPS];
    uint32_t warps, warp_count;
    uint32_t threads;      // expected; 0 for the whole block
    uint32_t trues, votes; // of a reducing barrier
} sim_barrier;

// Its blocks start together, and keep their shared memory until all have ended.
typedef struct sim_cluster {
    struct sim_block *blocks[SIM_MAX_CLUSTER_BLOCKS]; // by rank
    uint32_t live_threads, arrived_threads;
} sim_cluster;

typedef struct sim_block {
    uint32_t index, rank;
    sim_cluster *cluster; // the `own_cluster` of its block of rank 0
    sim_cluster own_cluster;
    ts_detail detail;
    const sim_listing *listing;
    uint32_t live_warps;
    sim_warp *warps; // inside `warp_memory`
    uint8_t *warp_memory;
    uint8_t *shared;
    struct weak_block *weak;
    uint32_t barriers_used; // a bit each
    sim_barrier barriers[TS_MAX_BARRIERS];
} sim_block;

// What tells that a launch waits for the host or for another kernel.
typedef struct sim_waiting {
    uint64_t patience;     // trips round polling loops with nothing changed; 0 if it may not wait
    uint64_t epoch, polls; // the machine's, when something last changed
    uint64_t flag_reads;   // strong loads from global memory since a block or a spell began
    bool is_set_aside, is_stuck;
} sim_waiting;

typedef struct sim_machine {
    const ts_launch *launch;
    const ts_module *module;
    const ts_reporter *reporter;
    const ts_sim_options *options;
    sim_code *code;
    sim_memory *memory;
    struct weak_model *weak; // or NULL
    _Atomic uint64_t *blocks_done;
    sim_undo_log *undo_log; // if it runs a part of its launch, one cluster at a time

    sim_row *constant_rows[SIM_MAX_CLUSTER_BLOCKS]; // by rank
    uint8_t **region_bytes;                         // NULL for shared regions
    uint32_t *site_regions;                         // where each access last went
    uint32_t warp_count;                            // of a block
    uint32_t cluster_size;                          // in blocks; 1 if the launch has no clusters
    uint64_t cluster_count, started_count;          // of the clusters that run
    TS_VECTOR(uint32_t) chosen_clusters;            // their first blocks, unless all run
    TS_VECTOR(sim_block *) resident;
    TS_VECTOR(sim_block *) spare;
    TS_VECTOR(uint32_t) upcoming; // the clusters among which the random order picks the next
    TS_VECTOR(ts_sim_candidate) candidates;
    TS_VECTOR(struct weak_promise) promises; // that are open; lanes go op by op while any is
    uint64_t state_bytes;                    // of registers and stacks

    bool is_directed;          // a caller's scheduler is choosing
    uint64_t epoch;            // moves on with anything that could end a spin
    uint64_t polls;            // trips round polling loops since a block last started
    uint64_t unanswered_polls; // trips round polling loops since a wait was last ended for them
    uint64_t time_outs;        // of waits on mbarriers, since one last changed
    uint64_t late_count;       // of the asynchronous operations that have been put off
    uint32_t lateness; // of a random order, once it has issued one: 1 plus how many in four are
    uint64_t work;     // roughly, ops since the reporter was asked whether to go on
    uint64_t clock;    // what %clock reads
    uint64_t random;   // the generator's state
    sim_waiting waiting;
    bool has_ended;
    ts_ending ending;
    ts_buffer *message;
} sim_machine;

// One warp's spell on the machine.
struct sim_turn {
    sim_machine *machine;
    sim_warp *warp;
    sim_path *path;
    sim_row *banks[SIM_BANK_COUNT];
    uint32_t lanes; // the path's
    uint32_t stops; // it ends before a site of these kinds
    // Once it has passed a site of a kind in `watched` it stops at those, less the same kind if
    // that is in `repeatable`.
    uint32_t watched, repeatable;
    uint32_t stopped_at;       // the one of `stops` that ended it, if any
    uint32_t late_instruction; // 1 plus the one at which it waits for all others to stand still
    uint32_t trips_left;
    uint32_t lag; // that a caller's scheduler chose for its access
    bool is_over;
};

SIM_INLINE sim_row *sim_row_at(const sim_turn *turn, sim_ref ref)
{
    return turn->banks[SIM_BANK(ref)] + SIM_INDEX(ref);
}

SIM_INLINE uint64_t *sim_stack_word_of(const sim_stacks *stacks, uint64_t index, unsigned lane)
{
    sim_stack_word *word = &stacks->words[index];
    return word->varies ? &stacks->rows[index].lane[lane] : &word->common;
}

SIM_INLINE bool sim_is_ready(const sim_machine *machine, const sim_path *path)
{
    return path->wait == SIM_NOT_WAITING && path->asleep_in != machine->epoch;
}

// Lanes that came early for the barrier's next phase do not count.
SIM_INLINE bool sim_waits_at_barrier(const sim_warp *warp, const sim_path *path, uint32_t number)
{
    return path->wait == SIM_AT_BARRIER && path->barrier == number &&
           !(path->lanes & warp->block->barriers[number].early_lanes[warp->index]);
}

SIM_INLINE const sim_op *sim_next_op(const sim_warp *warp, const sim_path *path)
{
    return &warp->block->listing->ops.items[path->pc];
}

SIM_INLINE bool sim_reports_at(const sim_turn *turn, uint32_t site)
{
    ts_detail detail = turn->warp->block->detail;
    return site != TS_NONE &&
           (detail == TS_DETAIL_FULL ||
            (detail == TS_DETAIL_CHECK && !turn->machine->module->sites[site].full_only));
}

SIM_INLINE bool sim_reports(const sim_turn *turn, const sim_op *op)
{
    return sim_reports_at(turn, op->site);
}

SIM_INLINE ts_event sim_event_at(const sim_turn *turn, uint32_t site, ts_event_kind kind)
{
    return (ts_event){.kind = kind,
                      .site = site,
                      .block = turn->warp->block->index,
                      .warp = turn->warp->index,
                      .mask = turn->lanes,
                      .region = TS_NONE};
}

SIM_INLINE ts_event sim_event(const sim_turn *turn, const sim_op *op, ts_event_kind kind)
{
    return sim_event_at(turn, op->site, kind);
}

// Returns whether the launch goes on.
SIM_INLINE bool sim_report(sim_machine *machine, ts_event *event)
{
    if (!machine->has_ended && !machine->reporter->report(machine->reporter->context, event)) {
        machine->has_ended = true;
        machine->ending = TS_END_CANCELLED;
    }
    return !machine->has_ended;
}

// execute.c
sim_turn ts_sim_begin_turn(sim_machine *machine, sim_warp *warp);
void ts_sim_focus(sim_turn *turn, sim_path *path); // points the turn at a path's rows
// Runs until the path waits, ends, calls, returns, splits or meets another, or the turn is over.
void ts_sim_run_path(sim_turn *turn, sim_path *path);
bool ts_sim_stands_at_stop(const sim_turn *turn, const sim_op *op, uint32_t stops);
// Ends the launch, blaming the turn's first lane at its op. Returns false.
bool ts_sim_fail(sim_turn *turn, ts_ending ending, const char *format, ...) TS_PRINTF(3);
uint32_t ts_sim_origin(const sim_machine *machine, const sim_warp *warp, const sim_path *path);
void ts_sim_describe_path(const sim_machine *machine, const sim_warp *warp, const sim_path *path);
void ts_sim_add_work(sim_machine *machine, uint64_t work);

// paths.c. Merging moves paths in the warp's array; splitting does not.
sim_path *ts_sim_split(sim_warp *warp, sim_path *path, uint32_t lanes); // returns those lanes' path
sim_path *ts_sim_merge(const sim_machine *machine, sim_warp *warp, sim_path *path);
// The ready path with any of `lanes` that is furthest behind, merged with its equals; or NULL.
sim_path *ts_sim_earliest_path(const sim_machine *machine, sim_warp *warp, uint32_t lanes);

// spin.c: called as the path has jumped back. Returns whether it can simply go on.
bool ts_sim_go_round(sim_turn *turn);

// calls.c
bool ts_sim_enter_kernel(sim_machine *machine, sim_warp *warp);

// Unset rows in place of `replaced` others. Returns NULL, and ends the launch, if there is no room.
sim_row *ts_sim_claim_rows(sim_machine *machine, uint64_t count, uint64_t replaced);

// specials.c
const ts_region *ts_sim_region_with_role(const ts_launch *launch, ts_region_role role); // or NULL

// locate.c. Copies up to `size` bytes as a lane sees them, and returns how many there were.
size_t ts_sim_fetch(const sim_turn *turn, unsigned lane, uint64_t address, void *bytes,
                    size_t size);
// Where an address outside the stack is, and how many bytes follow it there; or NULL.
const uint8_t *ts_sim_peek(const sim_turn *turn, unsigned lane, uint64_t address, uint64_t *size);

// barrier.c and collective.c: let go of those that waited only for lanes that have exited.
void ts_sim_review_barriers(sim_machine *machine, sim_warp *warp);
// If `leniently`, lanes may disagree on the mask. Returns whether any lanes moved on.
bool ts_sim_review_collectives(sim_machine *machine, sim_warp *warp, bool leniently);

// warp_wide.c: likewise. If `leniently`, lanes go on without those that will never come.
bool ts_sim_review_warp_wide(sim_warp *warp, bool leniently);

// blocks.c
void ts_sim_choose_clusters(sim_machine *machine);
bool ts_sim_start_cluster(sim_machine *machine); // false if none is left or there is no room
void ts_sim_retire_blocks(sim_machine *machine);
void ts_sim_report_block(sim_machine *machine, const sim_block *block, ts_event event);
void ts_sim_free_blocks(sim_machine *machine);
uint64_t ts_sim_draw(uint64_t *generator, uint64_t bound); // a number below the bound

SIM_INLINE uint64_t ts_sim_random_below(sim_machine *machine, uint64_t bound)
{
    return ts_sim_draw(&machine->random, bound);
}

// stalls.c: for when no thread can move, or threads only poll.
bool ts_sim_end_a_wait(sim_machine *machine);    // false if no wait can be ended
void ts_sim_resolve_stall(sim_machine *machine); // which may end the launch in deadlock

// waiting.c
void ts_sim_allow_waiting(sim_machine *machine);
// These return whether they have set the launch aside.
bool ts_sim_wait_if_polling(sim_machine *machine);
bool ts_sim_wait_when_stuck(sim_machine *machine);

// orders.c
void ts_sim_run_launch(sim_machine *machine);
// directed.c: one choice of the caller's. Returns false if no thread could move.
bool ts_sim_directed_step(sim_machine *machine);

#endif
