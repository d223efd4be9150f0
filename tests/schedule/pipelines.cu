// One warp fills a stage with copies, twice, and another adds it up. Each kernel takes 64 numbers
// and gives 32.
#include <stdint.h>

#define SHARED(pointer) "r"((uint32_t)__cvta_generic_to_shared(pointer))

__device__ void await(uint64_t *barrier, int parity)
{
    asm volatile(
        "{ .reg .pred p; W: mbarrier.try_wait.parity.shared.b64 p, [%0], %1; @!p bra W; }" ::SHARED(
            barrier),
        "r"(parity)
        : "memory");
}

__device__ void arrive(uint64_t *barrier)
{
    asm volatile("mbarrier.arrive.shared.b64 _, [%0];" ::SHARED(barrier) : "memory");
}

__device__ void add_up(const int *in, int *out, bool releases_early)
{
    __shared__ __align__(16) int stage[32];
    __shared__ uint64_t filled, drained;
    if (threadIdx.x == 0)
        asm volatile("mbarrier.init.shared.b64 [%0], 1; mbarrier.init.shared.b64 [%1], 32;"
                     "fence.proxy.async;" ::SHARED(&filled),
                     SHARED(&drained)
                     : "memory");
    __syncthreads();
    for (int k = 0; k < 2 && threadIdx.x == 32; k++) {
        await(&drained, k ^ 1);
        asm volatile("mbarrier.arrive.expect_tx.shared.b64 _, [%0], 128;"
                     "cp.async.bulk.shared::cluster.global.mbarrier::complete_tx::bytes"
                     " [%1], [%2], 128, [%0];" ::SHARED(&filled),
                     SHARED(stage), "l"(in + 32 * k)
                     : "memory");
    }
    for (int k = 0; k < 2 && threadIdx.x < 32; k++) {
        await(&filled, k);
        if (releases_early)
            arrive(&drained);
        int value = stage[threadIdx.x];
        if (!releases_early)
            arrive(&drained);
        out[threadIdx.x] += value;
    }
}

__global__ void ring(const int *in, int *out)
{
    add_up(in, out, false);
}

__global__ void early_release(const int *in, int *out)
{
    add_up(in, out, true);
}

// The wait leaves one group pending, and there is only one.
__global__ void short_wait(const int *in, int *out)
{
    __shared__ int stage[64];
    asm volatile("cp.async.ca.shared.global [%0], [%1], 4, %2; cp.async.commit_group;"
                 "cp.async.wait_group 1;" ::SHARED(&stage[threadIdx.x]),
                 "l"(in + threadIdx.x), "r"(threadIdx.x % 5)
                 : "memory");
    __syncthreads();
    if (threadIdx.x < 32)
        out[threadIdx.x] = stage[63 - threadIdx.x];
}
