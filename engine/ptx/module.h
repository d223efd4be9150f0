// A program: parsed PTX, its debug information, and the sites at which back ends report events.
#ifndef TILESTEP_PTX_MODULE_H
#define TILESTEP_PTX_MODULE_H

#include <string.h>

#include "base/base.h"
#include "base/bounds.h"
#include "ptx/watch.h"

// Recordings store the numbers of ts_space and ts_event_kind: add to the end only.
typedef enum ts_space {
    TS_SPACE_GENERIC,
    TS_SPACE_GLOBAL,
    TS_SPACE_SHARED,
    TS_SPACE_CONST,
    TS_SPACE_LOCAL,
    TS_SPACE_PARAM,
} ts_space;

typedef enum ts_event_kind {
    TS_EVENT_ENTER,    // a kernel or a user's function begins
    TS_EVENT_LINE,     // a source line is about to run, or a loop goes round
    TS_EVENT_CALL,     // just before a call
    TS_EVENT_RETURN,   // just after that call, in the caller
    TS_EVENT_VARIABLE, // a register that holds a variable was written
    TS_EVENT_LOAD,
    TS_EVENT_STORE,
    TS_EVENT_ATOMIC,
    TS_EVENT_FENCE,
    TS_EVENT_ARRIVE, // at a block barrier, before waiting
    TS_EVENT_WARP,   // at __syncwarp, a shuffle or another collective of a warp, before waiting
    TS_EVENT_PRINT,
    TS_EVENT_ABORT, // a failed assert or a trap, which ends the launch
    TS_EVENT_EXIT,
    // No site has the next three kinds.
    TS_EVENT_BAD_ACCESS, // an access was skipped; reported at its load, store or atomic site
    TS_EVENT_RELEASE,    // a barrier opens for the threads that arrived at it
    TS_EVENT_BLOCK_END,  // after the last exit in a block
    TS_EVENT_SYNC,       // a step of an mbarrier, a group of asynchronous work or a cluster
    TS_EVENT_MALLOC,     // of the device heap, once it has given a block
    TS_EVENT_FREE,
    TS_EVENT_WATCH,
    TS_EVENT_KIND_COUNT,
} ts_event_kind;

// name, bytes, how a value of it reads
#define TS_SCALARS(X)                                                                              \
    X(PRED, "pred", 1, BOOL)                                                                       \
    X(B8, "b8", 1, UNSIGNED)                                                                       \
    X(B16, "b16", 2, UNSIGNED)                                                                     \
    X(B32, "b32", 4, UNSIGNED)                                                                     \
    X(B64, "b64", 8, UNSIGNED)                                                                     \
    X(B128, "b128", 16, UNSIGNED)                                                                  \
    X(U8, "u8", 1, UNSIGNED)                                                                       \
    X(U16, "u16", 2, UNSIGNED)                                                                     \
    X(U32, "u32", 4, UNSIGNED)                                                                     \
    X(U64, "u64", 8, UNSIGNED)                                                                     \
    X(S8, "s8", 1, SIGNED)                                                                         \
    X(S16, "s16", 2, SIGNED)                                                                       \
    X(S32, "s32", 4, SIGNED)                                                                       \
    X(S64, "s64", 8, SIGNED)                                                                       \
    X(F16, "f16", 2, FLOAT)                                                                        \
    X(F16X2, "f16x2", 4, UNSIGNED)                                                                 \
    X(BF16, "bf16", 2, BFLOAT)                                                                     \
    X(BF16X2, "bf16x2", 4, UNSIGNED)                                                               \
    X(F32, "f32", 4, FLOAT)                                                                        \
    X(F64, "f64", 8, FLOAT)

typedef enum ts_scalar {
    TS_NO_SCALAR,
#define TS_SCALAR_NAME(name, text, size, kind) TS_##name,
    TS_SCALARS(TS_SCALAR_NAME)
#undef TS_SCALAR_NAME
} ts_scalar;
ts_scalar ts_scalar_named(const char *name); // "f32"
const char *ts_scalar_name(ts_scalar scalar);
uint32_t ts_scalar_size(ts_scalar scalar);
ts_type_kind ts_scalar_kind(ts_scalar scalar);

typedef struct ts_span {
    uint32_t begin, end; // bytes of the PTX text
} ts_span;

// A line of the user's source. `line` is 0 in library code, which has no place of its own.
typedef struct ts_location {
    uint32_t source; // index into the program's sources
    uint32_t line;
} ts_location;

typedef enum ts_operand_kind {
    TS_OPERAND_REGISTER, // `index` into the function's registers
    TS_OPERAND_INTEGER,  // `value`
    TS_OPERAND_FLOAT,    // `value` holds the bits of a float (0f...)
    TS_OPERAND_DOUBLE,   // `value` holds the bits of a double (0d..., 1.5)
    TS_OPERAND_SPECIAL,  // `name`: "%tid.x", "WARP_SZ", or anything else undeclared
    TS_OPERAND_SYMBOL,   // `index` into symbols
    TS_OPERAND_FUNCTION, // `index` into functions
    TS_OPERAND_LABEL,    // `index` into instructions
    TS_OPERAND_LIST,     // `items`: {a, b}, a call's (a, b), or the labels of a branch table
    TS_OPERAND_PAIR,     // `items`: a|b
    TS_OPERAND_SINK,     // _
} ts_operand_kind;

typedef struct ts_operand {
    ts_operand_kind kind;
    bool is_address; // it stood in brackets
    bool negated;    // !%p1
    uint32_t index, count;
    int64_t value; // for a register or a symbol: the offset added to it
    const char *name;
    const struct ts_operand *items;
    ts_span span;
} ts_operand;

typedef struct ts_inlined_call {
    const char *name;
    ts_location call; // its line is 0 if a library makes it
    const struct ts_inlined_call *outer;
} ts_inlined_call;

typedef enum ts_author {
    TS_BY_USER,
    TS_BY_ARITHMETIC_HEADER, // the operators of half, bf16 and fp8
    TS_BY_LIBRARY,
} ts_author;

typedef struct ts_instruction {
    const char *name;             // "ld.global.v4.f32"
    const char *opcode;           // "ld"
    const char *const *modifiers; // "global", "v4", "f32"
    const ts_operand *operands;   // as written, so their number and kinds are unchecked
    uint32_t modifier_count, operand_count;
    uint32_t modifier_bits; // the ts_modifier_bit of each
    uint32_t guard;         // a predicate register, or TS_NONE
    bool guard_negated;
    bool starts_line;    // a .loc directive stands right before it
    uint8_t author;      // a ts_author, whichever line it was inlined at
    uint8_t stack_watch; // a ts_stack_watch
    // Of a watched load: its ts_value_use, and how many aligned bytes make an unwritten value.
    uint8_t loaded_use, loaded_grain;
    uint32_t function;
    const ts_inlined_call *inlined; // the innermost of the user's that it is part of, or NULL
    ts_location location;
    uint32_t first_site, site_count; // in the order in which they report
    uint32_t ptx_line;
    ts_span span; // from the guard to the semicolon; empty for the `ret` added to an open end
} ts_instruction;

// A large module is asked these millions of times, and the answer is nearly always no.
static inline bool ts_has_opcode(const ts_instruction *instruction, const char *opcode)
{
    const char *own = instruction->opcode;
    return own[0] == opcode[0] && own[1] == opcode[1] && !strcmp(own, opcode);
}

static inline uint32_t ts_modifier_bit(const char *modifier)
{
    return *modifier ? 1U << ((unsigned)(modifier[0] * 5 + modifier[1]) % 32) : 1;
}

static inline bool ts_has_modifier(const ts_instruction *instruction, const char *modifier)
{
    if (instruction->modifier_bits & ts_modifier_bit(modifier))
        for (uint32_t i = 0; i < instruction->modifier_count; i++)
            if (instruction->modifiers[i][0] == modifier[0] &&
                !strcmp(instruction->modifiers[i], modifier))
                return true;
    return false;
}

ts_scalar ts_instruction_scalar(const ts_instruction *instruction); // its last type modifier

// The parts of a `call`. `callee` is a function or a register; the lists may be empty.
typedef struct ts_call {
    const ts_operand *callee, *results, *arguments;
    uint32_t result_count, argument_count;
} ts_call;
bool ts_call_parts(const ts_instruction *instruction, ts_call *call); // false if it is no call

typedef struct ts_register {
    const char *name;
    ts_scalar scalar;
} ts_register;

// An address that the loader writes into a symbol's initial bytes.
typedef struct ts_relocation {
    uint64_t offset;
    ts_operand target; // a symbol plus `value`, or a function
    bool generic;      // generic(x), as opposed to x's address in its own space
    uint8_t size;      // bytes written
    uint8_t shift;     // whole bytes dropped from the low end first
} ts_relocation;

// Anything declared in memory: variables, parameters, call arguments and stack frames.
typedef struct ts_symbol {
    const char *name;
    const char *source_name; // "tile"; never NULL
    const ts_type *type;     // never NULL: guessed from its use if there is no debug information
    ts_space space;
    ts_scalar scalar;
    uint32_t function; // in which it is declared, or TS_NONE
    uint32_t align;
    uint64_t size;          // 0 for dynamic shared memory
    uint32_t offset;        // of a kernel's parameter in the launch's parameter bytes
    const uint8_t *initial; // `initial_size` bytes; the rest of a global or constant is zero
    uint64_t initial_size;
    const ts_relocation *relocations;
    uint32_t relocation_count;
    ts_location declared; // line 0 if that is not known
    bool is_internal;     // the compiler's or a library's, such as a string literal
    ts_span span;
} ts_symbol;

// Bytes of a frame that belong to nothing, and hold TS_FILLER: see frame_gaps.c.
typedef struct ts_frame_gap {
    uint32_t offset, size;
} ts_frame_gap;

typedef struct ts_function {
    const char *name;
    const char *source_name; // "twice<int>"; never NULL
    bool is_kernel, is_defined;
    bool is_user;                           // it holds lines of the user's source
    uint32_t first, end;                    // its instructions; the last one never falls through
    const ts_operand *parameters, *results; // symbols or registers
    uint32_t parameter_count, result_count;
    uint32_t parameter_bytes; // of a kernel
    const ts_register *registers;
    uint32_t register_count;
    const struct ts_address_base *bases; // per register: see address_base.h
    uint32_t frame;                      // the local symbol that holds its variables, or TS_NONE
    uint32_t enter_site;                 // reports before its first instruction; or TS_NONE
    uint32_t max_threads;                // from __launch_bounds__, or 0
    uint32_t cluster[3];                 // from __cluster_dims__, or zeros
    const ts_operand *const *mentions;   // its instructions' operands that are functions or symbols
    uint32_t mention_count;
    bool calls_pointer, may_recurse; // the latter also by way of what it calls
    uint32_t first_variable, variable_count;
    const struct ts_frame_index *frame_index; // NULL with no variable
    const ts_frame_gap *gaps;                 // in order
    uint32_t gap_count, gap_bytes;
    bool has_unwritten;     // some variable starts unwritten
    bool may_leak_frame;    // a pointer into its frame may outlive the call
    bool may_dangle;        // one may outlive its variable or temporary within the call
    uint32_t watched_slots; // see ts_watch
    ts_location location;
    ts_span span, body; // `body` runs from brace to brace
} ts_function;

// A local variable or a parameter of a user's function.
typedef struct ts_variable {
    const char *name;
    const ts_type *type;
    uint32_t key; // names it in recordings: the offset of its debug entry
    uint32_t function;
    uint32_t scope_first, scope_end; // the instructions in which its name is in scope
    uint32_t source, line;
    bool is_parameter;
    bool starts_unwritten; // it is in the frame and has no initialiser, so ENTER fills it
    uint32_t frame_offset; // where it lives in the function's frame; TS_NONE if in registers
    // What a variable in registers holds until its first event, if anything:
    uint32_t kernel_parameter; // a symbol, or TS_NONE
    const uint8_t *constant;   // type->size bytes, or NULL
} ts_variable;

typedef enum ts_memory_order {
    TS_MEMORY_PLAIN,
    TS_MEMORY_VOLATILE,
    TS_MEMORY_RELAXED,
    TS_MEMORY_ACQUIRE,
    TS_MEMORY_RELEASE,
    TS_MEMORY_ACQ_REL,
    TS_MEMORY_SEQ_CST,
} ts_memory_order;

typedef enum ts_scope { TS_SCOPE_BLOCK, TS_SCOPE_CLUSTER, TS_SCOPE_GPU, TS_SCOPE_SYSTEM } ts_scope;

// Who makes an access. Any agent but the thread works on while the thread that issued it goes on.
typedef enum ts_agent {
    TS_AGENT_THREAD,
    TS_AGENT_COPY,  // cp.async
    TS_AGENT_BULK,  // cp.async.bulk, cp.reduce.async.bulk and their tensor forms: the async proxy
    TS_AGENT_STORE, // st.async and red.async
    TS_AGENT_WGMMA, // reads its operands through the async proxy
} ts_agent;

// What a site does for a copy.
typedef enum ts_copy_role {
    TS_COPY_NONE,
    TS_COPY_READ,   // a LOAD of a whole piece
    TS_COPY_WRITE,  // a STORE of one
    TS_COPY_EDGE,   // one byte of global memory, of a piece that is only partly copied
    TS_COPY_SIGNAL, // the TS_SYNC_COMPLETE_TX that ends it
} ts_copy_role;

typedef enum ts_sync {
    TS_SYNC_NONE,
    // Of the groups of the site's agent. cp.async.wait_all is a commit and then a wait.
    TS_SYNC_COMMIT_GROUP,
    TS_SYNC_WAIT_GROUP,
    TS_SYNC_WAIT_GROUP_READ, // only until the sources have been read
    TS_SYNC_WGMMA_FENCE,
    TS_SYNC_PROXY_FENCE, // `operation`: "async", "tensormap" or "alias"; `space`, if it names one
    TS_SYNC_CLUSTER_ARRIVE,
    TS_SYNC_CLUSTER_WAIT,
    // Of the mbarrier at `address`. arrive.expect_tx is an EXPECT_TX and then an ARRIVE.
    TS_SYNC_INIT,
    TS_SYNC_INVALIDATE,
    TS_SYNC_ARRIVE,
    TS_SYNC_ARRIVE_DROP,
    TS_SYNC_EXPECT_TX,
    TS_SYNC_COMPLETE_TX,
    TS_SYNC_AWAIT_COPIES,        // the phase also waits for the thread's cp.asyncs so far
    TS_SYNC_ARRIVE_AFTER_COPIES, // .noinc: one of the expected arrivals, once they are done
    TS_SYNC_WAIT,
} ts_sync;

// How the hardware makes an access to shared memory, where that is not as the PTX has it. The
// filter takes this as a word.
typedef struct ts_request_shape {
    uint8_t merged_width, merged_offset; // of the wider access that it is part of, or zeros
    uint8_t line_pieces; // of a fragment, which is read one column of pieces at a time
    bool is_free;        // an earlier part bears the cost
} ts_request_shape;

// A place at which both back ends report an event. An instruction's sites stand in this order:
// LINE, which ignores the guard; WATCHes; the instruction's own; RETURN; VARIABLEs.
typedef struct ts_site {
    ts_event_kind kind;
    uint32_t instruction, function;
    ts_location location;
    bool full_only; // left out at TS_DETAIL_CHECK
    uint32_t width; // bytes per lane of the event's data
    uint32_t part;  // which of the instruction's own sites it is

    // VARIABLE: the low `width` bytes of `source_register` go to `variable_offset`.
    uint32_t variable, variable_offset, source_register;

    // WATCH: reported by the lanes whose `source_register`, unsigned, is `limit` or more, with its
    // `width` bytes as data; or by all, with none, if `width` is 0. It ignores the guard.
    const ts_watch *watch; // NULL if a recording has a site that is no longer placed
    uint64_t limit;

    // LOAD, STORE, ATOMIC. FENCE and SYNC have `memory_order` and `scope`.
    const ts_operand *address; // or a tensor map with coordinates, or a wgmma descriptor
    const ts_operand *value;   // the destination, or what is stored; NULL for `red` and copies
    ts_space space;
    bool names_cluster; // .shared::cluster. A generic address can reach another block too.
    bool is_matrix;     // of an instruction that matrix.h describes
    ts_agent agent;
    ts_copy_role copy_role;
    ts_scalar scalar; // of one vector element
    ts_memory_order memory_order;
    ts_scope scope;
    // The variable that the address derives from, where known: the access must stay inside bytes
    // [base_offset, base_offset + base_size) of this symbol. A size of 0 means all of its region,
    // which for a pointer parameter is the one that it points into, if any.
    uint32_t base_symbol, base_offset, base_size;
    // If not 0, all that the access need be aligned to. An optimiser keeps a local array in
    // registers or aligns it for its widest access, where -G aligns it for its elements.
    uint32_t piece_bytes;
    ts_request_shape request;

    // ATOMIC, and the STORE of an asynchronous reduction: "add", "cas"...
    // ARRIVE: "sync", "arrive" (which does not wait) or "red".  ABORT: "assert" or "trap".
    // WARP: "sync", "idx", "up", "down", "bfly", or else the opcode: "vote", "elect", "mma"...
    // FENCE: "mbarrier_init" if it orders nothing else.
    const char *operation;
    const ts_operand *barrier, *barrier_threads; // ARRIVE; the second may be NULL
    const ts_operand *members;                   // WARP: the mask operand; NULL for the whole warp

    ts_sync sync;
    uint32_t groups_left;     // that a wait for groups allows to stay pending
    const ts_operand *amount; // an mbarrier's count, bytes, parity or state; NULL for a count of 1
} ts_site;

static inline uint32_t ts_request_word(const ts_site *site)
{
    const ts_request_shape *shape = &site->request;
    return shape->merged_width | shape->merged_offset << 8 | shape->line_pieces << 16 |
           (uint32_t)shape->is_free << 24;
}

typedef struct ts_source {
    const char *path; // relative, as the PTX names it
    const char *text; // UTF-8 as the user saved it, less a BOM
    size_t size;
} ts_source;

// What a recording keeps of a site, so that it outlives changes to where sites are placed.
typedef struct ts_site_key {
    uint32_t kind, instruction;
    uint32_t variable_key, variable_offset, source_register; // of a VARIABLE or a WATCH, else 0
} ts_site_key;

// Everything that a program is made from, and all that a recording stores of it.
typedef struct ts_module_input {
    const char *ptx;
    size_t ptx_size;
    const char *debug_ptx; // a -G build of the same source, to lend an optimised one its types
    size_t debug_ptx_size;
    const ts_source *sources; // the user's files; with none, or one *.ptx, the PTX is the source
    uint32_t source_count;
    const ts_site_key *site_keys; // NULL to place the sites anew
    uint32_t site_key_count;
    const char *toolkit; // "13.0.88", or ""
} ts_module_input;

// Where the PTX came from, if not from a CUDA program. It chooses words, and little else.
typedef enum ts_dialect {
    TS_DIALECT_CUDA,
    TS_DIALECT_PYTORCH,
    TS_DIALECT_CUPY,
    TS_DIALECT_NUMBA,
    TS_DIALECT_TRITON,
    TS_DIALECT_OPENCL
} ts_dialect;

typedef struct ts_module {
    ts_module_input input; // a copy, with its site keys filled in
    const char *code; // the PTX that runs, and that spans are of: the input's, with gaps in frames
    size_t code_size;
    const ts_source *sources;
    ts_function *functions;
    ts_instruction *instructions;
    ts_symbol *symbols;
    ts_variable *variables;
    ts_site *sites;
    uint32_t source_count, function_count, instruction_count, symbol_count, variable_count,
        site_count;
    uint32_t watched_groups; // see ts_watch
    uint32_t arch;           // 80 for sm_80
    ts_dialect dialect;
    bool is_debug;             // built with -G
    bool may_hand_over_locals; // a pointer into a frame may be given to another thread
    uint64_t cost;             // of reading it, as TS_MAX_MODULE_COST counts
    ts_arena arena;
} ts_module;

ts_module *ts_module_read(const ts_module_input *input, ts_error *error);
void ts_module_free(ts_module *module);

// By source name, with or without template arguments, or by mangled name. NULL names the only
// kernel. On failure it returns TS_NONE, and the error lists the kernels.
uint32_t ts_find_kernel(const ts_module *module, const char *name, ts_error *error);

// Only a -G build of a source keeps the evidence of a fault in a local variable or an index.
bool ts_keeps_locals(const ts_module *module);

// These mark what `kernel` can reach. The caller frees the array.
bool *ts_reachable_functions(const ts_module *module, uint32_t kernel);
bool *ts_reachable_symbols(const ts_module *module, uint32_t kernel);
// Whether those functions, or any for NULL, read what may be a flag outside shared memory.
bool ts_may_poll(const ts_module *module, const bool *functions);
bool ts_may_recurse(const ts_module *module, uint32_t function); // from any, if that is TS_NONE

// The variable that holds a byte of a function's frame, or NULL.
const ts_variable *ts_variable_in_frame(const ts_function *function, uint64_t offset);
bool ts_is_past_scope(const ts_module *module, const ts_variable *variable, uint32_t instruction);
const ts_frame_gap *ts_gap_in_frame(const ts_function *function, uint64_t offset); // or NULL
// The variable on the stack that a site's accesses must stay inside, or NULL if none is known.
const ts_variable *ts_local_aimed_at(const ts_module *module, uint32_t site);

// One line of a source, without its line end. Empty if there is no such line.
const char *ts_source_line(const ts_source *source, uint32_t line, size_t *length);

#endif
