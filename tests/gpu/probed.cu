// One of each thing that the probe logs, for test_decoder.c. Two blocks of 128 threads.
#include <cstdint>
#include <cstdio>

__device__ unsigned shared(const void *pointer)
{
    return (unsigned)__cvta_generic_to_shared(pointer);
}

__device__ void cluster_sync()
{
    asm volatile("barrier.cluster.arrive; barrier.cluster.wait;" ::: "memory");
}

__device__ void wait_for(uint64_t *barrier)
{
    for (unsigned done = 0, tries = 0; !done && tries < 100000; tries++)
        asm volatile("{ .reg .pred p; mbarrier.try_wait.parity.shared.b64 p, [%1], 0;"
                     "selp.u32 %0, 1, 0, p; }"
                     : "=r"(done)
                     : "r"(shared(barrier))
                     : "memory");
}

__device__ int everyday(const int *in, int *out, int t)
{
    __shared__ int total;
    if (t == 0)
        total = 0;
    __syncthreads();
    atomicAdd(&total, 1);
    int scattered = in[t * t % 61], beyond = in[1000 + t];
    int misaligned = t == 3 ? *(const int *)((const char *)in + 2) : 0;
    if (t >= 64)
        asm volatile("bar.sync 1, 64;");
    if (t == 0 && blockIdx.x == 0) {
        int *block = (int *)malloc(24);
        block[5] = 1;
        free(block);
        printf("%s %d\n", "first", out[0]);
    }
    return __shfl_down_sync(~0U, scattered, 1, 8) + beyond + misaligned;
}

__global__ void __cluster_dims__(2, 1, 1) probed(const int *in, int *out)
{
    __shared__ __align__(128) int staged[512], broadcast[512];
    __shared__ uint64_t filled;
    __shared__ int from_peer;
    int t = threadIdx.x, sum = everyday(in, out, t);
    unsigned peer = blockIdx.x ^ 1;

    asm volatile("cp.async.ca.shared.global [%0], [%1], 16, %2; cp.async.wait_all;" ::"r"(
                     shared(&staged[4 * t])),
                 "l"(in + 4 * t), "r"(t % 17)
                 : "memory");
    if (t == 0)
        asm volatile("mbarrier.init.shared.b64 [%0], 1; fence.proxy.async;"
                     "mbarrier.arrive.expect_tx.shared.b64 _, [%0], 2052;" ::"r"(shared(&filled))
                     : "memory");
    cluster_sync();
    if (t == 0 && blockIdx.x == 0)
        asm volatile("cp.async.bulk.shared::cluster.global.mbarrier::complete_tx::bytes"
                     ".multicast::cluster [%0], [%1], 2048, [%2], %3;" ::"r"(shared(broadcast)),
                     "l"(in), "r"(shared(&filled)), "h"((uint16_t)3)
                     : "memory");
    if (t == 1)
        asm volatile("{ .reg .b32 to, signal; mapa.shared::cluster.u32 to, %0, %2;"
                     "mapa.shared::cluster.u32 signal, %1, %2;"
                     "st.async.shared::cluster.mbarrier::complete_tx::bytes.b32 [to], %2, [signal];"
                     "}" ::"r"(shared(&from_peer)),
                     "r"(shared(&filled)), "r"(peer)
                     : "memory");
    wait_for(&filled);
    sum += from_peer + ((const int *)__cluster_map_shared_rank(staged, peer))[t];

    int row;
    asm volatile("ldmatrix.sync.aligned.m8n8.x1.shared.b16 {%0}, [%1];"
                 : "=r"(row)
                 : "r"(shared(&staged[4 * (t % 8)])));
    int d[4] = {};
    uint64_t descriptor = (shared(broadcast) & 0x3ffff) >> 4 | 8ULL << 16 | 16ULL << 32;
    asm volatile("wgmma.fence.sync.aligned;"
                 "wgmma.mma_async.sync.aligned.m64n8k32.s32.u8.u8 {%0, %1, %2, %3}, %4, %4, 1;"
                 "wgmma.commit_group.sync.aligned; wgmma.wait_group.sync.aligned 0;"
                 : "+r"(d[0]), "+r"(d[1]), "+r"(d[2]), "+r"(d[3])
                 : "l"(descriptor)
                 : "memory");
    cluster_sync();
    out[1 + blockIdx.x * 128 + t] = sum + row + d[0] + d[3];
}
