// The rows of the opcode table for the tensor cores, and for their fp8 numbers.
#ifndef TILESTEP_SIM_TENSOR_FORMS_H
#define TILESTEP_SIM_TENSOR_FORMS_H

#include "ptx/matrix.h"
#include "sim/decoder.h"

sim_family ts_decode_matrix, ts_decode_fp8;
// convert.c. Their variant is the fp8 type's ts_element_type.
sim_compute ts_op_floats_to_fp8, ts_op_halves_to_fp8, ts_op_fp8_to_halves;

// clang-format off
#define TENSOR_FORMS                                                                               \
    {"ldmatrix", "*", ts_decode_matrix},                                                           \
    {"stmatrix", "*", ts_decode_matrix},                                                           \
    {"movmatrix", "*", ts_decode_matrix},                                                          \
    {"mma", "*", ts_decode_matrix},                                                                \
    {"wmma", "*", ts_decode_matrix},                                                               \
    {"wgmma", "mma_async *", ts_decode_matrix},                                                    \
    {"cvt", "rn satfinite {relu} e4m3x2|e5m2x2 f32", ts_decode_fp8, ts_op_floats_to_fp8},          \
    {"cvt", "rn satfinite {relu} e4m3x2|e5m2x2 f16x2", ts_decode_fp8, ts_op_halves_to_fp8},        \
    {"cvt", "rn {relu} f16x2 e4m3x2|e5m2x2", ts_decode_fp8, ts_op_fp8_to_halves}
// clang-format on

#endif
