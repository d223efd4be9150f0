// Follows a block's events through the simulator's decoding of its kernel.
//
// Events say in which order threads ran, where they went and what they loaded. All between two
// events is computed again, since only that tells which register a select took or which element
// of a local array was read. Beside each value goes its origin, a node of the flow.
#ifndef TILESTEP_TILES_FLOW_FOLLOWER_H
#define TILESTEP_TILES_FLOW_FOLLOWER_H

#include "base/table.h"
#include "sim/machine.h"
#include "tiles/flow/watch.h"

enum { FLOW_MAX_NEXT_SITES = 6 };

// The sites at which a thread can next report.
typedef struct flow_next_sites {
    uint32_t sites[FLOW_MAX_NEXT_SITES];
    uint8_t count;
    bool is_open; // there may be others
} flow_next_sites;

// How a computation treats what its operands owe to memory.
typedef enum flow_habit {
    FLOW_UNSTUDIED,
    FLOW_DROPS, // a comparison: its result is a condition
    FLOW_MOVES,
    FLOW_SELECTS,
    FLOW_SHIFTS, // bit by bit; its rule depends on the operands that have no node
    FLOW_CONVERTS,
    FLOW_COMPUTES,
} flow_habit;

// What has been worked out about an op.
typedef struct flow_op {
    uint32_t site; // at which lanes wait for an event, or TS_NONE
    flow_habit habit;
    uint32_t rule;
    uint8_t bytes;         // of its result
    bool is_copy;          // FLOW_SHIFTS: by the latest rule
    uint64_t probed[4];    // the operands that this rule is for
    flow_next_sites *ways; // of a branch: not taken, taken
} flow_op;

struct flow_code {
    const ts_launch *launch;
    sim_code *decoded;
    const sim_listing *listing;
    flow_op *ops;
    uint32_t *site_ops; // the op that reports at each site, or TS_NONE
    uint32_t rank;      // in its cluster, of the block that the constants are set for
    ts_table rules;
    ts_arena arena;
};

// A node for each lane; most often the same.
typedef struct flow_origins {
    uint32_t all;
    bool is_mixed;
    uint32_t *lanes; // made when first needed
} flow_origins;

typedef struct flow_place {
    uint32_t pc, frame;
} flow_place;

// What 32 pieces of a matrix instruction's operand held.
typedef struct flow_piece_group {
    uint32_t mask;
    flow_ref words[FLOW_PIECE_WORDS][TS_WARP_SIZE];
    uint8_t bytes[TS_WARP_SIZE * TS_MAX_PIECE_BYTES];
} flow_piece_group;
typedef TS_VECTOR(flow_piece_group) flow_pieces;

typedef struct flow_warp {
    sim_warp simulated; // its stacks, for the simulator's own actions
    sim_row offered;    // by the lanes that wait at a warp operation
    flow_origins offered_origins;
    flow_place places[TS_WARP_SIZE];
    uint32_t index, live;
    uint32_t last_step, statement;

    sim_row *rows;
    flow_origins *origins;
    uint32_t row_capacity;

    size_t stack_bytes;
    flow_origins *stack_origins; // per byte: a node times 8, plus which byte of it

    flow_origins piece[FLOW_PIECE_WORDS]; // what each lane's copy has read and not yet written
    uint8_t edge_bytes[TS_WARP_SIZE];
    uint32_t tensor_copy, issue; // 1 plus the instruction of the one under way, and its number
    flow_pieces pieces[2];

    uint32_t waiting, at_barrier,
        at_matrix; // lanes that stand at an op whose result is still to come
    uint32_t members[TS_WARP_SIZE];
    uint8_t sources[TS_WARP_SIZE], barriers[TS_WARP_SIZE];
} flow_warp;

typedef struct flow_follower {
    flow_code *code;
    flow_graph *flow;
    const ts_module *module;
    ts_timeline *timeline;
    bool wants_taints;
    flow_watch *watch; // or NULL
    flow_warp *warps;
    uint32_t warp_count;
    ts_table frames;
    ts_arena arena;
    uint32_t trues[TS_MAX_BARRIERS], votes[TS_MAX_BARRIERS];
    ts_buffer piece_bytes[2]; // of a matrix instruction's operands
    uint32_t issues;          // of tensor copies so far
    uint64_t trips_left;      // round loops without an event

    // What the simulator's own actions look at.
    sim_machine machine;
    sim_block block;

    // The event in hand, and the lanes that are being moved.
    const ts_event *event;
    uint32_t step, node_step;
    flow_warp *warp;
    uint32_t lanes, frame, instruction;
    sim_row *banks[SIM_BANK_COUNT];
    flow_origins *origin_banks[SIM_BANK_COUNT]; // none for constants
} flow_follower;

SIM_INLINE sim_row *flow_row(const flow_follower *self, sim_ref ref)
{
    return self->banks[SIM_BANK(ref)] + SIM_INDEX(ref);
}

SIM_INLINE flow_origins *flow_origins_of(const flow_follower *self, sim_ref ref)
{
    return self->origin_banks[SIM_BANK(ref)] + SIM_INDEX(ref);
}

SIM_INLINE uint32_t flow_lane_origin(const flow_origins *origins, unsigned lane)
{
    return origins->is_mixed ? origins->lanes[lane] : origins->all;
}

SIM_INLINE uint8_t flow_bytes_of(const flow_follower *self, flow_ref ref)
{
    return self->flow->nodes.items[ref].bytes;
}

// origins.c
flow_ref ts_flow_add_node(flow_follower *self, flow_node node);
// A copy or an operation, if the rule takes any of its operands' bytes.
flow_ref ts_flow_add_ruled(flow_follower *self, flow_kind kind, uint32_t rule,
                           const flow_ref in[FLOW_OPERANDS]);
uint32_t ts_flow_intern_rule(flow_code *code, const flow_rule *rule);
// Each lane's own origin, or that of the lane which `sources` gives if it is not NULL.
flow_ref ts_flow_gather(flow_follower *self, const flow_origins *origins, const uint8_t *sources);
void ts_flow_set_some(flow_follower *self, flow_origins *origins, uint32_t value, uint32_t lanes);
// `into` with `size` bytes at `at` replaced by those of `part` at `from`.
flow_ref ts_flow_splice(flow_follower *self, flow_ref into, uint32_t at, flow_ref part,
                        uint32_t from, uint32_t size);

SIM_INLINE void flow_set(flow_follower *self, flow_origins *origins, uint32_t value, uint32_t lanes)
{
    if (lanes == self->warp->live) {
        origins->all = value;
        origins->is_mixed = false;
    } else if (origins->is_mixed || origins->all != value) {
        ts_flow_set_some(self, origins, value, lanes);
    }
}

SIM_INLINE flow_ref flow_origin(flow_follower *self, sim_ref ref)
{
    if (SIM_BANK(ref) == SIM_CONSTANT)
        return 0;
    const flow_origins *origins = flow_origins_of(self, ref);
    return origins->is_mixed ? ts_flow_gather(self, origins, NULL) : origins->all;
}

SIM_INLINE void flow_set_origin(flow_follower *self, sim_ref ref, flow_ref origin)
{
    flow_set(self, flow_origins_of(self, ref), origin, self->lanes);
}

SIM_INLINE void flow_forget_outputs(flow_follower *self, const sim_op *op)
{
    for (size_t i = 0; i < sim_output_count(op); i++)
        flow_set_origin(self, *sim_output((sim_op *)op, i), 0);
}

SIM_INLINE bool flow_is_plain_access(const sim_op *op)
{
    return op->action == ts_do_load || op->action == ts_do_store || op->action == ts_do_atomic;
}

// code.c
void ts_flow_set_constants(flow_code *code, uint32_t rank);
// Whether a site's events say where their lanes are. The others may come late, or not at all.
bool ts_flow_is_waypoint(const ts_site *site);
uint64_t ts_flow_shared_address(const ts_region *region); // as the follower's pointers hold it
// Whether a thread that goes one way at a branch can report next at `site`.
bool ts_flow_leads_to(flow_code *code, uint32_t pc, bool taken, uint32_t site);

// follow.c
// Points the follower at those of `lanes` that stand with the first, and returns their op.
const sim_op *ts_flow_focus(flow_follower *self, flow_warp *warp, uint32_t lanes);
// Returns the event's op, with the follower's lanes narrowed to some that have reached it.
const sim_op *ts_flow_run_to_site(flow_follower *self, const sim_op *op);
void ts_flow_move_to(flow_follower *self, uint32_t lanes, uint32_t pc);
sim_turn ts_flow_turn(flow_follower *self); // for an action that touches only rows and stacks
void ts_flow_give_up_on(flow_follower *self, const sim_op *op);

// compute.c
void ts_flow_compute(flow_follower *self, const sim_op *op);

// taints.c: returns the result's origin, which it makes if there is none and the op is a cause.
flow_ref ts_flow_note_taint(flow_follower *self, const sim_op *op, const sim_row *result,
                            flow_ref origin);

void ts_flow_taint_sums(flow_follower *self, flow_ref node, const sim_row *sums,
                        ts_element_type type);

// async.c
void ts_flow_copy(flow_follower *self);
void ts_flow_store_async(flow_follower *self, const sim_op *op);

// matrix.c
void ts_flow_matrix_access(flow_follower *self);
void ts_flow_settle_matrix(flow_follower *self, flow_warp *warp);

// stack.c
uint32_t ts_flow_private_lanes(const flow_follower *self, const sim_op *op); // stack or parameters
void ts_flow_access_privately(flow_follower *self, const sim_op *op);

// memory.c
uint32_t ts_flow_add_access(flow_follower *self, uint32_t element_size); // of the event in hand
flow_ref ts_flow_add_load(flow_follower *self, uint32_t access, uint32_t element);
// What an atomic leaves: `size` bytes, in parts that keep apart.
flow_ref ts_flow_add_update(flow_follower *self, flow_ref found, flow_ref offered, uint32_t size,
                            uint32_t part);
void ts_flow_access(flow_follower *self, const sim_op *op);
void ts_flow_note_variable(flow_follower *self, const sim_op *op);
void ts_flow_note_assignment(flow_follower *self, flow_ref value);

// collectives.c
void ts_flow_offer(flow_follower *self, const sim_op *op);
void ts_flow_elect(flow_follower *self, const sim_op *op);
void ts_flow_settle(flow_follower *self, flow_warp *warp, uint32_t lanes);
void ts_flow_arrive(flow_follower *self, const sim_op *op);
void ts_flow_release(flow_follower *self, uint32_t barrier);

#endif
