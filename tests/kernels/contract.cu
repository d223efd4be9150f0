// Kernels whose events and results are known, for holding both back ends to event.h.
// Each takes one buffer of 4,096 ints, which starts as 0, 1, 2...
#include <cassert>
#include <cooperative_groups.h>
#include <cstdio>

struct pair {
    float re, im;
};

__device__ int total = 3;
__constant__ int weights[4] = {5, 6, 7, 8};

template <class T> __device__ T twice(T value)
{
    T doubled = value + value;
    return doubled;
}

__global__ void variables(int *data)
{
    int t = threadIdx.x;
    int chosen = 5;
    if (t % 2)
        chosen = t + 100;
    else if (t % 4)
        chosen = twice(t);
    int kept = chosen;
    long long sum = 1LL << 40;
    for (int i = 0; i < t; i++) {
        sum += i;
        chosen++;
    }
    int restored = chosen;
    restored = kept;
    bool odd = t % 2;
    double half = t / 2.0;
    data[t] = chosen + restored + (int)sum + odd + (int)half;
}

__device__ int *scratch()
{
    __shared__ int cells[3];
    return cells;
}

__global__ void phases(int *data)
{
    __shared__ unsigned char bytes[5];
    extern __shared__ int ring[];
    int t = threadIdx.x;
    if (t == 0)
        return;
    if (t <= 5)
        bytes[t - 1] = 10 * t;
    if (t <= 3)
        scratch()[t - 1] = weights[t];
    ring[t] = t;
    __syncthreads();
    int any = __syncthreads_or(bytes[t % 5] == 50);
    data[blockIdx.x * blockDim.x + t] = ring[t % (blockDim.x - 1) + 1] + any + scratch()[2];
}

__global__ void split_barrier(int *data)
{
    __shared__ int box[64];
    int t = threadIdx.x;
    if (t % 2) {
        box[t] = t;
        __syncthreads();
        data[t] = box[t - 1];
    } else {
        box[t] = -t;
        __syncthreads();
        data[t] = box[t + 1];
    }
}

__global__ void named_barrier(int *data)
{
    __shared__ int box[32];
    int t = threadIdx.x;
    if (t < 32) {
        box[t] = t * 3;
        asm volatile("bar.arrive 1, 64;");
    } else if (t < 64) {
        asm volatile("bar.sync 1, 64;");
        data[t] = box[t - 32];
    }
}

__global__ void atomics(int *data)
{
    data[1 + blockIdx.x * blockDim.x + threadIdx.x] = atomicAdd(&total, 1);
}

__global__ void spin_lock(int *data)
{
    while (atomicCAS(data, 0, 1))
        ;
    __threadfence();
    ((volatile int *)data)[1] += 1;
    __threadfence();
    atomicExch(data, 0);
}

__global__ void shuffles(int *data)
{
    int value = threadIdx.x;
    for (int distance = 16; distance; distance /= 2)
        value += __shfl_down_sync(0xffffffff, value, distance);
    data[threadIdx.x] = value + __popc(__ballot_sync(0xffffffff, threadIdx.x < 5));
}

__global__ void prints(int *data)
{
    char word[4] = {'a', (char)('b' + threadIdx.x), 0};
    printf("%d %5.2f %s %lld %c|%-3x|%s%%\n", data[threadIdx.x], 1.5, word, 1LL << 40, 'z', 255,
           "end");
}

__device__ void poke(int *cells, int index)
{
    cells[index] = 1;
}

__global__ void strays(int *data)
{
    __shared__ int first[8], second[8];
    int own[2] = {0, 0};
    int past = data[8];
    second[0] = 42;
    first[past] = 1;
    poke(first, past + 1);
    own[past] = 1;
    data[1] = data[4096 + past];
    data[2] = *(int *)((char *)data + past - 6);
    poke(nullptr, past);
    data[0] = second[0] + own[0];
}

__global__ void vectors(int *data)
{
    int4 four = ((int4 *)data)[threadIdx.x * 7 % 32];
    pair both = {(float)four.x, (float)four.w};
    ((short *)data)[1024 + threadIdx.x] = both.re + both.im;
}

__device__ int fibonacci(int n)
{
    return n < 2 ? n : fibonacci(n - 1) + fibonacci(n - 2);
}

__global__ void heap_and_recursion(int *data)
{
    int *cell = (int *)malloc(sizeof(int));
    *cell = fibonacci(threadIdx.x);
    data[threadIdx.x] = *cell;
    free(cell);
}

__global__ void grid_sync(int *data)
{
    int t = blockIdx.x * blockDim.x + threadIdx.x;
    data[t] = -t;
    cooperative_groups::this_grid().sync();
    data[256 + t] = data[255 - t];
}

// One lane keeps falling behind, and the warp keeps meeting it again.
__global__ void straggler(int *data)
{
    int sum = 0;
    for (int round = 0; round < 8; round++) {
        if (threadIdx.x % 32 == round)
            atomicAdd(data, 1);
        sum += __shfl_xor_sync(0xffffffff, 1, 1);
        if (threadIdx.x % 32 == 0)
            atomicAdd(data, 1);
        __syncwarp();
        sum += twice(1);
        if (threadIdx.x % 32 == 31)
            atomicAdd(data, 1);
        __syncthreads();
        cooperative_groups::this_grid().sync();
    }
    atomicAdd(data + 1, sum);
}

__device__ int first_of(int *const &cells)
{
    return cells[7];
}

__global__ void grid_constant(int *const __grid_constant__ data)
{
    data[0] = first_of(data);
}

__global__ void many_events(int *data)
{
    int sum = 0;
    for (int i = 0; i < 100; i++)
        sum += data[(threadIdx.x + i) % 1024];
    if (blockIdx.x == 0)
        data[1024 + threadIdx.x] = sum;
}

__global__ void lost_update(int *data)
{
    data[0] = data[0] + 1;
}

__global__ void asserts(int *data)
{
    assert(data[threadIdx.x] < 3);
}

__global__ void endless(int *data)
{
    for (long long i = data[0]; i >= 0; i++)
        ;
}

__global__ void deadlock(int *data)
{
    if (threadIdx.x < 32)
        asm volatile("bar.sync 0;");
    else
        asm volatile("bar.sync 1;");
}

__global__ void overflows_stack(int *data)
{
    int own[2] = {0, 0};
    poke(own, -100000 * data[2]);
}
