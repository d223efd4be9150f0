// Faulty kernels. The comment above each gives its launch, the kinds that it must get (one with a ?
// depends on the schedule), and words that the report must hold. Findings name the `// !` lines.
#include <cassert>
#include <cuda/atomic>

// check: --block 16,16 --arg out=uninit:256 => data-race uninitialized-read? "__syncthreads()"
__global__ void missing_barrier(int *out)
{
    __shared__ int tile[16][16];
    tile[threadIdx.y][threadIdx.x] = 1;                                   // !
    out[threadIdx.y * 16 + threadIdx.x] = tile[threadIdx.x][threadIdx.y]; // !
}

// check: --block 32 --arg a=iota:33 => data-race "__syncwarp()"
__global__ void within_a_warp(int *a)
{
    int next = a[threadIdx.x + 1]; // !
    a[threadIdx.x] = next;         // !
}

// check: --block 32 --arg a=iota:32 => data-race
__global__ void shuffle_orders_nothing(int *a)
{
    a[threadIdx.x] = 1; // !
    int other = __shfl_xor_sync(~0u, threadIdx.x, 1);
    assert(a[other] < 100); // !
}

// check: --grid 2 --block 32 --arg a=iota:64 --arg out=uninit:64 => data-race "two launches"
__global__ void between_blocks(int *a, int *out)
{
    int i = blockIdx.x * 32 + threadIdx.x;
    a[i] = 1; // !
    __syncthreads();
    out[i] = a[63 - i]; // !
}

// check: --grid 2 --block 64 --arg count=0,0 => data-race "atomicAdd()" "count[0]"
__global__ void lost_updates(int *count)
{
    *count += 1; // !
}

// check: --block 2 --arg word=0,0 => data-race
__global__ void overlapping_widths(int *word)
{
    if (threadIdx.x == 0)
        *word = 1; // !
    else
        ((char *)word)[3] = 2; // !
}

// check: --grid 2 --block 1 --arg data=0,0 --arg flag=0,0 => data-race "volatile"
__global__ void volatile_alone(volatile int *data, volatile int *flag)
{
    if (blockIdx.x == 0) {
        data[0] = 42; // !
        *flag = 1;    // !
    } else {
        while (!*flag) // !
            continue;
        data[1] = data[0]; // !
    }
}

// check: --block 32 --arg part=iota:64 => data-race
__global__ void fences_for_syncwarp(volatile int *part)
{
    __threadfence_block();
    for (int half = 16; half; half /= 2) {
        part[threadIdx.x] += part[threadIdx.x + half]; // !
        __threadfence_block();
    }
}

// check: --grid 2 --block 1 --arg data=0,0 --arg flag=0,0 => data-race "block scope"
__global__ void narrow_fence(int *data, int *flag)
{
    if (blockIdx.x == 0) {
        data[0] = 42; // !
        __threadfence_block();
        atomicExch(flag, 1);
    } else {
        while (!atomicAdd(flag, 0))
            continue;
        __threadfence_block();
        data[1] = data[0]; // !
    }
}

// check: --grid 2 --block 1 --arg data=0,0 --arg flag=0,0 => data-race
__global__ void fence_too_early(int *data, int *flag)
{
    if (blockIdx.x == 0) {
        __threadfence();
        data[0] = 42; // !
        atomicExch(flag, 1);
    } else {
        while (!atomicAdd(flag, 0))
            continue;
        __threadfence();
        data[1] = data[0]; // !
    }
}

// check: --grid 2 --block 1 --arg data=0,0 --arg flag=0,0 => data-race
__global__ void relaxed_flag(int *data, int *flag)
{
    cuda::atomic_ref<int, cuda::thread_scope_device> ready(*flag);
    if (blockIdx.x == 0) {
        data[0] = 42; // !
        ready.store(1, cuda::memory_order_relaxed);
    } else {
        while (!ready.load(cuda::memory_order_relaxed))
            continue;
        data[1] = data[0]; // !
    }
}

// check: --grid 2 --block 1 --arg count=0,0 => data-race "block scope"
__global__ void narrow_atomic_in_a_header(int *count)
{
    cuda::atomic_ref<int, cuda::thread_scope_block> counter(*count);
    counter.fetch_add(1, cuda::memory_order_relaxed); // !
}

struct counted {
    int uses;
};
struct entry : counted {
    int key;
};

// check: --block 2 => data-race "writes table[1].uses"
__global__ void inherited_field()
{
    __shared__ entry table[2];
    table[1].uses = threadIdx.x; // !
}

// check: --grid 2 --block 4 --arg lock=0,0 --arg sum=0,0 => data-race "If a lock guards"
__global__ void lock_without_fences(int *lock, int *sum)
{
    while (atomicCAS(lock, 0, 1))
        continue;
    *sum += 1; // !
    atomicExch(lock, 0);
}

// check: --grid 2 --block 2 --arg sum=0,0 => data-race "Widen the scope"
__global__ void narrow_atomic(int *sum)
{
    atomicAdd_block(sum, 1); // !
}

// check: --block 64 --arg flag=0,0 --arg out=uninit:1 => data-race benign-race?
__global__ void same_value_read_meanwhile(int *flag, int *out)
{
    *flag = 1; // !
    if (threadIdx.x == 0)
        *out = *flag; // !
}

__device__ void wait_for_all()
{
    __syncthreads();
}

// check: --block 64 => barrier-divergence "different barriers"
__global__ void one_barrier_two_calls()
{
    if (threadIdx.x < 32)
        wait_for_all(); // !
    else
        wait_for_all(); // !
}

// check: --block 64 => barrier-divergence "warning" "32 threads"
__global__ void exits_past_a_barrier()
{
    if (threadIdx.x < 32)
        __syncthreads(); // !
}

// check: --block 32 --arg out=uninit:32 => warp-sync "lane 16" "takes no part"
__global__ void shuffles_from_outside(int *out)
{
    if (threadIdx.x < 16)
        out[threadIdx.x] = __shfl_down_sync(0xffff, 1, 1); // !
}

// check: --block 32 --arg out=zeros:32 => warp-sync "lanes 16-31"
__global__ void mask_too_wide(int *out)
{
    int x = 1;
    if (threadIdx.x < 16)
        x = __shfl_xor_sync(~0u, x, 1); // !
    out[threadIdx.x] = x;
}

__device__ int swap_pairs(int x)
{
    return __shfl_xor_sync(~0u, x, 1); // !
}

// check: --block 32 --arg out=zeros:32 => warp-sync "lanes 8-31"
__global__ void mask_too_wide_in_a_call(int *out)
{
    int x = 1;
    if (threadIdx.x < 8)
        x = swap_pairs(x); // !
    out[threadIdx.x] = x;
}

// check: --on sim --block 17 => warp-sync deadlock? "its own lane 16"
__global__ void mask_too_narrow()
{
    __syncwarp(0xffff); // !
}

// check: --on sim --block 32 => warp-sync deadlock? "block barrier"
__global__ void mask_names_waiting_lanes()
{
    if (threadIdx.x < 16)
        __syncwarp(); // !
    __syncthreads();  // !
}

// check: --block 33 --arg a=zeros:32 => out-of-bounds "thread 32 writes a[32]"
__global__ void past_a_buffer(int *a)
{
    a[threadIdx.x] = 1; // !
}

// check: --block 33 => out-of-bounds "first[32]"
__global__ void into_the_next_array()
{
    __shared__ int first[32], second[33];
    second[threadIdx.x] = 1;
    first[threadIdx.x] = 1; // !
}

// check: --block 5 --arg out=uninit:5 => out-of-bounds "mine is int[4]"
__global__ void past_a_local_array(int *out)
{
    int mine[4] = {1, 2, 3, 4};
    out[threadIdx.x] = mine[threadIdx.x]; // !
}

// check: --block 1 --arg a=zeros:8 => misaligned
__global__ void misaligned_double(float *a)
{
    *(double *)(a + 1) = 1; // !
}

// check: --block 4 --arg a=uninit:4 => uninitialized-read "reads a["
__global__ void unwritten_buffer(int *a)
{
    a[threadIdx.x] += 1; // !
}

// check: --block 4 => uninitialized-read "count"
__global__ void unwritten_counter()
{
    __shared__ int count;
    atomicAdd(&count, 1); // !
}

// check: --block 1 --arg out=uninit:1 => uninitialized-read
__global__ void unwritten_field(float2 *out)
{
    __shared__ float2 pair;
    pair.x = 1;
    *out = pair; // !
}

// check: --on sim --block 2 --arg flag=0,0 => deadlock
__global__ void waits_for_nobody(int *flag)
{
    while (!atomicAdd(flag, 0)) // !
        continue;
}

// check: --block 4 => assertion "threadIdx.x != 3"
__global__ void failed_assertion()
{
    assert(threadIdx.x != 3); // !
}

// check: --block 2048 => launch-error
__global__ void too_many_threads()
{
    __syncthreads(); // !
}

// check: --block 32 --arg a=zeros:1024 => bank-conflict uncoalesced "32 passes" "32 sectors"
__global__ void columns(int *a)
{
    __shared__ int tile[32][32];
    tile[threadIdx.x][0] = a[threadIdx.x * 32]; // !
}
