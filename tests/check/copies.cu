// Faults of cp.async, mbarriers and bulk copies. Each kernel is right unless `bug` is set. The
// comments are as in faults.cu, and every kernel gets 4,096 words of `in` and of `out`.
#include <cooperative_groups.h>
#include <cuda/barrier>
#include <cuda/pipeline>

#include "pipeline_steps.cuh"

// check: --block 32 => data-race "has not waited" at-most-1
__global__ void reads_before_the_wait(const int *in, int *out, int bug)
{
    __shared__ int tile[32];
    COPY(&tile[threadIdx.x], &in[threadIdx.x]); // !
    COMMIT();
    if (!bug)
        WAIT_GROUP(0);
    __syncthreads();
    out[threadIdx.x] = tile[threadIdx.x]; // !
}

// check: --block 32 => data-race "not been committed" at-most-1
__global__ void never_commits(const int *in, int *out, int bug)
{
    __shared__ int tile[32];
    COPY(&tile[threadIdx.x], &in[threadIdx.x]); // !
    if (!bug)
        COMMIT();
    WAIT_GROUP(0);                        // !
    out[threadIdx.x] = tile[threadIdx.x]; // !
}

// check: --block 64 => data-race "less the latest 1" at-most-1
__global__ void last_tile_lacks_an_empty_group(const int *in, int *out, int bug)
{
    __shared__ int tiles[2][64];
    int t = threadIdx.x, sum = 0;
    COPY(&tiles[0][t], &in[t]);
    COMMIT();
    for (int k = 0; k < 4; k++) {
        if (k < 3)
            COPY(&tiles[~k & 1][t], &in[64 * (k + 1) + t]); // !
        if (k < 3 || !bug)
            COMMIT();
        WAIT_GROUP(1); // !
        __syncthreads();
        sum += tiles[k & 1][63 - t]; // !
        __syncthreads();
    }
    out[t] = sum;
}

// check: --block 32 => data-race "tells no other thread" at-most-1
__global__ void waits_for_its_own_copies_only(const int *in, int *out, int bug)
{
    __shared__ int tile[32];
    COPY(&tile[threadIdx.x], &in[threadIdx.x]); // !
    COMMIT();
    __syncwarp();
    WAIT_GROUP(0); // !
    if (!bug)
        __syncwarp();
    out[threadIdx.x] = tile[31 - threadIdx.x]; // !
}

// check: --block 64 => data-race "old tile" at-most-1
__global__ void refills_a_tile_in_use(const int *in, int *out, int bug)
{
    __shared__ int tile[64];
    for (int k = 0; k < 2; k++) {
        COPY(&tile[threadIdx.x], &in[64 * k + threadIdx.x]); // !
        COMMIT();
        WAIT_GROUP(0); // !
        __syncthreads();
        out[64 * k + threadIdx.x] = tile[63 - threadIdx.x]; // !
        if (!bug)
            __syncthreads();
    }
}

// check: --block 64 => data-race
__global__ void two_copies_to_one_cell(const int *in, int *out, int bug)
{
    __shared__ int tile[32];
    COPY(&tile[threadIdx.x % 32], &in[bug ? threadIdx.x : threadIdx.x % 32]); // !
    COMMIT();
    WAIT_GROUP(0); // !
    __syncthreads();
    out[threadIdx.x] = tile[threadIdx.x % 32];
}

// check: --block 32 => data-race "starts a copy from"
__global__ void overwrites_the_source(const int *in, int *out, int bug)
{
    __shared__ int tile[32];
    COPY(&tile[threadIdx.x], &out[threadIdx.x]); // !
    COMMIT();
    if (!bug)
        WAIT_GROUP(0);
    out[threadIdx.x] = 1; // !
}

// check: --block 64 => data-race at-most-1
__global__ void library_pipeline(const int *in, int *out, int bug)
{
    __shared__ int tiles[2][64];
    __shared__ cuda::pipeline_shared_state<cuda::thread_scope_block, 2> state;
    auto block = cooperative_groups::this_thread_block();
    auto pipe = cuda::make_pipeline(block, &state);
    for (int k = 0, fetched = 0; k < 5; k++) {
        for (; fetched < 5 && fetched < k + 2; fetched++) {
            pipe.producer_acquire();                                                     // !
            cuda::memcpy_async(block, tiles[fetched % 2], in + 64 * fetched, 256, pipe); // !
            pipe.producer_commit();
        }
        pipe.consumer_wait();
        if (bug)
            pipe.consumer_release();
        out[64 * k + threadIdx.x] = tiles[k % 2][63 - threadIdx.x]; // !
        if (!bug)
            pipe.consumer_release();
    }
}

// check: --block 64 => data-race at-most-1
__global__ void library_barrier(const int *in, int *out, int bug)
{
    __shared__ __align__(16) int tile[64];
    __shared__ cuda::barrier<cuda::thread_scope_block> ready;
    auto block = cooperative_groups::this_thread_block();
    if (threadIdx.x == 0)
        init(&ready, 64);
    block.sync();
    for (int k = 0; k < 3; k++) {
        cuda::memcpy_async(block, tile, in + 64 * k, cuda::aligned_size_t<16>(256), ready); // !
        auto token = ready.arrive();
        if (!bug)
            ready.wait(std::move(token));
        tile[threadIdx.x] += 1; // !
        if (bug)
            ready.wait(std::move(token));
        ready.arrive_and_wait(); // !
        out[64 * k + threadIdx.x] = tile[63 - threadIdx.x];
        ready.arrive_and_wait(); // !
    }
}

// check: --block 64 => data-race
__global__ void copies_arrive_without_the_store(const int *in, int *out, int bug)
{
    __shared__ int tile[64];
    __shared__ uint64_t full;
    int t = threadIdx.x;
    if (t == 0)
        INIT(&full, bug ? 32 : 64);
    __syncthreads();
    if (t < 32) {
        tile[32 + t] = t; // !
        COPY(&tile[t], &in[t]);
        ARRIVE_AFTER_COPIES(&full);
        if (!bug)
            ARRIVE(&full);
    } else {
        WAIT(&full, 0);
        out[t] = tile[t - 32] + tile[t]; // !
    }
}

// check: --block 64 --on sim => data-race "initialises" deadlock? at-most-1
__global__ void uses_an_mbarrier_too_soon(const int *in, int *out, int bug)
{
    __shared__ uint64_t bar;
    if (threadIdx.x == 0)
        INIT(&bar, 64); // !
    if (!bug)
        __syncthreads();
    ARRIVE(&bar); // !
}

// check: --block 32 --on sim => uninitialized-read "nobody has initialised"
__global__ void initialises_one_of_two(const int *in, int *out, int bug)
{
    __shared__ uint64_t bars[2];
    if (threadIdx.x < 2 - bug)
        INIT(&bars[threadIdx.x], 32);
    __syncthreads();
    ARRIVE(&bars[1]); // !
}

// check: --block 96 --on sim => data-race "other threads have made up" deadlock?
__global__ void counts_too_few_arrivals(const int *in, int *out, int bug)
{
    __shared__ uint64_t full;
    if (threadIdx.x == 0)
        INIT(&full, bug ? 32 : 64); // !
    __syncthreads();
    if (threadIdx.x < 64)
        ARRIVE(&full); // !
    else
        WAIT(&full, 0); // !
}

// check: --block 64 --on sim => deadlock "waits on full with parity 0" "32 of 64 arrivals"
__global__ void counts_too_many_arrivals(const int *in, int *out, int bug)
{
    __shared__ uint64_t full;
    if (threadIdx.x == 0)
        INIT(&full, bug ? 64 : 32); // !
    __syncthreads();
    if (threadIdx.x < 32)
        ARRIVE(&full);
    else
        WAIT(&full, 0); // !
}

// check: --block 32 --on sim => data-race "without its bytes" deadlock? at-most-1
__global__ void expects_one_copy_of_two(const int *in, int *out, int bug)
{
    __shared__ __align__(16) int tiles[2][32];
    __shared__ uint64_t full;
    if (threadIdx.x == 0) {
        INIT(&full, 1);
        EXPECT(&full, bug ? 128 : 256); // !
        for (int i = 0; i < 2; i++)
            LOAD(tiles[i], in + 32 * i, 128, &full); // !
    }
    __syncthreads();
    WAIT(&full, 0);                                                   // !
    out[threadIdx.x] = tiles[0][threadIdx.x] + tiles[1][threadIdx.x]; // !
} // !

// check: --block 32 --on sim => data-race deadlock "expects 32 bytes and is sent 128"
__global__ void expects_elements_for_bytes(const int *in, int *out, int bug)
{
    __shared__ __align__(16) int tile[32];
    __shared__ uint64_t full;
    if (threadIdx.x == 0) {
        INIT(&full, 1);
        EXPECT(&full, bug ? 32 : 128); // !
        LOAD(tile, in, 128, &full);    // !
    }
    __syncthreads();
    WAIT(&full, 0); // !
}

// check: --block 32 --on sim => deadlock assertion? "128 of 256 bytes" "gave up"
__global__ void expects_too_many_bytes(const int *in, int *out, int bug)
{
    __shared__ __align__(16) int tile[32];
    __shared__ uint64_t full;
    if (threadIdx.x == 0) {
        INIT(&full, 1);
        EXPECT(&full, bug ? 256 : 128); // !
        LOAD(tile, in, 128, &full);     // !
    }
    __syncthreads();
    for (int polls = 0; !cuda::ptx::mbarrier_try_wait_parity(&full, 0); polls++) // !
        if (polls == 1000)
            __trap();
}

// check: --block 32 --on sim => data-race "parity n & 1" deadlock?
__global__ void parity_never_flips(const int *in, int *out, int bug)
{
    __shared__ __align__(16) int tile[32];
    __shared__ uint64_t full;
    if (threadIdx.x == 0)
        INIT(&full, 1);
    for (int k = 0; k < 2; k++) {
        __syncthreads();
        if (threadIdx.x == 0) {
            EXPECT(&full, 128);                  // !
            LOAD(tile, in + 32 * k, 128, &full); // !
        }
        __syncthreads();
        WAIT(&full, bug ? 0 : k);                      // !
        out[32 * k + threadIdx.x] = tile[threadIdx.x]; // !
    }
} // !

// check: --block 64 --on sim => deadlock "waits on empty with parity 0" "waits on full"
__global__ void producer_waits_in_its_first_round(const int *in, int *out, int bug)
{
    __shared__ __align__(16) int tile[32];
    __shared__ uint64_t full, empty;
    int t = threadIdx.x;
    if (t == 0) {
        INIT(&full, 1);
        INIT(&empty, 32);
    }
    __syncthreads();
    for (int k = 0; k < 6; k++) {
        if (t == 32) {
            WAIT(&empty, (k + !bug) & 1); // !
            EXPECT(&full, 128);
            LOAD(tile, in + 32 * k, 128, &full);
        } else if (t < 32) {
            WAIT(&full, k & 1); // !
            out[32 * k + t] = tile[t];
            ARRIVE(&empty);
        }
    }
}

// check: --block 64 => data-race at-most-1
__global__ void one_lane_frees_the_stage(const int *in, int *out, int bug)
{
    __shared__ __align__(16) int tile[32];
    __shared__ uint64_t full, empty;
    int t = threadIdx.x;
    if (t == 0) {
        INIT(&full, 1);
        INIT(&empty, 1);
    }
    __syncthreads();
    for (int k = 0; k < 2; k++) {
        if (t == 32) {
            WAIT(&empty, ~k & 1); // !
            EXPECT(&full, 128);
            LOAD(tile, in + 32 * k, 128, &full); // !
        } else if (t < 32) {
            WAIT(&full, k); // !
            __syncwarp();
            out[32 * k + t] = tile[t]; // !
            if (!bug)
                __syncwarp();
            if (t == 0)
                ARRIVE(&empty);
        }
    }
}

// check: --block 64 => data-race "no proxy fence" at-most-1
__global__ void only_the_issuer_fences_early(const int *in, int *out, int bug)
{
    __shared__ __align__(16) int tile[64];
    tile[threadIdx.x] = 1; // !
    if (bug && threadIdx.x == 0)
        PROXY_FENCE();
    __syncthreads();
    if (threadIdx.x == 0) {
        if (!bug)
            PROXY_FENCE();
        STORE(out, tile, 256); // !
        WAIT_FOR_SOURCES();
    }
}

// check: --block 32 => data-race "no proxy fence" at-most-1
__global__ void fences_the_wrong_space(const int *in, int *out, int bug)
{
    __shared__ __align__(16) int tile[32];
    __shared__ uint64_t full;
    out[threadIdx.x] = 1; // !
    if (bug)
        STEP("fence.proxy.async.shared::cta;");
    else
        STEP("fence.proxy.async.global;");
    __syncthreads();
    if (threadIdx.x == 0) {
        INIT(&full, 1);
        EXPECT(&full, 128);
        LOAD(tile, out, 128, &full); // !
        WAIT(&full, 0);
    }
}

// check: --block 32 => data-race "has not waited" at-most-1
__global__ void rewrites_a_tile_on_its_way_out(const int *in, int *out, int bug)
{
    __shared__ __align__(16) int tile[32];
    for (int k = 0; k < 2; k++) {
        tile[threadIdx.x] = k; // !
        PROXY_FENCE();
        __syncthreads();
        if (threadIdx.x == 0)
            STORE(out + 32 * k, tile, 128); // !
        if (k || !bug)
            WAIT_FOR_SOURCES();
        __syncthreads();
    }
}

// check: --block 1 => data-race "with .read" at-most-1
__global__ void reads_a_store_that_has_only_left(const int *in, int *out, int bug)
{
    __shared__ __align__(16) int tile[4];
    *(int4 *)tile = {};
    PROXY_FENCE();
    STORE(out, tile, 16); // !
    WAIT_FOR_SOURCES();   // !
    if (!bug)
        WAIT_FOR_STORES();
    out[4] = out[0]; // !
}

// check: --block 1 => data-race "from exiting first" at-most-1
__global__ void exits_under_its_store(const int *in, int *out, int bug)
{
    __shared__ __align__(16) int tile[4];
    *(int4 *)tile = {};
    PROXY_FENCE();
    STORE(out, tile, 16); // !
    if (!bug)
        WAIT_FOR_SOURCES();
} // !

// check: --grid 4 --block 1 => data-race "scope"
__global__ void __cluster_dims__(2) cluster_fence_between_clusters(int *in, int *out, int bug)
{
    int *lock = in;
    while (atomicCAS(lock, 0, 1))
        continue;
    if (bug && blockIdx.x == 0)
        asm volatile("fence.acq_rel.cluster;" ::: "memory");
    else
        __threadfence();
    *out += 1; // !
    __threadfence();
    atomicExch(lock, 0);
}

// check: --block 64 => data-race "initialises bar" at-most-1
__global__ void starts_an_mbarrier_anew(const int *in, int *out, int bug)
{
    __shared__ unsigned long long bar;
    if (threadIdx.x == 0)
        INIT(&bar, 1);
    __syncthreads();
    if (threadIdx.x == 0)
        ARRIVE(&bar);
    if (threadIdx.x >= 32)
        WAIT(&bar, 0); // !
    if (!bug)
        __syncthreads();
    if (threadIdx.x == 0) {
        while (!atomicAdd(out, 0)) // so that the waits come first, though nothing orders them
            continue;
        INIT(&bar, 1); // !
    } else if (threadIdx.x == 32) {
        atomicAdd(out, 1);
    }
}

// check: --block 1 --on sim => uninitialized-read "nobody has written"
__global__ void reduces_into_fresh_memory(const int *in, int *out, int bug)
{
    __shared__ __align__(16) int tile[4];
    int *sum = (int *)malloc(sizeof tile);
    *(int4 *)tile = {};
    if (!bug)
        *(int4 *)sum = {};
    PROXY_FENCE();
    REDUCE(sum, tile, 16); // !
    WAIT_FOR_STORES();
}
