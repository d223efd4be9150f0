// Correct kernels in which every barrier is needed. Barrier number `omit` is left out, if any.
#define BARRIER(number, call)                                                                      \
    if (omit != number)                                                                            \
    call

// check: --grid 2,2 --block 8,8 --arg a=iota:16x16 --arg c=uninit:16x16
__global__ void square(const float *a, float *c, int omit)
{
    __shared__ float left[8][8], right[8][8];
    int x = threadIdx.x, y = threadIdx.y, row = blockIdx.y * 8 + y, column = blockIdx.x * 8 + x;
    float sum = 0;
    for (int base = 0; base < 16; base += 8) {
        left[y][x] = a[row * 16 + base + x];
        right[y][x] = a[(base + y) * 16 + column];
        BARRIER(1, __syncthreads());
        for (int k = 0; k < 8; k++)
            sum += left[y][k] * right[k][x];
        BARRIER(2, __syncthreads());
    }
    c[row * 16 + column] = sum;
}

// check: --block 128 --arg a=iota:128
__global__ void scan(int *a, int omit)
{
    int t = threadIdx.x;
    for (int distance = 1; distance < 128; distance *= 2) {
        int before = t >= distance ? a[t - distance] : 0;
        BARRIER(1, __syncthreads());
        a[t] += before;
        BARRIER(2, __syncthreads());
    }
}

// check: --block 128 --arg out=uninit:1
__global__ void reduce(int *out, int omit)
{
    __shared__ int part[128];
    int t = threadIdx.x;
    part[t] = t;
    BARRIER(1, __syncthreads());
    if (t < 64)
        part[t] += part[t + 64];
    BARRIER(2, __syncthreads());
    if (t >= 32)
        return;
    for (int half = 32; half; half /= 2) {
        if (t < half)
            part[t] += part[t + half];
        BARRIER(3, __syncwarp());
    }
    if (t == 0)
        *out = part[0];
}

// check: --grid 3 --block 64 --arg bins=zeros:8
__global__ void histogram(int *bins, int omit)
{
    __shared__ int own[8];
    if (threadIdx.x < 8)
        own[threadIdx.x] = 0;
    BARRIER(1, __syncthreads());
    atomicAdd(&own[threadIdx.x * 5 % 8], 1);
    BARRIER(2, __syncthreads());
    if (threadIdx.x < 8)
        atomicAdd(&bins[threadIdx.x], own[threadIdx.x]);
}

// check: --grid 3 --block 64 --arg part=zeros:192 --arg count=0,0
__global__ void last_block(int *part, int *count, int omit)
{
    __shared__ bool is_last;
    part[blockIdx.x * 64 + threadIdx.x] = 1;
    BARRIER(1, __syncthreads());
    if (threadIdx.x == 0) {
        BARRIER(2, __threadfence());
        is_last = atomicAdd(count, 1) == 2;
        __threadfence();
    }
    BARRIER(3, __syncthreads());
    if (is_last)
        part[threadIdx.x] += part[64 + threadIdx.x] + part[128 + threadIdx.x];
}
