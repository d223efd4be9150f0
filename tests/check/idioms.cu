// Correct kernels that a checker could mistake for faulty ones. The comment above each gives its
// launch, and the notes that it must get. No other finding but a note on cost is allowed.
#include <cooperative_groups.h>
#include <cooperative_groups/reduce.h>
#include <cuda/atomic>

namespace cg = cooperative_groups;

// check: --grid 6 --block 64 --arg part=uninit:6 --arg count=0,0 --arg total=uninit:1
__global__ void fence_and_counter(int *part, unsigned *count, int *total)
{
    __shared__ bool is_last;
    if (threadIdx.x == 0) {
        part[blockIdx.x] = blockIdx.x;
        __threadfence();
        is_last = atomicInc(count, gridDim.x) == gridDim.x - 1;
        __threadfence();
    }
    __syncthreads();
    if (is_last && threadIdx.x < gridDim.x)
        part[threadIdx.x] += 1;
    if (is_last && threadIdx.x == 0) {
        *total = 1;
        *count = 0;
    }
}

// check: --grid 4 --block 64 --arg part=uninit:256 --arg count=0,0 --arg out=uninit:64
__global__ void all_fence_one_counts(int *part, unsigned *count, int *out)
{
    __shared__ bool is_last;
    part[blockIdx.x * blockDim.x + threadIdx.x] = 1;
    __threadfence();
    __syncthreads();
    if (threadIdx.x == 0)
        is_last = atomicAdd(count, 1) == gridDim.x - 1;
    __syncthreads();
    if (is_last) {
        __threadfence();
        out[threadIdx.x] = part[threadIdx.x + 1] + part[threadIdx.x + 130];
    }
}

// check: --grid 4 --block 32 --arg part=uninit:4 --arg count=0,0 --arg total=0,0 => benign-race
__global__ void no_readers_fence(volatile int *part, unsigned *count, int *total)
{
    if (threadIdx.x)
        return;
    part[blockIdx.x] = 1;
    __threadfence();
    if (atomicInc(count, gridDim.x) == gridDim.x - 1)
        for (int block = 0; block < gridDim.x; block++)
            *total += part[block];
}

// check: --grid 3 --block 40 --arg lock=0,0 --arg sum=0,0
__global__ void spin_lock(int *lock, int *sum)
{
    while (atomicCAS(lock, 0, 1))
        continue;
    __threadfence();
    *sum += 1;
    __threadfence();
    atomicExch(lock, 0);
}

// check: --grid 3 --block 4 --arg turn=0,0 --arg sum=0,0
__global__ void ticket_lock(int *turn, int *sum)
{
    volatile int *serving = turn + 1;
    int ticket = atomicAdd(turn, 1);
    while (*serving != ticket)
        continue;
    __threadfence();
    *sum += 1;
    __threadfence();
    *serving = *serving + 1;
}

// check: --block 64 --arg out=uninit:1
__global__ void shared_lock(int *out)
{
    __shared__ int lock, sum;
    if (threadIdx.x == 0)
        lock = sum = 0;
    __syncthreads();
    while (atomicExch_block(&lock, 1))
        continue;
    __threadfence_block();
    *out = ++sum;
    __threadfence_block();
    atomicExch_block(&lock, 0);
}

// check: --grid 2 --block 1 --arg data=uninit:2 --arg flag=0,0
__global__ void release_and_acquire(int *data, int *flag)
{
    cuda::atomic_ref<int, cuda::thread_scope_device> ready(*flag);
    if (blockIdx.x == 0) {
        data[0] = 42;
        ready.store(1, cuda::memory_order_release);
    } else {
        while (!ready.load(cuda::memory_order_acquire))
            continue;
        data[1] = data[0];
    }
}

// check: --grid 4 --block 2 --arg data=uninit:9 --arg count=0,0
__global__ void sequentially_consistent(int *data, int *count)
{
    cuda::atomic_ref<int, cuda::thread_scope_device> done(*count);
    data[blockIdx.x * 2 + threadIdx.x] = 1;
    if (done.fetch_add(1) == 7)
        data[8] = data[0] + data[3] + data[7];
}

// check: --grid 2 --block 1 --arg data=uninit:2 --arg flag=0,0
__global__ void volatile_flag(int *data, volatile int *flag)
{
    if (blockIdx.x == 0) {
        data[0] = 42;
        __threadfence();
        *flag = 1;
    } else {
        while (!*flag)
            continue;
        __threadfence();
        data[1] = data[0];
    }
}

// check: --grid 3 --block 1 --arg data=uninit:2 --arg flags=0,0,0
__global__ void through_a_third_thread(int *data, int *flags)
{
    if (blockIdx.x == 0)
        data[0] = 42;
    else
        while (!atomicAdd(&flags[blockIdx.x - 1], 0))
            continue;
    __threadfence();
    if (blockIdx.x == 2)
        data[1] = data[0];
    atomicExch(&flags[blockIdx.x], 1);
}

// check: --block 32 --arg out=uninit:1
__global__ void through_a_third_lane(int *out)
{
    __shared__ int box;
    if (threadIdx.x == 0)
        box = 1;
    if (threadIdx.x < 2)
        __syncwarp(0b011);
    if (threadIdx.x == 1 || threadIdx.x == 2)
        __syncwarp(0b110);
    if (threadIdx.x == 2)
        *out = box;
}

// check: --grid 2 --block 65 --arg bytes=uninit:130
__global__ void neighbouring_bytes(unsigned char *bytes)
{
    __shared__ unsigned char near[65];
    near[threadIdx.x] = threadIdx.x;
    bytes[threadIdx.x * 2 + blockIdx.x] = near[threadIdx.x];
}

// check: --grid 4 --block 32 --cooperative --arg a=iota:128 --arg b=uninit:128
__global__ void grid_sync(int *a, int *b)
{
    cg::grid_group grid = cg::this_grid();
    int i = grid.thread_rank();
    for (int round = 0; round < 2; round++) {
        b[i] = a[127 - i];
        grid.sync();
        a[i] = b[(i + 40) % 128];
        grid.sync();
    }
}

// check: --block 128 --arg out=uninit:128
__global__ void tiles(int *out)
{
    __shared__ int box[128];
    cg::thread_block block = cg::this_thread_block();
    auto eight = cg::tiled_partition<8>(block);
    auto half = cg::tiled_partition<64>(block);
    int t = threadIdx.x;
    box[t] = cg::reduce(eight, t, cg::plus<int>());
    eight.sync();
    int near = box[t ^ 7];
    half.sync();
    box[t] = near;
    half.sync();
    out[t] = box[t ^ 32];
    if (t % 3 == 0) {
        cg::coalesced_group active = cg::coalesced_threads();
        out[t] = active.shfl(t, 0);
    }
}

// check: --block 64 --arg out=uninit:32
__global__ void named_barrier(int *out)
{
    __shared__ int box[32];
    if (threadIdx.x < 32) {
        box[threadIdx.x] = 1;
        asm volatile("bar.arrive 1, 64;" ::: "memory");
    } else {
        asm volatile("bar.sync 1, 64;" ::: "memory");
        out[threadIdx.x - 32] = box[63 - threadIdx.x];
    }
}

struct padded {
    char tag;
    int number;
    double weight;
    short last;
};

// check: --block 32 --shared 768 --arg out=uninit:32
__global__ void struct_padding(padded *out)
{
    __shared__ padded fixed[32];
    extern __shared__ __align__(8) char storage[];
    padded *cast = (padded *)storage;
    int t = threadIdx.x;
    fixed[t].tag = cast[t].tag = out[t].tag = 1;
    fixed[t].number = cast[t].number = out[t].number = 2;
    fixed[t].weight = cast[t].weight = out[t].weight = 3;
    fixed[t].last = cast[t].last = out[t].last = 4;
    padded copy = out[t];
    out[t] = fixed[t];
    fixed[t] = cast[t];
    cast[t] = copy;
}

// check: --block 32 --arg out=uninit:32
__global__ void early_return_before_syncwarp(int *out)
{
    if (threadIdx.x >= 20)
        return;
    out[threadIdx.x] = 1;
    __syncwarp();
    if (threadIdx.x == 0)
        out[31] = out[19];
}

// check: --grid 2 --block 64 --arg flag=0,0 => benign-race
__global__ void same_value(int *flag)
{
    *flag = 1;
}

// check: --grid 2 --block 32 --arg most=0,0 => benign-race
__global__ void swapped_maximum(float *most)
{
    int seen = *(int *)most;
    float mine = threadIdx.x + 0.5f;
    while (mine > __int_as_float(seen))
        seen = atomicCAS((int *)most, seen, __float_as_int(mine));
}

// check: --block 32 --arg sum=0,0 => benign-race order-dependent-sum
__global__ void swapped_sum(float *sum)
{
    int seen = *(int *)sum, guess;
    do {
        guess = seen;
        seen = atomicCAS((int *)sum, guess, __float_as_int(__int_as_float(guess) + 0.1f));
    } while (seen != guess);
}

// check: --grid 2 --block 32 --arg sum=0,0 => order-dependent-sum
__global__ void float_sum(float *sum)
{
    atomicAdd(sum, 0.1f * threadIdx.x);
}

// check: --grid 2 --block 32 --arg sums=zeros:64
__global__ void own_float_sums(float *sums)
{
    for (int i = 0; i < 3; i++)
        atomicAdd(&sums[blockIdx.x * 32 + threadIdx.x], 0.1f);
}

// check: --block 64 --arg v=iota:40 => barrier-divergence
__global__ void spare_threads_return(int *v)
{
    __shared__ int staged[40];
    if (threadIdx.x >= 40)
        return;
    staged[threadIdx.x] = v[threadIdx.x];
    __syncthreads();
    v[threadIdx.x] = staged[39 - threadIdx.x];
}

// check: --block 64 --arg out=uninit:32
__global__ void roles_meet_from_two_lines(int *out)
{
    __shared__ int box[32];
    if (threadIdx.x < 32) {
        box[threadIdx.x] = 1;
        asm volatile("bar.sync 1;" ::: "memory");
        asm volatile("barrier.sync 0;" ::: "memory");
    } else {
        asm volatile("bar.sync 1;" ::: "memory");
        out[threadIdx.x - 32] = box[63 - threadIdx.x];
        asm volatile("barrier.sync 0;" ::: "memory");
    }
}

// check: --block 64 --arg out=uninit:32
__global__ void counted_barrier_counts_warps(int *out)
{
    __shared__ int box[32];
    if (threadIdx.x < 32)
        box[threadIdx.x] = 1;
    if (threadIdx.x >= 8 && threadIdx.x < 32)
        return;
    asm volatile("barrier.sync 1, 64;" ::: "memory");
    if (threadIdx.x >= 32)
        out[threadIdx.x - 32] = box[threadIdx.x - 32];
}

// check: --grid 2 --block 96 --arg data=uninit:128 --arg flag=0,0
__global__ void counted_barrier_passes_fences_on(int *data, int *flag)
{
    int t = threadIdx.x;
    if (t >= 64)
        return;
    if (blockIdx.x == 0) {
        data[t] = 1;
        __threadfence();
        asm volatile("bar.sync 1, 64;" ::: "memory");
        if (t == 0)
            atomicExch(flag, 1);
    } else {
        while (t == 0 && !atomicAdd(flag, 0))
            continue;
        asm volatile("bar.sync 1, 64;" ::: "memory");
        __threadfence();
        data[64 + t] = data[63 - t];
    }
}

// check: --grid 2 --block 1 --arg data=uninit:2 --arg flag=0,0
__global__ void release_then_relaxed(int *data, int *flag)
{
    cuda::atomic_ref<int, cuda::thread_scope_device> stage(*flag);
    if (blockIdx.x == 0) {
        data[0] = 42;
        stage.store(1, cuda::memory_order_release);
        stage.store(2, cuda::memory_order_relaxed);
    } else {
        while (stage.load(cuda::memory_order_acquire) != 2)
            continue;
        data[1] = data[0];
    }
}

// check: --grid 2 --block 1 --arg data=uninit:4 --arg flag=0,0
__global__ void volatile_handshake(int *data, volatile int *flag)
{
    for (int round = 0; round < 3; round++) {
        while (*flag != blockIdx.x)
            continue;
        __threadfence();
        data[blockIdx.x ? 1 + round : 0] = blockIdx.x ? data[0] : round;
        __threadfence();
        *flag = 1 - blockIdx.x;
    }
}

// check: --grid 4 --block 1 --arg part=uninit:4 --arg count=0,0 --arg total=0,0 => benign-race
__global__ void last_block_resets_the_count(volatile int *part, unsigned *count, int *total)
{
    part[blockIdx.x] = 1;
    __threadfence();
    if (atomicInc(count, gridDim.x) != gridDim.x - 1)
        return;
    *total = part[0] + part[1] + part[2] + part[3];
    *count = 0;
}

// check: --block 32 --arg v=iota:32 => benign-race
__global__ void read_only_load_then_own_store(int *v)
{
    v[threadIdx.x] = 2 * __ldg(&v[threadIdx.x]);
}

// check: --grid 2 --block 32 --arg most=0,0 => benign-race
__global__ void looks_before_an_atomic(int *most)
{
    if (*(volatile int *)most < (int)threadIdx.x + 1)
        atomicMax(most, threadIdx.x + 1);
}

// check: --block 64 --arg lock=0,0 --arg sum=0,0
__global__ void lock_first_taken_before_a_barrier(int *lock, int *sum)
{
    if (threadIdx.x == 0 && !atomicCAS(lock, 0, 1)) {
        *sum = 1;
        __threadfence();
        atomicExch(lock, 0);
    }
    __syncthreads();
    if (threadIdx.x % 32 == 1) {
        while (atomicCAS(lock, 0, 1))
            continue;
        __threadfence_block();
        *sum += 1;
        __threadfence_block();
        atomicExch(lock, 0);
    }
}

// check: --grid 3 --block 2 --arg locks=0,0 --arg sum=0,0
__global__ void bare_lock_inside_a_fenced_one(int *locks, int *sum)
{
    while (atomicCAS(&locks[0], 0, 1))
        continue;
    __threadfence();
    atomicExch(&locks[1], 1);
    *sum += 1;
    atomicExch(&locks[1], 0);
    __threadfence();
    atomicExch(&locks[0], 0);
}

__device__ void put_in_either(int *first, int *second, bool takes_first)
{
    (takes_first ? first : second)[threadIdx.x] = 1;
}

__device__ void put_at_distance(int *from, long distance)
{
    from[distance + threadIdx.x] = 2;
}

// check: --block 32 --arg a=uninit:32 --arg b=uninit:32
__global__ void function_reaches_another_buffer(int *a, int *b)
{
    put_in_either(a, b, threadIdx.x & 1);
    put_at_distance(a, b - a);
}
