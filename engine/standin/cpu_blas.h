// Matrix products for the simulator, by the system's BLAS.
#ifndef TILESTEP_STANDIN_CPU_BLAS_H
#define TILESTEP_STANDIN_CPU_BLAS_H

#include <library_types.h>

#include "standin/libraries.h"

size_t blas_type_bytes(cudaDataType type);
double blas_number(cudaDataType type, const void *bytes);

// c = alpha * a * b + beta * c, where c has m rows and n columns.
typedef struct matrix_product {
    int m, n, k;
    bool transposes_a, transposes_b;
    double alpha, beta;
    cudaDataType types[3];
    const operand *matrices; // a, b and c
} matrix_product;

void multiply_on_cpu(const matrix_product *product);

#endif
