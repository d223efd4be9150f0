#include <cuda_fp16.h>
#include <cuda_pipeline.h>

// Where a row keeps its chunk of 8 halves, which is 16 bytes.
__device__ int place(int row, int chunk)
{
    return 8 * (SWIZZLED ? chunk ^ row : chunk);
}

// Lanes 0 to 7 name the rows of an 8x8 matrix, and each lane gets two halves.
__device__ unsigned load_matrix(half *row)
{
    unsigned pair, at = __cvta_generic_to_shared(row);
    asm volatile("ldmatrix.sync.aligned.m8n8.x1.shared.b16 "
                 "{%0}, [%1];"
                 : "=r"(pair)
                 : "r"(at));
    return pair;
}

// Copies the first 8 columns, by way of a tile.
__global__ void first_columns(half *in, half *out)
{
    __shared__ __align__(128) half tile[8][64];
    int lane = threadIdx.x, chunk = lane % 8;
    for (int row = lane / 8; row < 8; row += 4) {
        half *to = &tile[row][place(row, chunk)];
        half *from = &in[row * 64 + chunk * 8];
        __pipeline_memcpy_async(to, from, 16);
    }
    __pipeline_commit();
    __pipeline_wait_prior(0);
    __syncthreads();
    half *row = &tile[lane % 8][place(lane % 8, 0)];
    ((unsigned *)out)[lane] = load_matrix(row);
}
