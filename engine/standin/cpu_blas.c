// Every type is multiplied as doubles, and rounded once.
#include "standin/cpu_blas.h"

#include <dlfcn.h>
#include <stdlib.h>

#include "types/type.h"

// The last two are the lengths of Fortran's strings.
typedef void dgemm(const char *, const char *, const int *m, const int *n, const int *k,
                   const double *alpha, const double *a, const int *lda, const double *b,
                   const int *ldb, const double *beta, double *c, const int *ldc, size_t, size_t);

size_t blas_type_bytes(cudaDataType type)
{
    static const uint8_t sizes[] = {
        [CUDA_R_16F] = 2, [CUDA_R_16BF] = 2, [CUDA_R_32F] = 4, [CUDA_R_32I] = 4,
        [CUDA_C_8I] = 2,  [CUDA_R_64F] = 8,  [CUDA_C_32F] = 8, [CUDA_C_64F] = 16};
    return type < TS_COUNT(sizes) && sizes[type] ? sizes[type] : 1;
}

static const ts_type *number_type(cudaDataType type)
{
    size_t size = blas_type_bytes(type);
    if (type == CUDA_R_16F || type == CUDA_R_32F || type == CUDA_R_64F)
        return ts_builtin_type(TS_TYPE_FLOAT, size);
    if (type == CUDA_R_8I || type == CUDA_R_32I)
        return ts_builtin_type(TS_TYPE_SIGNED, size);
    if (type != CUDA_R_16BF)
        stop_at_uncovered("multiplies complex or 8-bit floating-point matrices on the simulator");
    return ts_builtin_type(TS_TYPE_BFLOAT, size);
}

double blas_number(cudaDataType type, const void *bytes)
{
    return ts_value_number(number_type(type), bytes);
}

static double *as_doubles(const operand *matrix, const ts_type *type)
{
    size_t count = matrix->column_bytes / type->size * matrix->columns;
    double *numbers = ts_alloc(count + 1, sizeof *numbers);
    if (!matrix->is_read)
        return numbers;
    read_operand(matrix, numbers);
    for (size_t i = count; i--;) // from the end, since each grows in place
        numbers[i] = ts_value_number(type, (char *)numbers + i * type->size);
    return numbers;
}

void multiply_on_cpu(const matrix_product *product)
{
    void *library = dlopen("libblas.so.3", RTLD_NOW);
    dgemm *multiply = library ? dlsym(library, "dgemm_") : NULL;
    if (!multiply)
        runtime_stop(TS_END_FAULT,
                     "%s needs a BLAS on the simulator, and there is no libblas.so.3; install the "
                     "package libopenblas0",
                     call_name());
    double *numbers[3];
    for (size_t i = 0; i < TS_COUNT(numbers); i++)
        numbers[i] = as_doubles(&product->matrices[i], number_type(product->types[i]));
    int lda = TS_MAX(product->transposes_a ? product->k : product->m, 1);
    int ldb = TS_MAX(product->transposes_b ? product->n : product->k, 1);
    int ldc = TS_MAX(product->m, 1);
    multiply(product->transposes_a ? "T" : "N", product->transposes_b ? "T" : "N", &product->m,
             &product->n, &product->k, &product->alpha, numbers[0], &lda, numbers[1], &ldb,
             &product->beta, numbers[2], &ldc, 1, 1);
    const ts_type *type = number_type(product->types[2]);
    for (size_t i = 0; i < (size_t)product->m * (size_t)product->n; i++)
        ts_value_store(type, numbers[2][i], (char *)numbers[2] + i * type->size);
    write_operand(&product->matrices[2], numbers[2]);
    for (size_t i = 0; i < TS_COUNT(numbers); i++)
        free(numbers[i]);
}
