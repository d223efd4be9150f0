// What the decoders of the instruction families have to work with.
#ifndef TILESTEP_SIM_DECODER_H
#define TILESTEP_SIM_DECODER_H

#include "sim/actions.h"
#include "sim/computations.h"

typedef struct sim_decoder sim_decoder;
typedef void sim_family(sim_decoder *decoder); // turns the current instruction into ops

// A row of the opcode table.
typedef struct sim_form {
    const char *opcode;
    // Such as "{ftz} lo|hi s32": braces for optional, bars for choice. A last "*" takes any others,
    // which the family must then check.
    const char *modifiers;
    sim_family *decode;
    sim_compute *compute;
    uint32_t variant;
} sim_form;

const sim_form *ts_sim_forms(size_t *count);
const sim_form *ts_sim_find_form(const ts_instruction *instruction); // NULL if there is none
sim_mode ts_sim_instruction_mode(const ts_instruction *instruction);

// Where a parameter or a local variable of the current function lives.
typedef struct sim_home {
    sim_ref rows;          // the first of a parameter's, which hold eight bytes each; or SIM_ZERO
    uint32_t stack_offset; // in the frame
    bool is_on_stack;
} sim_home;

typedef struct sim_slot_byte sim_slot_byte;

struct sim_decoder {
    const ts_module *module;
    sim_code *code;
    sim_listing *listing;
    ts_names constants, forms; // by their bytes, and by instruction name
    ts_arena arena;
    sim_home *homes; // per symbol
    ts_error *error;
    bool is_too_large; // `error` says how

    const ts_function *function;
    sim_ref *registers;
    uint32_t row_count;
    sim_ref carry, stack_base, saved_stack; // SIM_ZERO where the function has no use for one
    sim_slot_byte *slot_bytes;
    uint32_t slot_byte_count;

    const ts_instruction *instruction;
    const ts_operand *operands;
    const sim_form *form;
    sim_mode mode;
    uint32_t site, site_count; // the instruction's own: the first or TS_NONE, and how many
    const char *refusal;       // why it cannot run, or NULL
};

// operands.c. After a refusal these go on returning harmless values, and the instruction becomes
// an op that ends the launch.
void ts_sim_refuse(sim_decoder *decoder, const char *format, ...) TS_PRINTF(2);
bool ts_sim_expect_operands(sim_decoder *decoder, uint32_t least, uint32_t most);
sim_ref ts_sim_new_rows(sim_decoder *decoder, uint64_t count);
sim_ref ts_sim_number(sim_decoder *decoder, uint64_t value);
sim_ref ts_sim_symbol_address(sim_decoder *decoder, uint32_t symbol, uint64_t offset);
sim_ref ts_sim_source(sim_decoder *decoder, const ts_operand *operand);
sim_ref ts_sim_destination(sim_decoder *decoder, const ts_operand *operand);
// Both halves of `a|b`, or a lone destination and a row that nobody reads.
void ts_sim_destination_pair(sim_decoder *decoder, const ts_operand *operand, sim_ref pair[2]);
// The rows of a vector or a lone value. One of type b128 takes two.
void ts_sim_elements(sim_decoder *decoder, const ts_operand *operand, bool written, sim_ref *rows,
                     uint32_t count);
// The rows of a list of any length, or of a lone value, in the code's arena.
sim_ref *ts_sim_element_list(sim_decoder *decoder, const ts_operand *operand, bool written,
                             uint32_t *count);
// The generic address of an operand in brackets, which is one of `space`.
sim_ref ts_sim_generic_address(sim_decoder *decoder, const ts_operand *address, ts_space space);
sim_ref ts_sim_parameter_rows(sim_decoder *decoder, uint32_t symbol);
uint32_t ts_sim_rows_taken(const sim_decoder *decoder, const ts_operand *parameter);

SIM_INLINE sim_ref sim_row_after(sim_ref first, uint64_t count)
{
    return first + (sim_ref)count * SIM_BANK_COUNT;
}

// These add an op to the current instruction. Unless the op names a type, it has the instruction's
// mode. It reports at the instruction's site if that is of the kind given.
void ts_sim_emit(sim_decoder *decoder, sim_op op);
void ts_sim_emit_at_site(sim_decoder *decoder, sim_op op, ts_event_kind kind);
// These report at the instruction's first site, of whatever kind. If that is a load, a store or an
// atomic, in[SIM_ADDRESS] is its generic address. The extension's arrays are in the code's arena.
void ts_sim_emit_extended(sim_decoder *decoder, sim_op op, sim_extension extension);
// The op's action runs once, when all the warp's lanes have come, or all that ever will.
void ts_sim_emit_warp_wide(sim_decoder *decoder, sim_op op, sim_extension extension);
void ts_sim_emit_move(sim_decoder *decoder, sim_ref to, sim_ref from);
sim_ref ts_sim_emit_value(sim_decoder *decoder, sim_op op); // into a new row

// slots.c. The first fills in `slot_bytes` for the current function, and the caller frees them.
void ts_sim_find_slots(sim_decoder *decoder);
// The row that stands for what the current load or store names, or SIM_ZERO if that is in memory.
sim_ref ts_sim_slot_row(sim_decoder *decoder);

// simplify.c: shortens the current function, whose ops run from `first` to the listing's end.
void ts_sim_simplify(sim_decoder *decoder, uint32_t first, uint32_t fixed_rows);

// decode_values.c
sim_family ts_decode_unary, ts_decode_binary, ts_decode_ternary, ts_decode_move, ts_decode_resize,
    ts_decode_setp, ts_decode_set, ts_decode_slct, ts_decode_bfi, ts_decode_lop3, ts_decode_carry,
    ts_decode_packed;
// decode_memory.c
ts_space ts_sim_named_space(const ts_instruction *instruction); // the first that it names
sim_family ts_decode_load, ts_decode_store, ts_decode_atomic, ts_decode_alloca,
    ts_decode_save_stack, ts_decode_restore_stack, ts_decode_policy;
// decode_control.c
uint32_t ts_sim_label(sim_decoder *decoder, const ts_operand *operand); // its instruction
sim_family ts_decode_branch, ts_decode_branch_table, ts_decode_call, ts_decode_return,
    ts_decode_exit, ts_decode_trap, ts_decode_sleep, ts_decode_nothing, ts_decode_barrier,
    ts_decode_collective, ts_decode_active_mask;

#endif
