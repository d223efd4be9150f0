// Kernels that break the finer rules of the memory model or of barriers. The comments are as in
// faults.cu, and `at-most-N` bounds the number of findings.
#include <cub/block/block_reduce.cuh>
#include <cuda/atomic>

// check: --grid 2 --block 1 --arg data=0,0 --arg flag=0,0 => data-race "no fence after that"
__global__ void flag_without_acquire(int *data, int *flag)
{
    if (blockIdx.x == 0) {
        data[0] = 42; // !
        __threadfence();
        atomicExch(flag, 1);
    } else {
        while (!atomicAdd(flag, 0))
            continue;
        data[1] = data[0]; // !
    }
}

// clang-format off
// check: --grid 3 --block 1 --arg lock=0,0 --arg sum=0,0 => data-race benign-race? "of block scope" at-most-1
__global__ void narrow_acquire(int *lock, int *sum)
{
    while (atomicCAS(lock, 0, 1))
        continue;
    __threadfence_block();
    int seen = *sum; // !
    *sum = seen + 1; // !
    __threadfence();
    atomicExch(lock, 0);
}
// clang-format on

// check: --grid 3 --block 1 --arg lock=0,0 --arg sum=0,0 => data-race
__global__ void narrow_release(int *lock, int *sum)
{
    while (atomicCAS(lock, 0, 1))
        continue;
    __threadfence();
    *sum += 1; // !
    __threadfence_block();
    atomicExch(lock, 0);
}

// check: --grid 3 --block 1 --arg lock=0,0 --arg stock=9,9 => data-race benign-race?
__global__ void volatile_data_without_release(int *lock, volatile int *stock)
{
    while (atomicCAS(lock, 0, 1))
        continue;
    __threadfence();
    if (*stock > 0)          // !
        *stock = *stock - 1; // !
    atomicExch(lock, 0);
}

// check: --grid 4 --block 1 --arg done=0,0 => data-race benign-race?
__global__ void volatile_count_after_a_fence(volatile int *done)
{
    __threadfence();
    *done += 1; // !
}

// check: --grid 2 --block 1 --arg data=0,0 --arg out=0,0 => data-race
__global__ void volatile_data_after_a_fence(volatile int *data, int *out)
{
    __threadfence();
    if (blockIdx.x == 0)
        *data = 7; // !
    else
        *out = *data; // !
}

// check: --grid 3 --block 1 --arg winner=0,0 => data-race
__global__ void volatile_writers_after_a_fence(volatile int *winner)
{
    __threadfence();
    *winner = blockIdx.x; // !
}

// check: --grid 2 --block 1 --arg sum=0,0 => data-race
__global__ void volatile_reset_among_atomics(int *sum)
{
    __threadfence();
    if (blockIdx.x == 0)
        *(volatile int *)sum = 0; // !
    else
        atomicAdd(sum, 5); // !
}

// check: --grid 3 --block 1 --arg lock=0,0 --arg sum=0,0 => data-race benign-race? "two steps"
__global__ void test_then_set(volatile int *lock, int *sum)
{
    while (*lock) // !
        continue;
    *lock = 1; // !
    __threadfence();
    *sum += 1; // !
    __threadfence();
    *lock = 0; // !
}

// check: --block 64 --arg word=0,0 => data-race "overlap in part"
__global__ void atomics_of_two_sizes(unsigned long long *word)
{
    if (threadIdx.x < 32)
        atomicAdd(word, 1); // !
    else
        atomicAdd((unsigned *)word + 1, 1); // !
}

// check: --grid 70 --block 64 --arg sum=0,0 => data-race "Widen the scope"
__global__ void atomics_of_two_scopes(int *sum)
{
    if (blockIdx.x == 0)
        atomicAdd_block(sum, 1); // !
    else
        atomicAdd(sum, 1); // !
}

// check: --block 32 --arg v=iota:64 => data-race "__ldg()"
__global__ void read_only_load(int *v)
{
    v[threadIdx.x] = 1; // !
    __syncthreads();
    v[32 + threadIdx.x] = __ldg(&v[threadIdx.x ^ 1]); // !
}

// check: --block 32 --arg in=iota:64 --arg out=uninit:32 => data-race "const __restrict__"
__global__ void restricted_pointer(const int *__restrict__ in, int *out)
{
    const_cast<int *>(in)[threadIdx.x] = 1; // !
    __syncthreads();
    out[threadIdx.x] = in[threadIdx.x]; // !
}

// check: --grid 100 --block 32 --arg cell=0,0 --arg count=0,0 --arg out=uninit:100 => data-race
__global__ void one_reader_among_many(int *cell, int *count, int *out)
{
    if (threadIdx.x)
        return;
    out[blockIdx.x] = *cell; // !
    if (blockIdx.x == 0)
        return;
    __threadfence();
    if (atomicAdd(count, 1) == gridDim.x - 2) {
        __threadfence();
        *cell = 1; // !
    }
}

// check: --block 64 --on sim => barrier-divergence "no multiple of 32"
__global__ void ragged_count()
{
    asm volatile("bar.sync 1, %0;" ::"r"(blockDim.x - 16)); // !
}

// check: --block 64 --on sim => barrier-divergence deadlock? "more than its block has"
__global__ void count_past_the_block()
{
    asm volatile("bar.sync 1, 96;"); // !
}

// check: --block 96 --on sim => barrier-divergence deadlock? "same count"
__global__ void counts_disagree()
{
    if (threadIdx.x < 32)
        asm volatile("bar.arrive 1, 64;"); // !
    else if (threadIdx.x < 64)
        asm volatile("bar.sync 1, 96;"); // !
}

// check: --block 64 --arg out=uninit:64 => barrier-divergence "warning"
__global__ void works_on_past_a_barrier(int *out)
{
    if (blockDim.x > 64)
        return;
    if (threadIdx.x < 40)
        __syncthreads(); // !
    out[threadIdx.x] = 1;
}

// check: --block 64 --arg out=uninit:64 => data-race at-most-1
__global__ void two_tiles_lack_one_barrier(int *out)
{
    __shared__ int left[64], right[64];
    left[threadIdx.x] = 1;            // !
    right[threadIdx.x] = 2;           // !
    int sum = left[63 - threadIdx.x]; // !
    sum += right[63 - threadIdx.x];   // !
    sum += left[threadIdx.x ^ 32];    // !
    out[threadIdx.x] = sum;
}

__device__ void put(int *cell, int value)
{
    *cell = value; // !
}

// check: --block 64 --arg own=uninit:64 --arg common=0,0 => data-race at-most-1
__global__ void only_one_call_races(int *own, int *common)
{
    put(&own[threadIdx.x], 1);
    put(common, threadIdx.x); // !
}

// check: --block 4 --arg v=iota:4 => data-race benign-race? "whole vector" at-most-1
__global__ void stores_back_a_vector(float *v)
{
    float4 all = *(float4 *)v; // !
    ((float *)&all)[threadIdx.x] = -1;
    *(float4 *)v = all; // !
}

// check: --block 64 --arg out=uninit:2 => data-race benign-race? "TempStorage" at-most-1
__global__ void reuses_temporary_storage(int *out)
{
    using Reduce = cub::BlockReduce<int, 64>;
    __shared__ Reduce::TempStorage storage;
    int first = Reduce(storage).Sum(1);  // !
    int second = Reduce(storage).Sum(2); // !
    if (threadIdx.x == 0)
        *out = first + second;
}

// check: --grid 2 --block 1 --arg lock=0,0 --arg sum=0,0 => data-race "taking the lock" at-most-1
__global__ void first_holder_without_acquire(int *lock, int *sum)
{
    while (atomicCAS(lock, 0, 1))
        continue;
    if (blockIdx.x)
        __threadfence();
    *sum += 1; // !
    __threadfence();
    atomicExch(lock, 0);
}

// check: --grid 2 --block 1 --arg lock=0,0 --arg sum=0,0 => data-race at-most-1
__global__ void last_holder_with_narrow_release(int *lock, int *sum)
{
    while (atomicExch(lock, 1))
        continue;
    __threadfence();
    *sum += 1; // !
    if (blockIdx.x)
        __threadfence_block();
    else
        __threadfence();
    atomicExch(lock, 0);
}

// check: --grid 2 --block 1 --arg lock=0,0 --arg sum=0,0 => data-race benign-race? "lacks a fence"
__global__ void volatile_under_lock_without_acquire(int *lock, volatile int *sum)
{
    while (atomicCAS(lock, 0, 1))
        continue;
    *sum += 1; // !
    __threadfence();
    atomicExch(lock, 0);
}

// check: --grid 2 --block 1 --arg lock=0,0 --arg sum=0,0 --arg table=iota:99 => data-race "taking"
__global__ void long_section_without_acquire(int *lock, int *sum, const int *table)
{
    while (atomicCAS(lock, 0, 1))
        continue;
    if (blockIdx.x)
        __threadfence();
    int total = 0;
    for (int i = 0; i < 99; i++)
        total += table[i];
    *sum += total; // !
    __threadfence();
    atomicExch(lock, 0);
}

// check: --grid 8 --block 1 --arg lock=0,0 --arg bins=fill:8:0 => data-race
__global__ void first_and_last_holder_share_a_cell(int *lock, int *bins)
{
    while (atomicCAS(lock, 0, 1))
        continue;
    __threadfence();
    bins[blockIdx.x % 7] += 1; // !
    if (blockIdx.x < 7)
        __threadfence();
    atomicExch(lock, 0);
}

// check: --grid 2 --block 1 --arg locks=0,0,0 --arg sum=0,0 => data-race "taking the lock"
__global__ void outer_lock_without_acquire(int *locks, int *sum)
{
    while (atomicCAS(&locks[2], 0, 1))
        continue;
    if (blockIdx.x)
        __threadfence();
    *sum += 1; // !
    while (atomicCAS(&locks[blockIdx.x], 0, 1))
        continue;
    __threadfence();
    atomicExch(&locks[blockIdx.x], 0);
    atomicExch(&locks[2], 0);
}
