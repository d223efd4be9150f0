// Faults of matrix instructions and clusters, in the manner of copies.cu.
#include <cuda_fp16.h>
#include <mma.h>

#include "pipeline_steps.cuh"

using namespace nvcuda;

// check: --block 32 => data-race "part of a fragment" at-most-1
__global__ void loads_the_row_that_it_wrote(const int *in, int *out, int bug)
{
    __shared__ int4 rows[8];
    if (threadIdx.x < 8)
        rows[threadIdx.x] = {}; // !
    if (!bug)
        __syncwarp();
    LDMATRIX(out[threadIdx.x], &rows[threadIdx.x % 8]); // !
}

// check: --block 32 --on sim => misaligned
__global__ void rows_padded_by_one_word(const int *in, int *out, int bug)
{
    __shared__ __align__(16) int tile[64];
    tile[threadIdx.x] = tile[32 + threadIdx.x] = 0;
    __syncwarp();
    LDMATRIX(out[threadIdx.x], &tile[threadIdx.x % 8 * (bug ? 5 : 8)]); // !
}

// check: --block 32 --on sim => out-of-bounds
__global__ void fragment_past_the_end(const int *in, int *out, int bug)
{
    wmma::fragment<wmma::accumulator, 16, 16, 16, int> tile;
    wmma::load_matrix_sync(tile, in + 3840, bug ? 32 : 16, wmma::mem_row_major); // !
    wmma::store_matrix_sync(out, tile, 16, wmma::mem_row_major);
    wmma::load_matrix_sync(tile, out, 16, wmma::mem_col_major);
}

// check: --block 32 --on sim => warp-sync "lanes 8-31" deadlock?
__global__ void only_the_lanes_with_rows_load(const int *in, int *out, int bug)
{
    __shared__ int4 rows[32];
    rows[threadIdx.x] = {};
    __syncwarp();
    if (threadIdx.x < 8 || !bug)
        LDMATRIX(out[threadIdx.x], &rows[threadIdx.x]); // !
}

__device__ void clear_slice(int *tile)
{
    for (int i = threadIdx.x; i < SLICE; i += blockDim.x)
        tile[i] = 0; // !
}

// check: --block 128 => data-race "no proxy fence" at-most-1
__global__ void multiplies_with_no_proxy_fence(const int *in, int *out, int bug)
{
    __shared__ __align__(128) int tile[SLICE];
    float d[4] = {};
    clear_slice(tile); // !
    if (!bug)
        PROXY_FENCE();
    __syncthreads();
    WGMMA_FENCE();
    WGMMA(d, tile); // !
    WGMMA_COMMIT();
    WGMMA_WAIT(0);
    out[threadIdx.x] = d[0];
}

// check: --block 128 => data-race "no wgmma.fence" at-most-1
__global__ void multiplies_with_no_fence(const int *in, int *out, int bug)
{
    __shared__ __align__(128) int tile[SLICE];
    float d[4] = {};
    clear_slice(tile);
    PROXY_FENCE();
    __syncthreads();
    if (!bug)
        WGMMA_FENCE();
    WGMMA(d, tile); // !
    WGMMA_COMMIT();
    WGMMA_WAIT(0);
    out[threadIdx.x] = d[0];
}

__device__ void multiply(float *d, int *tile)
{
    WGMMA_FENCE();
    WGMMA(d, tile); // !
    WGMMA_COMMIT();
}

// check: --block 128 => data-race "uses the accumulator" at-most-1
__global__ void uses_the_accumulator_that_is_in_flight(const int *in, int *out, int bug)
{
    __shared__ __align__(128) int tile[SLICE];
    float d[2][4] = {};
    clear_slice(tile);
    PROXY_FENCE();
    __syncthreads();
    multiply(d[0], tile);
    for (int step = 0; step < 4; step++) {
        multiply(d[(step + 1) % 2], tile); // !
        WGMMA_WAIT(1);
        out[threadIdx.x] = 2 * d[(step + bug) % 2][3]; // !
        out[threadIdx.x] += d[(step + bug) % 2][0];
    }
    WGMMA_WAIT(0);
}

// check: --block 128 --optimize => data-race "uses the accumulator" at-most-1
__global__ void uses_its_registers_before_the_wait(const int *in, int *out, int bug)
{
    __shared__ __align__(128) int tile[SLICE];
    float d[4] = {};
    clear_slice(tile);
    PROXY_FENCE();
    __syncthreads();
    WGMMA_FENCE();
    WGMMA(d, tile); // !
    WGMMA_COMMIT();
    if (!bug)
        WGMMA_WAIT(0);
    asm volatile("" : "+f"(d[1])::"memory");
    out[threadIdx.x] = d[1]; // !
    WGMMA_WAIT(0);
}

// check: --block 128 => data-race "no wait has covered" at-most-1
__global__ void leaves_the_last_group_in_flight(const int *in, int *out, int bug)
{
    __shared__ __align__(128) int tile[SLICE];
    float d[4] = {};
    clear_slice(tile);
    PROXY_FENCE();
    __syncthreads();
    WGMMA_FENCE();
    WGMMA(d, tile); // !
    WGMMA_COMMIT();
    WGMMA_WAIT(1); // !
    if (!bug)
        WGMMA_WAIT(0);
    out[threadIdx.x] = d[0]; // !
}

// check: --block 128 --on sim => warp-sync "warp 3" deadlock?
__global__ void one_warp_skips_the_product(const int *in, int *out, int bug)
{
    __shared__ __align__(128) int tile[SLICE];
    float d[4] = {};
    clear_slice(tile);
    PROXY_FENCE();
    __syncthreads();
    if (threadIdx.x >= 96 && bug)
        return;
    WGMMA_FENCE();
    WGMMA(d, tile); // !
    WGMMA_COMMIT();
    WGMMA_WAIT(0);
}

// check: --block 160 => data-race "stage before" at-most-1 deadlock? warp-sync?
__global__ void frees_the_stage_in_flight(const int *in, int *out, int bug)
{
    __shared__ __align__(128) int tiles[2][SLICE];
    __shared__ uint64_t full[2], empty[2];
    int t = threadIdx.x;
    float d[4] = {};
    if (t < 2) {
        INIT(&full[t], 1);
        INIT(&empty[t], 1);
    }
    __syncthreads();
    for (int k = 0; t == 128 && k < 5; k++) {
        WAIT(&empty[k % 2], ~(k / 2) & 1);
        EXPECT(&full[k % 2], 4 * SLICE);
        LOAD(tiles[k % 2], in + k * SLICE, 4 * SLICE, &full[k % 2]); // !
    }
    if (t >= 128)
        return;
    for (int k = 0; k < 5; k++) {
        WAIT(&full[k % 2], k / 2 & 1);
        WGMMA_FENCE();
        WGMMA(d, tiles[k % 2]); // !
        WGMMA_COMMIT();
        WGMMA_WAIT(1);
        if (t == 0 && k)
            ARRIVE(&empty[(k - !bug) % 2]);
        if (t == 0 && !k && bug)
            ARRIVE(&empty[0]);
    }
    WGMMA_WAIT(0);
    out[t] = d[0];
}

template <typename T> __device__ T *in_other_block(T *own)
{
    return (T *)__cluster_map_shared_rank(own, 1 - __clusterRelativeBlockRank());
}

// check: --grid 4 --block 32 --on sim => data-race "may not have started" at-most-1
__global__ void __cluster_dims__(2) writes_before_the_start(const int *in, int *out, int bug)
{
    __shared__ int box[32];
    if (!bug)
        RELAXED_CLUSTER_SYNC();
    in_other_block(box)[threadIdx.x] = 1; // !
    CLUSTER_SYNC();
    out[32 * blockIdx.x + threadIdx.x] = box[threadIdx.x];
}

// check: --grid 4 --block 32 --on sim => data-race "from exiting first" at-most-1
__global__ void __cluster_dims__(2) exits_under_a_reader(const int *in, int *out, int bug)
{
    __shared__ int box[32];
    box[threadIdx.x] = 1;
    CLUSTER_SYNC();
    out[32 * blockIdx.x + threadIdx.x] = in_other_block(box)[threadIdx.x]; // !
    if (!bug)
        CLUSTER_SYNC();
} // !

// check: --grid 2 --block 32 => data-race "cluster.sync()" at-most-1
__global__ void __cluster_dims__(2) syncs_only_its_block(const int *in, int *out, int bug)
{
    __shared__ int box[32];
    box[threadIdx.x] = 0;
    CLUSTER_SYNC();
    atomicAdd(&in_other_block(box)[threadIdx.x], 1); // !
    atomicAdd(&box[threadIdx.x], 1);
    __syncthreads();
    if (!bug)
        CLUSTER_SYNC();
    out[32 * blockIdx.x + threadIdx.x] = box[threadIdx.x]; // !
    CLUSTER_SYNC();
}

// check: --grid 2 --block 32 => data-race ".relaxed" at-most-1
__global__ void __cluster_dims__(2) arrives_relaxed(const int *in, int *out, int bug)
{
    __shared__ int box[32];
    box[threadIdx.x] = 1; // !
    if (!bug)
        STEP("fence.acq_rel.cluster;");
    RELAXED_CLUSTER_SYNC();
    out[32 * blockIdx.x + threadIdx.x] = in_other_block(box)[threadIdx.x]; // !
    CLUSTER_SYNC();
}

// check: --grid 2 --block 32 => data-race "block scope" at-most-1
__global__ void __cluster_dims__(2) arrives_at_block_scope(const int *in, int *out, int bug)
{
    __shared__ int box[32];
    __shared__ uint64_t full;
    if (threadIdx.x == 0)
        INIT(&full, 32);
    CLUSTER_SYNC();
    in_other_block(box)[threadIdx.x] = 1; // !
    if (bug)
        ARRIVE_AT("", &full, 1 - blockIdx.x);
    else
        ARRIVE_AT(".release.cluster", &full, 1 - blockIdx.x);
    WAIT_AS(".acquire.cluster", &full, 0);
    out[32 * blockIdx.x + threadIdx.x] = box[31 - threadIdx.x]; // !
}

// check: --grid 4 --block 1 => data-race at-most-1
__global__ void __cluster_dims__(2) flag_of_cluster_scope(const int *in, int *out, int bug)
{
    int reader = bug ? 2 : 1;
    if (blockIdx.x == 0) {
        out[4] = 1; // !
        STEP("fence.acq_rel.cluster;");
        atomicExch(out, -1);
    } else if (blockIdx.x == reader) {
        while (atomicAdd(out, 0) != -1)
            continue;
        STEP("fence.acq_rel.cluster;");
        out[5] = out[4]; // !
    }
}

// check: --grid 2 --block 64 --on sim => data-race deadlock?
__global__ void __cluster_dims__(2) multicasts_over_a_reader(const int *in, int *out, int bug)
{
    __shared__ __align__(16) int tile[32];
    __shared__ uint64_t full, empty;
    int t = threadIdx.x, rank = blockIdx.x;
    if (t == 0) {
        INIT(&full, 1);
        INIT(&empty, bug ? 1 : 2);
        STEP("fence.mbarrier_init.release.cluster;");
    }
    RELAXED_CLUSTER_SYNC();
    for (int k = 0; k < 3; k++) {
        if (t == 32) {
            WAIT(&empty, ~k & 1);                                            // !
            EXPECT(&full, 128);                                              // !
            MULTICAST(tile + 16 * rank, in + 32 * k + 16 * rank, 64, &full); // !
        } else if (t < 32) {
            WAIT(&full, k & 1);                    // !
            out[96 * rank + 32 * k + t] = tile[t]; // !
            __syncwarp();
            if (bug ? t == rank : t < 2)
                ARRIVE_AT("", &empty, t);
        }
    }
    if (t == 32)
        WAIT(&empty, 0);
}
