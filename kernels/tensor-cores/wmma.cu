#include <mma.h>

using namespace nvcuda::wmma;

// One warp multiplies 16x32 by 32x16, in two steps.
__global__ void product(half *a, half *b, float *c)
{
    fragment<matrix_a, 16, 16, 16, half, row_major> of_a;
    fragment<matrix_b, 16, 16, 16, half, row_major> of_b;
    fragment<accumulator, 16, 16, 16, float> sums;
    fill_fragment(sums, 0);
    for (int k = 0; k < 32; k += 16) {
        load_matrix_sync(of_a, a + k, 32);
        load_matrix_sync(of_b, b + k * 16, 16);
        mma_sync(sums, of_a, of_b, sums);
    }
    store_matrix_sync(c, sums, 16, mem_row_major);
}
