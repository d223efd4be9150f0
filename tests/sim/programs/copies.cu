// cp.async, mbarriers, bulk copies and reductions, and clusters.
#include <cooperative_groups.h>

#include "cases.h"

namespace cg = cooperative_groups;

enum { BYTES = 2048, WORDS = BYTES / 4, BLOCKS = 24, OUT_BYTES = 4 * BYTES };

#define PTX(...) asm volatile(__VA_ARGS__ : "memory")

// Each lane copies from its own place, and as much of it as its input says.
__global__ void copy_async(int form, const uint32_t *in, uint32_t *out)
{
    __shared__ __align__(16) uint32_t tile[WORDS];
    __shared__ uint64_t barrier;
    if (threadIdx.x == 0)
        init_barrier(&barrier, form % 3 == 1 ? 64 : 128);
    copy_together(tile, out, BYTES);
    const uint32_t to = shared(tile + 8 * threadIdx.x), pick = in[threadIdx.x] % 1009;
    const size_t from = __cvta_generic_to_global(in + pick % 128 * 4);
    uint64_t policy;
    asm("createpolicy.fractional.L2::evict_last.b64 %0, 0.5;" : "=l"(policy));
#define FORM(n, text, length)                                                                      \
    if (form == n)                                                                                 \
    PTX(text ::"r"(to), "l"(from), "r"(length), "l"(policy))
    FORM(0, "cp.async.ca.shared.global [%0], [%1], 4;", 0);
    FORM(1, "cp.async.ca.shared::cta.global.L2::128B [%0+8], [%1+8], 8;", 0);
    FORM(2, "cp.async.cg.shared.global.L2::cache_hint [%0+16], [%1], 16, %3;", 0);
    FORM(3, "cp.async.ca.shared.global [%0], [%1], 4, %2;", pick % 5);
    FORM(4, "cp.async.ca.shared.global [%0], [%1], 8, %2;", pick % 9);
    FORM(5, "cp.async.cg.shared.global.L2::cache_hint [%0], [%1], 16, %2, %3;", pick % 17);
    FORM(6, "{ .reg .pred p; setp.ne.u32 p, %2, 0; cp.async.ca.shared.global [%0], [%1], 16, p; }",
         pick % 2);
    FORM(7, "cp.async.cg.shared.global [%0], [%1+1048576], 16, %2;", 0);
    if (form % 3 == 0) {
        PTX("cp.async.commit_group; cp.async.commit_group; cp.async.wait_group 1;" ::);
    } else {
        if (form % 3 == 1)
            PTX("cp.async.mbarrier.arrive.shared.b64 [%0];" ::"r"(shared(&barrier)));
        else
            PTX("cp.async.mbarrier.arrive.noinc.b64 [%0];" ::"l"(&barrier));
        PTX("mbarrier.arrive.b64 _, [%0];" ::"l"(&barrier));
        out[WORDS + threadIdx.x] = await(&barrier, 0);
    }
    copy_together(out, tile, BYTES);
}

// One thread takes an mbarrier through its operations, and notes each result and state.
// Of the opaque state, only the phase and the pending count matter.
__global__ void count_on_barrier(uint32_t count, uint32_t bytes, uint64_t *out)
{
    __shared__ uint64_t barrier;
    uint64_t state = 0;
#define STEP(text)                                                                                 \
    {                                                                                              \
        uint32_t result = 0;                                                                       \
        PTX("{ .reg .pred p; setp.ne.u32 p, 0, 0; " text "; @p mov.u32 %1, 1; }"                   \
            : "+l"(state), "+r"(result)                                                            \
            : "r"(shared(&barrier)), "r"(count), "r"(bytes));                                      \
        *out++ = result;                                                                           \
        *out++ = state >> 43;                                                                      \
    }
    STEP("mbarrier.init.shared.b64 [%2], 5")
    STEP("mbarrier.test_wait.parity.shared.b64 p, [%2], 1")
    STEP("mbarrier.test_wait.parity.shared.b64 p, [%2], 0")
    STEP("mbarrier.arrive.shared.b64 %0, [%2]")
    STEP("mbarrier.test_wait.shared.b64 p, [%2], %0")
    STEP("mbarrier.arrive.noComplete.shared.b64 %0, [%2], 2; mbarrier.pending_count.b64 %1, %0")
    STEP("mbarrier.expect_tx.shared.b64 [%2], %4")
    STEP("mbarrier.arrive_drop.shared.b64 %0, [%2]")
    STEP("mbarrier.arrive.expect_tx.shared.b64 %0, [%2], 16")
    STEP("mbarrier.try_wait.shared.b64 p, [%2], %0, 10")
    STEP("mbarrier.complete_tx.shared.b64 [%2], 16")
    STEP("mbarrier.complete_tx.shared.b64 [%2], %4")
    STEP("mbarrier.try_wait.shared.b64 p, [%2], %0")
    STEP("mbarrier.test_wait.parity.shared.b64 p, [%2], 1")
    STEP("mbarrier.complete_tx.shared.b64 [%2], %4")
    STEP("mbarrier.arrive.shared.b64 %0, [%2], 2")
    STEP(
        "mbarrier.arrive_drop.noComplete.shared.b64 %0, [%2], 1; mbarrier.pending_count.b64 %1, %0")
    STEP("mbarrier.arrive_drop.expect_tx.shared.b64 %0, [%2], %4")
    STEP("mbarrier.try_wait.parity.shared.b64 p, [%2], 1, 10")
    STEP("mbarrier.inval.shared.b64 [%2]; mbarrier.init.shared.b64 [%2], %3")
    STEP("mbarrier.arrive.shared.b64 %0, [%2], %3")
    STEP("mbarrier.test_wait.shared.b64 p, [%2], %0")
}

// clang-format off
#define GLOBAL_REDUCTIONS(X)                                                                       \
    X("add.u32") X("add.s32") X("add.u64") X("add.f32") X("add.f64") X("add.noftz.f16")            \
    X("add.noftz.bf16") X("min.u32") X("min.s32") X("min.u64") X("min.s64") X("min.f16")           \
    X("min.bf16") X("max.u32") X("max.s32") X("max.u64") X("max.s64") X("max.f16") X("max.bf16")   \
    X("inc.u32") X("dec.u32") X("and.b32") X("and.b64") X("or.b32") X("or.b64") X("xor.b32")       \
    X("xor.b64")
#define SHARED_REDUCTIONS(X)                                                                       \
    X("add.u32") X("add.s32") X("min.u32") X("min.s32") X("max.u32") X("max.s32") X("inc.u32")     \
    X("dec.u32") X("and.b32") X("or.b32") X("xor.b32")
// clang-format on
#define NAME(text) text,

// The form is a reduction's number, or -1 for a copy.
__global__ void bulk_through_shared(int form, uint32_t size, const uint32_t *in, uint32_t *out)
{
    __shared__ __align__(16) uint32_t tile[WORDS];
    __shared__ uint64_t barrier;
    init_barrier(&barrier, 1);
    arrive_expecting(&barrier, size);
    PTX("cp.async.bulk.prefetch.L2.global [%0], 64;" ::"l"(in));
    PTX("cp.async.bulk.shared::cta.global.mbarrier::complete_tx::bytes [%0], [%1], %2, [%3];" ::"r"(
            shared(tile)),
        "l"(in), "r"(size), "r"(shared(&barrier)));
    out[WORDS] = await(&barrier, 0);
    if (form < 0)
        PTX("cp.async.bulk.global.shared::cta.bulk_group [%0], [%1], %2;" ::"l"(out),
            "r"(shared(tile)), "r"(size));
#define REDUCE_TO_GLOBAL(text)                                                                     \
    if (form-- == 0)                                                                               \
        PTX("cp.reduce.async.bulk.global.shared::cta.bulk_group." text                             \
            " [%0], [%1], %2;" ::"l"(out),                                                         \
            "r"(shared(tile)), "r"(size));
    GLOBAL_REDUCTIONS(REDUCE_TO_GLOBAL)
    PTX("cp.async.bulk.commit_group; cp.async.bulk.wait_group.read 0;" ::);
}

enum way { BULK, ASYNC, MULTICAST, PLAIN };
#define TX ".mbarrier::complete_tx::bytes"

// Each of four blocks sends the first half of its tile to the second half of the next one's.
__global__ void __cluster_dims__(4) send_on(way by, int form, const uint32_t *in, uint32_t *out)
{
    __shared__ __align__(16) uint32_t tile[WORDS];
    __shared__ uint64_t barrier;
    const cg::cluster_group cluster = cg::this_cluster();
    const uint32_t rank = cluster.block_rank(), half = BYTES / 2, t = threadIdx.x;
    uint32_t to, their_barrier;
    asm("mapa.shared::cluster.u32 %0, %1, %2;"
        : "=r"(to)
        : "r"(shared(tile) + half), "r"(rank + 1 & 3));
    asm("mapa.shared::cluster.u32 %0, %1, %2;"
        : "=r"(their_barrier)
        : "r"(shared(&barrier)), "r"(rank + 1 & 3));
    if (t == 0) {
        init_barrier(&barrier, by == PLAIN ? 65 : 1);
        arrive_expecting(&barrier, by == PLAIN ? 0 : by == ASYNC && form >= 0 ? 256 : half);
    }
    copy_together(tile, in + rank * WORDS, BYTES);
    cluster.sync();
    if (by == BULK && t == 0) {
        if (form < 0)
            PTX("cp.async.bulk.shared::cluster.shared::cta" TX " [%0], [%1], %2, [%3];" ::"r"(to),
                "r"(shared(tile)), "r"(half), "r"(their_barrier));
#define REDUCE_IN_BULK(text)                                                                       \
    if (form-- == 0)                                                                               \
        PTX("cp.reduce.async.bulk.shared::cluster.shared::cta" TX "." text                         \
            " [%0], [%1], %2, [%3];" ::"r"(to),                                                    \
            "r"(shared(tile)), "r"(half), "r"(their_barrier));
        SHARED_REDUCTIONS(REDUCE_IN_BULK)
    } else if (by == ASYNC) {
        if (form < 0)
            PTX("st.async.weak.shared::cluster" TX
                ".v4.b32 [%0], {%1, %2, %1, 7}, [%3];" ::"r"(to + 16 * t),
                "r"(tile[t]), "r"(t), "r"(their_barrier));
#define REDUCE_ASYNC(text)                                                                         \
    if (form-- == 0)                                                                               \
        PTX("red.async.relaxed.cluster.shared::cluster" TX "." text                                \
            " [%0], %1, [%2];" ::"r"(to + 4 * t),                                                  \
            "r"(tile[t]), "r"(their_barrier));
        SHARED_REDUCTIONS(REDUCE_ASYNC)
    } else if (by == MULTICAST && t == 0 && rank < 2) {
        PTX("cp.async.bulk.shared::cluster.global" TX
            ".multicast::cluster [%0], [%1], %2, [%3], %4;" ::"r"(shared(tile) + half),
            "l"(in + 4 * rank), "r"(half), "r"(shared(&barrier)), "h"((uint16_t)(rank ? 4 : 11)));
    } else if (by == PLAIN) {
        uint32_t *theirs = cluster.map_shared_rank(tile, rank + 1 & 3);
        theirs[WORDS / 2 + t] = theirs[t] + cluster.query_shared_rank(theirs) +
                                8 * __isShared(theirs) + 16 * __isClusterShared(theirs) +
                                32 * (cluster.map_shared_rank(theirs, rank) == tile);
        atomicAdd(cluster.map_shared_rank(&tile[WORDS / 2 + 64], t % 4), tile[t]);
        PTX("st.shared::cluster.u32 [%0+512], %1;" ::"r"(to + 4 * t), "r"(to >> 24));
        PTX("mbarrier.arrive.release.cluster.shared::cluster.b64 _, [%0];" ::"r"(their_barrier));
    }
    const uint32_t has_come = await(&barrier, 0);
    cluster.sync();
    if (t == 0)
        tile[0] = has_come;
    copy_together(out + rank * WORDS, tile, BYTES);
}

__global__ void describe_cluster(uint32_t *out)
{
    out += 32 * (blockIdx.x + gridDim.x * (blockIdx.y + gridDim.y * blockIdx.z));
#define READ(name) asm volatile("mov.u32 %0, %%" name ";" : "=r"(*out++));
#define READ_3D(name) READ(name ".x") READ(name ".y") READ(name ".z")
    READ_3D("clusterid")
    READ_3D("nclusterid")
    READ_3D("cluster_ctaid")
    READ_3D("cluster_nctaid")
    READ("cluster_ctarank")
    READ("cluster_nctarank")
    READ_3D("ctaid")
    asm("{ .reg .pred p; mov.pred p, %%is_explicit_cluster; selp.u32 %0, 1, 0, p; }" : "=r"(*out));
}

__global__ void elect_leader(uint32_t members, uint32_t *out)
{
    PTX("griddepcontrol.wait; griddepcontrol.launch_dependents;" ::);
    if (members >> threadIdx.x & 1)
        PTX("{ .reg .pred p; elect.sync %0|p, %1; @p add.u32 %0, %0, 100; }"
            : "=r"(out[threadIdx.x])
            : "r"(members));
}

static uint32_t *in, *out;

#define CASE(name, size, ...)                                                                      \
    if (begin_case()) {                                                                            \
        fill_randomly(in, OUT_BYTES);                                                              \
        fill_randomly(out, OUT_BYTES);                                                             \
        __VA_ARGS__;                                                                               \
        end_case(name, out, size);                                                                 \
    }

static void launch_in_clusters(dim3 cluster)
{
    cudaLaunchAttribute shape = {cudaLaunchAttributeClusterDimension};
    shape.val.clusterDim = {cluster.x, cluster.y, cluster.z};
    cudaLaunchConfig_t config = {dim3(4, 3, 2), dim3(1), 0, 0, &shape, 1};
    cudaLaunchKernelEx(&config, describe_cluster, out);
}

int main(int argc, char **argv)
{
    static const char *const to_global[] = {"copy", GLOBAL_REDUCTIONS(NAME)};
    static const char *const to_shared[] = {"copy", SHARED_REDUCTIONS(NAME)};
    read_arguments(argc, argv);
    cudaMalloc(&in, OUT_BYTES);
    cudaMalloc(&out, OUT_BYTES);
    for (int form = 0; form < 8; form++)
        CASE("cp.async", BYTES + 256, copy_async<<<1, 64>>>(form, in, out))
    for (uint32_t count : {1u, 1000u, 0xfffffu})
        CASE("mbarrier", 22 * 16, count_on_barrier<<<1, 1>>>(count, count / 2 + 8, (uint64_t *)out))
    for (int i = 0; i < sizeof to_global / sizeof *to_global; i++)
        CASE(to_global[i], BYTES + 4, bulk_through_shared<<<1, 1>>>(i - 1, BYTES - 16 * i, in, out))
    for (way by : {BULK, ASYNC})
        for (int i = 0; i < sizeof to_shared / sizeof *to_shared; i++)
            CASE(to_shared[i], OUT_BYTES, send_on<<<4, 64>>>(by, i - 1, in, out))
    CASE("multicast", OUT_BYTES, send_on<<<4, 64>>>(MULTICAST, 0, in, out))
    CASE("distributed shared memory", OUT_BYTES, send_on<<<4, 64>>>(PLAIN, 0, in, out))
    CASE("no cluster", BLOCKS * 128, describe_cluster<<<dim3(4, 3, 2), 1>>>(out))
    for (dim3 cluster : {dim3(1), dim3(4), dim3(2, 3), dim3(1, 3, 2), dim3(4, 1, 2)})
        CASE("cluster", BLOCKS * 128, launch_in_clusters(cluster))
    for (uint32_t members : {~0u, 0xf0f0u, 0x80000000u, 0x7ffffffeu})
        CASE("elect", 128, elect_leader<<<1, 32>>>(members, out))
}
