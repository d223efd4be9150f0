// A half GEMM on tensor cores, fed through two stages by cp.async: pipelined_gemm N [racy]
// With `racy`, the barrier before a stage is refilled is left out.
#include <cstdio>
#include <cstdlib>
#include <cuda_fp16.h>
#include <cuda_pipeline.h>
#include <mma.h>

using namespace nvcuda;

constexpr int TILE = 128, DEPTH = 32, PITCH = DEPTH + 8, THREADS = 256;

__device__ void fetch(half (*stage)[PITCH], const half *rows, int n)
{
    for (int piece = threadIdx.x; piece < TILE * DEPTH / 8; piece += THREADS) {
        int row = piece / (DEPTH / 8), k = piece % (DEPTH / 8) * 8;
        __pipeline_memcpy_async(&stage[row][k], rows + (size_t)row * n + k, 16);
    }
}

// c = a times the transpose of b. Each warp has 32 x 64 of the block's tile.
__global__ void pipelined_gemm(const half *a, const half *b, float *c, int n, bool is_racy)
{
    __shared__ __align__(32) half a_stages[2][TILE][PITCH], b_stages[2][TILE][PITCH];
    int top = threadIdx.x / 64 * 32, left = threadIdx.x / 32 % 2 * 64;
    a += (size_t)blockIdx.y * TILE * n;
    b += (size_t)blockIdx.x * TILE * n;
    wmma::fragment<wmma::accumulator, 16, 16, 16, float> sums[2][4];
    for (int i = 0; i < 8; i++)
        wmma::fill_fragment(sums[i / 4][i % 4], 0.0f);

    for (int step = 0; step <= n / DEPTH; step++) {
        if (step < n / DEPTH) {
            fetch(a_stages[step % 2], a + step * DEPTH, n);
            fetch(b_stages[step % 2], b + step * DEPTH, n);
        }
        __pipeline_commit();
        __pipeline_wait_prior(1);
        __syncthreads();
        for (int k = 0; step && k < DEPTH; k += 16) {
            wmma::fragment<wmma::matrix_a, 16, 16, 16, half, wmma::row_major> rows[2];
            wmma::fragment<wmma::matrix_b, 16, 16, 16, half, wmma::col_major> columns;
            for (int i = 0; i < 2; i++)
                wmma::load_matrix_sync(rows[i], &a_stages[(step - 1) % 2][top + 16 * i][k], PITCH);
            for (int j = 0; j < 4; j++) {
                wmma::load_matrix_sync(columns, &b_stages[(step - 1) % 2][left + 16 * j][k], PITCH);
                for (int i = 0; i < 2; i++)
                    wmma::mma_sync(sums[i][j], rows[i], columns, sums[i][j]);
            }
        }
        if (!is_racy)
            __syncthreads();
    }
    c += (size_t)(blockIdx.y * TILE + top) * n + blockIdx.x * TILE + left;
    for (int i = 0; i < 8; i++)
        wmma::store_matrix_sync(c + i / 4 * 16 * n + i % 4 * 16, sums[i / 4][i % 4], n,
                                wmma::mem_row_major);
}

int main(int argc, char **argv)
{
    int n = argc > 1 ? atoi(argv[1]) : TILE;
    size_t count = (size_t)n * n;
    half *a, *b;
    float *c, last = 0;
    cudaMalloc(&a, count * sizeof *a);
    cudaMalloc(&b, count * sizeof *b);
    cudaMalloc(&c, count * sizeof *c);
    cudaMemset(a, 0x3c, count * sizeof *a);
    cudaMemset(b, 0x3c, count * sizeof *b);
    pipelined_gemm<<<dim3(n / TILE, n / TILE), THREADS>>>(a, b, c, n, argc > 2);
    cudaMemcpy(&last, c + count - 1, sizeof last, cudaMemcpyDeviceToHost);
    printf("%g\n", last);
}
