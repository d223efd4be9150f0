// cuBLAS: its matrix products, its copies, and on the simulator its handles.
#include <stdlib.h>
#include <string.h>

#include "standin/allocations.h"
#include "standin/copy.h"
#include "standin/cpu_blas.h"

enum { INVALID_VALUE = 7 }; // a cublasStatus_t

// The parameters after the handle. Those of the three matrices follow each other.
// clang-format off
typedef enum role {
    END, TRANS_A, TRANS_B, M, N, K, ALPHA, BETA, A, B, C, LDA, LDB, LDC, TYPE_A, TYPE_B, TYPE_C,
    STRIDE_A, STRIDE_B, STRIDE_C, BATCHES, COMPUTE, ROLE_COUNT
} role;

#define SHAPE TRANS_A, TRANS_B, M, N, K, ALPHA
static const struct form {
    const char *name; // after "cublas"; a ? stands for the letter of its type
    role roles[ROLE_COUNT];
} forms[] = {
    {"?gemm_v2", {SHAPE, A, LDA, B, LDB, BETA, C, LDC}},
    {"Hgemm", {SHAPE, A, LDA, B, LDB, BETA, C, LDC}},
    {"?gemmBatched", {SHAPE, A, LDA, B, LDB, BETA, C, LDC, BATCHES}},
    {"?gemmStridedBatched",
     {SHAPE, A, LDA, STRIDE_A, B, LDB, STRIDE_B, BETA, C, LDC, STRIDE_C, BATCHES}},
    {"SgemmEx", {SHAPE, A, TYPE_A, LDA, B, TYPE_B, LDB, BETA, C, TYPE_C, LDC}},
    {"GemmEx", {SHAPE, A, TYPE_A, LDA, B, TYPE_B, LDB, BETA, C, TYPE_C, LDC, COMPUTE}},
    {"GemmBatchedEx",
     {SHAPE, A, TYPE_A, LDA, B, TYPE_B, LDB, BETA, C, TYPE_C, LDC, BATCHES, COMPUTE}},
    {"GemmStridedBatchedEx",
     {SHAPE, A, TYPE_A, LDA, STRIDE_A, B, TYPE_B, LDB, STRIDE_B, BETA, C, TYPE_C, LDC, STRIDE_C,
      BATCHES, COMPUTE}},
};
// clang-format on

typedef struct gemm {
    unsigned word_of[ROLE_COUNT]; // 0 for a role that the call lacks
    const uintptr_t *words;
    cudaDataType scalar_type;
    matrix_product product;
} gemm;

static const char *short_name(const library_call *call)
{
    return call->name + strlen("cublas");
}

static int number(const gemm *call, role which, int otherwise)
{
    return call->word_of[which] ? (int)call->words[call->word_of[which]] : otherwise;
}

static char *pointer(const gemm *call, role which)
{
    return as_pointer(call->words[call->word_of[which]]);
}

static cudaDataType type_of_letter(char letter)
{
    return letter == 'D'   ? CUDA_R_64F
           : letter == 'H' ? CUDA_R_16F
           : letter == 'C' ? CUDA_C_32F
           : letter == 'Z' ? CUDA_C_64F
                           : CUDA_R_32F;
}

// Each cublasComputeType_t is followed by its pedantic form.
static cudaDataType type_of_scalars(int compute, cudaDataType result)
{
    enum { COMPUTE_16F = 64, COMPUTE_32I = 72 };
    if (result == CUDA_R_64F || result == CUDA_C_32F || result == CUDA_C_64F)
        return result;
    return compute / 2 == COMPUTE_16F / 2   ? CUDA_R_16F
           : compute / 2 == COMPUTE_32I / 2 ? CUDA_R_32I
                                            : CUDA_R_32F;
}

static bool read_gemm(const library_call *call, gemm *read)
{
    const char *name = short_name(call);
    const struct form *form = forms;
    while (strcmp(name + (*form->name == '?'), form->name + (*form->name == '?')) != 0)
        if (++form == forms + TS_COUNT(forms))
            return false;
    *read = (gemm){.words = call->words};
    for (unsigned i = 0; form->roles[i]; i++)
        read->word_of[form->roles[i]] = i + 1;
    matrix_product *product = &read->product;
    *product = (matrix_product){number(read, M, 0), number(read, N, 0), number(read, K, 0),
                                number(read, TRANS_A, 0), number(read, TRANS_B, 0)};
    for (int i = 0; i < 3; i++)
        product->types[i] = number(read, TYPE_A + i, type_of_letter(*name));
    read->scalar_type = read->word_of[COMPUTE]
                            ? type_of_scalars(number(read, COMPUTE, 0), product->types[2])
                            : type_of_letter(*name);
    return true;
}

static int rows_of(const matrix_product *product, int which)
{
    return which == 0   ? (product->transposes_a ? product->k : product->m)
           : which == 1 ? (product->transposes_b ? product->n : product->k)
                        : product->m;
}

static int columns_of(const matrix_product *product, int which)
{
    return which == 0   ? (product->transposes_a ? product->m : product->k)
           : which == 1 ? (product->transposes_b ? product->k : product->n)
                        : product->n;
}

static cudaError_t check_shape(const gemm *call)
{
    const matrix_product *product = &call->product;
    if (product->m < 0 || product->n < 0 || product->k < 0 || number(call, BATCHES, 1) < 0)
        return refuse(cudaErrorInvalidValue, "a size is negative");
    for (int i = 0; i < 3; i++)
        if (number(call, LDA + i, 0) < TS_MAX(rows_of(product, i), 1))
            return refuse(cudaErrorInvalidValue,
                          "ld%c is %d, and %c has %d rows; cuBLAS's matrices are column-major",
                          "abc"[i], number(call, LDA + i, 0), "ABC"[i], rows_of(product, i));
    return check_given(pointer(call, ALPHA) && pointer(call, BETA));
}

static bool is_zero(const uint8_t *scalar)
{
    static const uint8_t zeros[SCALAR_BYTES];
    return !memcmp(scalar, zeros, sizeof zeros);
}

static operand row_of(const char *name, char *start, size_t size)
{
    return (operand){name, start, size, size, 1, .is_read = true};
}

typedef TS_VECTOR(operand) operand_list;

// Adds A, B and C of each batch in turn. The arrays of pointers to them go to `others`.
static void list_matrices(const gemm *call, bool reads_factors, bool reads_result,
                          operand_list *matrices, operand_list *others)
{
    static const char *const names[] = {"A", "B", "C"};
    size_t batches = (size_t)number(call, BATCHES, 1);
    bool has_arrays = call->word_of[BATCHES] && !call->word_of[STRIDE_A];
    for (size_t at = 0; at < 3 * batches; at++) {
        int which = (int)(at % 3);
        size_t element = blas_type_bytes(call->product.types[which]);
        char *start = pointer(call, A + which);
        if (has_arrays) {
            operand entry = row_of(names[which], start + at / 3 * sizeof start, sizeof start);
            TS_PUSH(*others, entry);
            if (!allocation_at(entry.start) || !allocation_at(entry.start + sizeof start - 1))
                return;
            read_operand(&entry, &start);
        } else if (call->word_of[STRIDE_A]) {
            start += at / 3 * element * call->words[call->word_of[STRIDE_A + which]];
        }
        TS_PUSH(*matrices,
                (operand){names[which], start, (size_t)rows_of(&call->product, which) * element,
                          (size_t)number(call, LDA + which, 0) * element,
                          (size_t)columns_of(&call->product, which),
                          which == 2 ? reads_result : reads_factors, which == 2});
    }
}

static cudaError_t perform_gemm(const operation *work, agent *doer)
{
    library_call kept = *work->library;
    gemm call;
    read_gemm(&kept, &call);
    operand_list operands = {0}, others = {0};
    for (int i = 0; i < 2; i++) {
        operand scalar = row_of(i ? "beta" : "alpha", pointer(&call, ALPHA + i),
                                blas_type_bytes(call.scalar_type));
        if (is_on_device(allocation_at(scalar.start))) {
            read_operand(&scalar, kept.scalars[i]);
            TS_PUSH(others, scalar);
        } else if (!allocation_at(scalar.start)) {
            kept.words[call.word_of[ALPHA + i]] = (uintptr_t)kept.scalars[i];
        }
    }
    list_matrices(&call, !is_zero(kept.scalars[0]), !is_zero(kept.scalars[1]), &operands, &others);
    size_t matrix_count = operands.count;
    for (size_t i = 0; i < others.count; i++)
        TS_PUSH(operands, others.items[i]);
    cudaError_t status = THEN(use_operands(work, doer, operands.items, operands.count),
                              is_on_gpu() ? run_real_library(&kept) : cudaSuccess);
    for (size_t at = 0; !status && at < matrix_count; at += 3) {
        if (is_on_gpu()) {
            write_operand(&operands.items[at + 2], NULL);
            continue;
        }
        call.product.alpha = blas_number(call.scalar_type, kept.scalars[0]);
        call.product.beta = blas_number(call.scalar_type, kept.scalars[1]);
        call.product.matrices = &operands.items[at];
        multiply_on_cpu(&call.product);
    }
    free(operands.items);
    free(others.items);
    return status;
}

static cudaError_t submit_gemm(library_call *call, const gemm *read)
{
    for (int i = 0; i < 2; i++)
        if (!is_on_device(allocation_at(pointer(read, ALPHA + i))))
            memcpy(call->scalars[i], pointer(read, ALPHA + i), blas_type_bytes(read->scalar_type));
    call->perform = perform_gemm;
    return submit_library_call(call);
}

// (n, size, x, incx, y, incy) or (rows, columns, size, A, lda, B, ldb), and then a stream if Async.
static cudaError_t copy_matrix(const library_call *call)
{
    bool is_vector = strstr(call->name, "Vector");
    const uintptr_t *given = call->words + !is_vector;
    size_t size = (unsigned)given[1], rows = is_vector ? 1 : (unsigned)call->words[0];
    struct cudaMemcpy3DParms copy = {.srcPtr = {as_pointer(given[2]), (unsigned)given[3] * size},
                                     .dstPtr = {as_pointer(given[4]), (unsigned)given[5] * size},
                                     .extent = {rows * size, (unsigned)given[0], 1},
                                     .kind = *short_name(call) == 'S' ? cudaMemcpyHostToDevice
                                                                      : cudaMemcpyDeviceToHost};
    if (copy.srcPtr.pitch == copy.extent.width && copy.dstPtr.pitch == copy.extent.width) {
        copy.srcPtr.pitch = copy.dstPtr.pitch = copy.extent.width *= copy.extent.height;
        copy.extent.height = 1;
    }
    operation work;
    cudaError_t status = describe_copy(&work, &copy);
    work.blocks_host = !strstr(call->name, "Async");
    return THEN(status, submit(work.blocks_host ? NULL : as_pointer(given[6]), &work));
}

static bool is_among(const char *name, const char *list)
{
    char *entry = ts_format(" %s ", name);
    bool found = strstr(list, entry);
    free(entry);
    return found;
}

// The settings change how fast a GPU multiplies, and how exactly.
static bool simulate_setup(const library_call *call)
{
    const char *name = short_name(call);
    if (is_among(name, " Create_v2 LtCreate "))
        *(void **)call->words[0] = ts_alloc(1, 1);
    else if (is_among(name, " Destroy_v2 LtDestroy "))
        free(as_pointer(call->words[0]));
    else if (is_among(name, " GetMathMode GetPointerMode_v2 GetAtomicsMode "))
        *(int *)call->words[1] = 0;
    else
        return is_among(name, " SetMathMode SetPointerMode_v2 SetAtomicsMode SetWorkspace_v2 ");
    return true;
}

bool serve_blas_call(library_call *call, uintptr_t *result)
{
    if (strstr(call->name, "cublas") != call->name)
        return false;
    gemm read;
    cudaError_t status;
    if (read_gemm(call, &read))
        status = THEN(check_shape(&read), submit_gemm(call, &read));
    else if (is_among(short_name(call) + 1, " etVector etVectorAsync etMatrix etMatrixAsync "))
        status = copy_matrix(call);
    else
        return !is_on_gpu() && simulate_setup(call);
    *result = status ? INVALID_VALUE : 0;
    return true;
}
