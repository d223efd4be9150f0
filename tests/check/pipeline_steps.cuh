// The instructions of a pipeline, one to a function.
#include <stdint.h>

#define STEP(text, ...) asm volatile(text ::__VA_ARGS__ : "memory")
#define SHARED(pointer) "r"((unsigned)__cvta_generic_to_shared(pointer))
#define GLOBAL(pointer) "l"(__cvta_generic_to_global(pointer))

#define COPY(to, from) STEP("cp.async.ca.shared.global [%0], [%1], 4;", SHARED(to), GLOBAL(from))
#define COMMIT() STEP("cp.async.commit_group;")
#define WAIT_GROUP(left) STEP("cp.async.wait_group %0;", "n"(left))
#define ARRIVE_AFTER_COPIES(bar)                                                                   \
    STEP("cp.async.mbarrier.arrive.noinc.shared.b64 [%0];", SHARED(bar))

#define INIT(bar, count) STEP("mbarrier.init.shared.b64 [%0], %1;", SHARED(bar), "r"(count))
#define ARRIVE(bar) STEP("mbarrier.arrive.shared.b64 _, [%0];", SHARED(bar))
#define EXPECT(bar, bytes)                                                                         \
    STEP("mbarrier.arrive.expect_tx.shared.b64 _, [%0], %1;", SHARED(bar), "r"(bytes))
#define WAIT_AS(how, bar, parity)                                                                  \
    STEP("{ .reg .pred p; AGAIN: mbarrier.try_wait.parity" how ".shared.b64 p, [%0], %1;"          \
         "@!p bra AGAIN; }",                                                                       \
         SHARED(bar), "r"(parity))
#define WAIT(bar, parity) WAIT_AS("", bar, parity)
#define ARRIVE_AT(how, bar, rank)                                                                  \
    STEP("{ .reg .b32 far; mapa.shared::cluster.u32 far, %0, %1;"                                  \
         "mbarrier.arrive" how ".shared::cluster.b64 _, [far]; }",                                 \
         SHARED(bar), "r"(rank))

#define LOAD(to, from, bytes, bar)                                                                 \
    STEP(                                                                                          \
        "cp.async.bulk.shared::cluster.global.mbarrier::complete_tx::bytes [%0], [%1], %2, [%3];", \
        SHARED(to), GLOBAL(from), "r"(bytes), SHARED(bar))
#define MULTICAST(to, from, bytes, bar)                                                            \
    STEP("cp.async.bulk.shared::cluster.global.mbarrier::complete_tx::bytes.multicast::cluster "   \
         "[%0], [%1], %2, [%3], 3;",                                                               \
         SHARED(to), GLOBAL(from), "r"(bytes), SHARED(bar))
#define STORE(to, from, bytes)                                                                     \
    STEP("cp.async.bulk.global.shared::cta.bulk_group [%0], [%1], %2;"                             \
         "cp.async.bulk.commit_group;",                                                            \
         GLOBAL(to), SHARED(from), "r"(bytes))
#define REDUCE(to, from, bytes)                                                                    \
    STEP("cp.reduce.async.bulk.global.shared::cta.bulk_group.add.s32 [%0], [%1], %2; "             \
         "cp.async.bulk.commit_group;",                                                            \
         GLOBAL(to), SHARED(from), "r"(bytes))
#define WAIT_FOR_SOURCES() STEP("cp.async.bulk.wait_group.read 0;")
#define WAIT_FOR_STORES() STEP("cp.async.bulk.wait_group 0;")
#define PROXY_FENCE() STEP("fence.proxy.async;")

#define CLUSTER_SYNC() STEP("barrier.cluster.arrive; barrier.cluster.wait;")
#define RELAXED_CLUSTER_SYNC() STEP("barrier.cluster.arrive.relaxed; barrier.cluster.wait;")

// 64x16 halves of A in 512 words, and then 8x16 of B in 64.
enum { SLICE = 576 };
#define DESCRIPTOR(tile)                                                                           \
    "l"((__cvta_generic_to_shared(tile) & 0x3FFFF) >> 4 | 8ull << 16 | 16ull << 32)
#define WGMMA(d, tile)                                                                             \
    asm volatile("wgmma.mma_async.sync.aligned.m64n8k16.f32.f16.f16 {%0, %1, %2, %3}, %4, %5, "    \
                 "1, 1, 1, 0, 0;"                                                                  \
                 : "+f"(d[0]), "+f"(d[1]), "+f"(d[2]), "+f"(d[3])                                  \
                 : DESCRIPTOR(tile), DESCRIPTOR(tile + 512)                                        \
                 : "memory")
#define WGMMA_FENCE() STEP("wgmma.fence.sync.aligned;")
#define WGMMA_COMMIT() STEP("wgmma.commit_group.sync.aligned;")
#define WGMMA_WAIT(left) STEP("wgmma.wait_group.sync.aligned %0;", "n"(left))
#define LDMATRIX(word, row)                                                                        \
    asm volatile("ldmatrix.sync.aligned.m8n8.x1.shared.b16 {%0}, [%1];"                            \
                 : "=r"(word)                                                                      \
                 : SHARED(row)                                                                     \
                 : "memory")
