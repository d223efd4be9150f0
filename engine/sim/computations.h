// Every computation that the opcode table can name.
#ifndef TILESTEP_SIM_COMPUTATIONS_H
#define TILESTEP_SIM_COMPUTATIONS_H

#include "sim/lanes.h"

// integer.c
sim_compute ts_op_add, ts_op_subtract, ts_op_add_saturated, ts_op_subtract_saturated, ts_op_negate,
    ts_op_absolute, ts_op_minimum, ts_op_maximum, ts_op_multiply_add, ts_op_multiply_add_wide,
    ts_op_multiply_add_high, ts_op_multiply_add_24, ts_op_divide, ts_op_remainder,
    ts_op_add_difference, ts_op_dot_bytes, ts_op_dot_halves, ts_op_compare, ts_op_add_with_carry,
    ts_op_carry, ts_op_increment, ts_op_decrement, ts_op_compare_and_swap, ts_op_exchange,
    ts_op_packed, ts_op_pack_saturated;

// bits.c
sim_compute ts_op_move, ts_op_select, ts_op_and, ts_op_or, ts_op_xor, ts_op_not, ts_op_is_zero,
    ts_op_truth_table, ts_op_shift_left, ts_op_add_scaled, ts_op_shift_right, ts_op_funnel_left,
    ts_op_funnel_right, ts_op_count_ones, ts_op_leading_zeros, ts_op_find_top_bit,
    ts_op_find_nth_one, ts_op_reverse, ts_op_extract_field, ts_op_insert_field, ts_op_bit_mask,
    ts_op_extend_from, ts_op_permute, ts_op_get_part, ts_op_set_part;

// floating.c
sim_compute ts_op_add_f32, ts_op_subtract_f32, ts_op_multiply_f32, ts_op_fma_f32, ts_op_divide_f32,
    ts_op_compare_f32, ts_op_add_f64, ts_op_subtract_f64, ts_op_multiply_f64, ts_op_fma_f64,
    ts_op_global_add_f64, ts_op_compare_f64, ts_op_float_add, ts_op_float_subtract,
    ts_op_float_multiply, ts_op_float_fma, ts_op_float_divide, ts_op_float_divide_fast,
    ts_op_float_negate, ts_op_float_absolute, ts_op_float_minimum, ts_op_float_maximum,
    ts_op_float_compare, ts_op_float_test, ts_op_copy_sign, ts_op_reciprocal, ts_op_square_root,
    ts_op_reciprocal_root, ts_op_sine, ts_op_cosine, ts_op_log2, ts_op_exp2, ts_op_tanh,
    ts_op_coarse_reciprocal, ts_op_coarse_reciprocal_root;

// convert.c
sim_compute ts_op_extend, ts_op_convert_integer, ts_op_s32_to_f32, ts_op_bf16_to_f32,
    ts_op_integer_to_float, ts_op_float_to_integer, ts_op_convert_float, ts_op_convert_pair,
    ts_op_to_tf32, ts_op_to_generic, ts_op_from_generic, ts_op_is_in_space;

// The variants of ts_op_permute.
enum {
    SIM_PERMUTE_ANY,
    SIM_PERMUTE_FORWARD,
    SIM_PERMUTE_BACKWARD,
    SIM_PERMUTE_REPLICATE_8,
    SIM_PERMUTE_CLAMP_LEFT,
    SIM_PERMUTE_CLAMP_RIGHT,
    SIM_PERMUTE_REPLICATE_16,
};

// The classes of floats, of which the variant of ts_op_float_test is a set.
enum { SIM_IS_NORMAL = 1, SIM_IS_SUBNORMAL = 2, SIM_IS_INFINITE = 4, SIM_IS_NAN = 8 };

#endif
