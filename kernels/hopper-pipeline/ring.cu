#include <cuda/ptx>
#include <cuda_fp16.h>

using namespace cuda::ptx;

__device__ void wait_for(uint64_t *barrier, int round)
{
    while (!mbarrier_try_wait_parity(barrier, round & 1))
        continue;
}

__device__ void arrive_expecting(uint64_t *barrier, unsigned bytes)
{
    mbarrier_arrive_expect_tx(sem_release, scope_cta, space_shared, barrier, bytes);
}

// TMA copies the bytes, and counts them off at the barrier.
__device__ void start_copy(half *to, half *from, unsigned bytes, uint64_t *barrier)
{
    cp_async_bulk(space_cluster, space_global, to, from, bytes, barrier);
}

// A tile is 8x8 squares of 128 bytes: two along k, and then the next 8 rows.
__device__ uint64_t describe(half *tile)
{
    return __cvta_generic_to_shared(tile) >> 4 | 8ULL << 16 | 16ULL << 32;
}

// Four warps multiply 64x16 by 16x8, straight from shared memory.
__device__ void multiply_add(float *d, half *a, half *b)
{
    asm volatile("wgmma.fence.sync.aligned;"
                 "wgmma.mma_async.sync.aligned.m64n8k16.f32.f16.f16 "
                 "{%0, %1, %2, %3}, %4, %5, 1, 1, 1, 0, 0;"
                 "wgmma.commit_group.sync.aligned;"
                 "wgmma.wait_group.sync.aligned 0;"
                 : "+f"(d[0]), "+f"(d[1]), "+f"(d[2]), "+f"(d[3])
                 : "l"(describe(a)), "l"(describe(b))
                 : "memory");
}

// Thread 128 produces, and warps 0 to 3 consume.
// a and b hold four tiles each.
__global__ void product(half *a, half *b, float *c)
{
    __shared__ __align__(128) half as[STAGES][1024];
    __shared__ __align__(128) half bs[STAGES][128];
    __shared__ uint64_t full[STAGES], empty[STAGES];
    int t = threadIdx.x;
    if (t < STAGES) {
        mbarrier_init(&full[t], 1);
        mbarrier_init(&empty[t], 128);
        fence_proxy_async();
    }
    __syncthreads();
    for (int k = 0; t == 128 && k < 4; k++) {
        int s = k % STAGES;
        if (k >= STAGES)
            wait_for(&empty[s], k / STAGES - 1);
        arrive_expecting(&full[s], 2304);
        start_copy(as[s], a + k * 1024, 2048, &full[s]);
        start_copy(bs[s], b + k * 128, 256, &full[s]);
    }
    if (t >= 128)
        return;
    float d[4] = {};
    for (int k = 0; k < 4; k++) {
        int s = k % STAGES;
        wait_for(&full[s], k / STAGES);
        multiply_add(d, as[s], bs[s]);
        mbarrier_arrive(&empty[s]);
    }
    int row = t / 32 * 16 + t % 32 / 4, col = t % 4 * 2;
    for (int i = 0; i < 4; i++)
        c[(row + i / 2 * 8) * 8 + col + i % 2] = d[i];
}
