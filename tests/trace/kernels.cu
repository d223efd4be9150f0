// Kernels that give a recording every kind of event, and a timeline every kind of state.
#include <cstdio>

struct pair {
    short low;
    double high;
};

__device__ int factorial(int n)
{
    int below = n > 1 ? factorial(n - 1) : 1;
    int product = n * below;
    return product;
}

__device__ void fill(int *cells, int count, int seed)
{
    int scratch[3];
    if (seed % 2)
        scratch[1] = seed;
    for (int i = 0; i < count; i++)
        cells[i] = seed + i;
}

__global__ void everything(int *data, float4 *vectors, int *total)
{
    __shared__ int tile[48];
    __shared__ char unused[5];
    int t = threadIdx.x;
    int own[7];
    pair both;
    fill(own, t % 5, t);
    fill(own + 5, 1, t + 1);
    both.high = t / 2.0;
    tile[t] = factorial(t % 4 + 1);
    if (t == 3)
        unused[2] = 'x';
    __syncthreads();
    int neighbour = tile[(t + 1) % blockDim.x];
    if (t < 32)
        neighbour += __shfl_xor_sync(0xffffffff, t, 1);
    data[blockIdx.x * blockDim.x + (t * 7) % blockDim.x] = neighbour + own[5];
    vectors[t] = make_float4(t, blockIdx.x, both.high, 0);
    __threadfence();
    atomicAdd(total, 1);
    if (t % 16 == 1)
        printf("block %d thread %d\n", blockIdx.x, t);
    if (t == 2)
        data[-1] = 0;
}

// Long enough for many segments and checkpoints.
__global__ void rounds(int *data, int count)
{
    __shared__ int tile[64];
    int t = threadIdx.x, value = t;
    for (int round = 0; round < count; round++) {
        tile[t] = value;
        __syncthreads();
        value = tile[(t * 5 + round) % blockDim.x] * 3 + blockIdx.x;
        data[(round * 37 + t) % 1000] = value;
        __syncthreads();
    }
}

__global__ void conflict(int *data)
{
    __shared__ int cell;
    if (threadIdx.x == 0)
        cell = 1;
    if (threadIdx.x == 32)
        data[0] = cell;
    __syncthreads();
    if (threadIdx.x == 33)
        data[1] = cell;
}

__global__ void awkward(float *values, long long *wide)
{
    values[0] = values[1] / values[1];
    values[2] = -1 / values[1];
    *wide = -9007199254740993LL;
    printf("\x1b[2J \xc2\x9b \xff\xfe caf\xc3\xa9 \"quoted\" \\ %n\n");
}
