#include <cuda_pipeline.h>

__device__ void start_copy(int *to, int *from)
{
    __pipeline_memcpy_async(to, from, sizeof(int));
}

// The next tiles travel while these are multiplied.
__global__ void matmul(int *a, int *b, int *c)
{
    __shared__ int as[2][8][8], bs[2][8][8];
    int y = threadIdx.y, row = blockIdx.y * 8 + y;
    int x = threadIdx.x, col = blockIdx.x * 8 + x;
    int *from_a = &a[row * 32 + x];
    int *from_b = &b[y * 16 + col];
    start_copy(&as[0][y][x], from_a);
    start_copy(&bs[0][y][x], from_b);
    int sum = 0;
    for (int k = 1; k <= 4; k++) {
        int next = k % 2, now = 1 - next;
        __pipeline_commit();
        __pipeline_wait_prior(0);
        __syncthreads();
        if (k < 4) {
            start_copy(&as[next][y][x], from_a + k * 8);
            start_copy(&bs[next][y][x], from_b + k * 128);
        }
        for (int i = 0; i < 8; i++)
            sum += as[now][y][i] * bs[now][i][x];
    }
    c[row * 16 + col] = sum;
}
