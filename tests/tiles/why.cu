// One kernel for each way in which values come together. The tests find lines by their marks.
#include <cuda_fp16.h>
#include <mma.h>

__device__ __noinline__ float at(const float *matrix, int row, int column, int pitch)
{
    return matrix[row * pitch + column];
}

__global__ void through_helper(const float *a, const float *b, float *c, int n)
{
    float sums[2] = {0, 0}, *sum = &sums[threadIdx.x % 2];
    for (int k = 0; k < n; k++)
        *sum += at(a, threadIdx.y, k, n) * at(b, k, threadIdx.x, n);
    c[threadIdx.y * n + threadIdx.x] = *sum;
}

// The first 64 values of each block, by shuffles, shared memory and an atomic.
__global__ void total(const int *in, int *out)
{
    __shared__ int partial[2];
    int value = in[blockIdx.x * 100 + threadIdx.x];
    for (int distance = 16; distance; distance /= 2)
        value += __shfl_down_sync(~0u, value, distance);
    if (threadIdx.x % 32 == 0)
        partial[threadIdx.x / 32] = value;
    __syncthreads();
    if (threadIdx.x == 0)
        atomicAdd(out, partial[0] + partial[1]);
}

__global__ void gather(const int *index, const int *keep, const float *x, const float *y,
                       float *out)
{
    int t = threadIdx.x;
    float first = x[index[t]], second = y[t];
    out[t] = keep[t] ? first : second;
}

__global__ void histogram(const int *bins, const float *weights, float *sums)
{
    int i = blockIdx.x * blockDim.x + threadIdx.x;
    atomicAdd(&sums[bins[i] % 4], weights[i]);
}

__global__ void pairs(const __half *a, const __half *b, __half *out)
{
    const __half2 *left = (const __half2 *)a, *right = (const __half2 *)b;
    ((__half2 *)out)[threadIdx.x] =
        __hadd2(left[threadIdx.x], __lowhigh2highlow(right[threadIdx.x]));
}

__global__ void softmax(const float *x, float *out, int n)
{
    __shared__ float weights[32];
    weights[threadIdx.x] = expf(x[threadIdx.x]); // @exp
    __syncthreads();
    float sum = 0;
    for (int i = 0; i < n; i++)
        sum += weights[i];
    out[threadIdx.x] = weights[threadIdx.x] / sum; // @divide
}

__global__ void tensor_cores(const __half *a, const __half *b, float *c, int k)
{
    using namespace nvcuda::wmma;
    fragment<matrix_a, 16, 16, 16, __half, row_major> left;
    fragment<matrix_b, 16, 16, 16, __half, col_major> right;
    fragment<accumulator, 16, 16, 16, float> sums;
    fill_fragment(sums, 0);
    for (int first = 0; first < k; first += 16) {
        load_matrix_sync(left, a + first, k);
        load_matrix_sync(right, b + first, k);
        mma_sync(sums, left, right, sums);
    }
    store_matrix_sync(c, sums, 16, mem_row_major);
}
