// Reads the modifiers and operands of a matrix instruction.
#include "ptx/matrix.h"

#include <stdlib.h>
#include <string.h>

#include "ptx/matrix_layout.h"

static const char unknown_form[] = "it has no such shape or types on GPUs up to Hopper";
static const char needs_blackwell[] = "this form needs a Blackwell GPU";
static const char bad_operands[] = "its operands do not fit its shape";

// What the modifiers say, in whatever order they stand.
typedef struct wording {
    ts_element_type types[4];
    bool is_column_major[2];
    uint32_t type_count, layout_count;
    uint32_t count; // of ldmatrix's matrices
    bool is_transposed, is_sparse;
} wording;

static bool is_one_of(const char *word, const char *const *words)
{
    while (*words && (word[0] != **words || strcmp(word, *words) != 0))
        words++;
    return *words;
}
#define IS_ONE_OF(word, ...) is_one_of(word, (const char *const[]){__VA_ARGS__, NULL})

bool ts_is_matrix_instruction(const ts_instruction *instruction)
{
    if (ts_has_opcode(instruction, "wgmma"))
        return ts_has_modifier(instruction, "mma_async");
    return IS_ONE_OF(instruction->opcode, "ldmatrix", "stmatrix", "movmatrix", "mma", "wmma");
}

static uint32_t read_extent(const char **text, char letter)
{
    if (**text != letter)
        return 0;
    char *end;
    unsigned long extent = strtoul(*text + 1, &end, 10);
    *text = end;
    return (uint32_t)TS_MIN(extent, 1UL << 12);
}

static bool read_shape(const char *word, ts_matrix_instruction *matrix)
{
    uint32_t m = read_extent(&word, 'm'), n = read_extent(&word, 'n'), k = read_extent(&word, 'k');
    if (!m || !n || *word)
        return false;
    matrix->m = m;
    matrix->n = n;
    matrix->k = k;
    return true;
}

static bool read_type(const char *word, wording *words)
{
    for (ts_element_type type = 0; type < TS_ELEMENT_TYPE_COUNT; type++) {
        if (strcmp(word, ts_element_name(type)) == 0 && words->type_count < 4) {
            words->types[words->type_count++] = type;
            return true;
        }
    }
    return false;
}

static bool read_modifier(const char *word, wording *words, ts_matrix_instruction *matrix)
{
    if (IS_ONE_OF(word, "row", "col") && words->layout_count < 2)
        words->is_column_major[words->layout_count++] = word[0] == 'c';
    else if (IS_ONE_OF(word, "x1", "x2", "x4"))
        words->count = (uint32_t)(word[1] - '0');
    else if (IS_ONE_OF(word, "trans"))
        words->is_transposed = true;
    else if (IS_ONE_OF(word, "sp", "sp::ordered_metadata"))
        words->is_sparse = true;
    else if (IS_ONE_OF(word, "a", "b", "c", "d"))
        matrix->role = word[0];
    else if (IS_ONE_OF(word, "shared", "shared::cta", "global"))
        matrix->space = word[0] == 's' ? TS_SPACE_SHARED : TS_SPACE_GLOBAL;
    else if (IS_ONE_OF(word, "satfinite"))
        matrix->saturates = true;
    else if (IS_ONE_OF(word, "xor"))
        matrix->is_xor = true;
    else
        return read_shape(word, matrix) || read_type(word, words) ||
               IS_ONE_OF(word, "sync", "aligned", "load", "store", "mma", "mma_async", "and",
                         "popc", "rn", "rz", "rm", "rp");
    return true;
}

static bool is_blackwell_modifier(const char *word)
{
    return strncmp(word, "kind::", strlen("kind::")) == 0 ||
           IS_ONE_OF(word, "block_scale", "b8", "b8x16", "e2m1", "e2m3", "e3m2");
}

static bool is_value(const ts_operand *operand)
{
    return operand->kind != TS_OPERAND_LIST && operand->kind != TS_OPERAND_PAIR &&
           !operand->is_address;
}

static bool take_registers(ts_fragment *fragment, const ts_operand *operand)
{
    bool is_list = operand->kind == TS_OPERAND_LIST;
    fragment->registers = is_list ? operand->items : operand;
    if ((is_list ? operand->count : 1) != fragment->register_count)
        return false;
    for (uint32_t i = 0; i < fragment->register_count; i++)
        if (!is_value(&fragment->registers[i]))
            return false;
    return true;
}

// Takes the fragment and the address, of which a store names the address first.
static const char *take_transfer(const ts_instruction *instruction, ts_matrix_instruction *matrix)
{
    bool is_store = matrix->kind == TS_MATRIX_STORE;
    if (instruction->operand_count < 2 || instruction->operand_count > 2U + matrix->is_wmma)
        return bad_operands;
    matrix->address = &instruction->operands[!is_store];
    matrix->stride = instruction->operand_count > 2 ? &instruction->operands[2] : NULL;
    bool fits = take_registers(&matrix->d, &instruction->operands[is_store]) &&
                matrix->address->is_address && matrix->address->kind != TS_OPERAND_LIST &&
                (!matrix->stride || is_value(matrix->stride));
    return fits ? NULL : bad_operands;
}

static const char *decode_8x8(const ts_instruction *instruction, const wording *words,
                              ts_matrix_instruction *matrix)
{
    bool is_move = matrix->kind == TS_MATRIX_MOVE;
    uint32_t count = is_move ? words->is_transposed : words->count;
    if (matrix->m != 8 || matrix->n != 8 || matrix->k || !count || words->type_count != 1 ||
        words->types[0] != TS_ELEMENT_B16 || matrix->space == TS_SPACE_GLOBAL)
        return unknown_form;
    matrix->d = (ts_fragment){TS_ELEMENT_B16, 8 * count, 8};
    ts_lay_out_8x8(&matrix->d, words->is_transposed);
    if (is_move) {
        matrix->a = (ts_fragment){TS_ELEMENT_B16, 8, 8};
        ts_lay_out_8x8(&matrix->a, false);
        bool fits = instruction->operand_count == 2 &&
                    take_registers(&matrix->d, &instruction->operands[0]) &&
                    take_registers(&matrix->a, &instruction->operands[1]);
        return fits ? NULL : bad_operands;
    }
    matrix->line_length = 8;
    matrix->piece_count = matrix->d.rows;
    matrix->piece_bytes = matrix->address_align = matrix->stride_align = TS_CHUNK_BYTES;
    return take_transfer(instruction, matrix);
}

static bool is_integer(ts_element_type type)
{
    return type <= TS_ELEMENT_S32;
}

static bool accumulates(ts_element_type sum, ts_element_type factor)
{
    if (factor == TS_ELEMENT_S32 || factor == TS_ELEMENT_B16 || factor == TS_ELEMENT_F32)
        return false;
    if (is_integer(factor) || factor == TS_ELEMENT_F64)
        return sum == (is_integer(factor) ? TS_ELEMENT_S32 : TS_ELEMENT_F64);
    return sum == TS_ELEMENT_F32 || (sum == TS_ELEMENT_F16 && factor <= TS_ELEMENT_F16);
}

static bool has_wmma_shape(const ts_matrix_instruction *matrix, ts_element_type factor)
{
    uint32_t bits = ts_element_bits(factor), m = matrix->m, n = matrix->n, k = matrix->k;
    if (bits == 8 || bits == 16)
        return k == 16 && m * n == 256 && m >= 8 && n >= 8 && (bits == 16 || is_integer(factor));
    if (bits == 32)
        return m == 16 && n == 16 && k == 8;
    return m == 8 && n == 8 && k == (bits == 64 ? 4 : 128 / bits);
}

static bool has_mma_shape(const ts_matrix_instruction *matrix, ts_element_type factor)
{
    uint32_t row_bits = matrix->a.columns * ts_element_bits(factor);
    if (matrix->kind == TS_MATRIX_ASYNC_MULTIPLY)
        return matrix->m == 64 && matrix->n % 8 == 0 && matrix->n <= 256 && row_bits == 256 &&
               factor != TS_ELEMENT_F64 && ts_element_bits(factor) != 4;
    if (matrix->n != 8 || (matrix->m != 8 && matrix->m != 16))
        return false;
    if (factor == TS_ELEMENT_F64)
        return matrix->k == 4 || (matrix->m == 16 && (matrix->k == 8 || matrix->k == 16));
    if (matrix->m == 8)
        return is_integer(factor) ? row_bits == 128 : matrix->products > 1;
    return row_bits == 128 || row_bits == 256;
}

// Whether some multiplication of this shape has such a fragment.
static bool is_wmma_fragment(const ts_matrix_instruction *matrix, ts_element_type type)
{
    for (ts_element_type other = 0; other < TS_ELEMENT_TYPE_COUNT; other++) {
        ts_element_type sum = matrix->role >= 'c' ? type : other;
        ts_element_type factor = matrix->role >= 'c' ? other : type;
        if (accumulates(sum, factor) && has_wmma_shape(matrix, factor))
            return true;
    }
    return false;
}

static const char *decode_wmma_transfer(const ts_instruction *instruction, const wording *words,
                                        ts_matrix_instruction *matrix)
{
    char role = matrix->role;
    if (!role || (role == 'd') != (matrix->kind == TS_MATRIX_STORE) || words->type_count != 1 ||
        words->layout_count != 1 || !is_wmma_fragment(matrix, words->types[0]))
        return unknown_form;
    ts_fragment *fragment = &matrix->d;
    *fragment = (ts_fragment){words->types[0], role == 'b' ? matrix->k : matrix->m,
                              role == 'a' ? matrix->k : matrix->n};
    ts_lay_out_wmma(fragment, role, matrix->m);
    uint32_t bits = ts_element_bits(fragment->type);
    matrix->is_column_major = words->is_column_major[0];
    if (bits < 8 && matrix->is_column_major != (role == 'b'))
        return unknown_form;
    matrix->line_length = matrix->is_column_major ? fragment->rows : fragment->columns;
    matrix->piece_count = 1 << TS_LANE_BITS;
    matrix->piece_bytes = fragment->distinct_count * bits / 8;
    // CUDA asks for 32 and 16 bytes, but tiles with shorter lines stand side by side.
    matrix->address_align = TS_MIN(matrix->line_length * bits / 8, 32U);
    matrix->stride_align = TS_MIN(matrix->address_align, 16U);
    return take_transfer(instruction, matrix);
}

// The types stand as d, a, b, c, but wmma leaves f16 factors out and wgmma has no c.
static bool set_types(const wording *words, ts_matrix_instruction *matrix)
{
    bool is_async = matrix->kind == TS_MATRIX_ASYNC_MULTIPLY;
    bool is_short = matrix->is_wmma && words->type_count == 2;
    matrix->d.type = words->types[0];
    matrix->a.type = is_short ? TS_ELEMENT_F16 : words->types[1];
    matrix->b.type = is_short ? TS_ELEMENT_F16 : words->types[2];
    matrix->c.type = words->types[is_async ? 0 : is_short ? 1 : 3];
    ts_element_type a = matrix->a.type, b = matrix->b.type;
    return (is_short || words->type_count == (is_async ? 3 : 4)) &&
           (a == b || (ts_element_bits(a) == ts_element_bits(b) && ts_element_bits(a) <= 8)) &&
           accumulates(matrix->d.type, a) && accumulates(matrix->c.type, b) &&
           accumulates(matrix->d.type, b);
}

static void set_sizes(const wording *words, ts_matrix_instruction *matrix)
{
    bool has_four = matrix->m == 8 && matrix->k == 4 && matrix->a.type == TS_ELEMENT_F16;
    matrix->products = has_four ? 4 : 1;
    uint32_t rows = matrix->kind == TS_MATRIX_ASYNC_MULTIPLY ? matrix->m / TS_WARPGROUP_WARPS
                                                             : matrix->m * matrix->products;
    matrix->a.rows = matrix->c.rows = matrix->d.rows = rows;
    matrix->c.columns = matrix->d.columns = matrix->n;
    matrix->a.columns = words->is_sparse ? matrix->k / 2 : matrix->k;
    matrix->b.rows = matrix->k;
    matrix->b.columns = matrix->n * matrix->products;
}

static bool take_metadata(const ts_operand operands[2], ts_matrix_instruction *matrix)
{
    matrix->metadata = &operands[0];
    matrix->selector = (uint32_t)operands[1].value;
    return is_value(&operands[0]) && operands[1].kind == TS_OPERAND_INTEGER &&
           matrix->selector < 4 / ts_metadata_lanes(&matrix->a);
}

static const char *take_factors(const ts_instruction *instruction, const wording *words,
                                ts_matrix_instruction *matrix)
{
    if (words->layout_count != 2 || (!matrix->is_wmma && matrix->products == 1 &&
                                     (words->is_column_major[0] || !words->is_column_major[1])))
        return unknown_form;
    if (instruction->operand_count != (words->is_sparse ? 6 : 4) ||
        (words->is_sparse && !take_metadata(&instruction->operands[4], matrix)))
        return bad_operands;
    ts_fragment *fragments[] = {&matrix->d, &matrix->a, &matrix->b, &matrix->c};
    for (uint32_t i = 0; i < TS_COUNT(fragments); i++) {
        char role = "dabc"[i];
        if (matrix->is_wmma)
            ts_lay_out_wmma(fragments[i], role, matrix->m);
        else if (matrix->products > 1)
            ts_lay_out_quad_pairs(fragments[i], role, words->is_column_major[role == 'b']);
        else
            ts_lay_out_mma(fragments[i], role);
        if (!take_registers(fragments[i], &instruction->operands[i]))
            return bad_operands;
    }
    return NULL;
}

// Takes an immediate that is `off` or `on`, if any operand is left.
static bool take_switch(const ts_operand **next, const ts_operand *end, int off, int on, bool *flag)
{
    if (*next == end)
        return false;
    const ts_operand *operand = (*next)++;
    *flag = operand->value == on;
    return operand->kind == TS_OPERAND_INTEGER && (*flag || operand->value == off);
}

// d, a or its descriptor, b's descriptor, any metadata, scale-d, and the type's signs and
// transposes
static const char *take_async_factors(const ts_instruction *instruction, const wording *words,
                                      ts_matrix_instruction *matrix)
{
    const ts_operand *operands = instruction->operands;
    ts_fragment *a = &matrix->a, *b = &matrix->b;
    ts_lay_out_mma(&matrix->d, 'd');
    uint32_t scale_at = words->is_sparse ? 5 : 3;
    if (instruction->operand_count <= scale_at || !take_registers(&matrix->d, &operands[0]))
        return bad_operands;
    matrix->c = matrix->d;
    if (is_value(&operands[1]))
        a->descriptor = &operands[1];
    else
        ts_lay_out_mma(a, 'a');
    b->descriptor = &operands[2];
    matrix->scale_d = &operands[scale_at];
    const ts_operand *next = matrix->scale_d + 1, *end = operands + instruction->operand_count;
    bool fits = (a->descriptor || take_registers(a, &operands[1])) && is_value(b->descriptor) &&
                is_value(matrix->scale_d) &&
                (!words->is_sparse || take_metadata(&operands[3], matrix));
    if (!is_integer(a->type))
        fits = fits && take_switch(&next, end, 1, -1, &a->is_negated) &&
               take_switch(&next, end, 1, -1, &b->is_negated);
    if (ts_element_bits(a->type) == 16)
        fits = fits && (!a->descriptor || take_switch(&next, end, 0, 1, &a->is_transposed)) &&
               take_switch(&next, end, 0, 1, &b->is_transposed);
    return fits && next == end ? NULL : bad_operands;
}

static bool can_be_sparse(const ts_matrix_instruction *matrix)
{
    return !matrix->is_wmma && matrix->m >= 16 && matrix->k % 2 == 0 &&
           matrix->a.type != TS_ELEMENT_B1 && matrix->a.type != TS_ELEMENT_F64;
}

static const char *decode_multiply(const ts_instruction *instruction, const wording *words,
                                   ts_matrix_instruction *matrix)
{
    if (!set_types(words, matrix) || (words->is_sparse && !can_be_sparse(matrix)))
        return unknown_form;
    set_sizes(words, matrix);
    if (!(matrix->is_wmma ? has_wmma_shape : has_mma_shape)(matrix, matrix->a.type))
        return unknown_form;
    return matrix->kind == TS_MATRIX_ASYNC_MULTIPLY ? take_async_factors(instruction, words, matrix)
                                                    : take_factors(instruction, words, matrix);
}

static ts_matrix_kind kind_of(const ts_instruction *instruction)
{
    const char *opcode = instruction->opcode;
    if (strcmp(opcode, "ldmatrix") == 0 || ts_has_modifier(instruction, "load"))
        return TS_MATRIX_LOAD;
    if (strcmp(opcode, "stmatrix") == 0 || ts_has_modifier(instruction, "store"))
        return TS_MATRIX_STORE;
    if (strcmp(opcode, "movmatrix") == 0)
        return TS_MATRIX_MOVE;
    return strcmp(opcode, "wgmma") == 0 ? TS_MATRIX_ASYNC_MULTIPLY : TS_MATRIX_MULTIPLY;
}

const char *ts_matrix_decode(const ts_instruction *instruction, ts_matrix_instruction *matrix)
{
    *matrix = (ts_matrix_instruction){.kind = kind_of(instruction),
                                      .is_wmma = ts_has_opcode(instruction, "wmma")};
    wording words = {0};
    for (uint32_t i = 0; i < instruction->modifier_count; i++) {
        const char *word = instruction->modifiers[i];
        if (!read_modifier(word, &words, matrix))
            return is_blackwell_modifier(word) ? needs_blackwell : unknown_form;
    }
    if (matrix->kind >= TS_MATRIX_MULTIPLY)
        return decode_multiply(instruction, &words, matrix);
    return matrix->is_wmma ? decode_wmma_transfer(instruction, &words, matrix)
                           : decode_8x8(instruction, &words, matrix);
}
