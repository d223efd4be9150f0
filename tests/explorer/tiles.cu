#include <cuda_fp16.h>

// C = A B, with flat tiles, the first of them transposed, and 2x2 results to a thread.
__global__ void gemm(const float *A, const float *B, float *C, int n)
{
    __shared__ float As[8 * 16], Bs[8 * 16];
    int t = threadIdx.x, top = blockIdx.y * 16, left = blockIdx.x * 16;
    float acc[2][2] = {};
    for (int k = 0; k < n; k += 8) {
        for (int i = t; i < 128; i += 64) {
            As[i % 8 * 16 + i / 8] = A[(top + i / 8) * n + k + i % 8];
            Bs[i] = B[(k + i / 16) * n + left + i % 16];
        }
        __syncthreads();
        for (int j = 0; j < 8; j++)
            for (int i = 0; i < 4; i++)
                acc[i / 2][i % 2] +=
                    As[j * 16 + t / 8 * 2 + i / 2] * Bs[j * 16 + t % 8 * 2 + i % 2];
        __syncthreads();
    }
    for (int i = 0; i < 4; i++)
        C[(top + t / 8 * 2 + i / 2) * n + left + t % 8 * 2 + i % 2] = acc[i / 2][i % 2];
}

__global__ void plain(const float *A, const float *B, float *C, int n)
{
    for (int i = threadIdx.x; i < 256; i += 64) {
        int row = blockIdx.y * 16 + i / 16, column = blockIdx.x * 16 + i % 16;
        float sum = 0;
        for (int k = 0; k < n; k++)
            sum += A[row * n + k] * B[k * n + column];
        C[row * n + column] = sum;
    }
}

// The lower blocks take their rows of A one too high.
__global__ void slipped(const float *A, const float *B, float *C, int n)
{
    for (int i = threadIdx.x; i < 256; i += 64) {
        int row = blockIdx.y * 16 + i / 16, column = blockIdx.x * 16 + i % 16;
        float sum = 0;
        for (int k = 0; k < n; k++)
            sum += A[(row - blockIdx.y) * n + k] * B[k * n + column];
        C[row * n + column] = sum;
    }
}

// Blocks step by 12 columns and write 16.
__global__ void overlapping(int *out)
{
    out[threadIdx.y * 32 + blockIdx.x * 12 + threadIdx.x] = blockIdx.x;
}

__global__ void carved(const __half *in, float *out)
{
    extern __shared__ char bytes[];
    __half *staged = (__half *)bytes;
    float *ratios = (float *)(bytes + 64);
    int t = threadIdx.x;
    staged[t] = in[t];
    __syncthreads();
    ratios[t] = 1 / __half2float(staged[31 - t]);
    __syncthreads();
    out[t] = ratios[31 - t] * 0;
}
