// The data flow of one block: which loads and operations each stored value came from.
//
// A node stands for one register of a whole warp, so it takes a lane to name a value. Values that
// owe nothing to memory, such as indices and predicates, have no node.
#ifndef TILESTEP_TILES_FLOW_FLOW_H
#define TILESTEP_TILES_FLOW_FLOW_H

#include "ptx/matrix.h"
#include "trace/timeline.h"

typedef uint32_t flow_ref; // a node; 0 for none

enum {
    FLOW_OPERANDS = 3,
    FLOW_VALUE_BYTES = 8,
    FLOW_MAX_ELEMENTS = 8,
    FLOW_PIECE_WORDS = TS_MAX_ACCESS_BYTES / FLOW_VALUE_BYTES,
};

static inline uint8_t flow_low_bytes(uint64_t count)
{
    return count >= FLOW_VALUE_BYTES ? UINT8_MAX : (uint8_t)((1U << count) - 1);
}

// For each operand and each byte of a result, the operand's bytes that it depends on.
typedef struct flow_rule {
    uint8_t from[FLOW_OPERANDS][FLOW_VALUE_BYTES];
} flow_rule;

typedef enum flow_kind {
    FLOW_LOAD,      // in[0]: the access; in[1]: where its bytes start in a lane's data
    FLOW_COPY,      // moves bytes about or converts them, by its rule
    FLOW_GATHER,    // in[0]: a flow_gather
    FLOW_OPERATION, // computes, by its rule
    FLOW_REDUCTION, // in[0]: what the lanes offered; in[1]: which lanes
    // in[0]: a flow_matrix_step; in[1]: which register of its result, or word of a stored piece
    FLOW_FRAGMENT, // moves elements about
    FLOW_PRODUCT,
} flow_kind;

static inline bool flow_is_copy(flow_kind kind)
{
    return kind == FLOW_COPY || kind == FLOW_GATHER || kind == FLOW_FRAGMENT;
}

typedef struct flow_node {
    uint32_t in[FLOW_OPERANDS];
    uint32_t rule;
    uint32_t step;      // by which it was done
    uint32_t statement; // the step at which its warp came to the line
    uint32_t instruction, frame;
    uint8_t kind, warp;
    uint8_t bytes; // a bit for each that owes something to memory
} flow_node;

// Each lane takes its value from a node and a lane of its own choice.
typedef struct flow_gather {
    flow_ref refs[TS_WARP_SIZE];
    uint8_t lanes[TS_WARP_SIZE];
} flow_gather;

// One warp's matrix instruction. An operand has a node for each register, or FLOW_PIECE_WORDS for
// each 32 pieces of memory. What is loaded, stored or moved is `a`.
typedef struct flow_matrix_step {
    const ts_matrix_instruction *matrix;
    const flow_ref *a, *b, *c; // `c` is NULL if nothing is added
    const uint32_t *metadata;  // by lane, if `a` is sparse
} flow_matrix_step;

// A chain of calls. All threads that came the same way share it.
typedef struct flow_frame {
    uint32_t parent, call, function; // `call` is an op of the simulator's listing
    uint32_t depth, first_row, end_row;
    uint32_t user_call; // the innermost call in the user's source, an instruction; or TS_NONE
    uint32_t library;   // the library function that it called, or TS_NONE
} flow_frame;

// One warp's load, store or atomic in one region.
typedef struct flow_access {
    ts_offsets offsets;
    const uint8_t *found, *left; // by lane, `width` bytes each: what it read, what it wrote
    uint32_t step, origin, region, mask, phase;
    uint32_t block;  // whose shared memory it is in
    uint32_t stride; // in bytes, if the instruction names one
    uint32_t issue;  // tells a tensor copy from the others; 0 for any other access
    uint32_t values; // of a write: the first of its elements' refs in the flow's `stored`
    uint8_t warp, width, element_size;
    uint8_t scalar; // a ts_scalar
    bool is_bulk;   // its lanes are only pieces of what one thread asked for
} flow_access;

static inline uint64_t flow_lane_offset(const flow_access *access, uint32_t lane)
{
    return (uint64_t)ts_lane_offset(&access->offsets, lane);
}

static inline uint16_t flow_thread(const flow_access *access, uint32_t lane)
{
    return (uint16_t)(access->warp * TS_WARP_SIZE + lane);
}

// A value that owes something to memory went to a variable.
typedef struct flow_assignment {
    uint32_t step, mask;
    flow_ref value;
} flow_assignment;

enum { FLOW_MAX_POINTER_VALUES = 8 };

// Where in shared memory a pointer variable has pointed.
typedef struct flow_pointer {
    uint32_t region;
    uint32_t offsets[FLOW_MAX_POINTER_VALUES], count;
    uint32_t step;  // at which it was first set
    uint32_t warps; // that have set it
    bool roams;     // its threads disagree, or it has too many values or regions
} flow_pointer;

// The lanes in which a node is no finite number, and those of them in which it is the cause.
typedef struct flow_taint {
    flow_ref node;
    uint32_t nan, infinite, made;
    const double (*operands)[FLOW_OPERANDS + 1]; // by lane, with the result last; where `made`
    uint8_t operand_count;
} flow_taint;

typedef struct flow_graph {
    const ts_launch *launch;
    const struct flow_code *code;
    uint32_t block;
    TS_VECTOR(flow_node) nodes;
    TS_VECTOR(flow_gather) gathers;
    TS_VECTOR(flow_matrix_step) matrix_steps;
    TS_VECTOR(flow_frame) frames;
    TS_VECTOR(flow_access) accesses; // by step
    TS_VECTOR(flow_ref) stored;
    TS_VECTOR(flow_assignment) assignments; // by step
    TS_VECTOR(flow_taint) taints;           // by node, if they were asked for
    TS_VECTOR(uint32_t) releases;           // the steps at which phases end
    flow_pointer *pointers;                 // per variable
    uint32_t unfollowed; // an instruction at which some data flow was lost, or TS_NONE
    ts_arena arena;
} flow_graph;

// A launch's kernel, made ready to be followed. The error says why it cannot be.
typedef struct flow_code flow_code;
flow_code *ts_flow_prepare(const ts_launch *launch, ts_error *error);
void ts_flow_code_free(flow_code *code);
const flow_rule *ts_flow_rule(const flow_code *code, uint32_t rule);

flow_graph *ts_flow_follow(flow_code *code, ts_timeline *timeline, uint32_t block,
                           bool wants_taints);
// One with no code and no nodes: it says where the accesses went, and nothing of their values.
flow_graph *ts_flow_of_accesses(ts_timeline *timeline, uint32_t block);
void ts_flow_free(flow_graph *flow);
size_t ts_flow_bytes(const flow_graph *flow);

// Some bytes of one lane of a node.
typedef struct flow_value {
    flow_ref node;
    uint8_t lane, bytes;
} flow_value;
typedef TS_VECTOR(flow_value) flow_values;

// Appends the loads and computations that `value` is a copy of.
void ts_flow_sources(const flow_graph *flow, flow_value value, flow_values *sources);
// Appends what a node other than a load took to make those bytes.
void ts_flow_operands(const flow_graph *flow, flow_value value, flow_values *operands);
void ts_flow_matrix_operands(const flow_graph *flow, flow_value value, flow_values *operands);
void ts_flow_push_live(const flow_graph *flow, flow_value value, flow_values *values); // if it is
// What a lane wrote to some bytes of one element of an access, counted within that element.
flow_value ts_flow_stored(const flow_graph *flow, const flow_access *access, uint32_t lane,
                          uint32_t element, uint8_t bytes);
size_t ts_flow_first_access(const flow_graph *flow, uint64_t step); // at that step or later
uint32_t ts_flow_phase(const flow_graph *flow, uint64_t step);
ts_location ts_flow_location(const flow_graph *flow, const flow_node *node);
const flow_taint *ts_flow_taint(const flow_graph *flow, flow_ref node); // or NULL

#endif
