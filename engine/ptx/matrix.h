// The tensor cores' instructions: their shapes and operands, which element of a matrix each lane
// holds, and which memory they cover. The layouts are an H100's.
#ifndef TILESTEP_PTX_MATRIX_H
#define TILESTEP_PTX_MATRIX_H

#include "ptx/module.h"

// name, bits, the scalar that reads one (or the byte that it is in)
#define TS_ELEMENT_TYPES(X)                                                                        \
    X(B1, "b1", 1, B8)                                                                             \
    X(U4, "u4", 4, B8)                                                                             \
    X(S4, "s4", 4, B8)                                                                             \
    X(U8, "u8", 8, U8)                                                                             \
    X(S8, "s8", 8, S8)                                                                             \
    X(S32, "s32", 32, S32)                                                                         \
    X(B16, "b16", 16, B16)                                                                         \
    X(E4M3, "e4m3", 8, B8)                                                                         \
    X(E5M2, "e5m2", 8, B8)                                                                         \
    X(F16, "f16", 16, F16)                                                                         \
    X(BF16, "bf16", 16, BF16)                                                                      \
    X(TF32, "tf32", 32, F32)                                                                       \
    X(F32, "f32", 32, F32)                                                                         \
    X(F64, "f64", 64, F64)

typedef enum ts_element_type {
#define TS_ELEMENT_NAME(name, text, bits, scalar) TS_ELEMENT_##name,
    TS_ELEMENT_TYPES(TS_ELEMENT_NAME)
#undef TS_ELEMENT_NAME
        TS_ELEMENT_TYPE_COUNT,
} ts_element_type;
const char *ts_element_name(ts_element_type type);
uint32_t ts_element_bits(ts_element_type type);
ts_scalar ts_element_scalar(ts_element_type type);

enum {
    TS_LANE_BITS = 5,
    TS_MAX_FRAGMENT_REGISTERS = 128,
    TS_ELEMENT_INDEX_BITS = 7, // a lane holds at most 128 elements of a fragment
    TS_MAX_PIECE_BYTES = 32,
    TS_CHUNK_BYTES = 16,
    TS_MAX_CHUNKS = 1024,
    TS_WARPGROUP_WARPS = 4,
};

typedef struct ts_matrix_place {
    uint16_t row, column;
} ts_matrix_place;

// One warp's matrix. A lane's element `e` is in registers[e / per_register], the lowest bits first.
typedef struct ts_fragment {
    ts_element_type type;
    uint32_t rows, columns;
    const ts_operand *registers; // an input may also be a number
    uint32_t register_count, per_register;
    uint32_t element_count;  // of a lane, with the repeats that wmma's f16 fragments end in
    uint32_t distinct_count; // without them
    // How far each bit of a lane's number, and of an element's, moves its place.
    ts_matrix_place lane_steps[TS_LANE_BITS], element_steps[TS_ELEMENT_INDEX_BITS];

    // An operand of wgmma that is in shared memory has this and no registers.
    const ts_operand *descriptor;
    bool is_transposed; // M or N runs along the bytes, not K
    bool is_negated;
} ts_fragment;

typedef struct ts_fragment_holder {
    uint32_t lane, element;
} ts_fragment_holder;

ts_matrix_place ts_fragment_place(const ts_fragment *fragment, uint32_t lane, uint32_t element);
ts_fragment_holder ts_fragment_holder_of(const ts_fragment *fragment, ts_matrix_place place);

typedef enum ts_matrix_kind {
    TS_MATRIX_LOAD,           // ldmatrix, wmma.load: memory to `d`
    TS_MATRIX_STORE,          // stmatrix, wmma.store: `d` to memory
    TS_MATRIX_MOVE,           // movmatrix: each place of `d` gets the same place of `a`
    TS_MATRIX_MULTIPLY,       // mma, wmma.mma: d = a * b + c
    TS_MATRIX_ASYNC_MULTIPLY, // wgmma.mma_async: the same, and `c` is `d`
} ts_matrix_kind;

typedef struct ts_matrix_instruction {
    ts_matrix_kind kind;
    bool is_wmma;
    uint32_t m, n, k; // as named. A warp does 16 of wgmma's 64 rows, and its fragments have 16.
    ts_fragment d, a, b, c;

    // Loads and stores. The memory is cut into equal pieces, one for each of the first
    // `piece_count` lanes. For ldmatrix and stmatrix the 8x8 matrices stand one below another in
    // `d`, and a piece is the row at that lane's address.
    const ts_operand *address;
    const ts_operand *stride; // wmma's, in elements; NULL for `line_length`
    ts_space space;
    char role;            // of wmma's fragment: 'a', 'b', 'c' or 'd'
    bool is_column_major; // a line of memory is a column of `d`, not a row
    uint32_t line_length; // in elements
    uint32_t piece_count, piece_bytes;
    uint32_t address_align, stride_align; // in bytes

    // Multiplications. With several `products`, which only f16's m8n8k4 has, their matrices stand
    // one below another in a, c and d, and side by side in b.
    uint32_t products;
    const ts_operand *scale_d; // wgmma adds `c` only if this predicate or number is true
    bool saturates;            // .satfinite
    bool is_xor;               // b1's product is xor, not and
    // A sparse `a` has k / 2 columns, and these say where along k each element belongs.
    const ts_operand *metadata; // NULL if it is dense
    uint32_t selector;
} ts_matrix_instruction;

// Whether it is one of the kinds above. wgmma's fence, commit_group and wait_group are not.
bool ts_is_matrix_instruction(const ts_instruction *instruction);
// Returns NULL, or why this form is not supported.
const char *ts_matrix_decode(const ts_instruction *instruction, ts_matrix_instruction *matrix);

// The column of `b` that goes into a place of `d`.
static inline uint32_t ts_matrix_b_column(const ts_matrix_instruction *matrix, ts_matrix_place d)
{
    return matrix->products > 1 ? d.row / matrix->m * matrix->n + d.column : d.column;
}

// The row of `b` that a place of a sparse `a` multiplies, given each lane's metadata.
uint32_t ts_sparse_k(const ts_matrix_instruction *matrix, const uint32_t *metadata,
                     ts_matrix_place a);

// Bytes from the value of a lane's address operand to its piece. `stride` is in elements.
int64_t ts_matrix_piece_offset(const ts_matrix_instruction *matrix, uint32_t lane, int32_t stride);
// Where an element of `d` is among the pieces laid end to end, counted in elements.
uint32_t ts_matrix_memory_index(const ts_matrix_instruction *matrix, ts_matrix_place place);

// What the 64 bits of a wgmma descriptor say, in bytes of the block's shared memory.
typedef struct ts_matrix_descriptor {
    uint32_t start, leading_offset, stride_offset;
    uint32_t swizzle; // 0, 32, 64 or 128
    uint32_t base_offset;
} ts_matrix_descriptor;
ts_matrix_descriptor ts_matrix_descriptor_of(uint64_t bits);

// The shared address of an element of `operand`, which is &matrix->a or &matrix->b. `line` is a's
// row among all 64, or b's column.
uint32_t ts_descriptor_address(const ts_fragment *operand, const ts_matrix_descriptor *descriptor,
                               uint32_t line, uint32_t k);
// The addresses of the 16-byte chunks of `operand` that a warp of the block reads, and their
// number. Laid end to end they are its matrix, line by line, or k by k if it is transposed.
uint32_t ts_descriptor_chunks(const ts_matrix_instruction *matrix, const ts_fragment *operand,
                              uint64_t descriptor, uint32_t warp,
                              uint32_t addresses[TS_MAX_CHUNKS]);

#endif
