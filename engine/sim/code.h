// A kernel and all that it can call, decoded into ops on rows.
#ifndef TILESTEP_SIM_CODE_H
#define TILESTEP_SIM_CODE_H

#include "sim/lanes.h"

// A row is named by its bank, in the low bits, and its index there. A function's frame starts with
// its results and its parameters, which a caller reaches through SIM_CALLEE. SIM_SAVED has the
// inputs of an op that runs later than it was issued.
typedef uint32_t sim_ref;
enum { SIM_CONSTANT, SIM_FRAME, SIM_CALLEE, SIM_SAVED, SIM_BANK_COUNT };
#define SIM_REF(bank, index) ((sim_ref)((index)*SIM_BANK_COUNT + (bank)))
#define SIM_BANK(ref) ((ref) % SIM_BANK_COUNT)
#define SIM_INDEX(ref) ((ref) / SIM_BANK_COUNT)
#define SIM_ZERO SIM_REF(SIM_CONSTANT, 0) // what a ref is until it is set

#define SIM_MAX_CONSTANTS (1 << 18)
#define SIM_MAX_ELEMENTS 8 // of a vector

// The inputs of a load, a store or an atomic.
enum { SIM_ADDRESS, SIM_STACK_BASE, SIM_VALUES };
// The inputs of a warp operation.
enum { SIM_MEMBERS, SIM_OFFERED, SIM_SOURCE_LANE, SIM_SEGMENT };
// The inputs of a barrier.
enum { SIM_BARRIER, SIM_THREADS, SIM_PREDICATE };

typedef struct sim_op sim_op;
typedef struct sim_turn sim_turn;

// Does what is more than computing. Returns true to go on after the op at which the path then
// stands, or false if it has moved, split or stopped the path and the scheduler must look again.
typedef bool sim_action(sim_turn *turn, const sim_op *op);

// What an op has that is too large for it. It lives in the code's arena.
typedef struct sim_extension {
    sim_action *when_whole; // what ts_do_warp_wide does once the warp's lanes are together
    sim_ref *in, *out;      // any number of rows besides the op's own; a row may be in both
    uint32_t in_count, out_count;
    const void *details; // the action knows what they are
} sim_extension;

struct sim_op {
    sim_action *action;   // NULL if it only computes out[0] from in[0] to in[2]
    sim_compute *compute; // also how an atomic or a reduction combines values
    sim_ref in[SIM_VALUES + SIM_MAX_ELEMENTS], out[SIM_MAX_ELEMENTS];
    const sim_extension *extension; // or NULL
    sim_mode mode;
    uint64_t offset; // added to an address
    uint32_t target; // the op that a branch goes to; the site of a call
    uint32_t site;   // or TS_NONE
    uint32_t stop;   // TS_SIM_STOP of the site's kind
    uint32_t instruction;
    uint32_t base_offset, base_size; // the bytes from SIM_STACK_BASE that an access must stay in
    uint8_t out_count, element_count;
    uint8_t width;       // bytes that an access moves per lane
    uint8_t piece_bytes; // as in its site
    bool may_be_on_stack;
    uint8_t stack_watch; // a ts_stack_watch
    uint8_t space;       // that an access names
};

SIM_INLINE size_t sim_input_count(const sim_op *op)
{
    return TS_COUNT(op->in) + (op->extension ? op->extension->in_count : 0);
}

SIM_INLINE sim_ref *sim_input(sim_op *op, size_t i)
{
    return i < TS_COUNT(op->in) ? &op->in[i] : &op->extension->in[i - TS_COUNT(op->in)];
}

SIM_INLINE size_t sim_output_count(const sim_op *op)
{
    return op->out_count + (op->extension ? op->extension->out_count : 0);
}

SIM_INLINE sim_ref *sim_output(sim_op *op, size_t i)
{
    return i < op->out_count ? &op->out[i] : &op->extension->out[i - op->out_count];
}

typedef struct sim_routine {
    uint32_t first;     // op; TS_NONE if the kernel cannot reach this function
    uint32_t row_count; // of its frame
} sim_routine;

// The code at one level of detail, without the ops that would report nothing there.
typedef struct sim_listing {
    TS_VECTOR(sim_op) ops;
    sim_routine *routines; // per function of the program
} sim_listing;

// A constant row that each launch sets to a variable's address plus `value`.
typedef struct sim_constant {
    uint64_t value;
    uint32_t symbol; // TS_NONE for a plain number
} sim_constant;

typedef struct sim_code {
    const ts_module *module;
    sim_listing listings[TS_DETAIL_OUTPUT + 1];
    TS_VECTOR(sim_constant) constants;
    TS_VECTOR(sim_op) setup; // compute further constants from those
    sim_row *constant_rows;  // for a reader of the code that has no machine
    uint32_t callee_rows;    // the most that any call passes
    bool has_alloca;
    ts_arena arena;
} sim_code;

// Fails only for a kernel that is too large. An instruction that is not supported becomes an op
// that ends the launch.
sim_code *ts_sim_decode(const ts_module *module, uint32_t kernel, ts_error *error);
const sim_listing *ts_sim_listing(sim_code *code, ts_detail detail);
void ts_sim_code_free(sim_code *code);

// Lets values that are never needed together share a row, and returns how many rows remain. The
// first `fixed` of the `count` rows keep their places.
uint32_t ts_sim_share_rows(sim_op *ops, uint32_t first, uint32_t end, uint32_t fixed,
                           uint32_t count);

// Appends "k.cu:12", or the line of the PTX for an instruction with no place in the source.
void ts_sim_describe_place(const ts_module *module, uint32_t instruction, ts_buffer *text);

sim_row *ts_sim_allocate_rows(size_t count); // zeroed; NULL if memory is short

#endif
